// The default ns_fault of a board: it reports, if ns_fault_report is defined, and resets.
#include "../core.h"

#ifdef __AVR__
#include <avr/wdt.h>

// The ATmega128's header forbids any mention of the other name.
#ifdef MCUCSR
#define RESET_FLAGS MCUCSR
#else
#define RESET_FLAGS MCUSR
#endif

constexpr uint8_t RESET_BY_FAULT = 0xa5;

// clang would give the section contents, which would land in the flash image.
__asm__(".pushsection .noinit,\"aw\",@nobits\nns_reset_cause: .zero 1\n.popsection");
extern volatile uint8_t ns_reset_cause;

// On a classic part a watchdog reset leaves the watchdog running, which few programs expect.
#ifdef WDRF
__attribute__((used)) static void stop_watchdog(void) {
    if (ns_reset_cause != RESET_BY_FAULT || !(RESET_FLAGS & 1 << WDRF))
        return;
    ns_reset_cause = 0;
    RESET_FLAGS &= ~(1 << WDRF);
    wdt_disable();
}

// The reset also shortens its period to 15 ms, which may not last until the constructors run.
__attribute__((naked, used, section(".init3"))) static void stop_watchdog_early(void) {
#ifdef __AVR_HAVE_JMP_CALL__
    __asm__("call stop_watchdog");
#else
    __asm__("rcall stop_watchdog");
#endif
}
#endif
#endif

__attribute__((weak)) void ns_fault_report(const char *reason, const char *function);
__attribute__((weak)) void _start(void);
__asm__(".weak ns_fault_report"); // which LLVM leaves out for AVR

static const char *get_reason(int fault) {
    return fault == NS_FAULT_RECURSION || fault == NS_FAULT_ARRAY ? "passed its bound"
           : fault == NS_FAULT_NOT_IN_TASK                        ? "suspended outside a task"
           : fault >= NS_FAULT_BAD_POINTER                        ? "misused"
                                                                  : "not resumable";
}

__attribute__((weak)) void ns_fault(int fault, const char *where) {
    if (ns_fault_report)
        ns_fault_report(get_reason(fault), where);
#if defined(__arm__)
    constexpr uint32_t VECTKEY = 0x05fa0000, PRIGROUP = 0x700, SYSRESETREQ = 4;
    volatile uint32_t *aircr = (uint32_t *)0xe000ed0c;
    __asm__ volatile("dsb" ::: "memory"); // completes buffered writes, such as those of the report
    *aircr = VECTKEY | (*aircr & PRIGROUP) | SYSRESETREQ;
    __asm__ volatile("dsb" ::: "memory");
#elif defined(__AVR__)
    __asm__ volatile("cli");
    ns_reset_cause = RESET_BY_FAULT;
    wdt_enable(WDTO_15MS);
#elif defined(__riscv)
    // RISC-V has no standard reset, so this starts again at the usual entry, if there is one.
    __asm__ volatile("csrci mstatus, 8");
    if (_start)
        _start();
#endif
    for (;;)
        continue;
}
