// Finds what clang accepts in a source file, but compiles with another meaning than gcc does.
#pragma once

#include "driver/options.h"

typedef struct {
    const char *reason; // nullptr if the compilers agree
    // Options that give clang's code gcc's meaning, if applied to the whole file. nullptr if there
    // are none.
    GPtrArray *flags;
} Divergence;

// Looks for pragmas and attributes in preprocessed text.
Divergence divergence_find_in_source(Arena *arena, const char *text);
// Looks at the bit-fields and the inline assembly of one file. Returns the reason, or nullptr.
const char *divergence_find_in_module(const DriverOptions *options, const Ir *ir);
// Below -O2, gcc keeps a loop that has no effect, and firmware uses such loops as delays. This
// gives every loop of the module a side effect that needs no code.
void divergence_keep_loops(Ir *ir);
