// Cortex-M: contexts, PendSV and SysTick. Tasks run on the process stack, and interrupt handlers on
// the main stack, above the frame of main.
#include "kernel.h"

#ifdef __arm__
#include <nostack/bounds.h>

#define NS_QUOTE(text) #text
#define NS_STRING(macro) NS_QUOTE(macro)

#define SYSTICK_CONTROL NS_REGISTER(0xe000e010)
#define SYSTICK_RELOAD NS_REGISTER(0xe000e014)
#define SYSTICK_CURRENT NS_REGISTER(0xe000e018)
#define SYSTEM_PRIORITIES NS_REGISTER(0xe000ed20)
#define COPROCESSOR_ACCESS NS_REGISTER(0xe000ed88)

#ifdef configSYSTICK_CLOCK_HZ
#define COUNTS_PER_TICK ((configSYSTICK_CLOCK_HZ) / (configTICK_RATE_HZ))
constexpr uint32_t SYSTICK_STOPPED = 2;
#else
#define COUNTS_PER_TICK ((configCPU_CLOCK_HZ) / (configTICK_RATE_HZ))
constexpr uint32_t SYSTICK_STOPPED = 6; // with the core's clock
#endif
constexpr uint32_t SYSTICK_RUNNING = SYSTICK_STOPPED | 1;

// FreeRTOS's ports for ARMv6-M and ARMv8-M use CMSIS's names.
#if (__ARM_ARCH >= 8 || __ARM_ARCH == 6) && !defined xPortPendSVHandler
#define xPortPendSVHandler PendSV_Handler
#define vPortSVCHandler SVC_Handler
#define xPortSysTickHandler SysTick_Handler
#endif

#if __ARM_ARCH >= 8 && !configRUN_FREERTOS_SECURE_ONLY
constexpr uint32_t RETURN_TO_TASK = 0xffffffbc;
#else
constexpr uint32_t RETURN_TO_TASK = 0xfffffffd;
#endif

#if defined __ARM_FP || defined __ARM_FEATURE_MVE
#define HAS_FPU 1
#endif

typedef struct {
    uint32_t r4_to_r11[8];
#ifdef HAS_FPU
    uint32_t exception_return; // s16 to s31 follow, if it says that the task has used the FPU
#endif
    struct {
        void *r0;
        uint32_t r1, r2, r3, r12;
        void (*lr)(void);
        uintptr_t pc, xpsr;
    } hardware;
} Context;

// Each entry has a bound of its own.
__attribute__((naked)) void ns_rtos_enter_task(void) {
    __asm__(".syntax unified\n"
            "negs r1, r1\n"
            "bx r1");
}

static uint32_t *port_create_context(uint32_t *stack_top, TaskFunction_t entry, void *argument) {
    constexpr uint32_t THUMB_STATE = 1 << 24;
    Context *context = (Context *)stack_top - 1;
#ifdef HAS_FPU
    context->exception_return = RETURN_TO_TASK;
#endif
    context->hardware.r0 = argument;
    context->hardware.lr = ns_rtos_report_return;
    context->hardware.r1 = (uintptr_t)entry;
    context->hardware.pc = (uintptr_t)ns_rtos_enter_task & ~1U;
    context->hardware.xpsr = THUMB_STATE;
    return context->r4_to_r11;
}

void xPortPendSVHandler(void);
void xPortSysTickHandler(void);
void vPortSVCHandler(void);
void vPortSetupTimerInterrupt(void);

// The first switch comes from the main stack, so each version sets the bit of EXC_RETURN that
// selects the process stack.
__attribute__((naked)) void xPortPendSVHandler(void) {
#if defined HAS_FPU
    __asm__("mrs r0, psp\n"
            "orr lr, lr, #4\n"
            "tst lr, #16\n"
            "it eq\n"
            "vstmdbeq r0!, {s16-s31}\n"
            "stmdb r0!, {r4-r11, lr}\n"
            "bl ns_rtos_exchange_context\n"
            "ldmia r0!, {r4-r11, lr}\n"
            "tst lr, #16\n"
            "it eq\n"
            "vldmiaeq r0!, {s16-s31}\n"
            "msr psp, r0\n"
            "bx lr");
#elif __ARM_ARCH_ISA_THUMB >= 2
    __asm__("mrs r0, psp\n"
            "stmdb r0!, {r4-r11}\n"
            "bl ns_rtos_exchange_context\n"
            "ldmia r0!, {r4-r11}\n"
            "msr psp, r0\n"
            "ldr pc, =%c0" ::"i"(RETURN_TO_TASK));
#else
    __asm__(".syntax unified\n"
            "mrs r0, psp\n"
            "subs r0, #32\n"
            "mov r1, r0\n"
            "stmia r1!, {r4-r7}\n"
            "mov r4, r8\nmov r5, r9\nmov r6, r10\nmov r7, r11\n"
            "stmia r1!, {r4-r7}\n"
            "bl ns_rtos_exchange_context\n"
            "mov r1, r0\n"
            "adds r1, #16\n"
            "ldmia r1!, {r4-r7}\n"
            "mov r8, r4\nmov r9, r5\nmov r10, r6\nmov r11, r7\n"
            "ldmia r0!, {r4-r7}\n"
            "msr psp, r1\n"
            "ldr r0, =%c0\n"
            "bx r0" ::"i"(RETURN_TO_TASK));
#endif
}

void xPortSysTickHandler(void) {
    if (xTaskIncrementTick())
        port_request_switch();
}

// Vector tables name this handler, but the kernel makes no supervisor call.
void vPortSVCHandler(void) {
}

__attribute__((weak)) void vPortSetupTimerInterrupt(void) {
    NS_CHECK_FACT("priority " NS_STRING(xPortSysTickHandler) " 255");
    SYSTICK_CONTROL = 0;
    SYSTICK_RELOAD = COUNTS_PER_TICK - 1;
    SYSTICK_CURRENT = 0;
    SYSTICK_CONTROL = SYSTICK_RUNNING;
}

// The first switch saves main's registers over those of the current task, which has not yet run.
static void port_start_scheduler(void) {
    constexpr uint32_t PENDSV_AND_SYSTICK_LOWEST = 0xffff0000;
    NS_CHECK_FACT("priority " NS_STRING(xPortPendSVHandler) " 255");
    NS_CHECK_FACT("targets ns_rtos_enter_task none");
    NS_CHECK_FACT("unused " NS_STRING(vPortSVCHandler));
    SYSTEM_PRIORITIES |= PENDSV_AND_SYSTICK_LOWEST;
    vPortSetupTimerInterrupt();
    Context *context = (Context *)kernel.current->stack->saved_pointer;
    __asm__ volatile("msr psp, %0" : : "r"(&context->hardware));
#ifdef HAS_FPU
    constexpr uint32_t FPU_FULL_ACCESS = 0xf << 20;
    COPROCESSOR_ACCESS |= FPU_FULL_ACCESS;
    __asm__ volatile("msr control, %0\nisb" : : "r"(0) : "memory"); // discards main's FPU state
#endif
    port_request_switch();
    __asm__ volatile("cpsie i" ::: "memory");
    port_restore_mask(0);
    for (;;)
        continue;
}

BaseType_t xPortIsInsideInterrupt(void) {
    uint32_t exception_number;
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception_number));
    return exception_number != 0;
}

#if configUSE_TICKLESS_IDLE == 1
// Makes the next interrupt come after `counts`, and the later ones at each tick.
static void restart_systick(uint32_t counts) {
    SYSTICK_RELOAD = configMAX(counts, 2) - 1;
    SYSTICK_CURRENT = 0;
    SYSTICK_CONTROL = SYSTICK_RUNNING;
    while (!SYSTICK_CURRENT) // until the counter has loaded that value
        continue;
    SYSTICK_RELOAD = COUNTS_PER_TICK - 1;
}

static bool is_systick_pending(void) {
    constexpr uint32_t PENDSTSET = 1 << 26;
    return INTERRUPT_CONTROL & PENDSTSET;
}

// PRIMASK lets an interrupt end the sleep, but delays its handler until the tick count is right.
__attribute__((weak)) void vPortSuppressTicksAndSleep(TickType_t idle_ticks) {
    constexpr uint32_t MAX_COUNTS = 0xffffff, MIN_COUNTS = 64;
    uint32_t tick_counts = COUNTS_PER_TICK;
    idle_ticks = configMIN(idle_ticks, MAX_COUNTS / tick_counts);
    __asm__ volatile("cpsid i" ::: "memory");
    uint32_t counts = SYSTICK_CURRENT;
    if (idle_ticks && counts >= MIN_COUNTS && !is_systick_pending() &&
        eTaskConfirmSleepModeStatus() != eAbortSleep) {
        restart_systick(counts + (idle_ticks - 1) * tick_counts);
        TickType_t sleep_ticks = idle_ticks;
#ifdef configPRE_SLEEP_PROCESSING
        configPRE_SLEEP_PROCESSING(sleep_ticks);
#endif
        if (sleep_ticks)
            __asm__ volatile("dsb\nwfi\nisb" ::: "memory");
#ifdef configPOST_SLEEP_PROCESSING
        configPOST_SLEEP_PROCESSING(idle_ticks);
#endif
        // The handler counts the last tick. Near a tick's boundary, this waits until it has passed.
        do
            counts = SYSTICK_CURRENT;
        while (counts % tick_counts < MIN_COUNTS && !is_systick_pending());
        if (!is_systick_pending()) {
            restart_systick(counts % tick_counts);
            idle_ticks -= counts / tick_counts;
        }
        vTaskStepTick(idle_ticks - 1);
    }
    __asm__ volatile("cpsie i" ::: "memory");
}
#endif
#endif
