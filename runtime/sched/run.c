// The scheduler's loop: expires timers, picks the next job and runs it.
#include "scheduler.h"

#if NS_HOSTED
#include <errno.h>
#endif

NS_PER_THREAD ns_job *ns_running_job;

NS_HOOK bool ns_cancel_begin(ns_job *) {
    return false;
}

NS_HOOK bool ns_holds_mutex(const ns_job *) {
    return false;
}

NS_HOOK void ns_scan_finish(ns_critical) {
}

NS_HOOK void ns_wake_joiners(ns_job *, ns_critical) {
}

static bool has_timed_out(const ns_job *job) {
    return job && !ns_time_before(ns_now(), job->deadline.time);
}

static void finish(ns_scheduler *scheduler, ns_job *job) {
    static_assert(NS_JOB_CANCELLED - NS_JOB_RETURNED == NS_TASK_CANCELLED - NS_TASK_RETURNED &&
                      NS_JOB_FAILED - NS_JOB_RETURNED == NS_TASK_FAILED - NS_TASK_RETURNED,
                  "a job ends as its task did");
    NS_REQUIRE(!ns_holds_mutex(job), "a job ended while it held a mutex");
    ns_running_job = nullptr;
    ns_set_timer(scheduler, job, NS_FOREVER);
    ns_critical saved_state = ns_critical_enter();
    ns_scan_finish(saved_state);
    ns_ready_remove_running(scheduler, job);
    NS_STORE(scheduler->changed, true);
    job->waiter.state = ns_task_status(job->task) - NS_TASK_RETURNED + NS_JOB_RETURNED;
    ns_wake_joiners(job, saved_state);
    ns_platform_remove_job(job, saved_state);
}

static ns_job **find_highest_ring(ns_scheduler *scheduler) {
    ns_job **ring = &scheduler->ready[scheduler->top];
    for (; !*ring; ring--, scheduler->top--)
        if (ring == scheduler->ready)
            return nullptr;
    return ring;
}

// Also drops the timers of jobs that have been woken, and releases the lock after each timer.
// Returns the next deadline, with the lock held.
static ns_deadline expire_timers(ns_scheduler *scheduler, ns_critical *saved_state) {
    for (;; ns_critical_exit(*saved_state)) {
        *saved_state = ns_critical_enter();
        ns_platform_drain_inbox(scheduler);
        ns_job *job = ns_timer_first(scheduler);
        if (!job)
            return NS_FOREVER;
        bool is_waiting = ns_is_waiting(job);
        if (is_waiting && !has_timed_out(job)) {
            ns_clock_set_alarm(job->deadline.time);
            return job->deadline;
        }
        ns_set_timer(scheduler, job, NS_FOREVER);
        if (is_waiting)
            ns_wake(&job->waiter, NS_READY);
    }
}

// An interrupt may be adding a job to the ring. That is harmless if pointer accesses are atomic.
static ns_job *rotate_ring(ns_job **ring, ns_job *job) {
    bool is_narrow = sizeof(void *) < sizeof(uint32_t);
    ns_critical saved_state = is_narrow ? ns_critical_enter() : 0;
    job = (ns_job *)NS_LOAD(job->waiter.link.next);
    NS_STORE(*ring, job);
    if (is_narrow)
        ns_critical_exit(saved_state);
    return job;
}

// False once the job has ended. On a host, `thread_errno` holds the job's errno while it runs.
NS_INLINE static inline bool resume_job(ns_job *job, [[maybe_unused]] int *thread_errno) {
    bool is_cancelled = ns_cancel_begin(job);
#if NS_HOSTED
    *thread_errno = job->saved_errno;
#endif
    bool is_alive = is_cancelled ? ns_cancel(job->task) : ns_resume(job->task);
#if NS_HOSTED
    job->saved_errno = *thread_errno;
#endif
    return is_alive;
}

NS_INLINE ns_deadline ns_dispatch(ns_scheduler *scheduler, unsigned resume_budget) {
#if NS_HOSTED
    int *thread_errno = &errno;
#else
    int *thread_errno = nullptr;
#endif
    bool has_budget = resume_budget != NS_UNLIMITED_RESUMES;
    for (;;) {
        ns_critical saved_state;
        ns_deadline deadline = expire_timers(scheduler, &saved_state);
        // A job that yielded goes behind those that were woken while it ran.
        ns_job *yielded = ns_running_job;
        if (yielded)
            scheduler->ready[yielded->waiter.priority] = ns_next_job(yielded);
        ns_running_job = nullptr;
        NS_STORE(scheduler->changed, false);
        ns_job **ring = find_highest_ring(scheduler);
        ns_critical_exit(saved_state);
        if (!ring)
            return deadline;
        if (has_budget && !resume_budget)
            return ns_at(ns_now() - 1); // ns_at(0) would lie ahead
        // While the jobs of one priority yield and wake each other, this is the whole scheduler.
        for (ns_job *job = *ring;; job = ns_running_job ? rotate_ring(ring, job) : *ring) {
            ns_running_job = job;
            resume_budget--;
            if (!resume_job(job, thread_errno)) {
                finish(scheduler, job);
                break;
            }
            // A host has no tick to say that a deadline has come.
            if (NS_LOAD(scheduler->changed) || (has_budget && !resume_budget) ||
                (NS_HOSTED && has_timed_out(ns_timer_first(scheduler))))
                break;
        }
    }
}
