// Measures the peak of the Cortex-M stack. It is compiled separately, the same way for every build.
#include <stdint.h>

enum {
    PAINTED_WORDS = 32 * 1024,
    OWN_FRAME_WORDS = 8
};
#define PATTERN 0xa5c3a5c3

extern uint32_t __stack[];
uint32_t get_stack_peak(void);

__attribute__((constructor)) static void paint_stack(void) {
    volatile uint32_t *word = (uint32_t *)__builtin_frame_address(0) - OWN_FRAME_WORDS;
    while (word >= __stack - PAINTED_WORDS)
        *word-- = PATTERN;
}

uint32_t get_stack_peak(void) {
    const volatile uint32_t *word = __stack - PAINTED_WORDS;
    while (*word == PATTERN)
        word++;
    return (uint32_t)(__stack - word) * sizeof *word;
}
