// Linked with any program, prints how far below its top the stack was ever written.
#include <stdint.h>
#include <stdio.h>

enum {
    PAINT = 0xa5,
    UNPAINTED = 12 * sizeof(void *), // in use while painting
};

extern volatile uint8_t __heap_start[], __stack[];

static volatile uint8_t *get_paint_start(void) {
    uintptr_t free = (uintptr_t)__stack - (uintptr_t)__heap_start;
    return __heap_start + (free > 8000 ? free - 8000 : 0);
}

__attribute__((constructor)) static void paint(void) {
    for (volatile uint8_t *byte = get_paint_start();
         (uintptr_t)byte < (uintptr_t)__stack - UNPAINTED; byte++)
        *byte = PAINT;
}

__attribute__((destructor)) static void measure(void) {
    volatile uint8_t *byte = get_paint_start();
    while (*byte == PAINT)
        byte++;
    printf("stack used: %u\n", (unsigned)((uintptr_t)__stack - (uintptr_t)byte));
}
