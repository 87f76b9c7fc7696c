// Start-up code for x86 programs that have no C library.
#include <stddef.h>

int main(void);

void *memcpy(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}

__attribute__((noinline)) void _exit(int status) {
    for (;;)
        __asm__ volatile("" : : "r"(status));
}

void _start(void) {
    _exit(main());
}
