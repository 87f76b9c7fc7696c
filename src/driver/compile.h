// Chooses the compiler of one source file. clang makes bitcode of it where it can. On a board, a
// file that clang rejects or would give another meaning goes to gcc, and stays native.
#pragma once

#include "driver/source.h"

// Prints the diagnostics, and returns whether the file compiled.
bool compile_source(const SourceJob *job);
