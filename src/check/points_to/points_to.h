// Points-to analysis of machine code: finds the targets of indirect calls and jumps, the handlers
// that the program installs, and the stacks that it sets up.
#pragma once

#include "check/entries/entries.h"

// Interprets all that the entries can reach. Fills in the targets of each call by pointer, and
// records in the caller each one that may have other targets.
void indirect_calls_resolve(CodeProgram *program, CheckEntries *entries);
