// RISC-V in machine mode: its control registers, and the core-local interruptor.
#pragma once

#include "../../platform/baremetal/board.h"

#define NS_CSR_SET(name, bits) __asm__ volatile("csrs " #name ", %0" ::"rK"(bits) : "memory")
#define NS_CSR_CLEAR(name, bits) __asm__ volatile("csrc " #name ", %0" ::"rK"(bits) : "memory")

enum {
    NS_MSTATUS_MIE = 1 << 3,
    NS_MIE_SOFTWARE = 1 << 3,
    NS_MIE_TIMER = 1 << 7,
    NS_MIE_EXTERNAL = 1 << 11,
};

// The board, or the program, defines where the interruptor is and how fast its timer counts.
extern const uintptr_t ns_clint_address;
extern const uint32_t ns_clint_hertz;

#define NS_CLINT(offset) NS_REGISTER(ns_clint_address + (offset))
