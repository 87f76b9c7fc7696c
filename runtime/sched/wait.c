// Waiting and waking: the two halves of every blocking operation.
#include "scheduler.h"

NS_HOOK ns_job *ns_select_dequeue(ns_waiter *) {
    return nullptr;
}

NS_HOOK bool ns_cancel_is_pending(const ns_job *) {
    return false;
}

NS_HOOK void ns_cancel_allow(ns_job *) {
}

NS_HOOK void ns_scan_invalidate(const ns_link *) {
}

NS_INLINE ns_job *ns_require_job(void) {
    NS_REQUIRE(ns_running_job, "only a job can wait, or own a mutex");
    return ns_running_job;
}

NS_INLINE void ns_dequeue(ns_waiter *waiter) {
    ns_scan_invalidate(&waiter->link);
    ns_wait_queue_remove(waiter->wait_queue, &waiter->link);
}

void ns_set_timer(ns_scheduler *scheduler, ns_job *job, ns_deadline deadline) {
    if (!ns_is_forever(job->deadline))
        ns_timer_remove(scheduler, job);
    job->deadline = deadline;
    if (!ns_is_forever(deadline)) {
        ns_timer_add(scheduler, job);
        NS_STORE(scheduler->changed, true);
    }
}

void ns_wake(ns_waiter *waiter, unsigned state) {
    ns_job *job = ns_select_dequeue(waiter);
    if (!job) {
        job = (ns_job *)waiter;
        if (waiter->wait_queue)
            ns_dequeue(waiter);
    }
    NS_STORE(job->waiter.state, state);
    ns_platform_post(job);
}

NS_INLINE static inline void park(ns_wait_queue *wait_queue, void *data, unsigned state,
                                  ns_deadline deadline, ns_critical saved_state) {
    ns_job *job = ns_require_job();
    ns_scheduler *scheduler = ns_get_job_scheduler(job);
    NS_REQUIRE(!saved_state, "a job waited inside a critical section");
    ns_running_job = nullptr;
    ns_ready_remove_running(scheduler, job);
    job->waiter.wait_queue = wait_queue;
    job->waiter.data = data;
    job->waiter.state = state;
    if (wait_queue)
        ns_wait_queue_add(wait_queue, &job->waiter.link);
    if (ns_cancel_is_pending(job))
        ns_wake(&job->waiter, NS_READY);
    ns_critical_exit(saved_state);
    if (!ns_is_forever(deadline) || !ns_is_forever(job->deadline))
        ns_set_timer(scheduler, job, deadline);
}

NS_INLINE bool ns_wait(ns_wait_queue *wait_queue, void *data, unsigned state, ns_deadline deadline,
                       ns_critical saved_state) {
    park(wait_queue, data, state, deadline, saved_state);
    ns_suspend();
    ns_job *job = ns_running_job;
    if (NS_HOSTED)
        NS_REQUIRE(job, "a task nested in a job waited, and its owner resumed it instead of "
                        "suspending too");
    state = job->waiter.state;
    ns_cancel_allow(job);
    return state == NS_GRANTED;
}

void ns_sleep_until(ns_time time) {
    ns_wait(nullptr, nullptr, NS_SLEEPING, ns_at(time), ns_critical_enter());
}

// Splits a `duration` above NS_LONGEST into intervals, and keeps their count in `waiter.data`.
NS_INLINE void ns_sleep(ns_time duration) {
    // Otherwise the optimiser splits `duration` once, before the caller's loop, and spills both
    // parts.
    if (!__builtin_constant_p(duration))
        duration = (volatile ns_time){duration};
    uintptr_t interval_count = duration / (NS_LONGEST + 1);
    for (duration &= NS_LONGEST;; duration = NS_LONGEST + 1) {
        ns_wait(nullptr, (void *)interval_count, NS_SLEEPING, ns_at(ns_now() + duration),
                ns_critical_enter());
        interval_count = (uintptr_t)ns_running_job->waiter.data;
        if (!interval_count--)
            return;
    }
}
