#include "support/diag.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define RED "\033[1;31m"
#define MAGENTA "\033[1;35m"
#define CYAN "\033[1;36m"

G_GNUC_PRINTF(4, 0)
static void print_message(const char *location, const char *color, const char *kind,
                          const char *format, va_list arguments) {
    gboolean is_colored = isatty(STDERR_FILENO) && !g_getenv("NO_COLOR");
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    fflush(stdout);
    fprintf(stderr, "%s: %s%s:%s %s\n", location ? location : "nostack", is_colored ? color : "",
            kind, is_colored ? "\033[0m" : "", text);
}

#define PRINT_MESSAGE(location, color, kind)                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    print_message(location, color, kind, format, arguments);                                       \
    va_end(arguments)

void diag_error(const char *location, const char *format, ...) {
    PRINT_MESSAGE(location, RED, "error");
}

void diag_warning(const char *location, const char *format, ...) {
    PRINT_MESSAGE(location, MAGENTA, "warning");
}

void diag_note(const char *location, const char *format, ...) {
    PRINT_MESSAGE(location, CYAN, "note");
}

void diag_fatal(int status, const char *format, ...) {
    PRINT_MESSAGE(nullptr, RED, "error");
    exit(status);
}

void diag_internal(const char *format, ...) {
    PRINT_MESSAGE(nullptr, RED, "internal error");
    diag_note(nullptr, "this is a fault in nostack, not in your program; please report it");
    exit(EXIT_REJECTED);
}
