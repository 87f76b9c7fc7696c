// The call graph of a module: direct and indirect calls, SCCs, escaping functions and effects.
// Where the analysis is in doubt, it takes the larger set.
#pragma once

#include "ir/ir.h"

// One for each function that the module defines.
typedef struct GraphNode {
    unsigned index;
    IrValue function;
    const char *name;   // as in the source
    GPtrArray *calls;   // GraphCall: those that are indirect, or whose callee is a GraphNode
    GPtrArray *callees; // GraphNode, distinct
    GPtrArray *callers; // GraphNode, distinct
    GPtrArray *cycle;   // GraphNode: all the members of its cycle; nullptr if it is in none
    GPtrArray *resumes; // GraphNode: the tasks that it may resume or cancel
    unsigned size;      // in instructions
    bool address_taken;
    bool escapes;      // native code may call it
    bool needs_stub;   // an open call that does not list it may call it
    bool is_task;      // it may be given to ns_task_init or ns_task_size
    bool suspends;     // it, or something that it calls, may call ns_suspend
    bool needs_frames; // likewise, it throws by jumps or asks for a backtrace
} GraphNode;

typedef struct {
    IrValue instruction;
    GPtrArray *targets;        // GraphNode
    GPtrArray *native_targets; // IrValue: with types, the declared functions that it may call
    bool indirect;
    bool open; // it may also reach something that is no GraphNode
} GraphCall;

typedef struct {
    GPtrArray *nodes;      // GraphNode, in the module's order
    GPtrArray *components; // lists of GraphNode: a cycle, or one function. Callees come first.
    GHashTable *by_function;
} CallGraph;

// The graph lives in the module's arena, and describes the module as it is now.
CallGraph *graph_build(Ir *ir);
// For an unoptimized module. It is more precise, but trusts the source's types, so whatever uses
// its targets must check them at run time.
CallGraph *graph_build_with_types(Ir *ir);

// Adds to a list of nodes all that they reach by calls.
void graph_close_over_calls(const CallGraph *graph, GPtrArray *nodes);
void graph_print(const Ir *ir, const CallGraph *graph, FILE *stream);

// Returns a level for each node. A task's is above that of any task that may resume it; all are 0
// if tasks may resume each other in a cycle.
const unsigned *graph_compute_task_levels(const Ir *ir, const CallGraph *graph);

static inline GraphNode *graph_find_node(const CallGraph *graph, IrValue function) {
    return g_hash_table_lookup(graph->by_function, function);
}

// Prints a note for each call on the shortest cycle through `member`.
void graph_note_shortest_cycle(const Ir *ir, const GraphNode *member);

// Prints an error, with its call chain, for each suspension that is sure to happen outside a task.
// Returns how many there were.
unsigned graph_diagnose_suspensions(const Ir *ir, const CallGraph *graph);
