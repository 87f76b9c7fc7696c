#include "target/board/gcc.h"

#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"
#include "target/board/internal.h"

#include <glib/gstdio.h>
#include <string.h>

static void append_file_identity(GString *key, const char *path) {
    GStatBuf status;
    if (!g_stat(path, &status))
        g_string_append_printf(key, " %ju %jd %jd.%ld", (uintmax_t)status.st_ino,
                               (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
                               status.st_mtim.tv_nsec);
}

// Covers the command, gcc itself, any spec file or directory that an option names, and the
// environment variables that change gcc's search paths.
static char *make_cache_key(const GPtrArray *command) {
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                                            "GCC_EXEC_PREFIX", "COMPILER_PATH"};
    GString *key = g_string_new("");
    g_autofree char *program = g_find_program_in_path(command->pdata[0]);
    append_file_identity(key, program);
    EACH (const char *, argument, command) {
        g_string_append_printf(key, "\n%s", argument);
        if (*argument != '-' && !g_str_has_prefix(argument, "/dev/"))
            append_file_identity(key, argument);
        else if (g_str_has_prefix(argument, "-B"))
            append_file_identity(key, argument + strlen("-B"));
        else if (strchr(argument, '='))
            append_file_identity(key, strchr(argument, '=') + 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_string_append_printf(key, "\n%s", g_getenv(variables[i]) ? g_getenv(variables[i]) : "");
    return g_string_free(key, false);
}

// A library may have been installed since, in a directory that gcc then left out of its path.
static bool is_stale(const char *output) {
    static const char prefix[] = "ignoring nonexistent directory \"";
    for (const char *line = output; (line = strstr(line, prefix));) {
        line += strlen(prefix);
        g_autofree char *directory = g_strndup(line, strcspn(line, "\""));
        if (g_file_test(directory, G_FILE_TEST_IS_DIR))
            return true;
    }
    return false;
}

static const char *query_gcc(const Cross *cross, const char *const *arguments) {
    g_autoptr(GPtrArray) command = cross_gcc(cross);
    command_add_arguments(command, arguments);
    g_autofree char *key = make_cache_key(command), *path = cache_get_path(key, "gcc.txt");
    char *cached = nullptr;
    g_file_get_contents(path, &cached, nullptr, nullptr);
    if (arena_adopt(cross->arena, cached, g_free) && *cached && !is_stale(cached))
        return cached;
    bool succeeded;
    const char *output = cross_capture(cross, command, &succeeded);
    if (!succeeded && strstr(output, "picolibc.specs"))
        cross_report_missing_libc(cross);
    if (!succeeded)
        diag_fatal(EXIT_REJECTED, "%s rejects these options:\n%s", cross->processor->gcc, output);
    g_file_set_contents_full(path, output, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, nullptr);
    return output;
}

// gcc lists its search path with one directory to a line, each after a space.
GccPreprocessor gcc_query_preprocessor(const Cross *cross, bool is_cxx) {
    const char *output =
        query_gcc(cross, (const char *[]){"-E", "-dM", "-Wp,-v", is_cxx ? "-xc++" : "-xc",
                                          "/dev/null", nullptr});
    GccPreprocessor preprocessor = {arena_new_list(cross->arena), arena_new_list(cross->arena),
                                    nullptr};
    char **lines =
        arena_adopt(cross->arena, g_strsplit(output, "\n", -1), (GDestroyNotify)g_strfreev);
    for (; *lines; lines++) {
        char *directory = *lines + 1;
        if (g_str_has_prefix(*lines, "#define "))
            g_ptr_array_add(preprocessor.definitions, *lines + strlen("#define "));
        else if (**lines != ' ' || !g_file_test(directory, G_FILE_TEST_IS_DIR))
            continue;
        else if (!g_regex_match_simple("/lib/gcc/[^/]+/[^/]+/include(-fixed)?$", directory, 0, 0))
            g_ptr_array_add(preprocessor.include_directories, directory);
        else if (g_str_has_suffix(directory, "/include"))
            preprocessor.compiler_directory = directory;
    }
    return preprocessor;
}

const char *gcc_query_assembly(const Cross *cross) {
    g_autofree char *source = share_get_path("boards/probe.c");
    return query_gcc(cross, (const char *[]){"-S", "-o", "-", source, nullptr});
}

bool gcc_has_library(const Cross *cross, const char *file_name) {
    g_autoptr(GPtrArray) command = cross_gcc(cross);
    command_addf(command, "-print-file-name=%s", file_name);
    g_autofree char *path = process_capture_output(command);
    return path && g_path_is_absolute(path);
}

const char *gcc_get_macro(const GccPreprocessor *preprocessor, const char *name) {
    EACH (const char *, definition, preprocessor->definitions)
        if (g_str_has_prefix(definition, name) && definition[strlen(name)] == ' ')
            return definition + strlen(name) + 1;
    return nullptr;
}

long gcc_get_integer_macro(const GccPreprocessor *preprocessor, const char *name) {
    const char *value = gcc_get_macro(preprocessor, name);
    return value ? strtol(value, nullptr, 0) : 0;
}
