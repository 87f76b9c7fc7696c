// What the files for boards share. Each directory of runtime/arch supplies the critical section,
// ns_idle, ns_clock_start, ns_urgent and ns_level_pend.
#pragma once

#include "../../sched/scheduler.h"

#include <nostack/bounds.h>
#include <nostack/level.h>

#define NS_REGISTER(address) (*(volatile uint32_t *)(address))

extern ns_scheduler ns_main_scheduler;
extern ns_count ns_live_jobs; // on all levels

// level.c. Adding a level again does nothing.
ns_scheduler *ns_level_add(ns_level *level, int interrupt);
void ns_level_pend_all(void);

// libc_lock.c: true if the C library holds a lock. Every level is then pended on its release.
bool ns_libc_defer_level(void);

// Hooks that level.c overrides.
ns_scheduler *ns_level_get_scheduler(unsigned id); // nullptr for 0
void ns_level_notify(ns_scheduler *scheduler);
void ns_level_alarm(void);

// Makes the interrupt pending.
void ns_level_pend(int interrupt);
