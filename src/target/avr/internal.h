// Shared by the files of this directory.
#pragma once

#include "target/avr/avr.h"

// Rewrites the inline assembly operands that avr-gcc accepts and LLVM does not.
void avr_rewrite_assembly(Ir *ir, IrValue function, AvrPart part);

// Makes LLVM's calls of float functions reach avr-libc's double ones, which have 32 bits too.
void avr_alias_math_functions(Ir *ir);
