// The front end: clang turns each source file into unoptimised bitcode, which is nostack's object
// file. Assembly becomes a native object.
#pragma once

#include "driver/options.h"

// clang, with the options that choose the processor and the C library.
GPtrArray *frontend_new_clang_command(const DriverOptions *options);
// Also with those of the user's options that choose the processor or configure the library.
GPtrArray *frontend_new_target_clang_command(const DriverOptions *options);
// Removes a flag that one of these functions added, with the -Xclang before it, if there is one.
void frontend_remove_flag(GPtrArray *clang, const char *flag);
// Adds what makes clang write nostack's bitcode. `unit` is the value of UNIT_ATTRIBUTE.
void frontend_add_bitcode_flags(GPtrArray *clang, const char *unit);

// For -c, -E and the like. Returns the exit status.
int frontend_compile_separately(const DriverOptions *options);
// Replaces each source among the inputs by its object. Exits if one is rejected.
void frontend_compile_for_link(DriverOptions *options);
