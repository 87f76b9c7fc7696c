#include "driver/host.h"

#include "support/array.h"
#include "support/process.h"
#include "support/string_match.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

// Set while `cc` is queried, since `cc` may be nostack itself.
#define QUERY_VARIABLE "NOSTACK_QUERIES_CC"

// The cached result has these lines. Each is clang's options, separated by tabs.
typedef enum {
    LINE_C_STANDARD,
    LINE_CXX_STANDARD,
    LINE_CXX_HEADERS,
    LINE_LINK
} CacheLine;
#define INSTALL_OPTION "--gcc-install-dir="

// Returns both output streams, or an empty string if `cc` fails.
static char *query_cc(const char *const *arguments) {
    g_autoptr(GPtrArray) command = command_new("cc");
    command_add_arguments(command, arguments);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), QUERY_VARIABLE, "1", TRUE);
    environment = g_environ_unsetenv(environment, "CPATH");
    environment = g_environ_unsetenv(environment, "CPLUS_INCLUDE_PATH");
    g_autofree char *output = nullptr, *errors = nullptr;
    int status = 1;
    g_spawn_sync(nullptr, (char **)command->pdata, environment, G_SPAWN_SEARCH_PATH, nullptr,
                 nullptr, &output, &errors, &status, nullptr);
    return status ? g_strdup("") : g_strconcat(output, errors, nullptr);
}
#define QUERY_CC(...) query_cc((const char *[]){__VA_ARGS__, nullptr})

// A standard is named after the year in its macro, as in `__cplusplus 202002L`.
static void append_standard(GString *text, const char *macros, const char *definition,
                            const char *dialect) {
    const char *found = strstr(macros, definition);
    if (found)
        g_string_append_printf(text, "-std=%s%.2s", dialect, found + strlen(definition) + 2);
    g_string_append_c(text, '\n');
}

static void append_directory(GString *text, const char *option, const char *file) {
    g_autofree char *query = g_strconcat("-print-file-name=", file, nullptr);
    g_autofree char *path = g_strchomp(QUERY_CC(query));
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *resolved = *path == '/' ? realpath(directory, nullptr) : nullptr;
    if (resolved)
        g_string_append_printf(text, "%s%s\t", option, resolved);
}

static char *describe_cc(void) {
    g_autofree char *c_output = QUERY_CC("-E", "-dM", "-xc", "/dev/null");
    g_autofree char *cxx_output = QUERY_CC("-E", "-dM", "-Wp,-v", "-xc++", "/dev/null");
    GString *text = g_string_new("");
    append_standard(text, c_output, "#define __STDC_VERSION__ ", "gnu");
    append_standard(text, cxx_output, "#define __cplusplus ", "gnu++");
    g_auto(GStrv) lines = g_strsplit(cxx_output, "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, " /") && strstr(*line, "/c++"))
            g_string_append_printf(text, "-stdlib++-isystem%s\t", *line + 1);
    g_string_append_c(text, '\n');
    append_directory(text, INSTALL_OPTION, "crtbegin.o");
    append_directory(text, "-L", "libstdc++.so");
    return g_string_free(text, FALSE);
}

// `cc` may be a script that stays as it is when the compiler behind it is replaced.
static bool is_current(const char *description) {
    const char *option = strstr(description, INSTALL_OPTION);
    if (!option)
        return false;
    const char *start = option + strlen(INSTALL_OPTION);
    g_autofree char *path = g_strdup_printf("%.*s/crtbegin.o", (int)strcspn(start, "\t"), start);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static char *load_description(void) {
    g_autofree char *program = g_find_program_in_path("cc");
    GStatBuf status;
    if (!program || g_getenv(QUERY_VARIABLE) || g_stat(program, &status))
        return g_strdup("");
    g_autofree char *key =
        g_strdup_printf("%s %ju %jd", program, (uintmax_t)status.st_ino, (intmax_t)status.st_mtime);
    g_autofree char *path = cache_get_path(key, "cc"), *cached = nullptr;
    if (g_file_get_contents(path, &cached, nullptr, nullptr) && is_current(cached))
        return g_steal_pointer(&cached);
    char *description = describe_cc();
    g_file_set_contents_full(path, description, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, nullptr);
    return description;
}

static void add_line(CacheLine index, GPtrArray *clang) {
    g_autofree char *description = load_description();
    g_auto(GStrv) lines = g_strsplit(description, "\n", -1);
    g_auto(GStrv) flags = g_strsplit(index < g_strv_length(lines) ? lines[index] : "", "\t", -1);
    for (char **flag = flags; *flag && **flag; flag++)
        COMMAND_ADD(clang, *flag);
}

// For another processor, ABI or C++ library, clang finds the libraries itself.
static bool uses_libraries_of_cc(const DriverOptions *options) {
    EACH (const char *, flag, options->flags)
        if (STARTS_WITH(flag, "--target", "-target", "--sysroot", "--gcc-", "-stdlib=libc++") ||
            IS_ONE_OF(flag, "-m32", "-mx32"))
            return false;
    return !options->data_model;
}

void host_add_language_flags(const DriverOptions *options, bool is_cxx, GPtrArray *clang) {
    add_line(is_cxx ? LINE_CXX_STANDARD : LINE_C_STANDARD, clang);
    if (is_cxx && uses_libraries_of_cc(options))
        add_line(LINE_CXX_HEADERS, clang);
}

void host_add_link_flags(const DriverOptions *options, GPtrArray *clang) {
    if (uses_libraries_of_cc(options))
        add_line(LINE_LINK, clang);
}
