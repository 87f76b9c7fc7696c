// Wait queues and timers as sorted lists.
//
// The first waiter of each priority points to the last, so a search skips a whole priority in one
// step. That bounds the time with interrupts masked by NS_PRIORITIES, however many jobs wait.
#include "board.h"

NS_INLINE void ns_wait_queue_add(ns_wait_queue *wait_queue, ns_link *link) {
    ns_waiter *waiter = (ns_waiter *)link, *head;
    ns_link **slot = &wait_queue->first;
    waiter->previous_equal = waiter;
    while ((head = (ns_waiter *)*slot) && head->priority >= waiter->priority) {
        ns_waiter *tail = head->previous_equal;
        slot = &tail->link.next;
        if (head->priority == waiter->priority) {
            waiter->previous_equal = tail;
            head->previous_equal = waiter;
        }
    }
    link->next = *slot;
    *slot = link;
}

NS_INLINE void ns_wait_queue_remove(ns_wait_queue *wait_queue, ns_link *link) {
    ns_waiter *waiter = (ns_waiter *)link, *previous = waiter->previous_equal, *head;
    ns_link **slot = &wait_queue->first;
    while ((head = (ns_waiter *)*slot) != waiter && head->priority != waiter->priority)
        slot = &head->previous_equal->link.next;
    *(head == waiter ? slot : &previous->link.next) = link->next;
    (head->previous_equal == waiter ? head : (ns_waiter *)link->next)->previous_equal = previous;
}

// Timers link to the start of each job. Subtracting the offset of a member would leave `check`
// unsure of which variables the scheduler writes, and so of any function pointer near a job.
NS_INLINE void ns_timer_add(ns_scheduler *scheduler, ns_job *job) {
    ns_link **slot = &scheduler->timers.first;
    while (*slot && !ns_time_before(job->deadline.time, ((ns_job *)*slot)->deadline.time))
        slot = &((ns_job *)*slot)->timer.next;
    job->timer.next = *slot;
    *slot = (ns_link *)job;
}

NS_INLINE void ns_timer_remove(ns_scheduler *scheduler, ns_job *job) {
    ns_link **slot = &scheduler->timers.first;
    while (*slot != (ns_link *)job)
        slot = &((ns_job *)*slot)->timer.next;
    *slot = job->timer.next;
}

NS_INLINE ns_job *ns_timer_first(const ns_scheduler *scheduler) {
    return (ns_job *)scheduler->timers.first;
}

void ns_wait_queue_sort(ns_wait_queue *) {
}

ns_link *ns_wait_queue_next(ns_link *link) {
    return link->next;
}
