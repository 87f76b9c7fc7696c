// Time, deadlines, and the driver that supplies them.
#ifndef NOSTACK_CLOCK_H
#define NOSTACK_CLOCK_H

#include <nostack/fault.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __linux__
#define NS_HOSTED 1
typedef uint64_t ns_time;
#define NS_TICKS_PER_SECOND 1000000000
#else
#define NS_HOSTED 0
typedef uint32_t ns_time;
#define NS_TICKS_PER_SECOND 1000
#endif

// A count that is negative, or too large for ns_time (49 days on a board, 584 years on a host), is
// a compile error if it is a constant, and otherwise a fault.
#define NS_SECONDS(count) NS_DURATION_(count, NS_TICKS_PER_SECOND)
#define NS_MS(count) NS_DURATION_(count, NS_TICKS_PER_SECOND / 1000)

// The first branch keeps the result a constant expression.
#define NS_DURATION_(count, unit)                                                                  \
    (__builtin_constant_p(count)                                                                   \
         ? ((uint64_t)(count) <= NS_MAX_COUNT_(unit) ? (ns_time)(count) * (unit)                   \
                                                     : NS_BAD_DURATION_(count, unit))              \
         : NS_CHECKED_DURATION_(count, unit))
#define NS_CHECKED_DURATION_(count, unit)                                                          \
    (ns_check_duration_((uint64_t)(count), NS_MAX_COUNT_(unit)) * (unit))
#define NS_MAX_COUNT_(unit) ((ns_time) - 1 / (unit))

#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgcc-compat"
static inline ns_time ns_check_duration_(uint64_t count, ns_time max_count)
    __attribute__((diagnose_if(count > max_count, "duration is negative or overflows ns_time",
                               "error")));
#pragma clang diagnostic pop
#define NS_BAD_DURATION_(count, unit) NS_CHECKED_DURATION_(count, unit)
#else
ns_time ns_reject_duration_(void)
    __attribute__((error("duration is negative or overflows ns_time")));
#define NS_BAD_DURATION_(count, unit) ns_reject_duration_()
#endif

__attribute__((always_inline)) static inline ns_time ns_check_duration_(uint64_t count,
                                                                        ns_time max_count) {
    // Otherwise the optimiser hoists the comparison out of a loop, and a task stores its result.
    if (!__builtin_constant_p(count > max_count)) {
        volatile ns_time opaque_max_count = max_count;
        max_count = opaque_max_count;
    }
    if (count > max_count)
        ns_fault(NS_FAULT_MISUSE, "duration");
    return (ns_time)count;
}

// Time wraps, so a deadline lies at most this far ahead: 12 days on a board, 146 years on a host.
#define NS_LONGEST ((ns_time) - 1 / 4)

// A type of its own, so that a duration cannot be passed where a deadline is meant.
typedef struct {
    ns_time time;
} ns_deadline;

#define NS_FOREVER (__extension__(ns_deadline){0})

ns_time ns_now(void);

static inline bool ns_time_before(ns_time first, ns_time second) {
    return (ns_time)(first - second) > (ns_time)-1 / 2;
}

// The one time that stands for NS_FOREVER is delayed by a tick.
static inline ns_deadline ns_at(ns_time time) {
    ns_deadline deadline = {time ? time : 1};
    return deadline;
}

// A duration above NS_LONGEST is a fault.
ns_deadline ns_after(ns_time duration);

static inline bool ns_is_forever(ns_deadline deadline) {
    return deadline.time == 0;
}

// The fake clock, for tests: from this call on, time stands still while any job is ready and
// jumps to the next deadline when none is. It serves programs with one scheduler.
void ns_fake_clock_start(ns_time now);
void ns_fake_clock_advance(ns_time duration);

#if !NS_HOSTED
// A board's clock driver. The default one counts calls of ns_tick.

// Starts the timer whose handler calls ns_tick. ns_run calls it. A program that has a
// millisecond interrupt already defines this as empty and calls ns_tick from there.
void ns_clock_start(void);
void ns_tick(void);

// A tickless driver defines ns_clock_start and these two. Its handler calls ns_clock_alarm by the
// earliest time that it has been given since it last did; calling it early is harmless.
ns_time ns_clock_now(void);
void ns_clock_set_alarm(ns_time time);
void ns_clock_alarm(void);

// Stops the core until an interrupt is pending; called with interrupts off. Define your own for a
// deeper sleep, or to feed a watchdog.
void ns_idle(void);

// Called, with interrupts off, whenever a job of the main scheduler is woken. A program that calls
// ns_poll from a thread of another RTOS defines it, to wake that thread.
void ns_poll_is_due(void);
#endif

#ifdef __cplusplus
}
#endif

#endif
