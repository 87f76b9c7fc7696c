// The port's types and macros. The functions behind them are inlined at link time.
#ifndef PORTMACRO_H
#define PORTMACRO_H

#include <stdint.h>

#if !(defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M') && !defined __riscv
#error "--rtos=freertos supports only Cortex-M and RV32"
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef long BaseType_t;
typedef unsigned long UBaseType_t;
typedef uint32_t StackType_t;
typedef uint32_t TickType_t;

#define portCHAR char
#define portSHORT short
#define portLONG long
#define portFLOAT float
#define portDOUBLE double
#define portBASE_TYPE long
#define portSTACK_TYPE uint32_t
#define portPOINTER_SIZE_TYPE uint32_t

#define portMAX_DELAY ((TickType_t)0xffffffffUL)
#define portTICK_PERIOD_MS ((TickType_t)1000 / (configTICK_RATE_HZ))
#define portTICK_TYPE_IS_ATOMIC 1
#define portSTACK_GROWTH (-1)
#define portBYTE_ALIGNMENT 8
#define portBYTE_ALIGNMENT_MASK 7
#define portPRIVILEGE_BIT ((UBaseType_t)0)

#define portTASK_FUNCTION(name, parameter) void name(void *parameter)
#define portTASK_FUNCTION_PROTO(name, parameter) void name(void *parameter)
#define portALLOCATE_SECURE_CONTEXT(size)
#define portTASK_USES_FLOATING_POINT()
#define portNOP() __asm__ volatile("nop")
#define portMEMORY_BARRIER() __asm__ volatile("" ::: "memory")
#define portINLINE __inline
#define portFORCE_INLINE __inline __attribute__((always_inline))
#define portDONT_DISCARD __attribute__((used))

void vPortYield(void);
void vPortEnterCritical(void);
void vPortExitCritical(void);
BaseType_t xPortIsInsideInterrupt(void);
void vPortSuppressTicksAndSleep(TickType_t idle_ticks);
void ns_rtos_request_switch(void);
void ns_rtos_disable_interrupts(void);
void ns_rtos_enable_interrupts(void);
UBaseType_t ns_rtos_lock(void);
void ns_rtos_unlock(UBaseType_t mask);

#define portYIELD() vPortYield()
#define portYIELD_FROM_ISR(is_required)                                                            \
    do {                                                                                           \
        if (is_required)                                                                           \
            ns_rtos_request_switch();                                                              \
    } while (0)
#define portEND_SWITCHING_ISR(is_required) portYIELD_FROM_ISR(is_required)
#define portENTER_CRITICAL() vPortEnterCritical()
#define portEXIT_CRITICAL() vPortExitCritical()
#define portDISABLE_INTERRUPTS() ns_rtos_disable_interrupts()
#define portENABLE_INTERRUPTS() ns_rtos_enable_interrupts()
#define portSET_INTERRUPT_MASK_FROM_ISR() ns_rtos_lock()
#define portCLEAR_INTERRUPT_MASK_FROM_ISR(mask) ns_rtos_unlock(mask)
#ifndef portSUPPRESS_TICKS_AND_SLEEP
#define portSUPPRESS_TICKS_AND_SLEEP(idle_ticks) vPortSuppressTicksAndSleep(idle_ticks)
#endif

#ifdef __cplusplus
}
#endif

#endif
