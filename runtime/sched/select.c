// Waiting for the first of several things. Each choice is a waiter in its object's wait queue,
// and waking one dequeues them all under the same lock, so that exactly one takes effect.
#include "scheduler.h"

ns_choice ns_choice_make(ns_wait_queue *wait_queue, const void *data, unsigned state) {
    return (ns_choice){
        .waiter = {.wait_queue = wait_queue,
                   .data = (void *)data,
                   .state = state,
                   .flags = NS_IS_CHOICE},
    };
}

ns_choice ns_on_take(ns_semaphore *semaphore) {
    return ns_choice_make(&semaphore->waiters, nullptr, NS_TAKING);
}

ns_choice ns_on_lock(ns_mutex *mutex) {
    return ns_choice_make(&mutex->waiters, nullptr, NS_LOCKING);
}

ns_choice ns_on_send(ns_queue *queue, const void *item) {
    return ns_choice_make(&queue->senders, item, NS_SENDING);
}

ns_choice ns_on_receive(ns_queue *queue, void *item) {
    return ns_choice_make(&queue->receivers, item, NS_RECEIVING);
}

ns_choice ns_on_events(ns_events *events, ns_event_wait *wait) {
    return ns_choice_make(&events->waiters, wait, NS_AWAITING_EVENTS);
}

ns_choice ns_on_join(ns_job *job) {
    return ns_choice_make(ns_get_join_queue(job), job, NS_JOINING);
}

static bool attempt_choice(ns_waiter *waiter) {
    ns_wait_queue *wait_queue = waiter->wait_queue;
    switch (waiter->state) {
    case NS_TAKING:
        return ns_semaphore_attempt(NS_CONTAINER_OF(wait_queue, ns_semaphore, waiters));
    case NS_LOCKING:
        return ns_mutex_attempt(NS_CONTAINER_OF(wait_queue, ns_mutex, waiters));
    case NS_SENDING:
        return ns_queue_put(NS_CONTAINER_OF(wait_queue, ns_queue, senders), waiter->data, false,
                            NS_NO_PAUSE);
    case NS_RECEIVING:
        return ns_queue_get(NS_CONTAINER_OF(wait_queue, ns_queue, receivers), waiter->data);
    case NS_AWAITING_EVENTS:
        return ns_events_attempt(NS_CONTAINER_OF(wait_queue, ns_events, waiters), waiter->data);
    case NS_JOINING:
        return !ns_is_alive(waiter->data);
    default:
        return ns_platform_attempt_io(waiter);
    }
}

static int find_ready_choice(ns_choice *choices, int count) {
    for (int index = 0; index < count; index++)
        if (attempt_choice(&choices[index].waiter))
            return index;
    return -1;
}

int ns_try_select(ns_choice *choices, int count) {
    ns_critical saved_state = ns_critical_enter();
    ns_scan_finish(saved_state);
    int chosen = find_ready_choice(choices, count);
    ns_critical_exit(saved_state);
    return chosen;
}

static void enqueue_choices(ns_selection *selection) {
    ns_job *job = ns_require_job();
    for (int index = 0; index < selection->count; index++) {
        ns_waiter *waiter = &selection->choices[index].waiter;
        selection->choices[index].job = job;
        waiter->priority = job->waiter.priority;
        ns_wait_queue_add(waiter->wait_queue, &waiter->link);
        if (waiter->state == NS_LOCKING)
            ns_priority_inherit(NS_CONTAINER_OF(waiter->wait_queue, ns_mutex, waiters), job,
                                NS_NO_PAUSE);
    }
}

int ns_select(ns_choice *choices, int count, ns_deadline deadline) {
    ns_critical saved_state = ns_critical_enter();
    ns_scan_finish(saved_state);
    ns_selection selection = {choices, count, find_ready_choice(choices, count)};
    if (selection.chosen >= 0) {
        ns_critical_exit(saved_state);
    } else {
        enqueue_choices(&selection);
        ns_wait(nullptr, &selection, NS_SELECTING, deadline, saved_state);
    }
    return selection.chosen;
}

ns_job *ns_select_dequeue(ns_waiter *waiter) {
    bool is_choice = waiter->flags & NS_IS_CHOICE;
    if (!is_choice && waiter->state != NS_SELECTING)
        return nullptr;
    ns_job *job = is_choice ? ((ns_choice *)waiter)->job : (ns_job *)waiter;
    ns_selection *selection = job->waiter.data;
    for (int index = 0; index < selection->count; index++) {
        ns_waiter *choice = &selection->choices[index].waiter;
        ns_dequeue(choice);
        if (choice == waiter)
            selection->chosen = index;
    }
    return job;
}
