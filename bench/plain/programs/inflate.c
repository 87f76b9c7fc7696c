#include "../plain.h"

#include <zlib.h>

static Bytef packed[TEXT_SIZE];
static uLongf packed_size = sizeof packed;

void set_up(void) {
    require(compress2(packed, &packed_size, (Bytef *)make_text(), TEXT_SIZE, 6) == Z_OK);
}

uint32_t work(void) {
    static Bytef text[TEXT_SIZE];
    uLongf size = sizeof text;
    require(uncompress(text, &size, packed, packed_size) == Z_OK);
    return digest(text, size);
}
