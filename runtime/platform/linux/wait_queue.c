// Wait queues and timers as pairing heaps. A link's children are chained by `next`, and `back`
// addresses the pointer to the link, so that any link can be removed without a search.
#include "../../sched/wait_queue.h"

typedef enum {
    BY_PRIORITY, // of waiters
    BY_DEADLINE, // of jobs' timers
} heap_order;

static bool has_lower_key(ns_link *first, ns_link *second, heap_order order) {
    if (order == BY_PRIORITY)
        return ((ns_waiter *)first)->priority > ((ns_waiter *)second)->priority;
    return ns_time_before(NS_CONTAINER_OF(first, ns_job, timer)->deadline.time,
                          NS_CONTAINER_OF(second, ns_job, timer)->deadline.time);
}

// Wait queues are changed under the lock.
static uint64_t next_waiter_sequence_number;
static thread_local uint64_t next_timer_sequence_number;

static void set_link(ns_link **back, ns_link *link) {
    *back = link;
    if (link)
        link->back = back;
}

static bool precedes(ns_link *first, ns_link *second, heap_order order) {
    return first->sequence_number < second->sequence_number ? !has_lower_key(second, first, order)
                                                            : has_lower_key(first, second, order);
}

static ns_link *meld(ns_link *first, ns_link *second, heap_order order) {
    if (!first || !second)
        return first ? first : second;
    ns_link *parent = precedes(first, second, order) ? first : second;
    ns_link *child = parent == first ? second : first;
    set_link(&child->next, parent->child);
    set_link(&parent->child, child);
    return parent;
}

// Melds siblings in pairs, then the pairs from last to first.
static ns_link *meld_siblings(ns_link *link, heap_order order) {
    ns_link *pairs = nullptr;
    while (link) {
        ns_link *second = link->next;
        ns_link *rest = second ? second->next : nullptr;
        ns_link *pair = meld(link, second, order);
        pair->next = pairs;
        pairs = pair;
        link = rest;
    }
    ns_link *root = nullptr;
    while (pairs) {
        ns_link *rest = pairs->next;
        root = meld(root, pairs, order);
        pairs = rest;
    }
    return root;
}

static void insert_link(ns_wait_queue *wait_queue, ns_link *link, heap_order order) {
    *link = (ns_link){.sequence_number = order == BY_PRIORITY ? next_waiter_sequence_number++
                                                              : next_timer_sequence_number++};
    set_link(&wait_queue->first, meld(wait_queue->first, link, order));
}

static void remove_link(ns_wait_queue *, ns_link *link, heap_order order) {
    ns_link *replacement = meld_siblings(link->child, order);
    if (replacement)
        set_link(&replacement->next, link->next);
    set_link(link->back, replacement ? replacement : link->next);
}

// A chain in which each link is the only child of the one before is both sorted and a heap.
void ns_wait_queue_sort(ns_wait_queue *wait_queue) {
    for (ns_link *link = wait_queue->first; link; link = link->child) {
        set_link(&link->child, meld_siblings(link->child, BY_PRIORITY));
        link->next = nullptr;
    }
}

ns_link *ns_wait_queue_next(ns_link *link) {
    return link->child;
}

void ns_wait_queue_add(ns_wait_queue *wait_queue, ns_link *link) {
    insert_link(wait_queue, link, BY_PRIORITY);
}

void ns_wait_queue_remove(ns_wait_queue *wait_queue, ns_link *link) {
    remove_link(wait_queue, link, BY_PRIORITY);
}

void ns_timer_add(ns_scheduler *scheduler, ns_job *job) {
    insert_link(&scheduler->timers, &job->timer, BY_DEADLINE);
}

void ns_timer_remove(ns_scheduler *scheduler, ns_job *job) {
    remove_link(&scheduler->timers, &job->timer, BY_DEADLINE);
}

ns_job *ns_timer_first(const ns_scheduler *scheduler) {
    ns_link *first = scheduler->timers.first;
    return first ? NS_CONTAINER_OF(first, ns_job, timer) : nullptr;
}
