// The runtime ships as source. It is compiled for each processor on first use, and cached.
#pragma once

#include "driver/options.h"

// The scheduler and the rest of the library: an archive of bitcode, planned with the program.
const char *runtime_build_library(const DriverOptions *options);
// What the generated code calls: an archive of native code.
const char *runtime_build_core(const DriverOptions *options);
// The same, to be written as C with the program.
const char *runtime_build_core_bitcode(const DriverOptions *options);

// The kernel of --rtos=freertos, which is compiled with the project. `sources` owns the paths.
void runtime_add_freertos_sources(GPtrArray *sources);
