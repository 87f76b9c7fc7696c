// The options that a function's file was compiled with. They travel in an attribute of the
// function.
#pragma once

#include "ir/ir.h"

#define UNIT_ATTRIBUTE "nostack-unit"
// The runtime library's level, which leaves the choice to the program.
#define UNIT_LIBRARY 'L'

typedef struct {
    char level; // of optimization: 0, 1, 2, 3, s, z or UNIT_LIBRARY
    bool debug, exceptions;
    bool saturates_constants; // conversions from floating point saturate only so that constants do
} UnitOptions;

// The value of the attribute.
const char *unit_format(Arena *arena, UnitOptions unit);
UnitOptions unit_get_options(const Ir *ir, IrValue function);
