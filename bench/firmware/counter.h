// Counts what code costs on an emulator: instructions under QEMU, and cycles under simavr.
// QEMU runs one instruction every INSTRUCTION_NS, so a hardware timer counts them.
#pragma once

#include <stdint.h>

#ifdef __AVR__
#include <avr/io.h>
#include <stdlib.h>

static inline void counter_start(void) {
    TCNT1 = 0;
    TCCR1B = 1 << CS12;
}

static inline uint32_t counter_read(void) {
    if (TIFR1 & 1 << TOV1)
        abort();
    return (uint32_t)TCNT1 * 256;
}
#else
#define COUNTER_REGISTER(address) (*(volatile uint32_t *)(address))

enum {
    INSTRUCTION_NS = 32
};

static uint32_t counter_origin;

#ifdef __riscv
enum {
    TICK_NS = 100
};

static inline uint32_t counter_ticks(void) {
    return COUNTER_REGISTER(0x0200bff8);
}
#else
enum {
    TICK_NS = 40
};

// The first timer of the MPS2, which counts down.
static inline uint32_t counter_ticks(void) {
    COUNTER_REGISTER(0x40000000) = 1;
    return -COUNTER_REGISTER(0x40000004);
}
#endif

static inline void counter_start(void) {
#ifndef __riscv
    COUNTER_REGISTER(0x40000008) = UINT32_MAX;
#endif
    counter_origin = counter_ticks();
    __asm__ volatile("" ::: "memory");
}

static inline uint32_t counter_read(void) {
    __asm__ volatile("" ::: "memory");
    return (uint64_t)(counter_ticks() - counter_origin) * TICK_NS / INSTRUCTION_NS;
}
#endif
