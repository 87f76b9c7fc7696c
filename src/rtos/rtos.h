// The link's part of --rtos=freertos: which tasks share a stack, and the memory of every task.
#pragma once

#include "layout/layout.h"
#include "support/facts.h"

// A function with this attribute is one of runtime/freertos.
#define RTOS_KERNEL_ATTRIBUTE "nostack-rtos-kernel"

typedef struct RtosPlan RtosPlan;

// Runs before optimization, and rewrites the creations of tasks. Returns nullptr if the program has
// no kernel. The plan lives in the module's arena.
RtosPlan *rtos_plan_tasks(Ir *ir);

// Takes the sizes of the planned frames, and drops what the optimizer has removed.
void rtos_add_frames(RtosPlan *plan, const ProgramLayout *layout);

// Returns an assembly file that reserves the tasks' memory, with the sizes that are known so far.
const char *rtos_write_memory(const RtosPlan *plan);
// The names of the variables in that file.
GPtrArray *rtos_list_memory_symbols(const RtosPlan *plan);

// Adds the options that keep the stacks' entries in the link, and define their addresses.
void rtos_add_link_options(const RtosPlan *plan, GPtrArray *command);

// Raises each stack to its bound in a file that was linked with that memory. Returns whether any
// grew, so that the link must be repeated.
bool rtos_grow_stacks(RtosPlan *plan, const char *elf, const Facts *facts);

// The names of the entries whose stacks have no bound.
GPtrArray *rtos_list_unbounded_entries(const RtosPlan *plan);

// Warns of each stack with no bound. With `lists_tasks`, also prints each task's memory.
void rtos_print_plan(const RtosPlan *plan, bool lists_tasks);
