// What the test programs share. Each includes this once.
#pragma once

#include <FreeRTOS.h>
#include <event_groups.h>
#include <message_buffer.h>
#include <semphr.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <task.h>
#include <timers.h>

#define CHECK(condition) configASSERT(condition)
#define REGISTER(address) (*(volatile uint32_t *)(address))

enum {
    STACK_WORDS = 256
};

void ns_fault_write(const char *text);
__attribute__((noreturn)) void _exit(int status);

void fail_check(const char *file, int line) {
    const char digits[] = {
        ':', (char)('0' + line / 100), (char)('0' + line / 10 % 10), (char)('0' + line % 10), '\n',
        0};
    ns_fault_write(file);
    ns_fault_write(digits);
    _exit(1);
}

void vApplicationStackOverflowHook(TaskHandle_t task, char *name) {
    fail_check(name, 0);
}

__attribute__((noreturn)) static inline void pass_test(void) {
    ns_fault_write("passed\n");
    _exit(0);
}

#ifdef __riscv
// The machine software interrupt stands for interrupt 0.
void IRQ0_Handler(void);

#ifdef HAS_INTERRUPT
void freertos_risc_v_application_interrupt_handler(uint32_t cause) {
    REGISTER(0x02000000) = 0;
    IRQ0_Handler();
}
#endif

void freertos_risc_v_trap_handler(void);

__attribute__((constructor)) static void install_trap_handler(void) {
    __asm__ volatile("csrw mtvec, %0" : : "r"(freertos_risc_v_trap_handler));
}

static inline void enable_interrupt(unsigned number, uint32_t priority) {
    __asm__ volatile("csrsi mie, 8");
}

static inline void pend_interrupt(unsigned number) {
    REGISTER(0x02000000) = 1;
    while (REGISTER(0x02000000))
        continue;
}
#else
// `number` must be below 32.
static inline void enable_interrupt(unsigned number, uint32_t priority) {
    REGISTER(0xe000e400 + number / 4 * 4) |= priority << number % 4 * 8;
    REGISTER(0xe000e100) = 1U << number;
}

static inline void pend_interrupt(unsigned number) {
    REGISTER(0xe000e200) = 1U << number;
    __asm__ volatile("dsb\nisb" ::: "memory");
}
#endif
