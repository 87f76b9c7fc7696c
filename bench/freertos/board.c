// Start-up code, and output by semihosting.
#include "board.h"

#include <string.h>

extern char stack_top[], data_source[], data_start[], data_end[], bss_end[];

int main(void);
void reset_handler(void);
void vPortSVCHandler(void);
void xPortPendSVHandler(void);
void xPortSysTickHandler(void);
__attribute__((weak)) void timer_handler(void);

static void *const vectors[]
    __attribute__((section(".vectors"), used)) = {stack_top,
                                                  reset_handler,
                                                  [11] = vPortSVCHandler,
                                                  [14] = xPortPendSVHandler,
                                                  [15] = xPortSysTickHandler,
                                                  [16 + TIMER_INTERRUPT] = timer_handler};

void reset_handler(void) {
    memcpy(data_start, data_source, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(data_end, 0, (uintptr_t)bss_end - (uintptr_t)data_end);
    _exit(main());
}

void enable_timer_interrupt(void) {
    *(volatile uint8_t *)(0xe000e400 + TIMER_INTERRUPT) = configMAX_SYSCALL_INTERRUPT_PRIORITY;
    REGISTER(0xe000e100) = 1 << TIMER_INTERRUPT;
}

static void call_host(uint32_t operation, const void *argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print_figure(const char *name, uint32_t value) {
    enum {
        WRITE_TEXT = 4
    };
    char text[16], *start = text + sizeof text;
    *--start = 0;
    *--start = '\n';
    do
        *--start = (char)('0' + value % 10);
    while (value /= 10);
    call_host(WRITE_TEXT, name);
    call_host(WRITE_TEXT, ": ");
    call_host(WRITE_TEXT, start);
}

void _exit(int status) {
    enum {
        EXIT = 0x20,
        APPLICATION_EXIT = 0x20026
    };
    for (;;)
        call_host(EXIT, (const int[]){APPLICATION_EXIT, status});
}
