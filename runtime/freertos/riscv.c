// RV32 in machine mode: contexts, traps and the machine timer. A trap runs on the stack that it
// interrupts, so each task's bound includes the handlers.
#include "kernel.h"

#ifdef __riscv
#include <nostack/bounds.h>

#if !defined configMTIME_BASE_ADDRESS && defined configCLINT_BASE_ADDRESS
#define configMTIME_BASE_ADDRESS                                                                   \
    ((configCLINT_BASE_ADDRESS) ? (configCLINT_BASE_ADDRESS) + 0xbff8 : 0)
#define configMTIMECMP_BASE_ADDRESS ((configCLINT_BASE_ADDRESS) + 0x4000)
#endif

// Register N is at index N. gp and tp are the same in every task.
enum {
    CONTEXT_PC = 0,
    CONTEXT_RA = 1,
    CONTEXT_STATUS = 2,
    CONTEXT_A0 = 10,
    CONTEXT_A1 = 11,
    CONTEXT_WORDS = 32
};
#define EACH_SAVED_REGISTER(operation)                                                             \
    ".irp n, 1, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, "   \
    "26, 27, 28, 29, 30, 31\n" operation " x\\n, 4 * \\n(sp)\n.endr\n"

static bool is_in_trap;

// Each entry has a bound of its own.
__attribute__((naked)) void ns_rtos_enter_task(void) {
    __asm__("neg a1, a1\n"
            "jr a1");
}

static uint32_t *port_create_context(uint32_t *stack_top, TaskFunction_t entry, void *argument) {
    constexpr uint32_t MACHINE_MODE_UNMASKED = 0x1880; // MPP and MPIE
    uint32_t *context = stack_top - CONTEXT_WORDS;
    context[CONTEXT_PC] = (uintptr_t)ns_rtos_enter_task;
    context[CONTEXT_RA] = (uintptr_t)ns_rtos_report_return;
    context[CONTEXT_STATUS] = MACHINE_MODE_UNMASKED;
    context[CONTEXT_A0] = (uintptr_t)argument;
    context[CONTEXT_A1] = (uintptr_t)entry;
    return context;
}

[[noreturn]] __attribute__((naked, used)) void ns_rtos_restore_context(uint32_t *) {
    __asm__("mv sp, a0\n"
            "lw t0, 0(sp)\n"
            "csrw mepc, t0\n"
            "lw t0, 8(sp)\n"
            "csrw mstatus, t0\n" EACH_SAVED_REGISTER("lw") "addi sp, sp, 128\n"
                                                           "mret");
}

__attribute__((naked, aligned(256))) void freertos_risc_v_trap_handler(void) {
    __asm__("addi sp, sp, -128\n" EACH_SAVED_REGISTER("sw") "csrr t0, mepc\n"
                                                            "sw t0, 0(sp)\n"
                                                            "csrr t0, mstatus\n"
                                                            "sw t0, 8(sp)\n"
                                                            "mv a0, sp\n"
                                                            "call ns_rtos_handle_trap\n"
                                                            "call ns_rtos_restore_context\n"
                                                            "unimp");
}

// A vectored table names these.
#define DEFINE_VECTOR(name)                                                                        \
    __attribute__((naked)) void name(void) {                                                       \
        __asm__("j %0" ::"s"(freertos_risc_v_trap_handler));                                       \
    }
DEFINE_VECTOR(freertos_risc_v_exception_handler)
DEFINE_VECTOR(freertos_risc_v_interrupt_handler)
DEFINE_VECTOR(freertos_risc_v_mtimer_interrupt_handler)

__attribute__((weak)) void freertos_risc_v_application_interrupt_handler(uint32_t) {
    ns_fault(NS_FAULT_MISUSE, "an interrupt with no handler");
}

__attribute__((weak)) void freertos_risc_v_application_exception_handler(uint32_t) {
    ns_fault(NS_FAULT_MISUSE, "an exception with no handler");
}

// The high half is at its maximum while the low half changes, so no false match is seen.
static void schedule_tick(const volatile uint32_t *start) {
    uint32_t hart;
    __asm__("csrr %0, mhartid" : "=r"(hart));
    volatile uint32_t *compare = (uint32_t *)(configMTIMECMP_BASE_ADDRESS) + 2 * hart;
    uint64_t time;
    start = start ? start : compare;
    do
        time = (uint64_t)start[1] << 32, time |= start[0];
    while (time >> 32 != start[1]);
    time += (configCPU_CLOCK_HZ) / (configTICK_RATE_HZ);
    compare[1] = UINT32_MAX;
    compare[0] = (uint32_t)time;
    compare[1] = time >> 32;
}

__attribute__((used)) uint32_t *ns_rtos_handle_trap(uint32_t *context) {
    constexpr uint32_t INTERRUPT = 1U << 31, MACHINE_TIMER = INTERRUPT | 7, MACHINE_CALL = 11;
    uint32_t cause;
    __asm__ volatile("csrr %0, mcause" : "=r"(cause));
    is_in_trap = true;
    if (cause == MACHINE_TIMER && (configMTIME_BASE_ADDRESS) != 0) {
        schedule_tick(nullptr);
        if (xTaskIncrementTick())
            port_request_switch();
    } else if (cause & INTERRUPT) {
        freertos_risc_v_application_interrupt_handler(cause);
    } else {
        context[CONTEXT_PC] += 4;
        if (cause == MACHINE_CALL)
            port_request_switch();
        else
            freertos_risc_v_application_exception_handler(cause);
    }
    is_in_trap = false;
    if (!is_switch_requested || !kernel.is_started)
        return context;
    is_switch_requested = false;
    return ns_rtos_exchange_context(context);
}

__attribute__((weak)) void vPortSetupTimerInterrupt(void) {
    NS_REQUIRE(configMTIME_BASE_ADDRESS, "no machine timer, and no vPortSetupTimerInterrupt");
    schedule_tick((uint32_t *)(configMTIME_BASE_ADDRESS));
}

static void port_start_scheduler(void) {
    constexpr uint32_t TIMER_AND_EXTERNAL = 0x880;
    NS_CHECK_FACT("targets ns_rtos_enter_task none");
    NS_CHECK_FACT("interrupt freertos_risc_v_trap_handler");
    NS_CHECK_FACT("recursion freertos_risc_v_trap_handler 1");
    NS_CHECK_FACT("stack ns_rtos_restore_context 0");
    vPortSetupTimerInterrupt();
    if (configMTIME_BASE_ADDRESS)
        __asm__ volatile("csrs mie, %0" : : "r"(TIMER_AND_EXTERNAL));
    is_switch_requested = false;
    ns_rtos_restore_context(ns_rtos_exchange_context(kernel.current->stack->saved_pointer));
}

BaseType_t xPortIsInsideInterrupt(void) {
    return is_in_trap;
}
#endif
