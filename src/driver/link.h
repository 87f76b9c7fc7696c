// The steps before and after the compiler proper, all run by other programs. Each exits on failure.
#pragma once

#include "driver/inputs.h"
#include "ir/ir.h"
#include "rtos/rtos.h"

// lld chooses among archives and weak symbols, and merges the program's bitcode into one module
// that exports only what native code uses. nullptr if the program has no bitcode.
Ir *link_resolve(const DriverOptions *options, const Inputs *inputs);
// Compiles the lowered module, which may be nullptr, with the optimiser off, and links it with the
// native inputs.
void link_finish(const DriverOptions *options, const Inputs *inputs, Ir *ir, RtosPlan *tasks,
                 const char *output);

// For portable C. A program with no main, or for a part whose start-up code nostack cannot see, is
// resolved as a part, with every symbol kept.
Ir *link_resolve_for_c(DriverOptions *options, const Inputs *inputs);
// The names that are given to -u.
GPtrArray *link_wanted(const DriverOptions *options);
// What the generated code calls, as one file of bitcode.
const char *link_runtime(const DriverOptions *options);
