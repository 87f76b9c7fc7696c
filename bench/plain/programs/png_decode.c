#include "../plain.h"

#define STBI_ONLY_PNG
#include "../decode.h"

void set_up(void) {
    require(stbi_write_png_to_func(sink_write, &file, WIDTH, HEIGHT, CHANNELS, make_picture(), 0));
}
