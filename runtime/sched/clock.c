// The time, from the platform's driver or from the fake clock. A program that never starts the fake
// one never stores to these variables, so they and their tests are optimised away.
#include "scheduler.h"

static bool is_fake;
static ns_time fake_now;

ns_time ns_now(void) {
    return is_fake ? fake_now : ns_clock_now();
}

NS_INLINE ns_deadline ns_after(ns_time duration) {
    NS_REQUIRE(duration <= NS_LONGEST, "a deadline was more than NS_LONGEST ahead");
    return ns_at(ns_now() + duration);
}

void ns_fake_clock_start(ns_time now) {
    is_fake = true;
    fake_now = now;
}

void ns_fake_clock_advance(ns_time duration) {
    fake_now += duration;
    NS_STORE(ns_this_scheduler()->changed, true);
}

bool ns_fake_clock_jump(ns_deadline deadline) {
    if (!is_fake || ns_is_forever(deadline))
        return false;
    if (ns_time_before(fake_now, deadline.time))
        fake_now = deadline.time;
    return true;
}

bool ns_clock_is_fake(void) {
    return is_fake;
}
