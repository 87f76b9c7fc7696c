// What a program of this benchmark defines, and the inputs that it may ask for.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Runs once, before the counting starts.
void set_up(void);
// Runs many times, and gives a digest of what it made.
uint32_t work(void);

#ifdef __AVR__
enum {
    TEXT_SIZE = 1024,
    ITEMS = 100,
};
#else
enum {
    TEXT_SIZE = 16384,
    ITEMS = 2000,
};
#endif

enum {
    WIDTH = 96,
    HEIGHT = 64,
    CHANNELS = 4,
    PICTURE_SIZE = WIDTH * HEIGHT * CHANNELS,
};

uint32_t random_below(uint32_t limit);
// Reads a sample of the bytes, so that it takes little of the time.
uint32_t digest(const void *bytes, size_t size);
// Words, numbers and signs, in TEXT_SIZE bytes of which the last is zero.
char *make_text(void);
// Gradients, edges and noise, in PICTURE_SIZE bytes.
unsigned char *make_picture(void);
unsigned char *read_file(const char *path, size_t *size);

static inline uint32_t mix(uint32_t sum, uint32_t value) {
    return (sum << 5 | sum >> 27) + value;
}

static inline void require(int condition) {
    if (!condition)
        abort();
}

// Collects what an encoder writes.
typedef struct {
    unsigned char bytes[PICTURE_SIZE];
    size_t size;
} Sink;
void sink_write(void *sink, void *bytes, int size);
