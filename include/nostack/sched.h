// The scheduler. A job is a task that it runs. It allocates nothing.
//
// A function that takes a deadline waits, so only a job may call it. It returns false if the
// deadline came first, and then has had no effect. Functions marked "anywhere" never wait, and are
// also safe in an interrupt handler and on any OS thread (but not in a POSIX signal handler).
#ifndef NOSTACK_SCHED_H
#define NOSTACK_SCHED_H

#include <nostack/sched_types.h>

#ifdef __cplusplus
extern "C" {
#endif

// Jobs

typedef enum {
    NS_JOB_UNUSED, // zeroed, and never spawned
    NS_JOB_RETURNED,
    NS_JOB_CANCELLED,
    NS_JOB_FAILED, // it passed its pool limit
    NS_JOB_READY,  // or running
    NS_JOB_WAITING,
} ns_job_state;

// Makes job run task on the caller's scheduler. Priorities go from 0 to NS_PRIORITIES - 1, and
// the highest runs first. The job and the task's memory may be used again once it has ended.
void ns_spawn(ns_job *job, ns_task *task, unsigned priority);

// The same for a given scheduler. Anywhere.
void ns_spawn_on(ns_scheduler *scheduler, ns_job *job, ns_task *task, unsigned priority);

// Spawns fn(arg) in static memory, and returns its job. Each expansion of the macro holds one
// job: reaching it again while that job lives is a fault.
#define NS_SPAWN(fn, arg, priority) NS_SPAWN_ON(ns_this_scheduler(), fn, arg, priority)
#define NS_SPAWN_ON(scheduler, fn, arg, priority)                                                  \
    __extension__({                                                                                \
        static ns_job fn##_job;                                                                    \
        static NS_TASK_MEMORY(fn##_memory, fn, 1);                                                 \
        ns_spawn_named(scheduler, &fn##_job, ns_task_init_at(fn##_memory, 0, fn, arg), priority,   \
                       #fn);                                                                       \
    })
ns_job *ns_spawn_named(ns_scheduler *scheduler, ns_job *job, ns_task *task, unsigned priority,
                       const char *name);

// Runs jobs until all have ended. False, on a host, if they all wait for ever: it has then
// printed which job waits for what.
bool ns_run(void);

// Runs what is ready and returns the time by which it must be called again, for programs with a
// loop of their own. It also returns, with a deadline that has passed, when jobs keep yielding.
ns_deadline ns_poll(void);

ns_job *ns_this_job(void); // NULL outside any job
ns_scheduler *ns_this_scheduler(void);

// Lets the other ready jobs of the same or a higher priority run.
static inline void ns_yield(void) {
    ns_suspend();
}

void ns_sleep(ns_time duration);
void ns_sleep_until(ns_time time);

bool ns_join(ns_job *job, ns_deadline deadline);
bool ns_try_join(const ns_job *job);           // anywhere
ns_job_state ns_job_status(const ns_job *job); // anywhere

// Has the job unwound at its present or next wait, or yield. A wait that has already succeeded
// returns first, so nothing that was handed over is lost. Its cleanup handlers may wait. Anywhere.
void ns_job_cancel(ns_job *job);

// The job must belong to the caller's scheduler.
void ns_set_priority(ns_job *job, unsigned priority);
unsigned ns_priority(const ns_job *job); // with what it inherits

#if NS_HOSTED
// These two follow ns_spawn. The handler runs on the job's thread, outside any job, after the
// scheduler's last use of the job: it may free it, unless another job is joining it.
void ns_job_on_end(ns_job *job, void (*handler)(ns_job *));
void ns_job_set_name(ns_job *job, const char *name);
#endif

// Objects. A macro defines a variable, and names it for the report of a deadlock.
// Zeroed memory is also a valid mutex or set of events.

#define NS_MUTEX(name) ns_mutex name = {NS_WAIT_QUEUE(#name), NULL}
#define NS_EVENTS(name) ns_events name = {NS_WAIT_QUEUE(#name), 0, 0}
#define NS_SEMAPHORE(name, count, limit)                                                           \
    ns_semaphore name = {NS_WAIT_QUEUE(#name), (count), (limit)}

// Use this one at file scope, or without `static` in a block.
#define NS_QUEUE(name, type, capacity)                                                             \
    ns_queue name = {NS_WAIT_QUEUE(#name),                                                         \
                     NS_WAIT_QUEUE(#name),                                                         \
                     __extension__(__typeof__(type)[(capacity) ? (capacity) : 1]){},               \
                     sizeof(type),                                                                 \
                     (capacity),                                                                   \
                     0,                                                                            \
                     0}

// Mutexes. The owner inherits the priority of waiters on its own scheduler until it holds no
// mutex. Locking one twice, unlocking another job's and ending with one held are faults.

bool ns_mutex_lock(ns_mutex *mutex, ns_deadline deadline);
bool ns_mutex_try_lock(ns_mutex *mutex);
void ns_mutex_unlock(ns_mutex *mutex);
ns_job *ns_mutex_owner(const ns_mutex *mutex); // anywhere

// Holds the mutex until the block is left, by cancellation too.
#define NS_LOCK(mutex) NS_LOCK_AS(mutex, __COUNTER__)
#define NS_LOCK_AS(mutex, counter) NS_LOCK_NAMED(mutex, counter)
#define NS_LOCK_NAMED(mutex, counter)                                                              \
    ns_mutex *const ns_held_##counter __attribute__((cleanup(ns_mutex_leave), unused)) =           \
        ns_mutex_enter(mutex)

static inline ns_mutex *ns_mutex_enter(ns_mutex *mutex) {
    ns_mutex_lock(mutex, NS_FOREVER);
    return mutex;
}

static inline void ns_mutex_leave(ns_mutex *const *mutex) {
    ns_mutex_unlock(*mutex);
}

// Semaphores

void ns_semaphore_init(ns_semaphore *semaphore, ns_count count, ns_count limit);
bool ns_semaphore_take(ns_semaphore *semaphore, ns_deadline deadline);
bool ns_semaphore_try_take(ns_semaphore *semaphore);        // anywhere
bool ns_semaphore_give(ns_semaphore *semaphore);            // anywhere; false at the limit
ns_count ns_semaphore_count(const ns_semaphore *semaphore); // anywhere

// Event flags

enum {
    NS_ANY = 0,     // wait for any flag of the mask
    NS_ALL = 1,     // wait for all of them
    NS_CONSUME = 2, // clear them, once every job that they wake has seen them
};

typedef struct {
    uint32_t mask; // afterwards, those of its flags that were set
    uint8_t options;
} ns_event_wait;

// These two return the flags of the mask that were set, or 0 in place of false.
uint32_t ns_events_wait(ns_events *events, uint32_t mask, unsigned options, ns_deadline deadline);
uint32_t ns_events_try_wait(ns_events *events, uint32_t mask, unsigned options); // anywhere
void ns_events_set(ns_events *events, uint32_t flags);                           // anywhere
void ns_events_clear(ns_events *events, uint32_t flags);                         // anywhere
uint32_t ns_events_get(const ns_events *events);                                 // anywhere

// Queues. Items are copied. With a capacity of 0, a sender waits for a receiver.

void ns_queue_init(ns_queue *queue, void *items, ns_count item_size, ns_count capacity);
bool ns_queue_send(ns_queue *queue, const void *item, ns_deadline deadline);
bool ns_queue_send_front(ns_queue *queue, const void *item, ns_deadline deadline);
bool ns_queue_receive(ns_queue *queue, void *item, ns_deadline deadline);
bool ns_queue_peek(ns_queue *queue, void *item, ns_deadline deadline);
bool ns_queue_try_send(ns_queue *queue, const void *item);       // anywhere
bool ns_queue_try_send_front(ns_queue *queue, const void *item); // anywhere
bool ns_queue_try_receive(ns_queue *queue, void *item);          // anywhere
bool ns_queue_try_peek(ns_queue *queue, void *item);             // anywhere
ns_count ns_queue_count(const ns_queue *queue);                  // anywhere

// Sends, dropping the oldest item if the queue is full. Anywhere.
void ns_queue_overwrite(ns_queue *queue, const void *item);

// Waiting for the first of several things. Exactly one choice takes effect: the earliest in the
// array that is ready, or else the first to become so. These return its index, or -1.

int ns_select(ns_choice *choices, int count, ns_deadline deadline);
int ns_try_select(ns_choice *choices, int count);

ns_choice ns_on_take(ns_semaphore *semaphore);
ns_choice ns_on_lock(ns_mutex *mutex);
ns_choice ns_on_send(ns_queue *queue, const void *item);
ns_choice ns_on_receive(ns_queue *queue, void *item);
ns_choice ns_on_events(ns_events *events, ns_event_wait *wait);
ns_choice ns_on_join(ns_job *job);

// Critical sections: a lock for data that jobs share with interrupt handlers, other levels or
// other threads. They nest. Nothing may wait inside one.

#ifdef __AVR__
typedef uint8_t ns_critical;
#else
typedef unsigned ns_critical;
#endif

ns_critical ns_critical_enter(void) __attribute__((nothrow));
void ns_critical_exit(ns_critical saved_state) __attribute__((nothrow));

#ifdef __cplusplus
}
#endif

#endif
