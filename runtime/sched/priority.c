// Changing a job's priority, by request or by inheritance.
#include "scheduler.h"

static void requeue(ns_waiter *waiter, unsigned priority) {
    ns_scan_invalidate(nullptr); // the waiter may move to the part that has been scanned
    if (waiter->wait_queue)
        ns_dequeue(waiter);
    waiter->priority = priority;
    if (waiter->wait_queue)
        ns_wait_queue_add(waiter->wait_queue, &waiter->link);
}

void ns_priority_change(ns_job *job, unsigned priority) {
    if (priority == job->waiter.priority)
        return;
    if (ns_is_waiting(job)) {
        requeue(&job->waiter, priority);
        ns_selection *selection = job->waiter.state == NS_SELECTING ? job->waiter.data : nullptr;
        for (int index = 0; selection && index < selection->count; index++)
            requeue(&selection->choices[index].waiter, priority);
        return;
    }
    // Once the inbox is drained, a job that does not wait is in a ring.
    ns_scheduler *scheduler = ns_get_job_scheduler(job);
    ns_platform_drain_inbox(scheduler);
    ns_ready_remove(scheduler, job);
    job->waiter.priority = priority;
    ns_ready_add(scheduler, job);
    if (job == ns_running_job)
        scheduler->ready[priority] = job;
    NS_STORE(scheduler->changed, true);
}

static ns_mutex *get_awaited_mutex(const ns_job *job) {
    return job->waiter.state == NS_LOCKING ? (ns_mutex *)job->waiter.wait_queue : nullptr;
}

// Follows the chain of owners. It stops at another scheduler's job, since only that scheduler may
// change its rings. The owners that it passes cannot run during a pause, so they stay owners.
void ns_priority_inherit(ns_mutex *mutex, ns_job *donor, ns_critical saved_state) {
    while (mutex) {
        ns_job *owner = mutex->owner;
        if (ns_get_job_scheduler(owner) != ns_get_job_scheduler(donor) ||
            owner->waiter.priority >= donor->waiter.priority)
            return;
        ns_priority_change(owner, donor->waiter.priority);
        ns_critical_pause(saved_state);
        mutex = get_awaited_mutex(owner);
    }
}

void ns_set_priority(ns_job *job, unsigned priority) {
    NS_REQUIRE(priority < NS_PRIORITIES, "a priority must be below NS_PRIORITIES");
    ns_critical saved_state = ns_critical_enter();
    if (ns_is_alive(job)) {
        NS_REQUIRE(ns_get_job_scheduler(job) == ns_this_scheduler(),
                   "ns_set_priority was given another scheduler's job");
        job->waiter.own_priority = priority;
        if (!job->waiter.mutexes_held || priority > job->waiter.priority)
            ns_priority_change(job, priority);
        ns_priority_inherit(get_awaited_mutex(job), job, saved_state);
    }
    ns_critical_exit(saved_state);
}

unsigned ns_priority(const ns_job *job) {
    return job->waiter.priority;
}
