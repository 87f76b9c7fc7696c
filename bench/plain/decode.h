// Decodes, with stb_image, the file that set_up has written.
#pragma once

#include "plain.h"

#define STB_IMAGE_IMPLEMENTATION
#define STBI_NO_STDIO
#define STBI_NO_THREAD_LOCALS
#include <stb/stb_image.h>
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

static Sink file;

uint32_t work(void) {
    int width, height;
    stbi_uc *pixels = stbi_load_from_memory(file.bytes, file.size, &width, &height, NULL, CHANNELS);
    require(pixels && width == WIDTH && height == HEIGHT);
    uint32_t sum = digest(pixels, PICTURE_SIZE);
    stbi_image_free(pixels);
    return sum;
}
