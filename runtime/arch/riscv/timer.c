// RISC-V: the millisecond tick, from the machine timer.
#include "riscv.h"

enum {
    COMPARE = 0x4000,
    TIME = 0xbff8,
};

static uint64_t next_tick;
static uint16_t fraction; // of a count: a 32,768 Hz timer has no whole number of them in a tick

void machine_timer_handler(void);

static uint64_t read_register(unsigned offset) {
    for (;;) {
        uint32_t high = NS_CLINT(offset + 4), low = NS_CLINT(offset);
        if (high == NS_CLINT(offset + 4))
            return (uint64_t)high << 32 | low;
    }
}

// The high half is at its maximum while the low half changes, so no false match is seen.
static void set_next_tick(void) {
    next_tick += ns_clint_hertz / NS_TICKS_PER_SECOND;
    if (ns_clint_hertz % NS_TICKS_PER_SECOND) {
        fraction += ns_clint_hertz % NS_TICKS_PER_SECOND;
        next_tick += fraction / NS_TICKS_PER_SECOND;
        fraction %= NS_TICKS_PER_SECOND;
    }
    NS_CLINT(COMPARE + 4) = UINT32_MAX;
    NS_CLINT(COMPARE) = (uint32_t)next_tick;
    NS_CLINT(COMPARE + 4) = (uint32_t)(next_tick >> 32);
}

// Other code may have left the timer in any state. If it is already ticking, its phase is kept.
void ns_clock_start(void) {
    NS_CSR_CLEAR(mie, NS_MIE_TIMER);
    if (!next_tick || next_tick != read_register(COMPARE)) {
        next_tick = read_register(TIME);
        set_next_tick();
    }
    NS_CSR_SET(mie, NS_MIE_TIMER);
}

__attribute__((interrupt)) void machine_timer_handler(void) {
    set_next_tick();
    ns_tick();
}
