// A job that recurses without end fails alone, and whoever joins it is told.
#include "expect.h"

#include <nostack/generator.h>
#include <nostack/sched.h>

static NS_MUTEX(mutex);
static volatile bool should_recurse = true;

static long descend(long depth) {
    volatile char padding[4096];
    padding[0] = 1;
    if (depth % 1000 == 0)
        ns_yield();
    return (should_recurse ? descend(depth + 1) : 0) + padding[0];
}

static void exceed_pool_limit(void *unused) {
    (void)unused;
    NS_LOCK(&mutex);
    descend(0);
}

static void join_failed_job(void *job) {
    EXPECT(ns_join(job, NS_FOREVER) && ns_job_status(job) == NS_JOB_FAILED);
    EXPECT(!ns_mutex_owner(&mutex));
}

NS_GENERATOR_TYPE(longs, long);

static void count_down(longs *out, long depth) {
    volatile char padding[4096];
    padding[0] = 1;
    longs_yield(out, depth);
    if (should_recurse)
        count_down(out, depth + 1);
    longs_yield(out, padding[0]);
}
NS_GENERATOR(unbounded, longs, count_down, long);

int main(void) {
    ns_job *job = NS_SPAWN(exceed_pool_limit, NULL, 0);
    NS_SPAWN(join_failed_job, job, 0);
    EXPECT(ns_run());

    NS_OPEN(depths, unbounded, 0);
    long count = 0;
    for (long depth; longs_next(depths, &depth);)
        EXPECT(depth == count++);
    EXPECT(count > 10 && longs_failed(depths));
    puts("ok");
    return 0;
}
