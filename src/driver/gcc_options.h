// Gives each of gcc's options its meaning under clang. An option is passed on, translated, or
// dropped because it cannot affect behaviour. Any other needs gcc: on a board gcc then compiles the
// file, and on a host the option is an error.
#pragma once

#include "driver/options.h"

// Fills in `flags` and the side outputs from `compile_options`. Exits if an option is unsupported.
void gcc_options_translate(DriverOptions *options);
// Whether a program behaves the same with and without this option.
bool gcc_options_is_neutral(const char *option);
// The gcc of the board, or `cc` on a host, with the user's options for a compilation.
GPtrArray *gcc_options_new_command(const DriverOptions *options);
