// Cortex-M: the millisecond tick, from SysTick.
#include "../../platform/baremetal/board.h"

#define CONTROL NS_REGISTER(0xe000e010)
#define RELOAD NS_REGISTER(0xe000e014)
#define CURRENT NS_REGISTER(0xe000e018)

enum {
    ENABLE = 1,
    INTERRUPT = 2,
    CORE_CLOCK = 4,
};

// CMSIS's name for the core's frequency, which every vendor's system file defines.
extern uint32_t SystemCoreClock;

void SysTick_Handler(void);

// Other code may have left SysTick in any state. If it is already ticking, its phase is kept.
void ns_clock_start(void) {
    uint32_t reload = SystemCoreClock / NS_TICKS_PER_SECOND - 1;
    RELOAD = reload;
    if (CURRENT > reload)
        CURRENT = 0;
    CONTROL = ENABLE | INTERRUPT | CORE_CLOCK;
}

void SysTick_Handler(void) {
    ns_tick();
}
