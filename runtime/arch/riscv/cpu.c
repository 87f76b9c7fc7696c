// RISC-V: the critical section and sleep.
#include "riscv.h"

NS_INLINE ns_critical ns_critical_enter(void) {
    unsigned status;
    __asm__ volatile("csrrci %0, mstatus, %1" : "=r"(status) : "K"(NS_MSTATUS_MIE) : "memory");
    return ~status & NS_MSTATUS_MIE;
}

NS_INLINE void ns_critical_exit(ns_critical saved_state) {
    NS_CSR_SET(mstatus, saved_state ^ NS_MSTATUS_MIE);
}

NS_HOOK void ns_idle(void) {
    __asm__ volatile("wfi" ::: "memory");
}
