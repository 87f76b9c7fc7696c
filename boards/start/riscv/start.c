// RISC-V: reset and the trap vectors. A program takes an interrupt by defining its handler, with
// __attribute__((interrupt)).
#include "../start.h"

#define HANDLER(name) void name##_handler(void) __attribute__((weak, alias("default_handler")));

__attribute__((naked)) static void default_handler(void) {
    __asm__("j ns_unexpected_interrupt");
}

HANDLER(exception)
HANDLER(machine_software)
HANDLER(machine_timer)
HANDLER(machine_external)

__attribute__((naked, aligned(64), used)) static void vectors(void) {
    __asm__(".option push\n.option norvc\n.option norelax\n"
            "j exception_handler\n"
            ".rept 2\nj default_handler\n.endr\n"
            "j machine_software_handler\n"
            ".rept 3\nj default_handler\n.endr\n"
            "j machine_timer_handler\n"
            ".rept 3\nj default_handler\n.endr\n"
            "j machine_external_handler\n"
            ".option pop");
}

// Interrupts are on from the start, as on Cortex-M; each source has yet to be enabled.
__attribute__((naked, section(".vectors"))) void ns_start(void) {
    __asm__(".option push\n.option arch, +zicsr\n"
            "la sp, __stack\n"
            "la tp, __tls_base\n"
            "la t0, vectors + 1\n"
            "csrw mtvec, t0\n"
            "csrsi mstatus, 8\n"
#ifdef __riscv_flen
            "li t0, 0x2000\n" // mstatus.FS = Initial enables the floating-point unit
            "csrs mstatus, t0\n"
            "csrwi fcsr, 0\n"
#endif
            "j ns_start_program\n"
            ".option pop");
}
