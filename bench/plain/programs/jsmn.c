#include "../plain.h"

#include <jsmn.h>

static char text[TEXT_SIZE];

void set_up(void) {
    static const char *const members[] = {"{\"id\": 12, \"tags\": [\"a\", \"b\\n\"]},",
                                          "[1.5, true, null],", "\"caf\\u00e9 au lait\",",
                                          "{\"at\": {\"x\": -3}},"};
    char *end = text;
    *end++ = '[';
    while (end + 64 < text + TEXT_SIZE / 4)
        for (const char *member = members[random_below(4)]; *member;)
            *end++ = *member++;
    end[-1] = ']';
}

uint32_t work(void) {
    static jsmntok_t tokens[TEXT_SIZE / 12];
    jsmn_parser parser;
    jsmn_init(&parser);
    int needed = jsmn_parse(&parser, text, strlen(text), NULL, 0);
    require(needed > 0 && needed <= TEXT_SIZE / 12);
    jsmn_init(&parser);
    require(jsmn_parse(&parser, text, strlen(text), tokens, needed) == needed);
    return digest(tokens, needed * sizeof *tokens);
}
