// The bit-fields that clang compiles differently from gcc: in their sign, or in the width of a
// volatile access.
#pragma once

#include "driver/options.h"

// Takes one file's unoptimised bitcode. Returns the reason, or nullptr if the compilers agree.
const char *bit_fields_find_divergence(const DriverOptions *options, const Ir *ir);
