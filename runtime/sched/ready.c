// Ready jobs: a ring for each priority. The running job is the head of its ring.
#include "scheduler.h"

NS_INLINE void ns_ready_add(ns_scheduler *scheduler, ns_job *job) {
    unsigned priority = job->waiter.priority;
    ns_job *head = scheduler->ready[priority];
    if (!head) {
        scheduler->ready[priority] = head = job->waiter.previous = job;
        if (priority > scheduler->top)
            scheduler->top = priority;
        NS_STORE(scheduler->changed, true);
    }
    ns_job *tail = head->waiter.previous;
    job->waiter.link.next = &head->waiter.link;
    job->waiter.previous = tail;
    tail->waiter.link.next = &job->waiter.link;
    head->waiter.previous = job;
}

NS_INLINE void ns_ready_remove_running(ns_scheduler *scheduler, ns_job *job) {
    ns_job *next = ns_next_job(job), *previous = job->waiter.previous;
    previous->waiter.link.next = &next->waiter.link;
    next->waiter.previous = previous;
    if (next == job) {
        next = nullptr;
        NS_STORE(scheduler->changed, true);
    }
    scheduler->ready[job->waiter.priority] = next;
}

void ns_ready_remove(ns_scheduler *scheduler, ns_job *job) {
    ns_job **ring = &scheduler->ready[job->waiter.priority], *head = *ring;
    ns_ready_remove_running(scheduler, job);
    if (head != job)
        *ring = head;
}
