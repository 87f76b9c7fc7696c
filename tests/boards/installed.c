// Handlers that are installed at run time, nest, and share a function with the main line.
#include "../sched/expect.h"

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

static void (*vectors[64])(void) __attribute__((aligned(256)));
static volatile int max_depth;

__attribute__((noinline)) static void raise_interrupt(int number) {
    REGISTER(0xe000e200) = 1 << number;
    __asm__ volatile("dsb\n\tisb" ::: "memory");
}

__attribute__((noinline)) static void fill_and_nest(int depth) {
    volatile int values[40];
    for (int index = 0; index < 40; index++)
        values[index] = depth * 100 + index;
    if (depth < 2)
        raise_interrupt(20 + depth);
    else
        max_depth = depth;
    for (int index = 0; index < 40; index++)
        EXPECT(values[index] == depth * 100 + index);
}

static void handle_outer(void) {
    fill_and_nest(1);
}

static void handle_inner(void) {
    fill_and_nest(2);
}

int main(void) {
    vectors[16 + 20] = handle_outer;
    vectors[16 + 21] = handle_inner;
    REGISTER(0xe000ed08) = (uint32_t)(uintptr_t)vectors;
    REGISTER(0xe000e400 + 20) = 0x4080; // the priorities of both
    REGISTER(0xe000e100) = 3 << 20;
    fill_and_nest(0);
    EXPECT(max_depth == 2);
    puts("ok");
    return 0;
}
