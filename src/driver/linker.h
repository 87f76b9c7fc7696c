#pragma once

#include "driver/options.h"

// The command that clang would give lld on a host, to link these files and options.
GPtrArray *linker_new_command(const DriverOptions *options, bool is_cxx, const GPtrArray *arguments,
                              const char *output);
