// The loop that runs a board's jobs, and stops the core when none is ready. A program that only
// polls links neither this nor the timer that it starts.
#include "board.h"

// Interrupts are off from the last test of `changed` until the core stops, and a pending one
// restarts it, so no wake-up is lost.
bool ns_run(void) {
    ns_clock_start();
    for (bool is_done = false; !is_done;) {
        ns_critical_exit(false);
        ns_deadline deadline = ns_dispatch(&ns_main_scheduler, NS_UNLIMITED_RESUMES);
        ns_critical_enter();
        is_done = !ns_live_jobs;
        if (!is_done && !NS_LOAD(ns_main_scheduler.changed) && !ns_fake_clock_jump(deadline))
            ns_idle();
    }
    ns_critical_exit(false);
    return true;
}
