// Priority queues of waiters and of timers. Each platform implements them: a board with sorted
// lists, at one pointer per link, and a host with pairing heaps, for logarithmic cost.
#pragma once

#include <nostack/sched_types.h>

#define NS_CONTAINER_OF(pointer, type, member)                                                     \
    ((type *)(void *)((char *)(pointer) - offsetof(type, member)))

void ns_wait_queue_add(ns_wait_queue *wait_queue, ns_link *link);
void ns_wait_queue_remove(ns_wait_queue *wait_queue, ns_link *link);

// Only the context that runs `scheduler` uses its timers, so these need no lock.
void ns_timer_add(ns_scheduler *scheduler, ns_job *job);
void ns_timer_remove(ns_scheduler *scheduler, ns_job *job);
ns_job *ns_timer_first(const ns_scheduler *scheduler); // or nullptr

// After sorting, iteration from `first` is in priority order. On a host, links may be removed
// during it, but not added.
void ns_wait_queue_sort(ns_wait_queue *wait_queue);
ns_link *ns_wait_queue_next(ns_link *link);
