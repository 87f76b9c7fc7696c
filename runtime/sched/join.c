// Waiting for a job to end.
#include "scheduler.h"

ns_wait_queue *ns_get_join_queue([[maybe_unused]] ns_job *job) {
#if NS_HOSTED
    return &job->joiners;
#else
    static ns_wait_queue joiners;
    return &joiners;
#endif
}

static const ns_job *ended_job; // of the scan in progress

static bool joins_ended_job(ns_waiter *waiter) {
    return waiter->data == ended_job;
}

void ns_wake_joiners(ns_job *job, ns_critical saved_state) {
    ended_job = job;
    ns_scan(ns_get_join_queue(job), joins_ended_job, saved_state);
}

bool ns_join(ns_job *job, ns_deadline deadline) {
    ns_critical saved_state = ns_critical_enter();
    ns_scan_finish(saved_state);
    if (ns_is_alive(job))
        return ns_wait(ns_get_join_queue(job), job, NS_JOINING, deadline, saved_state);
    ns_critical_exit(saved_state);
    return true;
}
