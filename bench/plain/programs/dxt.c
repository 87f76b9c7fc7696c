#include "../plain.h"

#define STB_DXT_IMPLEMENTATION
#include <stb/stb_dxt.h>

static unsigned char *picture;

void set_up(void) {
    picture = make_picture();
}

uint32_t work(void) {
    uint32_t sum = 0;
    for (size_t at = 0; at < PICTURE_SIZE; at += 64) {
        unsigned char block[16];
        stb_compress_dxt_block(block, picture + at, 1, STB_DXT_HIGHQUAL);
        sum = mix(sum, digest(block, sizeof block));
    }
    return sum;
}
