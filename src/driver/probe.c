#include "driver/probe.h"

#include "support/array.h"
#include "support/process.h"

#include <glib/gstdio.h>
#include <stdint.h>

// The first quoted text of an error, or of a warning that an option has no effect.
#define DIAGNOSTIC_PATTERN                                                                         \
    "(?:error:|warning:(?=.*(?:unused|not support|ignoring|Fortran but)))"                         \
    "[^'‘\\n]*['‘]([^'’\\n]+)['’]"

// Runs `command` with those candidates that are not in `unsupported`, and adds the ones that its
// diagnostics name. Returns whether it succeeded.
static bool try_options(const GPtrArray *command, const GPtrArray *candidates,
                        GHashTable *unsupported) {
    g_autoptr(GPtrArray) attempt = command_copy(command);
    EACH (const char *, option, candidates)
        if (!g_hash_table_contains(unsupported, option))
            COMMAND_ADD(attempt, option);
    g_autofree char *errors = nullptr;
    int status = 1;
    g_spawn_sync(nullptr, (char **)attempt->pdata, nullptr,
                 G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, nullptr, nullptr, nullptr,
                 &errors, &status, nullptr);
    g_autofree char *text = g_utf8_make_valid(errors ? errors : "", -1);
    g_autoptr(GRegex) diagnostic = g_regex_new(DIAGNOSTIC_PATTERN, 0, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(diagnostic, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_autofree char *option = g_match_info_fetch(match, 1);
        if (g_ptr_array_find_with_equal_func((GPtrArray *)candidates, option, g_str_equal, nullptr))
            g_hash_table_add(unsupported, g_steal_pointer(&option));
    }
    return status == 0;
}

// Some diagnostics quote only part of an option, so it is found by adding one option at a time.
static void run_probe(const GPtrArray *command, const GPtrArray *candidates,
                      GHashTable *unsupported) {
    guint previous_count;
    do {
        previous_count = g_hash_table_size(unsupported);
        if (try_options(command, candidates, unsupported) &&
            g_hash_table_size(unsupported) == previous_count)
            return;
    } while (g_hash_table_size(unsupported) > previous_count);
    g_autoptr(GPtrArray) prefix = g_ptr_array_new();
    if (!try_options(command, prefix, unsupported))
        return;
    EACH (char *, option, candidates) {
        g_ptr_array_add(prefix, option);
        if (!g_hash_table_contains(unsupported, option) &&
            !try_options(command, prefix, unsupported))
            g_hash_table_add(unsupported, g_strdup(option));
    }
}

static char *get_cache_path(const GPtrArray *command, const GPtrArray *candidates) {
    g_autofree char *program = g_find_program_in_path(command->pdata[0]);
    GStatBuf status = {};
    g_stat(program ? program : "", &status);
    g_autoptr(GString) key = g_string_new("");
    g_string_printf(key, "%ju %jd", (uintmax_t)status.st_ino, (intmax_t)status.st_mtime);
    EACH (const char *, argument, command)
        g_string_append_printf(key, "\n%s", argument);
    EACH (const char *, option, candidates)
        g_string_append_printf(key, "\n%s", option);
    return cache_get_path(key->str, "options");
}

GHashTable *probe_find_unsupported(const GPtrArray *command, const GPtrArray *candidates) {
    GHashTable *unsupported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    if (!candidates->len)
        return unsupported;
    g_autofree char *path = get_cache_path(command, candidates), *text = nullptr;
    if (g_file_get_contents(path, &text, nullptr, nullptr)) {
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        for (char **line = lines; *line; line++)
            g_hash_table_add(unsupported, g_strdup(*line));
        return unsupported;
    }
    run_probe(command, candidates, unsupported);
    g_autofree char **options = (char **)g_hash_table_get_keys_as_array(unsupported, nullptr);
    text = g_strjoinv("\n", options);
    g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, nullptr);
    return unsupported;
}
