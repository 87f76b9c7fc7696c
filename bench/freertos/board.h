// What the benchmarks need from an MPS2 board. With Debian's newlib-nano, they build with nostack
// and with gcc and FreeRTOS's own kernel.
#pragma once

#include <FreeRTOS.h>
#include <stdint.h>
#include <unistd.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define TIMER_INTERRUPT 9

// Creates a task with static memory of its own.
#define CREATE_TASK(function, argument, priority, stack_words)                                     \
    ({                                                                                             \
        static StackType_t stack[stack_words];                                                     \
        static StaticTask_t task;                                                                  \
        xTaskCreateStatic(function, "", stack_words, argument, priority, stack, &task);            \
    })

void timer_handler(void);
void enable_timer_interrupt(void);
void print_figure(const char *name, uint32_t value);
