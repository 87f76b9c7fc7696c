#include "../plain.h"

// From libiberty's sha1.c, which no installed header declares.
void *sha1_buffer(const char *bytes, size_t size, void *result);

static char *text;

void set_up(void) {
    text = make_text();
}

uint32_t work(void) {
    uint32_t result[5], sum = 0;
    for (size_t at = 0, size = 1; at + size <= TEXT_SIZE; at += size, size += 7) {
        sha1_buffer(text + at, size, result);
        sum = mix(sum, result[0]);
    }
    return sum;
}
