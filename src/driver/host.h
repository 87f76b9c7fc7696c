// On a host, nostack follows the system's `cc`: its default C and C++ standards, its libgcc and its
// libstdc++. `cc` is queried once, and the result is cached.
#pragma once

#include "driver/options.h"

// Adds the default standard and, for C++, the library's headers. The user's options go after them.
void host_add_language_flags(const DriverOptions *options, bool is_cxx, GPtrArray *clang);
// Adds the options that make clang link the start-up files and libraries of `cc`.
void host_add_link_flags(const DriverOptions *options, GPtrArray *clang);
