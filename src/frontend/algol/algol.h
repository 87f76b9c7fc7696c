// The front end for Algol 60, as the Modified Report defines it.
#pragma once

#include <glib.h>

// Translates a program to C, in which activation records, access links and thunks are explicit,
// and makes that the input of a clang command. Reports a bad program, and exits.
void algol_add_source(GPtrArray *command, const char *path);
