#include "../plain.h"

#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image_resize.h>

static unsigned char *picture;

void set_up(void) {
    picture = make_picture();
}

uint32_t work(void) {
    static unsigned char small[40 * 30 * CHANNELS];
    require(stbir_resize_uint8_srgb(picture, WIDTH, HEIGHT, 0, small, 40, 30, 0, CHANNELS, 3, 0));
    return digest(small, sizeof small);
}
