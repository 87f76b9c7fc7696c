// The micro:bit's millisecond tick. Its nRF51 has no SysTick, so this takes TIMER0.
#include "../../runtime/arch/cortex-m/nvic.h"

#define TIMER(offset) NS_REGISTER(0x40008000 + (offset))

enum {
    START = 0x000,
    STOP = 0x004,
    CLEAR = 0x00c,
    CAPTURE = 0x044,
    MATCHED = 0x140,
    SHORTCUTS = 0x200,
    ENABLE_INTERRUPTS = 0x304,
    DISABLE_INTERRUPTS = 0x308,
    MODE = 0x504,
    BIT_MODE = 0x508,
    PRESCALER = 0x510,
    COMPARE = 0x540,
    CAPTURED = 0x544,
    ON_MATCH = 1 << 16,
};

void IRQ8_Handler(void);

// Other code may have left the timer in any state. If it is already ticking, its phase is kept.
void ns_clock_start(void) {
    TIMER(STOP) = 1;
    TIMER(MODE) = 0;      // count the clock,
    TIMER(BIT_MODE) = 0;  // in 16 bits,
    TIMER(PRESCALER) = 4; // at 1 MHz
    TIMER(COMPARE) = 1000000 / NS_TICKS_PER_SECOND;
    TIMER(CAPTURE) = 1;
    if (TIMER(CAPTURED) >= TIMER(COMPARE))
        TIMER(CLEAR) = 1;
    TIMER(SHORTCUTS) = 1; // clear on a match
    TIMER(DISABLE_INTERRUPTS) = ~ON_MATCH;
    TIMER(ENABLE_INTERRUPTS) = ON_MATCH;
    TIMER(START) = 1;
    ns_nvic_enable(8);
}

// Reading the event back completes the write before the handler returns.
void IRQ8_Handler(void) {
    TIMER(MATCHED) = 0;
    (void)TIMER(MATCHED);
    ns_tick();
}
