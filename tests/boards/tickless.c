// A clock driver with no tick, whose counter is about to wrap. Its ns_idle stands for the hardware.
#include "../sched/expect.h"

#include <nostack/sched.h>

static ns_time counter = (ns_time)-1500, alarm_time;
static bool is_armed;
static int idle_count, wakeup_count;

void ns_clock_start(void) {
}

ns_time ns_clock_now(void) {
    return counter;
}

void ns_clock_set_alarm(ns_time time) {
    if (!is_armed || ns_time_before(time, alarm_time))
        alarm_time = time;
    is_armed = true;
}

void ns_idle(void) {
    EXPECT(is_armed);
    idle_count++;
    counter = alarm_time;
    is_armed = false;
    ns_clock_alarm();
}

static void sleep_twice(void *period) {
    for (int round = 0; round < 2; round++, wakeup_count++) {
        ns_time start = ns_now();
        ns_sleep((uintptr_t)period);
        EXPECT(ns_now() - start == (uintptr_t)period);
    }
}

int main(void) {
    NS_SPAWN(sleep_twice, (void *)1000, 0);
    NS_SPAWN(sleep_twice, (void *)700, 0);
    ns_run();
    EXPECT(wakeup_count == 4 && idle_count == 4);
    puts("ok");
    return 0;
}
