// Mutexes. Unlocking transfers ownership to the first waiter, so that no other job can barge in.
#include "scheduler.h"

bool ns_holds_mutex(const ns_job *job) {
    return job->waiter.mutexes_held;
}

static void acquire(ns_mutex *mutex, ns_job *job) {
    mutex->owner = job;
    job->waiter.mutexes_held++;
    NS_REQUIRE(job->waiter.mutexes_held, "a job holds too many mutexes");
}

bool ns_mutex_attempt(ns_mutex *mutex) {
    if (mutex->owner)
        return false;
    acquire(mutex, ns_require_job());
    return true;
}

bool ns_mutex_try_lock(ns_mutex *mutex) {
    ns_critical saved_state = ns_critical_enter();
    bool is_done = ns_mutex_attempt(mutex);
    ns_critical_exit(saved_state);
    return is_done;
}

bool ns_mutex_lock(ns_mutex *mutex, ns_deadline deadline) {
    ns_critical saved_state = ns_critical_enter();
    if (ns_mutex_attempt(mutex)) {
        ns_critical_exit(saved_state);
        return true;
    }
    ns_job *job = ns_require_job();
    NS_REQUIRE(mutex->owner != job, "a job locked a mutex that it already held");
    ns_priority_inherit(mutex, job, saved_state);
    return ns_wait(&mutex->waiters, nullptr, NS_LOCKING, deadline, saved_state);
}

void ns_mutex_unlock(ns_mutex *mutex) {
    ns_critical saved_state = ns_critical_enter();
    ns_job *job = ns_require_job();
    NS_REQUIRE(mutex->owner == job, "a job unlocked a mutex that it did not hold");
    mutex->owner = nullptr;
    if (!--job->waiter.mutexes_held)
        ns_priority_change(job, job->waiter.own_priority);
    ns_waiter *next = ns_first_waiter(&mutex->waiters);
    if (next) {
        acquire(mutex, next->flags & NS_IS_CHOICE ? ((ns_choice *)next)->job : (ns_job *)next);
        ns_wake(next, NS_GRANTED);
    }
    ns_critical_exit(saved_state);
}

ns_job *ns_mutex_owner(const ns_mutex *mutex) {
    ns_critical saved_state = ns_critical_enter();
    ns_job *owner = mutex->owner;
    ns_critical_exit(saved_state);
    return owner;
}
