// Levels: schedulers that run in interrupt handlers, and are pended when they have work.
#include "board.h"

#if __has_include(<errno.h>)
#include <errno.h>
#endif

static ns_level *levels;

ns_scheduler *ns_level_add(ns_level *level, int interrupt) {
    ns_critical saved_state = ns_critical_enter();
    ns_level **slot = &levels;
    unsigned id = 1;
    for (; *slot && *slot != level; id++)
        slot = &(*slot)->next;
    NS_REQUIRE(id <= UINT8_MAX >> NS_PLATFORM_FLAGS_SHIFT, "there are too many levels");
    level->scheduler.id = id;
    bool is_first_level = !levels;
    *slot = level;
    level->interrupt = interrupt;
    ns_critical_exit(saved_state);
    if (is_first_level)
        ns_clock_start();
    return &level->scheduler;
}

ns_scheduler *ns_level_get_scheduler(unsigned id) {
    if (!id)
        return nullptr;
    ns_level *level = levels;
    while (--id)
        level = level->next;
    return &level->scheduler;
}

void ns_level_notify(ns_scheduler *scheduler) {
    ns_level_pend(((ns_level *)scheduler)->interrupt);
}

void ns_level_alarm(void) {
    ns_critical saved_state = ns_critical_enter();
    for (ns_level *level = levels; level; level = level->next) {
        NS_STORE(level->scheduler.changed, true);
        if (ns_is_forever(level->deadline))
            continue;
        if (ns_time_before(ns_now(), level->deadline.time))
            ns_clock_set_alarm(level->deadline.time);
        else
            ns_level_pend(level->interrupt);
    }
    ns_critical_exit(saved_state);
}

void ns_level_pend_all(void) {
    for (ns_level *level = levels; level; level = level->next)
        ns_level_pend(level->interrupt);
}

// nullptr if the program has no errno. newlib's lies in a large structure, which the weak reference
// keeps out of a program that does not use it.
static int *find_errno(void) {
#if defined(__NEWLIB__) && !defined(__PICOLIBC__)
#pragma weak __errno
    return __errno ? __errno() : nullptr;
#elif __has_include(<errno.h>)
    return &errno;
#else
    return nullptr;
#endif
}

// An 8-bit core may be interrupted halfway through storing ns_running_job; the torn value is
// restored without being used.
void ns_level_run(ns_level *level) {
    if (ns_libc_defer_level())
        return;
    int *error = find_errno(), saved_error = error ? *error : 0;
    ns_job *interrupted = NS_LOAD(ns_running_job);
    ns_running_job = nullptr;
    ns_deadline deadline = ns_dispatch(&level->scheduler, NS_UNLIMITED_RESUMES);
    ns_critical saved_state = ns_critical_enter();
    level->deadline = deadline;
    if (NS_LOAD(level->scheduler.changed))
        ns_level_pend(level->interrupt);
    ns_critical_exit(saved_state);
    NS_STORE(ns_running_job, interrupted);
    if (error)
        *error = saved_error;
}
