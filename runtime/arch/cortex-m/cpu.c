// Cortex-M: the critical section and sleep.
#include "../../platform/baremetal/board.h"

NS_INLINE ns_critical ns_critical_enter(void) {
    ns_critical saved_state;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(saved_state)::"memory");
    return saved_state;
}

NS_INLINE void ns_critical_exit(ns_critical saved_state) {
    __asm__ volatile("msr primask, %0" ::"r"(saved_state) : "memory");
}

NS_HOOK void ns_idle(void) {
    __asm__ volatile("dsb\n\twfi" ::: "memory");
}
