// Takes the lowered module, and writes it as one file of ISO C11.
#pragma once

#include "ir/ir.h"
#include "target/settings.h"

// Readies the resolved module for the passes that follow. Of a part that has a main, only these
// stay visible: main, the names in `requested`, and the functions that the part itself does not
// use.
void emit_prepare(Ir *ir, const Settings *settings, const GPtrArray *requested);

// Does what needs the calls as they are in the source: names values after their variables, and
// rejects functions that return twice. Returns false after printing errors.
bool emit_before_lowering(Ir *ir);

// `runtime` is a file of bitcode with what the lowered code calls. Returns false, having written
// nothing, after printing errors.
bool emit_c(Ir *ir, const Settings *settings, const char *runtime, bool keeps_assembly,
            const char *output);
