// Sleeping on the real clock, long sleeps on the fake one, and a lock that cancellation releases.
#include "expect.h"

#include <nostack/sched.h>

static NS_MUTEX(mutex);
static NS_QUEUE(queue, long, 2);
static int order;

static void sleep_then_count(void *argument) {
    int rank = (int)(intptr_t)argument;
    static ns_time start;
    if (rank == 2)
        start = ns_now();
    ns_sleep_until(start + NS_MS(5 + 4 * rank));
    EXPECT(ns_now() - start >= NS_MS(5 + 4 * rank) && order++ == rank);
}

// Sleepers must wake although this job never waits.
static void keep_busy(void *unused) {
    (void)unused;
    while (order < 3)
        ns_yield();
}

static void hold_mutex(void *unused) {
    (void)unused;
    NS_LOCK(&mutex);
    long item;
    ns_queue_receive(&queue, &item, NS_FOREVER);
    EXPECT(false);
}

static void sleep_then_cancel(void *holder) {
    ns_time start = ns_now();
    ns_sleep(3 * NS_LONGEST + 5);
    EXPECT(ns_now() - start == 3 * NS_LONGEST + 5);
    EXPECT(ns_job_status(holder) == NS_JOB_WAITING && !ns_mutex_try_lock(&mutex));
    ns_job_cancel(holder);
    NS_LOCK(&mutex);
    EXPECT(ns_job_status(holder) == NS_JOB_CANCELLED);
}

static void yield_often(void *unused) {
    (void)unused;
    for (int round = 0; round < 1000; round++)
        ns_yield();
}

int main(void) {
    NS_SPAWN(sleep_then_count, (void *)2, 0);
    NS_SPAWN(sleep_then_count, (void *)0, 0);
    NS_SPAWN(sleep_then_count, (void *)1, 0);
    NS_SPAWN(keep_busy, NULL, 0);
    EXPECT(ns_run() && order == 3);

    ns_fake_clock_start((ns_time)-1000);
    ns_job *holder = NS_SPAWN(hold_mutex, NULL, 0);
    NS_SPAWN(sleep_then_cancel, holder, 0);
    EXPECT(ns_run());

    ns_fake_clock_start(0);
    NS_SPAWN(yield_often, NULL, 0);
    EXPECT(ns_run() && ns_now() == 0);
    puts("ok");
    return 0;
}
