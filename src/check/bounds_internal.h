// The most stack that each function can take, with all that it calls.
#pragma once

#include "check/entries/entries.h"

typedef struct {
    uint64_t bytes;     // where it is not complete, only what is known
    uint64_t own;       // the function's part of the deepest chain
    CodeFunction *next; // the callee in that chain, or nullptr
    bool by_pointer;    // how it is called
    bool is_complete;

    uint64_t activations; // if the chain goes round a cycle here, how many in all
    const Fact *stated;   // the `stack` fact that gives `bytes`
    GPtrArray
        *new_stacks; // CodeCall: where the function, or one that it calls, sets SP; or nullptr

    // Tarjan's algorithm.
    uint32_t order, lowest, component;
} StackBound;

// A reason why a bound is not complete.
typedef struct {
    UnresolvedKind kind;
    CodeFunction *function; // nullptr for UNRESOLVED_FACT
    uint32_t address;
    int64_t detail;
    GPtrArray *cycle; // UNRESOLVED_RECURSION: CodeFunction, in order of calls
    CodeFunction
        *indirect_caller; // and one of them that calls the next through a pointer, or nullptr
    const Fact *fact;
} CheckReason;

typedef struct {
    const CheckEntries *entries;
    StackBound *of; // by the function's index
    size_t count;
    GArray *reasons;
    uint32_t visited;
    // It is not known which calls are made on Cortex-M's process stack, so all count on both.
    bool merges_process_stack;
} StackBounds;

void bounds_init(StackBounds *bounds, const CheckEntries *entries);
void bounds_clear(StackBounds *bounds);

void bounds_add_reason(StackBounds *bounds, UnresolvedKind kind, CodeFunction *function,
                       uint32_t address);

// Computes it on first use, and adds the reasons that it meets.
const StackBound *bounds_compute(StackBounds *bounds, CodeFunction *function);
