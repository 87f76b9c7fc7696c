// Cortex-M: a level can run on any interrupt.
#include "nvic.h"

#define INTERRUPT_CONTROL NS_REGISTER(0xe000ed04)
#define SET_PENDSV (1U << 28)

void ns_level_pend(int interrupt) {
    if (interrupt == NS_PENDSV)
        INTERRUPT_CONTROL = SET_PENDSV;
    else
        ns_nvic_pend((unsigned)interrupt);
    __asm__ volatile("dsb" ::: "memory");
}

ns_scheduler *ns_level_start(ns_level *level, int interrupt) {
    ns_scheduler *scheduler = ns_level_add(level, interrupt);
    ns_nvic_enable((unsigned)interrupt);
    return scheduler;
}
