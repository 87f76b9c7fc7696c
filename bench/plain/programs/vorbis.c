#include "../plain.h"

#include <stb/stb_vorbis.h>

static unsigned char *file;
static size_t size;

void set_up(void) {
    file = read_file("/usr/share/sounds/freedesktop/stereo/complete.oga", &size);
}

uint32_t work(void) {
    int channels, rate;
    short *sound;
    int samples = stb_vorbis_decode_memory(file, size, &channels, &rate, &sound);
    require(samples > 0);
    uint32_t sum = digest(sound, samples * channels * sizeof *sound);
    free(sound);
    return sum;
}
