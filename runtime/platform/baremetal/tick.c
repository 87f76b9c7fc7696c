// The default clock driver: it counts the calls of a periodic interrupt.
#include "board.h"

static volatile ns_time ticks;

void ns_tick(void) {
    ticks++;
    ns_clock_alarm();
}

ns_time ns_clock_now(void) {
    if (sizeof(void *) >= sizeof ticks)
        return ticks;
    ns_critical saved_state = ns_critical_enter();
    ns_time now = ticks;
    ns_critical_exit(saved_state);
    return now;
}

// Every tick calls ns_clock_alarm, so no alarm needs to be set.
void ns_clock_set_alarm(ns_time) {
}
