// Cancelling a job. Any context may request it; the job's scheduler unwinds it when it is next due.
#include "scheduler.h"

void ns_job_cancel(ns_job *job) {
    ns_critical saved_state = ns_critical_enter();
    if (ns_is_alive(job) && !(job->waiter.flags & NS_CANCEL_FLAGS)) {
        NS_STORE(job->waiter.flags, job->waiter.flags | NS_CANCEL_REQUESTED);
        if (ns_is_waiting(job))
            ns_wake(&job->waiter, NS_READY);
    }
    ns_critical_exit(saved_state);
}

NS_INLINE bool ns_cancel_is_pending(const ns_job *job) {
    return NS_LOAD(job->waiter.flags) & NS_CANCEL_REQUESTED;
}

// The job has seen how its wait ended.
NS_INLINE void ns_cancel_allow(ns_job *job) {
    NS_STORE(job->waiter.state, NS_READY);
}

NS_INLINE bool ns_cancel_begin(ns_job *job) {
    if (!ns_cancel_is_pending(job) || job->waiter.state == NS_GRANTED)
        return false;
    ns_critical saved_state = ns_critical_enter();
    NS_STORE(job->waiter.flags, job->waiter.flags ^ NS_CANCEL_FLAGS);
    ns_critical_exit(saved_state);
    return true;
}
