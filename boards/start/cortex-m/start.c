// Cortex-M: the vector table and reset. A program takes an interrupt by defining its handler.
#include "../start.h"

// clang-format off
#define EXTERNAL(each)                                                                             \
    each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10)       \
    each(11) each(12) each(13) each(14) each(15) each(16) each(17) each(18) each(19) each(20)      \
    each(21) each(22) each(23) each(24) each(25) each(26) each(27) each(28) each(29) each(30)      \
    each(31) EXTERNAL_FROM_32(each)
#if __ARM_ARCH >= 8
#define EXTERNAL_COUNT 64
#define EXTERNAL_FROM_32(each)                                                                     \
    each(32) each(33) each(34) each(35) each(36) each(37) each(38) each(39) each(40) each(41)      \
    each(42) each(43) each(44) each(45) each(46) each(47) each(48) each(49) each(50) each(51)      \
    each(52) each(53) each(54) each(55) each(56) each(57) each(58) each(59) each(60) each(61)      \
    each(62) each(63)
#else
#define EXTERNAL_COUNT 32
#define EXTERNAL_FROM_32(each)
#endif
// clang-format on

// The vector of a handler that is not defined is 0, and taking it is a hard fault. A default
// handler in each would seem able to nest in all the others.
#define HANDLER(name) void name##_Handler(void) __attribute__((weak));
#define EXTERNAL_HANDLER(number) HANDLER(IRQ##number)
#define EXTERNAL_VECTOR(number) IRQ##number##_Handler,

void HardFault_Handler(void);

__attribute__((naked, weak)) void HardFault_Handler(void) {
    __asm__("bl ns_unexpected_interrupt");
}

HANDLER(NMI)
HANDLER(MemManage)
HANDLER(BusFault)
HANDLER(UsageFault)
HANDLER(SVC)
HANDLER(DebugMon)
HANDLER(PendSV)
HANDLER(SysTick)
EXTERNAL(EXTERNAL_HANDLER)

extern char __stack[], __arm_thread_pointer[];

typedef void handler(void);

static const struct {
    void *stack;
    handler *reset, *faults[5], *reserved[4], *system[5], *external[EXTERNAL_COUNT];
} vectors __attribute__((section(".vectors"), used)) = {
    __stack,
    ns_start,
    {NMI_Handler, HardFault_Handler, MemManage_Handler, BusFault_Handler, UsageFault_Handler},
    {0},
    {SVC_Handler, DebugMon_Handler, 0, PendSV_Handler, SysTick_Handler},
    {EXTERNAL(EXTERNAL_VECTOR)},
};

__attribute__((naked)) void ns_start(void) {
#ifdef __ARM_FP
    __asm__("ldr r0, =0xe000ed88\n" // give full access to the floating-point unit
            "mov r1, #0xf00000\n"
            "str r1, [r0]\n"
            "dsb\n"
            "isb");
#endif
    __asm__("bl ns_start_program");
}

// There is one thread, so the address of its thread-locals is a constant. Only r0 may change.
void *__aeabi_read_tp(void);

__attribute__((naked)) void *__aeabi_read_tp(void) {
    __asm__("ldr r0, =__arm_thread_pointer\n"
            "bx lr");
}
