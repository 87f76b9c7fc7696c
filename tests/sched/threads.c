// Schedulers on several OS threads, plain threads that signal, workers, and a loop of one's own.
#include "expect.h"

#include <errno.h>
#include <nostack/io.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum {
    THREADS = 3,
    ITEMS = 3000,
    CALLS = 100,
};

static NS_QUEUE(queue, long, 4);
static NS_MUTEX(mutex);
static NS_SEMAPHORE(signal, 0, 1);
static long shared;

static void produce(void *unused) {
    (void)unused;
    for (long item = 1; item <= ITEMS; item++) {
        ns_queue_send(&queue, &item, NS_FOREVER);
        NS_LOCK(&mutex);
        long before = shared;
        ns_yield();
        shared = before + 1;
    }
}

static void *run_producer(void *unused) {
    ns_job job;
    NS_TASK_MEMORY(memory, produce, 1);
    ns_spawn(&job, ns_task_init_at(memory, 0, produce, NULL), 0);
    EXPECT(ns_run());
    return unused;
}

// The deadline is so short that timeouts race with sends.
static void consume(void *unused) {
    (void)unused;
    long sum = 0;
    for (int count = 0; count < THREADS * ITEMS;) {
        long item;
        if (ns_queue_receive(&queue, &item, ns_after(count % 2 ? 0 : NS_SECONDS(60)))) {
            sum += item;
            count++;
        }
    }
    EXPECT(sum == (long)THREADS * ITEMS * (ITEMS + 1) / 2);
}

static void test_scheduler_per_thread(void) {
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++)
        EXPECT(!pthread_create(&threads[index], NULL, run_producer, NULL));
    NS_SPAWN(consume, NULL, 0);
    EXPECT(ns_run());
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    EXPECT(shared == (long)THREADS * ITEMS);
}

static void give_signal(void *unused) {
    (void)unused;
    EXPECT(ns_semaphore_give(&signal));
}

static void take_signal(void *unused) {
    (void)unused;
    EXPECT(ns_semaphore_take(&signal, NS_FOREVER));
    ns_sleep(NS_MS(3));
}

// Late enough that the scheduler has looked for a deadlock, and must not have found one.
static void *spawn_late(void *scheduler) {
    usleep(700000);
    NS_SPAWN_ON(scheduler, give_signal, NULL, 0);
    return NULL;
}

static void *give_soon(void *unused) {
    usleep(2000);
    give_signal(NULL);
    return unused;
}

static void test_plain_threads(void) {
    pthread_t thread;
    NS_SPAWN(take_signal, NULL, 0);
    EXPECT(!pthread_create(&thread, NULL, spawn_late, ns_this_scheduler()));
    EXPECT(ns_run() && !pthread_join(thread, NULL));

    ns_job *job = NS_SPAWN(take_signal, NULL, 0);
    EXPECT(ns_is_forever(ns_poll()) && !pthread_create(&thread, NULL, give_soon, NULL));
    int rounds = 0;
    for (ns_deadline next = NS_FOREVER; !ns_try_join(job); next = ns_poll(), rounds++)
        poll(&(struct pollfd){ns_poll_fd(), POLLIN, 0}, 1, ns_poll_timeout(next));
    EXPECT(rounds <= 3 && !pthread_join(thread, NULL));
}

static sem_t gate;

static void pass_gate(void *result) {
    ns_semaphore_give(&signal);
    while (sem_wait(&gate))
        ;
    ++*(int *)result;
    errno = EDOM;
}

static int calls_done, calls_late;

static void count_call(const int *result) {
    calls_done += *result;
}

static void call_worker(void *has_timeout) {
    int result __attribute__((cleanup(count_call))) = 0;
    if (ns_run_blocking(pass_gate, &result, has_timeout ? ns_after(NS_MS(1)) : NS_FOREVER))
        EXPECT(result == 1 && errno == EDOM);
    else
        EXPECT(result == 0 && errno == ETIMEDOUT && ++calls_late);
}

static void test_busy_workers(void *unused) {
    (void)unused;
    static ns_job jobs[CALLS];
    static NS_TASK_MEMORY(memory, call_worker, CALLS);
    ns_semaphore_init(&signal, 0, CALLS);
    for (int index = 0; index < CALLS; index++)
        ns_spawn(&jobs[index], ns_task_init_at(memory, index, call_worker, NULL), 0);
    for (int index = 0; index < 64; index++)
        EXPECT(ns_semaphore_take(&signal, NS_FOREVER));
    // Every worker is busy: a call times out, and a begun one outlives its cancellation.
    EXPECT(ns_join(NS_SPAWN(call_worker, &gate, 0), NS_FOREVER) && calls_late == 1);
    ns_job_cancel(&jobs[0]);
    ns_job_cancel(&jobs[CALLS - 1]);
    EXPECT(ns_join(&jobs[CALLS - 1], NS_FOREVER) && !ns_join(&jobs[0], ns_after(NS_MS(5))));
    for (int index = 0; index < CALLS; index++)
        sem_post(&gate);
}

int main(void) {
    test_scheduler_per_thread();
    test_plain_threads();
    sem_init(&gate, 0, 0);
    NS_SPAWN(test_busy_workers, NULL, 0);
    EXPECT(ns_run() && calls_done == CALLS - 1);
    puts("ok");
    return 0;
}
