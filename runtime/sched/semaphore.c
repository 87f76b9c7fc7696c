// Counting semaphores. The count is zero while anyone waits.
#include "scheduler.h"

void ns_semaphore_init(ns_semaphore *semaphore, ns_count count, ns_count limit) {
    *semaphore = (ns_semaphore){.count = count, .limit = limit};
}

bool ns_semaphore_attempt(ns_semaphore *semaphore) {
    if (!semaphore->count)
        return false;
    semaphore->count--;
    return true;
}

bool ns_semaphore_try_take(ns_semaphore *semaphore) {
    ns_critical saved_state = ns_critical_enter();
    bool is_done = ns_semaphore_attempt(semaphore);
    ns_critical_exit(saved_state);
    return is_done;
}

bool ns_semaphore_take(ns_semaphore *semaphore, ns_deadline deadline) {
    ns_critical saved_state = ns_critical_enter();
    if (!ns_semaphore_attempt(semaphore))
        return ns_wait(&semaphore->waiters, nullptr, NS_TAKING, deadline, saved_state);
    ns_critical_exit(saved_state);
    return true;
}

bool ns_semaphore_give(ns_semaphore *semaphore) {
    bool is_done = true;
    ns_critical saved_state = ns_critical_enter();
    if (semaphore->waiters.first)
        ns_wake(ns_first_waiter(&semaphore->waiters), NS_GRANTED);
    else if (semaphore->count < semaphore->limit)
        semaphore->count++;
    else
        is_done = false;
    ns_critical_exit(saved_state);
    return is_done;
}

ns_count ns_semaphore_count(const ns_semaphore *semaphore) {
    ns_critical saved_state = ns_critical_enter();
    ns_count count = semaphore->count;
    ns_critical_exit(saved_state);
    return count;
}
