// Prints the digest of a program's work: on a host, of as many rounds as the argument says; on a
// board, of one round, and then what that round cost. A Cortex-M first prints the peak of its
// stack.
#include "plain.h"

#include <stdio.h>

static void print(uint32_t number) {
    for (int shift = 28; shift >= 0; shift -= 4)
        putchar("0123456789abcdef"[number >> shift & 15]);
    putchar('\n');
}

#ifdef __linux__
int main(int argc, char **argv) {
    uint32_t sum = 0;
    set_up();
    for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) {
        __asm__ volatile("" ::: "memory");
        sum = mix(sum, work());
    }
    print(sum);
}
#else
#include "../firmware/counter.h"

uint32_t get_stack_peak(void);

int main(void) {
    set_up();
    counter_start();
    uint32_t sum = work(), cost = counter_read();

#ifdef __arm__
    print(get_stack_peak());
#endif
    print(sum);
    print(cost);
}
#endif
