// Selects the command. Each one gets its own name as argv[0] and returns the exit status.
#include "check/check.h"
#include "driver/command.h"
#include "driver/help.h"
#include "driver/tools.h"
#include "lab/command.h"
#include "report/command.h"
#include "support/diag.h"
#include "support/process.h"
#include "support/string_match.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"cc", cc_command, "compile and link, as cc does"},
    {"run", run_command, "build a program, then run it here or on a board's emulator"},
    {"report", report_command, "show where a program's RAM goes"},
    {"check", check_command, "find the worst-case stack of any linked ELF"},
    {"lab", lab_command, "run a program under each classic calling convention"},
    {nullptr, nullptr, nullptr},
};

static void print_help(void) {
    puts("Usage: nostack COMMAND [ARGUMENT]...\n"
         "A whole-program C compiler that plans every call frame at compile time.\n");
    for (size_t i = 0; commands[i].name; i++)
        printf("  %-8s%s\n", commands[i].name, commands[i].summary);
    puts("\n'nostack COMMAND --help' gives each one's options.");
}

// For interprocedural optimisation, CMake looks for LLVM's archiver under the compiler's prefix.
static int run_llvm_tool(const char *name, char **arguments) {
    g_autofree char *program = g_strconcat(name, LLVM_SUFFIX, nullptr);
    process_require(program, LLVM_PACKAGE);
    g_autoptr(GPtrArray) command = command_new(program);
    command_add_arguments(command, (const char *const *)arguments);
    return process_run(command);
}

int main(int argc, char **argv) {
    const char *link_name = g_strrstr(argv[0], "nostack-");
    link_name = link_name ? link_name + strlen("nostack-") : "";
    if (IS_ONE_OF(link_name, "cc", "c++"))
        return cc_command(argc, argv);
    if (IS_ONE_OF(link_name, "llvm-ar", "llvm-ranlib"))
        return run_llvm_tool(link_name, argv + 1);
    if (argc < 2)
        diag_fatal(EXIT_USAGE, "no command given; see 'nostack --help'");
    for (size_t i = 0; commands[i].name; i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    if (strcmp(argv[1], "--version") == 0)
        help_print_version();
    else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        print_help();
    else
        diag_fatal(EXIT_USAGE, "unknown command '%s'; see 'nostack --help'", argv[1]);
    return 0;
}
