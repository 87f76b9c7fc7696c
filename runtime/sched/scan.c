// Wakes the waiters of one queue that satisfy a condition, and lets interrupts in after each one.
// A scan still appears atomic: any operation that could observe it first runs it to its end.
#include "scheduler.h"

static ns_wait_queue *scanned_queue; // nullptr if no scan is in progress
static bool (*should_wake)(ns_waiter *waiter);
static ns_link *last_skipped; // the scan continues after it; nullptr for the front

void ns_scan_invalidate(const ns_link *link) {
    if (!link || link == last_skipped)
        last_skipped = nullptr;
}

void ns_scan_finish(ns_critical saved_state) {
    for (; scanned_queue; ns_critical_pause(saved_state)) {
        ns_link *link = last_skipped ? ns_wait_queue_next(last_skipped) : scanned_queue->first;
        if (!link)
            scanned_queue = nullptr;
        else if (should_wake((ns_waiter *)link))
            ns_wake((ns_waiter *)link, NS_GRANTED);
        else
            last_skipped = link;
    }
}

void ns_scan(ns_wait_queue *wait_queue, bool (*condition)(ns_waiter *), ns_critical saved_state) {
    ns_wait_queue_sort(wait_queue);
    scanned_queue = wait_queue;
    should_wake = condition;
    last_skipped = nullptr;
    ns_scan_finish(saved_state);
}
