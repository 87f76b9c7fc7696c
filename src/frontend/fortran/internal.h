// The changes that flang's module needs before it is like any other.
#pragma once

#include "ir/ir.h"

// flang passes an internal procedure as instructions on the stack. Afterwards it passes data.
void closures_replace_trampolines(Ir *ir);
// Afterwards PRINT * gives gfortran's spacing and digits.
void lists_follow_gfortran(Ir *ir);
