// Messages to the user, and the exit statuses that go with them.
#pragma once

#include <glib.h>

constexpr int EXIT_REJECTED = 1; // rejected input, or an exceeded limit
constexpr int EXIT_USAGE = 2;    // a wrong command line

// `location` is "file:line" or the like; nullptr stands for the input as a whole.
void diag_error(const char *location, const char *format, ...) G_GNUC_PRINTF(2, 3);
void diag_warning(const char *location, const char *format, ...) G_GNUC_PRINTF(2, 3);
void diag_note(const char *location, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Prints an error and exits. Handlers registered with atexit remove any partial output.
[[noreturn]] void diag_fatal(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

// A fault in nostack itself, never in its input.
[[noreturn]] void diag_internal(const char *format, ...) G_GNUC_PRINTF(1, 2);

// Checks an invariant of a pass, in every build.
#define ASSERT(condition)                                                                          \
    ((condition) ? (void)0 : diag_internal("%s: assertion failed: %s", __func__, #condition))
