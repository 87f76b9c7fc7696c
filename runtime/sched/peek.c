// Reading a queue's oldest item without taking it.
#include "scheduler.h"

static ns_waiter *find_peeker(const ns_queue *queue) {
    ns_waiter *waiter = ns_first_waiter(&queue->receivers);
    return waiter && waiter->state == NS_PEEKING ? waiter : nullptr;
}

// Copies `item` to the peekers that precede the first receiver.
void ns_wake_peekers(ns_queue *queue, const void *item, ns_critical saved_state) {
    for (ns_waiter *waiter; (waiter = find_peeker(queue));) {
        __builtin_memcpy(waiter->data, item, queue->item_size);
        ns_wake(waiter, NS_GRANTED);
        if (find_peeker(queue))
            ns_critical_pause(saved_state);
    }
}

bool ns_queue_peek(ns_queue *queue, void *item, ns_deadline deadline) {
    ns_critical saved_state = ns_critical_enter();
    if (!ns_queue_copy_head(queue, item))
        return ns_wait(&queue->receivers, item, NS_PEEKING, deadline, saved_state);
    ns_critical_exit(saved_state);
    return true;
}

bool ns_queue_try_peek(ns_queue *queue, void *item) {
    ns_critical saved_state = ns_critical_enter();
    bool is_done = ns_queue_copy_head(queue, item);
    ns_critical_exit(saved_state);
    return is_done;
}
