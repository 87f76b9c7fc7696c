// A one-shot timer that counts in about single instructions, on the hardware of the usual tick.
#pragma once

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

#if defined(__AVR__)
#include <avr/interrupt.h>
#define TIMER_HANDLER ISR(TIMER1_COMPA_vect)

static inline void timer_stop(void) {
    TCCR1B = 0;
    TIMSK1 = 0;
}

static inline void timer_start(unsigned counts) {
    OCR1A = counts;
    TIMSK1 = _BV(OCIE1A);
    TCCR1B = _BV(WGM12) | _BV(CS10);
    TCNT1 = 0;
}
#elif defined(__riscv)
#define TIMER_HANDLER __attribute__((interrupt)) void machine_timer_handler(void)

static inline void timer_stop(void) {
    __asm__ volatile("csrc mie, %0" ::"r"(128));
}

static inline void timer_start(unsigned counts) {
    REGISTER(0x02004004) = 0;
    REGISTER(0x02004000) = REGISTER(0x0200bff8) + counts / 3;
    __asm__ volatile("csrs mie, %0" ::"r"(128));
}
#else
#define TIMER_HANDLER void SysTick_Handler(void)

static inline void timer_stop(void) {
    REGISTER(0xe000e010) = 0;
    REGISTER(0xe000ed04) = 1 << 25; // it may have come round again already
}

static inline void timer_start(unsigned counts) {
    REGISTER(0xe000e014) = counts;
    REGISTER(0xe000e018) = 0;
    REGISTER(0xe000e010) = 7;
}
#endif
