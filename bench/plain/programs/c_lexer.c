#include "../plain.h"

#define STB_C_LEXER_IMPLEMENTATION
#include <stb/stb_c_lexer.h>

static char *text;

void set_up(void) {
    text = make_text();
}

uint32_t work(void) {
    char store[64];
    stb_lexer lexer;
    uint32_t sum = 0;
    stb_c_lexer_init(&lexer, text, text + strlen(text), store, sizeof store);
    while (stb_c_lexer_get_token(&lexer))
        sum = mix(sum, lexer.token);
    return sum;
}
