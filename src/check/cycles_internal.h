// The call graph as the bounds see it, and what going round its cycles costs.
#pragma once

#include "check/bounds_internal.h"

// Steps through each callee of each call of a function.
typedef struct {
    CodeFunction *function;
    size_t calls_done, targets_done;
    CodeCall *call;
    CodeFunction *callee;
} CalleeIterator;

// A call from one function of a component to another.
typedef struct {
    CalleeIterator at;
    uint64_t depth;
} InnerCall;

bool iterator_next_callee(const StackBounds *bounds, CalleeIterator *at);

// The bytes that going round a component adds to its deepest member. `inner` holds its InnerCalls.
// Sets the activations of `all`, or adds a reason and marks it as not complete.
double cycles_bound_recursion(StackBounds *bounds, CodeFunction **members, size_t count,
                              const GArray *inner, StackBound *all);
