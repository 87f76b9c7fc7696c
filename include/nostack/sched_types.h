// The scheduler's objects. They are laid out here so that programs can place them in static
// memory; their fields are private. <nostack/sched.h> is the interface.
#ifndef NOSTACK_SCHED_TYPES_H
#define NOSTACK_SCHED_TYPES_H

#include <nostack/clock.h>
#include <nostack/task.h>

#define NS_PRIORITIES 8

#if NS_HOSTED
typedef size_t ns_count;
#define NS_WAIT_QUEUE(label) {NULL, label}
#else
typedef uint16_t ns_count;
#define NS_WAIT_QUEUE(label) {NULL}
#endif

typedef struct ns_job ns_job;
typedef struct ns_scheduler ns_scheduler;

// A node of a wait queue.
typedef struct ns_link {
    struct ns_link *next;
#if NS_HOSTED
    struct ns_link *child, **back;
    uint64_t sequence_number;
#endif
} ns_link;

// Waiters by priority, or timers by deadline; FIFO among equal keys.
typedef struct {
    ns_link *first;
#if NS_HOSTED
    const char *name;
#endif
} ns_wait_queue;

// A job is in one container at a time (a wait queue, an inbox or a ready ring), so they share
// `link`.
typedef struct ns_waiter {
    ns_link link;
    union {
        ns_wait_queue *wait_queue; // while waiting
        ns_job *previous;          // while in a ready ring
    };
#if !NS_HOSTED
    struct ns_waiter *previous_equal; // in its wait queue, circular among those of its priority
#endif
    void *data; // the operand that the waker reads or writes
    uint8_t priority, state, flags;
    uint8_t own_priority : 3; // before inheritance
#if NS_HOSTED
    unsigned mutexes_held : 29;
#else
    uint8_t mutexes_held : 5;
#endif
} ns_waiter;

struct ns_job {
    ns_waiter waiter;
    ns_task *task;
    ns_link timer; // in the scheduler's timers unless deadline is NS_FOREVER
    ns_deadline deadline;
#if NS_HOSTED
    ns_wait_queue joiners;   // a board has one wait queue for all joiners
    ns_scheduler *scheduler; // a board keeps the scheduler's id in the flags
    ns_job *older, *newer;   // every live job of the scheduler
    void (*on_end)(ns_job *);
    int saved_errno; // while it is not running
#endif
};

struct ns_scheduler {
    ns_job *ready[NS_PRIORITIES]; // the head of each ring
    ns_wait_queue timers;
    uint8_t top;  // no ring above this one has a job
    bool changed; // the next job may not be the next in this ring
#if NS_HOSTED
    ns_job *inbox; // woken by other threads and not yet in a ring, newest first
#else
    uint8_t id; // 0 for the main scheduler; levels count from 1
#endif
};

typedef struct {
    ns_wait_queue waiters;
    ns_count count, limit;
} ns_semaphore;

typedef struct {
    ns_wait_queue waiters;
    ns_job *owner;
} ns_mutex;

typedef struct {
    ns_wait_queue waiters;
    uint32_t flags;
    uint32_t awaited_flags; // covers every waiter's mask
} ns_events;

typedef struct {
    ns_wait_queue receivers, senders;
    void *items;
    ns_count item_size, capacity, count, head;
} ns_queue;

typedef struct {
    ns_waiter waiter;
    ns_job *job;
} ns_choice;

#endif
