// The main scheduler of a board, and the mapping from a job to its scheduler.
#include "board.h"

constexpr unsigned RESUMES_PER_POLL = 64;

ns_scheduler ns_main_scheduler;
ns_count ns_live_jobs;

NS_HOOK void ns_level_notify(ns_scheduler *) {
}

NS_HOOK void ns_level_alarm(void) {
}

NS_HOOK void ns_poll_is_due(void) {
}

NS_HOOK ns_scheduler *ns_level_get_scheduler(unsigned) {
    return nullptr;
}

NS_INLINE ns_scheduler *ns_get_job_scheduler(const ns_job *job) {
    ns_scheduler *level = ns_level_get_scheduler(job->waiter.flags >> NS_PLATFORM_FLAGS_SHIFT);
    return level ? level : &ns_main_scheduler;
}

ns_scheduler *ns_this_scheduler(void) {
    return ns_running_job ? ns_get_job_scheduler(ns_running_job) : &ns_main_scheduler;
}

NS_INLINE void ns_platform_post(ns_job *job) {
    ns_scheduler *scheduler = ns_get_job_scheduler(job);
    ns_ready_add(scheduler, job);
    if (scheduler == &ns_main_scheduler)
        ns_poll_is_due();
    else
        ns_level_notify(scheduler);
}

NS_INLINE void ns_platform_drain_inbox(ns_scheduler *) {
}

void ns_platform_add_job(ns_job *job, ns_scheduler *scheduler) {
    if (scheduler != &ns_main_scheduler)
        job->waiter.flags = scheduler->id << NS_PLATFORM_FLAGS_SHIFT;
    ns_live_jobs++;
}

void ns_platform_remove_job(ns_job *, ns_critical saved_state) {
    ns_live_jobs--;
    ns_critical_exit(saved_state);
}

bool ns_platform_attempt_io(ns_waiter *) {
    return false;
}

void ns_clock_alarm(void) {
    NS_STORE(ns_main_scheduler.changed, true);
    ns_level_alarm();
}

ns_deadline ns_poll(void) {
    return ns_dispatch(&ns_main_scheduler, RESUMES_PER_POLL);
}
