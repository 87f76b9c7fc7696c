#include "plain.h"

#include <stdio.h>

// The compiler must not know the inputs.
static volatile uint32_t seed = 2463534242;

uint32_t random_below(uint32_t limit) {
    uint32_t state = seed;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    seed = state;
    return (state >> 16) * limit >> 16;
}

uint32_t digest(const void *bytes, size_t size) {
    uint32_t sum = size;
    for (size_t i = 0; i < size; i += 13)
        sum = mix(sum, ((const unsigned char *)bytes)[i]);
    return sum;
}

char *make_text(void) {
    static const char words[][8] = {"frame ", "call ",  "return ", "(",   ") ",   "while ",
                                    "1024 ",  "3.25 ",  "x_1 ",    "+= ", ";\n",  "\"jump\" ",
                                    "plan ",  "0x7f0 ", "stack ",  "-> ", "the ", "offset "};
    static char text[TEXT_SIZE];
    for (char *end = text; end + sizeof *words < text + TEXT_SIZE;)
        for (const char *word = words[random_below(sizeof words / sizeof *words)]; *word;)
            *end++ = *word++;
    return text;
}

#ifndef __AVR__
unsigned char *make_picture(void) {
    static unsigned char picture[PICTURE_SIZE];
    unsigned char *at = picture;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            *at++ = 2 * x + (y > HEIGHT / 2 ? random_below(16) : 0);
            *at++ = (x * x + y * y) / 64;
            *at++ = (x / 12 + y / 12) % 2 * 200;
            *at++ = 255;
        }
    }
    return picture;
}

void sink_write(void *sink, void *bytes, int size) {
    Sink *self = sink;
    require(self->size + size <= sizeof self->bytes);
    memcpy(self->bytes + self->size, bytes, size);
    self->size += size;
}
#endif

#ifdef __linux__
unsigned char *read_file(const char *path, size_t *size) {
    static unsigned char bytes[1 << 20];
    FILE *file = fopen(path, "rb");
    require(file != NULL);
    *size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return bytes;
}
#endif
