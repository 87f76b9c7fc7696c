// Tells bitcode from native code among the files of a link, inside archives too.
#pragma once

#include "driver/options.h"

typedef struct {
    GPtrArray *all;    // every input in order, for the link that resolves symbols
    GPtrArray *native; // the same without bitcode, for the final link
    bool uses_library; // some bitcode may name a symbol of nostack's library
    bool is_cxx;       // some bitcode is C++
} Inputs;

// Exits if a file cannot be read, or is bitcode of another LLVM.
Inputs inputs_sort(const DriverOptions *options);
