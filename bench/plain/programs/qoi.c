#include "../plain.h"

#define QOI_IMPLEMENTATION
#define QOI_NO_STDIO
#include <qoi.h>

static unsigned char *picture;

void set_up(void) {
    picture = make_picture();
}

uint32_t work(void) {
    qoi_desc shape = {WIDTH, HEIGHT, CHANNELS, QOI_SRGB};
    int size;
    void *file = qoi_encode(picture, &shape, &size);
    require(file != NULL);
    void *pixels = qoi_decode(file, size, &shape, CHANNELS);
    uint32_t sum = mix(digest(file, size), digest(pixels, PICTURE_SIZE));
    free(file);
    free(pixels);
    return sum;
}
