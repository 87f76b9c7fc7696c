// Input: the canonical program. Result: a slot, with an area and an offset, for every variable and
// for every value that is live across a call site. The spill code is added to the functions.
#pragma once

#include "ir/program.h"
#include "layout/frame.h"

// A global that NS_TASK_MEMORY defines.
typedef struct {
    const char *name;
    const ProgramEntry *task;
} StaticTaskMemory;

typedef struct {
    const IrProgram *program;
    Frame *frames;              // by function
    CycleLayout *cycles;        // by cycle
    FrameCall *calls;           // by call site
    double *site_weights;       // by call site: executions per call of the caller
    FrameFootprint *task_work;  // by clone group: the largest work area of any of its tasks
    GPtrArray *static_memories; // StaticTaskMemory
} ProgramLayout;

// Returns nullptr after printing errors.
const ProgramLayout *layout_program(const IrProgram *program);
void layout_print(const ProgramLayout *layout, FILE *stream);

static inline const Frame *layout_get_frame(const ProgramLayout *layout,
                                            const PlannedFunction *function) {
    return &layout->frames[function->index];
}

static inline const CycleLayout *layout_get_cycle(const ProgramLayout *layout,
                                                  const CallCycle *cycle) {
    return &layout->cycles[cycle->index];
}

static inline const FrameCall *layout_get_call(const ProgramLayout *layout, const CallSite *site) {
    return &layout->calls[site->index];
}

// A task's memory:
//
//     [slack for alignment] [list of records] [pool] | [state] [slots, or at first the argument]
//                                                    ^ the ns_task
typedef struct {
    uint64_t size;
    unsigned prefix;    // the bytes before the state
    unsigned alignment; // of the state
    bool realigns;      // malloc's alignment is not enough
} TaskLayout;

constexpr int TASK_POOL_WORD = -1;
constexpr int TASK_RECORDS_WORD = -2;

TaskLayout layout_get_task(const ProgramLayout *layout, const ProgramEntry *entry);
unsigned layout_get_task_argument_offset(const IrProgram *program);

// One slot of a task or an entry, and the call site that keeps it alive.
typedef struct {
    const PlannedFunction *function;
    const FrameSlot *slot;
    const CallSite *site; // nullptr for the innermost function's own slots
} LiveSlot;

// The slots along the call chain that decides the size of an area, outermost first. The caller
// frees the array. `chain`, if not nullptr, receives the functions.
GArray *layout_find_worst_case(const ProgramLayout *layout, const PlannedFunction *function,
                               FrameArea area, GPtrArray *chain);

// Checks, by a method of its own, that no two values that are live together share a byte.
// Returns nullptr, or a description of the first clash.
const char *layout_verify(const ProgramLayout *layout);
