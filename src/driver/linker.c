// A build links twice, and starting clang takes longer than a small link. So clang is asked once
// where the start-up files and libraries are, and its answer is cached.
#include "driver/linker.h"

#include "driver/frontend.h"
#include "driver/host.h"
#include "driver/tools.h"
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// These stand for the inputs and the output in the query.
#define INPUTS "--nostack-inputs"
#define OUTPUT "nostack-output"

typedef struct {
    GPtrArray *query, *directories, *inputs;
} LinkerArguments;

static void classify_argument(const LinkerArguments *classified, const char *argument,
                              const char *value) {
    if (g_str_has_prefix(argument, "-Wl,")) {
        g_auto(GStrv) parts = g_strsplit(argument + strlen("-Wl,"), ",", -1);
        for (char **part = parts; *part; part++)
            if (**part)
                COMMAND_ADD(classified->inputs, *part);
    } else if (g_str_equal(argument, "-Xlinker")) {
        COMMAND_ADD(classified->inputs, value);
    } else {
        COMMAND_ADD(g_str_has_prefix(argument, "-L") ? classified->directories
                    : argument[0] != '-' || g_str_has_prefix(argument, "-l") ? classified->inputs
                                                                             : classified->query,
                    argument, value);
    }
}

static char **parse_linker_command(const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    char **arguments = nullptr;
    for (char **line = lines; *line && !arguments; line++)
        if (strstr(*line, INPUTS))
            g_shell_parse_argv(*line, nullptr, &arguments, nullptr);
    return arguments;
}

// A cached command is stale once an object or archive that it names is gone.
static bool is_current(char **arguments) {
    for (char **argument = arguments; argument && *argument; argument++)
        if (**argument == '/' &&
            (g_str_has_suffix(*argument, ".o") || g_str_has_suffix(*argument, ".a")) &&
            !g_file_test(*argument, G_FILE_TEST_EXISTS))
            return false;
    return arguments;
}

static char **query_linker_command(const GPtrArray *query) {
    g_autofree char *query_text = g_strjoinv("\n", (char **)query->pdata);
    g_autofree char *clang = g_find_program_in_path(CLANG);
    g_autofree char *key =
        g_strjoin("\n", LLVM_VERSION_STRING, query_text, clang, g_getenv("LIBRARY_PATH"), nullptr);
    g_autofree char *path = cache_get_path(key, "link");
    g_autofree char *cached = nullptr, *command_line = nullptr;
    g_auto(GStrv) arguments = g_file_get_contents(path, &cached, nullptr, nullptr)
                                  ? parse_linker_command(cached)
                                  : nullptr;
    if (is_current(arguments))
        return g_steal_pointer(&arguments);
    int status = 1;
    g_spawn_sync(nullptr, (char **)query->pdata, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr,
                 nullptr, &command_line, &status, nullptr);
    char **linker_arguments = status ? nullptr : parse_linker_command(command_line);
    if (!linker_arguments) {
        g_auto(GStrv) lines = g_strsplit(command_line ? command_line : "", "\n", -1);
        for (char **line = lines; *line; line++)
            if (strstr(*line, "error: "))
                fprintf(stderr, "%s\n", *line);
        exit(EXIT_USAGE);
    }
    // clang guesses the path of a missing runtime, so such a command is not cached.
    for (char **argument = linker_arguments; *argument; argument++)
        if (**argument == '/' && strstr(*argument, "/libclang_rt.") &&
            !g_file_test(*argument, G_FILE_TEST_EXISTS))
            diag_fatal(EXIT_REJECTED,
                       "'%s' is missing; install it with 'apt install libclang-rt" LLVM_SUFFIX
                       "-dev'",
                       *argument);
    g_file_set_contents_full(path, command_line, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, nullptr);
    return linker_arguments;
}

GPtrArray *linker_new_command(const DriverOptions *options, bool is_cxx, const GPtrArray *arguments,
                              const char *output) {
    g_autoptr(GPtrArray) query = frontend_new_clang_command(options);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *command = command_new(LLD);
    COMMAND_ADD(query, "-###", "--ld-path=" LLD, "-fuse-ld=lld", "-Wl," INPUTS, "-o", OUTPUT,
                is_cxx ? "--driver-mode=g++" : nullptr);
    host_add_link_flags(options, query);
    EACH_INDEXED (const char *, flag, flag_index, options->flags)
        if (!g_regex_match_simple("^-[DIU].", flag, 0, 0) ||
            (flag_index && options_takes_value(options->flags->pdata[flag_index - 1])))
            COMMAND_ADD(query, flag);
    for (guint i = 0; i < arguments->len; i++) {
        const char *argument = arguments->pdata[i];
        classify_argument(&(LinkerArguments){query, command, inputs}, argument,
                          options_takes_value(argument) && i + 1 < arguments->len
                              ? arguments->pdata[++i]
                              : nullptr);
    }
    g_auto(GStrv) command_line = query_linker_command(query);
    for (char **argument = command_line + 1; *argument; argument++) {
        if (g_str_equal(*argument, INPUTS))
            command_add_all(command, inputs);
        else
            COMMAND_ADD(command, g_str_equal(*argument, OUTPUT) ? output : *argument);
    }
    return command;
}
