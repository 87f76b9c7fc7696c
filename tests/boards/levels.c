// Urgent jobs pre-empt a job that never waits, on time. On Cortex-M a third level pre-empts both.
#include "../sched/expect.h"

#include <nostack/level.h>

static NS_SEMAPHORE(request, 0, 1);
static volatile int period_count, response_count;

static void run_periodically(void *unused) {
    (void)unused;
    for (ns_time next = ns_now(); period_count < 5; period_count++) {
        ns_sleep_until(next += NS_MS(3));
        EXPECT(!ns_time_before(ns_now(), next));
    }
}

static void respond(void *unused) {
    (void)unused;
    ns_semaphore_take(&request, NS_FOREVER);
    response_count++;
}

static void test_preemption(ns_scheduler *level) {
    int before = response_count;
    ns_job *self = ns_this_job(), *job = NS_SPAWN_ON(level, respond, NULL, 0);
    ns_semaphore_give(&request);
    while (!ns_try_join(job))
        ;
    EXPECT(response_count == before + 1 && ns_this_job() == self);
}

#ifdef __arm__
static ns_level highest;

void IRQ20_Handler(void) {
    ns_level_run(&highest);
}

static void test_third_level(void *unused) {
    (void)unused;
    ((volatile uint32_t *)0xe000e400)[20 / 4] = 0x80;
    test_preemption(ns_level_start(&highest, 20));
}
#endif

static void run_background(void *unused) {
    test_preemption(ns_urgent());
#ifdef __arm__
    ns_join(NS_SPAWN_ON(ns_urgent(), test_third_level, unused, 0), NS_FOREVER);
#endif
    ns_time start = ns_now();
    NS_SPAWN_ON(ns_urgent(), run_periodically, unused, 0);
    while (period_count < 5)
        ;
    EXPECT(ns_now() - start >= 15 && ns_now() - start <= 16);
}

int main(void) {
    NS_SPAWN(run_background, NULL, 0);
    ns_run();
    puts("ok");
    return 0;
}
