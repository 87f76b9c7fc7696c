// Input: the optimized module and its call graph. Result: the program model. Each function is
// planned or native; planned functions make only direct calls with plain arguments, and every point
// where control leaves one is a CallSite or a FunctionExit.
#pragma once

#include "analysis/call_graph.h"
#include "ir/program.h"

// Returns nullptr after printing errors.
const IrProgram *canonicalize_program(Ir *ir, const Settings *settings, const CallGraph *graph);
