#include "../plain.h"

#define STBI_ONLY_JPEG
#include "../decode.h"

void set_up(void) {
    require(stbi_write_jpg_to_func(sink_write, &file, WIDTH, HEIGHT, CHANNELS, make_picture(), 85));
}
