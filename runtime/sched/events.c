// Event flags. Setting them wakes every waiter that they satisfy.
#include "scheduler.h"

static ns_critical lock_events(void) {
    ns_critical saved_state = ns_critical_enter();
    ns_scan_finish(saved_state);
    return saved_state;
}

static bool try_satisfy(ns_events *events, ns_event_wait *wait, uint32_t flags) {
    uint32_t matched = flags & wait->mask;
    if (wait->options & NS_ALL ? matched != wait->mask : !matched) {
        events->awaited_flags |= wait->mask;
        return false;
    }
    wait->mask = matched;
    if (wait->options & NS_CONSUME)
        events->flags &= ~matched;
    return true;
}

bool ns_events_attempt(ns_events *events, ns_event_wait *wait) {
    NS_REQUIRE(wait->mask, "a wait for events had an empty mask");
    return try_satisfy(events, wait, events->flags);
}

uint32_t ns_events_try_wait(ns_events *events, uint32_t mask, unsigned options) {
    ns_event_wait wait = {mask, options};
    ns_critical saved_state = lock_events();
    bool is_done = ns_events_attempt(events, &wait);
    ns_critical_exit(saved_state);
    return is_done ? wait.mask : 0;
}

uint32_t ns_events_wait(ns_events *events, uint32_t mask, unsigned options, ns_deadline deadline) {
    ns_event_wait wait = {mask, options};
    ns_critical saved_state = lock_events();
    if (ns_events_attempt(events, &wait))
        ns_critical_exit(saved_state);
    else if (!ns_wait(&events->waiters, &wait, NS_AWAITING_EVENTS, deadline, saved_state))
        return 0;
    return wait.mask;
}

static uint32_t scanned_flags; // of the scan in progress, before any waiter has consumed them

static bool is_satisfied_by_scan(ns_waiter *waiter) {
    return try_satisfy((ns_events *)waiter->wait_queue, waiter->data, scanned_flags);
}

void ns_events_set(ns_events *events, uint32_t flags) {
    ns_critical saved_state = lock_events();
    uint32_t new_flags = flags & ~events->flags;
    events->flags |= flags;
    if (new_flags & events->awaited_flags) {
        scanned_flags = events->flags;
        events->awaited_flags = 0;
        ns_scan(&events->waiters, is_satisfied_by_scan, saved_state);
    }
    ns_critical_exit(saved_state);
}

void ns_events_clear(ns_events *events, uint32_t flags) {
    ns_critical saved_state = lock_events();
    events->flags &= ~flags;
    ns_critical_exit(saved_state);
}

uint32_t ns_events_get(const ns_events *events) {
    ns_critical saved_state = lock_events();
    uint32_t flags = events->flags;
    ns_critical_exit(saved_state);
    return flags;
}
