// The plan travels in the program, as JSON in a section that is never loaded. Each stage of the
// pipeline adds to the record what the next one would destroy. docs/report.md lists the keys.
#pragma once

#include "analysis/call_graph.h"
#include "lower/lower.h"
#include "support/fields.h"

#define RECORD_SECTION ".debug_nostack"

// Pairs of strings: a source file that gcc compiled as native code, and the reason.
#define NATIVE_SECTION ".nostack.native"

// Likewise: the name of a task under --rtos, and a description of its memory.
#define RTOS_TASKS_SECTION ".nostack.tasks"

constexpr int RECORD_VERSION = 1;

// survey.c: adds the calls through pointers, the inlined functions, and the loops in tasks that
// never suspend.
void record_graph(json_t *record, const Ir *ir, const CallGraph *graph);

// record.c: adds the functions with their slots, the entries, the cycles and what stays native.
void record_plan(json_t *record, const ProgramLayout *layout);

// Adds the sizes that lowering decides, and puts the record in the module.
void record_embed(json_t *record, const ProgramLayout *layout, const EntryBlock *blocks);

// survey.c: where an instruction is, in the user's own code.
typedef struct {
    const char *function, *location;
    const char *inlined_call; // the function of nostack's library that it is part of, or nullptr
    bool is_users;            // otherwise it is all in the library
} Origin;

json_t *record_location(const char *location); // without the directory that nostack is installed in
Origin record_find_origin(const Ir *ir, IrValue instruction);
