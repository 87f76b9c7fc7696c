// The exceptions and labels of <nostack/control.h>, C++ exceptions, and blocks. Input: the
// unoptimized module. Result: explicit edges that the optimizer and the layout can see, with only
// UNWIND_MARKER and EXCEPTION_BUFFER remaining.
#pragma once

#include "ir/ir.h"
#include "target/settings.h"

// This global holds a thrown message and value, but only from one frame to the next: each landing
// pad takes a copy. The lowering gives every activation of an entry its own.
#define EXCEPTION_BUFFER "ns.exception"

// Whether the program uses <nostack/control.h>. Ask before exceptions_prepare.
bool exceptions_are_used(const Ir *ir);
// Returns false after printing errors.
bool exceptions_prepare(Ir *ir, const Settings *settings);
// Follows the optimizer.
void exceptions_finish(Ir *ir);
