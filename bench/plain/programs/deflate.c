#include "../plain.h"

#include <zlib.h>

static char *text;

void set_up(void) {
    text = make_text();
}

uint32_t work(void) {
    static Bytef packed[TEXT_SIZE];
    uLongf size = sizeof packed;
    require(compress2(packed, &size, (Bytef *)text, TEXT_SIZE, 6) == Z_OK);
    return digest(packed, size);
}
