// Works out where function pointers can go.
#pragma once

#include "analysis/call_graph.h"

// Given the nodes and their calls, fills in the targets of indirect calls, and which nodes escape
// or are tasks.
void points_to_resolve(Ir *ir, CallGraph *graph, bool uses_types);

// Whether the call passes as many arguments as the function takes, in the same kinds of register.
bool points_to_matches_abi(const Ir *ir, IrValue call, IrValue function);
