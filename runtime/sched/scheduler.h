// What the scheduler's files share, and what they need from a platform.
//
// One lock, the critical section, guards every object, every wait queue, the state of every job
// and the ready rings. A yield takes no lock: it moves its ring's head, which no interrupt or other
// thread does. On a board the lock masks interrupts, so nothing holds it for a time that grows with
// the number of jobs.
//
// The waker completes the operation (copies the item, transfers the mutex), so a woken job
// has nothing left to do and keeps nothing across the wait.
//
// A weak function here is a hook: it does nothing until a program uses the feature whose file
// replaces it, and the optimiser then removes the test for it.
#pragma once

#include "wait_queue.h"

#include <nostack/sched.h>

#define NS_INLINE __attribute__((always_inline))
#define NS_HOOK __attribute__((weak))

#if NS_HOSTED
#define NS_PER_THREAD thread_local
#define NS_LOAD(lvalue) __atomic_load_n(&(lvalue), __ATOMIC_RELAXED)
#define NS_STORE(lvalue, value) __atomic_store_n(&(lvalue), value, __ATOMIC_RELAXED)
#define NS_MISUSE(message) ns_platform_report_misuse(message)
#else
#define NS_PER_THREAD
#define NS_LOAD(lvalue) (*(volatile typeof(lvalue) *)&(lvalue))
#define NS_STORE(lvalue, value) (NS_LOAD(lvalue) = (value))
#define NS_MISUSE(message) ns_platform_report_misuse(__func__)
#endif

#define NS_REQUIRE(condition, message)                                                             \
    (__builtin_expect(!(condition), 0) ? NS_MISUSE(message) : (void)0)

// A waiter's state. The first five are those of ns_job_state.
enum {
    NS_READY = NS_JOB_READY,
    NS_GRANTED, // ready, and has yet to see that its wait succeeded
    NS_SLEEPING,
    NS_SELECTING,
    NS_JOINING,
    NS_TAKING,
    NS_LOCKING,
    NS_AWAITING_EVENTS,
    NS_SENDING,
    NS_SENDING_FRONT,
    NS_RECEIVING,
    NS_PEEKING,
    NS_READING,
    NS_WRITING,
    NS_CALLING,
};

// A waiter's flags.
enum {
    NS_IS_CHOICE = 1,
    NS_CANCEL_REQUESTED = 2,
    NS_CANCEL_STARTED = 4,
    NS_CANCEL_FLAGS = NS_CANCEL_REQUESTED | NS_CANCEL_STARTED,
    NS_PLATFORM_FLAGS_SHIFT = 3, // the higher bits are the platform's
};

// The data of a job that is NS_SELECTING.
typedef struct {
    ns_choice *choices;
    int count, chosen;
} ns_selection;

// nullptr again as soon as the job has begun to wait, which distinguishes a wait from a yield.
extern NS_PER_THREAD ns_job *ns_running_job;

static inline bool ns_is_waiting(const ns_job *job) {
    return job->waiter.state >= NS_SLEEPING;
}

static inline bool ns_is_alive(const ns_job *job) {
    return job->waiter.state >= NS_READY;
}

static inline ns_waiter *ns_first_waiter(const ns_wait_queue *wait_queue) {
    return (ns_waiter *)wait_queue->first;
}

static inline ns_job *ns_next_job(const ns_job *job) {
    return (ns_job *)job->waiter.link.next;
}

// A `saved_state` for code that must stay atomic with its caller.
constexpr ns_critical NS_NO_PAUSE = 1;

// Lets pending interrupts run, unless the caller of the operation had them masked.
static inline void ns_critical_pause(ns_critical saved_state) {
    if (NS_HOSTED || saved_state)
        return;
    ns_critical_exit(saved_state);
#ifdef __arm__
    __asm__ volatile("isb");
#endif
    ns_critical_enter();
}

// ready.c, with the lock held.
void ns_ready_add(ns_scheduler *scheduler, ns_job *job);
void ns_ready_remove(ns_scheduler *scheduler, ns_job *job);
void ns_ready_remove_running(ns_scheduler *scheduler, ns_job *job);

// run.c: runs jobs until none is ready or `resume_budget` is spent. Returns the next deadline.
constexpr unsigned NS_UNLIMITED_RESUMES = 0;
ns_deadline ns_dispatch(ns_scheduler *scheduler, unsigned resume_budget);

// wait.c. ns_dequeue and ns_wake need the lock; so does ns_wait, which releases it.
ns_job *ns_require_job(void);
void ns_dequeue(ns_waiter *waiter);
// Needs no lock, and only the job's own scheduler may call it. A waker leaves the timer in place.
void ns_set_timer(ns_scheduler *scheduler, ns_job *job, ns_deadline deadline);
void ns_wake(ns_waiter *waiter, unsigned state);
bool ns_wait(ns_wait_queue *wait_queue, void *data, unsigned state, ns_deadline deadline,
             ns_critical saved_state);

// Each object's operation, with the lock held: true if it could be done at once.
bool ns_semaphore_attempt(ns_semaphore *semaphore);
bool ns_mutex_attempt(ns_mutex *mutex);
bool ns_events_attempt(ns_events *events, ns_event_wait *wait);
bool ns_queue_put(ns_queue *queue, const void *item, bool to_front, ns_critical saved_state);
bool ns_queue_get(ns_queue *queue, void *item);
bool ns_queue_copy_head(const ns_queue *queue, void *item);

// join.c: the wait queue of the joiners of `job`. Each waiter has the job as its data.
ns_wait_queue *ns_get_join_queue(ns_job *job);

// scan.c, with the lock held; these pause it. A scan must be finished before another starts, and
// before any use of its queue or its condition's state, other than the removal of a waiter.
void ns_scan(ns_wait_queue *wait_queue, bool (*condition)(ns_waiter *), ns_critical saved_state);
void ns_scan_finish(ns_critical saved_state); // a hook
// A hook: restarts the scan if its position is `link`, or if that is nullptr.
void ns_scan_invalidate(const ns_link *link);

// select.c
ns_choice ns_choice_make(ns_wait_queue *wait_queue, const void *data, unsigned state);

// priority.c, with the lock held.
void ns_priority_change(ns_job *job, unsigned priority);
void ns_priority_inherit(ns_mutex *mutex, ns_job *donor, ns_critical saved_state);

// Hooks. ns_select_dequeue removes all the choices of a selecting job from their wait queues, and
// returns that job; nullptr if `waiter` is not part of a selection.
ns_job *ns_select_dequeue(ns_waiter *waiter);
bool ns_cancel_is_pending(const ns_job *job);
bool ns_cancel_begin(ns_job *job);
void ns_cancel_allow(ns_job *job);
bool ns_holds_mutex(const ns_job *job);
void ns_wake_joiners(ns_job *job, ns_critical saved_state);
void ns_wake_peekers(ns_queue *queue, const void *item, ns_critical saved_state);

// clock.c: true if the fake clock is in use, and has jumped to the deadline.
bool ns_fake_clock_jump(ns_deadline deadline);
bool ns_clock_is_fake(void);
#if NS_HOSTED
ns_time ns_clock_now(void);
void ns_clock_set_alarm(ns_time time);
#endif

// The platform. It also defines ns_run, ns_poll, ns_this_scheduler and the critical section.
ns_scheduler *ns_get_job_scheduler(const ns_job *job);
// These four are called with the lock held. A job that is posted is added to its ring: at
// once, or when that scheduler next drains its inbox.
void ns_platform_post(ns_job *job);
void ns_platform_drain_inbox(ns_scheduler *scheduler);
void ns_platform_add_job(ns_job *job, ns_scheduler *scheduler);
void ns_platform_remove_job(ns_job *job, ns_critical saved_state); // releases the lock
bool ns_platform_attempt_io(ns_waiter *waiter);
__attribute__((noreturn, cold, nothrow)) void ns_platform_report_misuse(const char *message);
