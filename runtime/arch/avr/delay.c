// gcc's built-in function, on which _delay_ms and _delay_us depend. For a constant it waits that
// many cycles, or up to two more.
#include <stdint.h>

#if !__has_builtin(__builtin_avr_delay_cycles)
void __builtin_avr_delay_cycles(unsigned long cycles);

__attribute__((always_inline)) void __builtin_avr_delay_cycles(unsigned long cycles) {
    if (cycles > 3 * UINT8_MAX) {
        // The last iteration is a cycle shorter, and setting the counter takes two at least.
        uint32_t iteration_count = (cycles - 1) / 6;
        uint16_t low = iteration_count, high = iteration_count >> 16;
        __asm__ volatile("1: subi %A0, 1\nsbci %B0, 0\nsbci %A1, 0\nsbci %B1, 0\nbrne 1b"
                         : "+d"(low), "+d"(high));
        cycles = (cycles - 1) % 6;
    }
    uint8_t iteration_count = cycles / 3;
    if (iteration_count)
        __asm__ volatile("1: dec %0\nbrne 1b" : "+d"(iteration_count));
    if (cycles % 3 > 0)
        __asm__ volatile("nop");
    if (cycles % 3 > 1)
        __asm__ volatile("nop");
}
#endif
