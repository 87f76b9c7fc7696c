#include "../plain.h"

static volatile unsigned place = 24;

void set_up(void) {
}

static uint32_t fibonacci(unsigned n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

uint32_t work(void) {
    return fibonacci(place);
}
