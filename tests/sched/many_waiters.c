// Thousands of waiters and timers, so that a host's heaps grow deep and lose links in the middle.
#include "expect.h"

#include <nostack/sched.h>

enum {
    JOBS = 5000,
};

static ns_job jobs[JOBS];
static NS_SEMAPHORE(semaphore, 0, 1);
static ns_time last_time;
static int last_timed_out = -1, last_served = -1, ended_count;

static unsigned hash_index(int index) {
    return (unsigned)index * 2654435761U >> 8;
}

static unsigned get_priority(int index) {
    return hash_index(index) % NS_PRIORITIES;
}

static ns_time get_timeout(int index) {
    return 1 + hash_index(index + JOBS) % 1000;
}

static void wait_on_semaphore(void *argument) {
    int index = (int)((ns_job *)argument - jobs);
    bool served = ns_semaphore_take(&semaphore, ns_at(get_timeout(index)));
    int *last = served ? &last_served : &last_timed_out;
    if (!served && ns_now() != last_time)
        *last = -1;
    EXPECT(served || (ns_now() == get_timeout(index) && ns_now() >= last_time));
    EXPECT(*last < 0 || get_priority(index) < get_priority(*last) ||
           (get_priority(index) == get_priority(*last) && index > *last));
    *last = index;
    last_time = served ? last_time : ns_now();
}

static void give_and_cancel(void *unused) {
    (void)unused;
    for (int round = 0; round < 900; round++) {
        ns_sleep(1);
        ns_semaphore_give(&semaphore);
        ns_job_cancel(&jobs[hash_index(round) % JOBS]);
    }
}

static void count_end(ns_job *job) {
    EXPECT(ns_try_join(job));
    ended_count++;
}

int main(void) {
    static NS_TASK_MEMORY(memory, wait_on_semaphore, JOBS);
    ns_fake_clock_start(0);
    for (int index = 0; index < JOBS; index++) {
        ns_spawn(&jobs[index], ns_task_init_at(memory, index, wait_on_semaphore, &jobs[index]),
                 get_priority(index));
        ns_job_on_end(&jobs[index], count_end);
    }
    NS_SPAWN(give_and_cancel, NULL, 0);
    EXPECT(ns_run() && ended_count == JOBS && last_served >= 0);
    puts("ok");
    return 0;
}
