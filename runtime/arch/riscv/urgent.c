// RISC-V: the urgent level, on the machine software interrupt.
#include "riscv.h"

#define SOFTWARE_PENDING NS_CLINT(0)

static ns_level urgent;

void machine_software_handler(void);

ns_scheduler *ns_urgent(void) {
    static bool is_started;
    if (!is_started)
        NS_CSR_SET(mie, NS_MIE_SOFTWARE);
    is_started = true;
    return ns_level_add(&urgent, 0);
}

void ns_level_pend(int) {
    SOFTWARE_PENDING = 1;
}

// Other interrupts may nest in this one, so it keeps what a trap overwrites. It masks itself.
NS_CHECK_FACT("priority machine_software_handler 255");
__attribute__((interrupt)) void machine_software_handler(void) {
    unsigned status, return_address;
    __asm__ volatile("csrr %0, mstatus\n\tcsrr %1, mepc" : "=r"(status), "=r"(return_address));
    SOFTWARE_PENDING = 0;
    NS_CSR_CLEAR(mie, NS_MIE_SOFTWARE);
    NS_CSR_SET(mstatus, NS_MSTATUS_MIE);
    ns_level_run(&urgent);
    __asm__ volatile("csrw mstatus, %0\n\tcsrw mepc, %1" ::"r"(status), "r"(return_address)
                     : "memory");
    NS_CSR_SET(mie, NS_MIE_SOFTWARE);
}
