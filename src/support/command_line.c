#include "support/command_line.h"

#include "support/diag.h"

#include <errno.h>
#include <stdio.h>

const char *command_line_parse(const char *command, const char *summary,
                               const GOptionEntry *entries, int argc, char **argv) {
    g_autofree char *name = g_strconcat("nostack ", command, nullptr);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new("PROGRAM");
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, entries, nullptr);
    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        diag_fatal(EXIT_USAGE, "%s; see '%s --help'", error->message, name);
    if (argc != 2)
        diag_fatal(EXIT_USAGE, "give one linked ELF file; see '%s --help'", name);
    return argv[1];
}

void command_line_print_json(const json_t *json) {
    json_dumpf(json, stdout, JSON_INDENT(2));
    putchar('\n');
}

void command_line_finish(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        diag_fatal(EXIT_REJECTED, "cannot write the output: %s", g_strerror(errno));
}
