// What the start-up code of the Cortex-M and RISC-V boards shares. gcc builds it as native code.
#pragma once

#include <stdint.h>

enum {
    SEMIHOST_OPEN = 0x01,
    SEMIHOST_WRITE_TEXT = 0x04, // to the host's standard error
    SEMIHOST_WRITE = 0x05,
    SEMIHOST_READ = 0x06,
    SEMIHOST_EXIT = 0x20,
    SEMIHOST_APPLICATION_EXIT = 0x20026,
    STATUS_FAULT = 134, // what a shell shows for abort()
};

// Asks the emulator, or a debugger, to do something. It needs no stack.
static inline __attribute__((always_inline)) intptr_t semihost(intptr_t operation,
                                                               const void *block) {
#ifdef __arm__
    register intptr_t first __asm__("r0") = operation;
    register const void *second __asm__("r1") = block;
    __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
#else
    register intptr_t first __asm__("a0") = operation;
    register const void *second __asm__("a1") = block;
    __asm__ volatile(".balign 16\n.option push\n.option norvc\n"
                     "slli zero, zero, 0x1f\nebreak\nsrai zero, zero, 7\n.option pop"
                     : "+r"(first)
                     : "r"(second)
                     : "memory");
#endif
    return first;
}

_Noreturn void ns_start(void);
_Noreturn void ns_start_program(void);
_Noreturn void ns_unexpected_interrupt(void);
