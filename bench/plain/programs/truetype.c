#include "../plain.h"

#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>

static stbtt_fontinfo font;

void set_up(void) {
    size_t size;
    require(stbtt_InitFont(
        &font, read_file("/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf", &size), 0));
}

uint32_t work(void) {
    uint32_t sum = 0;
    float scale = stbtt_ScaleForPixelHeight(&font, 32);
    for (int letter = '!'; letter <= '~'; letter++) {
        int width, height;
        unsigned char *bitmap =
            stbtt_GetCodepointBitmap(&font, 0, scale, letter, &width, &height, NULL, NULL);
        sum = mix(sum, digest(bitmap, width * height));
        stbtt_FreeBitmap(bitmap, NULL);
    }
    return sum;
}
