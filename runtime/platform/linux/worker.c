// Worker threads for blocking calls. They are created on demand, up to a limit, and then kept.
#include "internal.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>

constexpr int MAX_WORKER_COUNT = 64;

typedef struct {
    void (*fn)(void *);
    void *arg;
    unsigned char signal_mask[NSIG / 8]; // the part of the caller's sigset_t that Linux uses
    int error;
    unsigned fork_count;
    bool has_begun, has_ended;
    ns_wait_queue caller;
} blocking_call;

// A job waits in `callers` until a worker takes its call, and then in the call's own wait queue.
static ns_wait_queue callers;
static struct {
    sem_t wakeup;
    int count, idle_count; // idle workers for which `wakeup` has not been posted
    unsigned fork_count;
} workers;

static blocking_call *take_call(void) {
    ns_critical saved_state = ns_critical_enter();
    ns_waiter *waiter = ns_first_waiter(&callers);
    blocking_call *call = waiter ? waiter->data : nullptr;
    if (call) {
        call->has_begun = true;
        ns_wait_queue_remove(&callers, &waiter->link);
        waiter->wait_queue = &call->caller;
        ns_wait_queue_add(waiter->wait_queue, &waiter->link);
    } else {
        workers.idle_count++;
    }
    ns_critical_exit(saved_state);
    return call;
}

// The call has its job's signal mask, because a process that it starts inherits the mask.
static void run_call(blocking_call *call) {
    sigset_t mask = {}, idle_mask;
    memcpy(&mask, call->signal_mask, sizeof call->signal_mask);
    pthread_sigmask(SIG_SETMASK, &mask, &idle_mask);
    errno = call->error;
    call->fn(call->arg);
    call->error = errno;
    pthread_sigmask(SIG_SETMASK, &idle_mask, nullptr);

    ns_critical saved_state = ns_critical_enter();
    call->has_ended = true;
    if (call->caller.first)
        ns_wake(ns_first_waiter(&call->caller), NS_GRANTED);
    ns_critical_exit(saved_state);
}

static void *run_worker(void *) {
    for (;;) {
        for (blocking_call *call; (call = take_call());)
            run_call(call);
        ns_passive_thread_count++;
        while (sem_wait(&workers.wakeup))
            continue;
        ns_passive_thread_count--;
    }
}

// An idle worker blocks every signal, so that it never takes one that the program waits for.
static int start_worker(void) {
    sigset_t all, saved_mask;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved_mask);
    int error = pthread_create(&thread, nullptr, run_worker, nullptr);
    pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
    return error ? error : pthread_detach(thread);
}

static int request_worker(void) {
    if (!workers.count || workers.fork_count != ns_fork_count) {
        workers = (typeof(workers)){.fork_count = ns_fork_count};
        sem_init(&workers.wakeup, 0, 0);
    }
    if (workers.idle_count) {
        workers.idle_count--;
        return sem_post(&workers.wakeup);
    }
    int error = workers.count < MAX_WORKER_COUNT ? start_worker() : EAGAIN;
    workers.count += !error;
    return workers.count ? 0 : error;
}

static void save_signal_mask(blocking_call *call) {
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    memcpy(call->signal_mask, &mask, sizeof call->signal_mask);
}

static void wait_for_end(blocking_call *call) {
    ns_critical saved_state = ns_critical_enter();
    if (call->has_begun && !call->has_ended && call->fork_count == ns_fork_count)
        ns_wait(&call->caller, nullptr, NS_CALLING, NS_FOREVER, saved_state);
    else
        ns_critical_exit(saved_state);
}

bool ns_run_blocking(void (*fn)(void *), void *arg, ns_deadline deadline) {
    [[gnu::cleanup(wait_for_end)]] blocking_call call = {
        .fn = fn, .arg = arg, .error = errno, .fork_count = ns_fork_count};
    save_signal_mask(&call);
    ns_critical saved_state = ns_critical_enter();
    int error = request_worker();
    if (error) {
        ns_critical_exit(saved_state);
    } else {
        ns_wait(&callers, &call, NS_CALLING, deadline, saved_state);
        wait_for_end(&call);
        error = call.has_ended                     ? call.error
                : call.fork_count == ns_fork_count ? ETIMEDOUT
                                                   : ECANCELED;
    }
    errno = error;
    return call.has_ended;
}
