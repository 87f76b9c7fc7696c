// ns_events_set lets interrupts in between waiters, and must still appear atomic. An interrupt
// lands at every point of it, tries to consume the flag, and has an urgent job reorder the waiters.
#include "../sched/expect.h"
#include "storm_timer.h"

#include <nostack/level.h>

enum {
    WAITER_COUNT = 6, // the even ones wait for SET_FLAG
    SET_FLAG = 1,
    OTHER_FLAG = 2,
#ifdef __AVR__
    MAX_DELAY = 3000,
#else
    MAX_DELAY = 900,
#endif
};

static NS_EVENTS(events);
static NS_SEMAPHORE(next_round, 0, 1);
static NS_SEMAPHORE(reorder_request, 0, 1);
static ns_job waiters[WAITER_COUNT];
static volatile unsigned wakeup_count, partial_count;
static volatile bool should_consume, has_reordered;

void ns_clock_start(void) {
}

TIMER_HANDLER {
    timer_stop();
    if (should_consume)
        EXPECT(!ns_events_try_wait(&events, SET_FLAG, NS_CONSUME));
    ns_semaphore_give(&reorder_request);
}

static void wait_for_flag(void *flag) {
    for (;;) {
        EXPECT(ns_events_wait(&events, (uintptr_t)flag, NS_CONSUME, NS_FOREVER) == SET_FLAG);
        wakeup_count++;
        ns_semaphore_take(&next_round, NS_FOREVER);
    }
}

static void reorder_waiters(void *unused) {
    (void)unused;
    for (uint32_t state = 1;; has_reordered = true) {
        ns_semaphore_take(&reorder_request, NS_FOREVER);
        partial_count += wakeup_count && wakeup_count < WAITER_COUNT / 2;
        for (int index = 0; index < WAITER_COUNT; index++) {
            state = state * 1664525 + 1013904223;
            ns_set_priority(&waiters[index], (unsigned)(state >> 30));
        }
    }
}

int main(void) {
    static NS_TASK_MEMORY(memory, wait_for_flag, WAITER_COUNT);
    NS_SPAWN_ON(ns_urgent(), reorder_waiters, NULL, 7);
    for (int index = 0; index < WAITER_COUNT; index++) {
        void *flag = index % 2 ? (void *)OTHER_FLAG : (void *)SET_FLAG;
        ns_spawn_on(ns_urgent(), &waiters[index],
                    ns_task_init_at(memory, index, wait_for_flag, flag), 0);
    }
    ns_critical_exit(false);
    for (unsigned delay = 20; delay < 2 * MAX_DELAY; delay++) {
        for (int index = 0; index < WAITER_COUNT; index++)
            while (ns_job_status(&waiters[index]) != NS_JOB_WAITING)
                continue;
        wakeup_count = 0;
        has_reordered = false;
        should_consume = delay % 2;
        timer_start(delay / 2);
        ns_events_set(&events, SET_FLAG);
        while (!has_reordered)
            continue;
        EXPECT(wakeup_count == WAITER_COUNT / 2 && !ns_events_get(&events));
        for (int index = 0; index < WAITER_COUNT / 2; index++)
            ns_semaphore_give(&next_round);
    }
    EXPECT(partial_count > 10);
    puts("ok");
    return 0;
}
