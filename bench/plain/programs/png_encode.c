#include "../plain.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

static unsigned char *picture;

void set_up(void) {
    picture = make_picture();
}

uint32_t work(void) {
    static Sink file;
    file.size = 0;
    require(stbi_write_png_to_func(sink_write, &file, WIDTH, HEIGHT, CHANNELS, picture, 0));
    return digest(file.bytes, file.size);
}
