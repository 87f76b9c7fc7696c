// Pre-emption on a board. A level is a scheduler that runs inside an interrupt handler, so its jobs
// pre-empt those of the levels below and still have no stack each. Every object of
// <nostack/sched.h> works between levels; plain data needs a mutex or ns_critical_enter.
#ifndef NOSTACK_LEVEL_H
#define NOSTACK_LEVEL_H

#include <nostack/sched.h>

#if NS_HOSTED
#error "<nostack/level.h> is for boards; on a host, run a scheduler on another thread"
#endif

#ifdef __cplusplus
extern "C" {
#endif

// The level just above the main scheduler, for ns_spawn_on and NS_SPAWN_ON. It takes PendSV on
// Cortex-M, the machine software interrupt on RISC-V, and INT0 with its pin on AVR.
ns_scheduler *ns_urgent(void);

typedef struct ns_level {
    ns_scheduler scheduler;
    struct ns_level *next;
    ns_deadline deadline;
    int interrupt;
} ns_level;

#ifdef __arm__
// Further levels. Give a spare interrupt a priority below the clock's, start a zeroed level on it,
// and call ns_level_run from its handler.
ns_scheduler *ns_level_start(ns_level *level, int interrupt);
#endif

void ns_level_run(ns_level *level);

#ifdef __cplusplus
}
#endif

#endif
