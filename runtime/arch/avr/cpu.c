// AVR: the critical section and sleep.
#include "../../platform/baremetal/board.h"

#include <avr/interrupt.h>
#include <avr/sleep.h>

NS_INLINE ns_critical ns_critical_enter(void) {
    uint8_t status = SREG;
    cli();
    return ~status & _BV(SREG_I);
}

// With no sei in it, the stack check can see that a handler leaves interrupts as they were.
NS_INLINE void ns_critical_exit(ns_critical saved_state) {
    __asm__ volatile("out __SREG__, %0" ::"r"((uint8_t)(saved_state ^ _BV(SREG_I)))
                     : "memory", "cc");
}

// The instruction after sei always runs, so an interrupt that is pending ends the sleep.
NS_HOOK void ns_idle(void) {
    sleep_enable();
    __asm__ volatile("sei\n\tsleep" ::: "memory");
    sleep_disable();
}
