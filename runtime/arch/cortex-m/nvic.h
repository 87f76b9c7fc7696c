// Cortex-M: the interrupt controller.
#pragma once

#include "../../platform/baremetal/board.h"

constexpr int NS_PENDSV = -2; // as CMSIS numbers it

static inline void ns_nvic_enable(unsigned interrupt) {
    NS_REGISTER(0xe000e100 + interrupt / 32 * 4) = 1U << interrupt % 32;
}

static inline void ns_nvic_pend(unsigned interrupt) {
    NS_REGISTER(0xe000e200 + interrupt / 32 * 4) = 1U << interrupt % 32;
}
