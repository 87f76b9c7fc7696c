#include "driver/outputs.h"

#include "driver/object.h"
#include "driver/source.h"
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"
#include "support/string_match.h"

#include <elf.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>

// Each pattern captures a path. In the command line, each argument is between newlines.
#define LINKER_INPUT_PATTERN                                                                       \
    "\\n(?:(?:-T|-R)\\n?|--?(?:script|default-script|version-script|dynamic-list|just-symbols|"    \
    "retain-symbols-file)[=\\n]|(?=.*\\.[ao]\\n))(.+)"
#define COMPILER_INPUT_PATTERN "\\n--?(?:include|imacros|specs)[=\\n]?(.+)"
#define OUTPUT_PATTERN "\\n(?:-M[FJ]\\n?|(?:--?(?:Map|dependency-file)|-MM?D(?=\\n[^-]))[=\\n])(.+)"
#define SCRIPT_INCLUDE_PATTERN "\\bINCLUDE\\s+\"?([^\\s\";]+)"
#define LINE_MARKER_PATTERN "^# \\d+ \"(.+)\" 1"

static void add_matches(Arena *arena, GPtrArray *paths, const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        char *path = arena_adopt(arena, g_match_info_fetch(match, 1), g_free);
        if (!g_ptr_array_find_with_equal_func(paths, path, g_str_equal, nullptr))
            g_ptr_array_add(paths, path);
    }
}

// The options, with those for the linker and the preprocessor unpacked.
static char *join_options(const DriverOptions *options) {
    GString *text = g_string_new("\n");
    EACH (const char *, option, options->user_options) {
        g_autofree char *copy = g_strdup(option);
        if (STARTS_WITH(option, "-Wl,", "-Wp,"))
            g_string_append_printf(text, "%s\n", g_strdelimit(copy, ",", '\n') + strlen("-Wl,"));
        else if (!g_str_equal(option, "-Xlinker"))
            g_string_append_printf(text, "%s\n", option);
    }
    return g_string_free(text, FALSE);
}

// Adds the linker's inputs and the scripts that they include, in every directory that it searches.
static void add_linker_inputs(const DriverOptions *options, const char *text, GPtrArray *paths) {
    Arena *arena = options->arena;
    GPtrArray *names = arena_new_list(arena), *prefixes = arena_new_list(arena);
    GPtrArray *libraries = arena_new_list(arena);
    add_matches(arena, names, LINKER_INPUT_PATTERN, text);
    add_matches(arena, prefixes, "\\n-L\\n?(.+)", text);
    add_matches(arena, libraries, "\\n-l\\n?(.+)", text);
    g_ptr_array_add(prefixes, "");
    EACH (const char *, prefix, prefixes)
        EACH (const char *, name, libraries)
            if (*prefix)
                g_ptr_array_add(paths, *name == ':'
                                           ? arena_printf(arena, "%s/%s", prefix, name + 1)
                                           : arena_printf(arena, "%s/lib%s.a", prefix, name));
    EACH (const char *, name, names)
        EACH (const char *, prefix, prefixes) {
            char *path = arena_adopt(arena, g_build_filename(prefix, name, nullptr), g_free);
            g_autofree char *script = nullptr;
            g_ptr_array_add(paths, path);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                g_file_get_contents(path, &script, nullptr, nullptr))
                add_matches(arena, names, SCRIPT_INCLUDE_PATTERN, script);
        }
}

// An earlier build's object or program is not a header, so a rebuild needs no preprocessing here.
static bool may_be_header(const char *path) {
    FILE *file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : nullptr;
    if (!file)
        return false;
    char magic[SELFMAG + 1] = {};
    bool is_empty = fread(magic, 1, SELFMAG, file) == 0;
    fclose(file);
    return !is_empty && !IS_ONE_OF(magic, ELFMAG, BITCODE);
}

static GPtrArray *list_inputs(const DriverOptions *options, const char *text, bool with_headers) {
    Arena *arena = options->arena;
    GPtrArray *paths = arena_new_list(arena);
    g_ptr_array_extend(paths, options->response_files, nullptr, nullptr);
    if (options->facts_path)
        g_ptr_array_add(paths, (char *)options->facts_path);
    add_matches(arena, paths, COMPILER_INPUT_PATTERN, text);
    if (options->goal != GOAL_OBJECTS)
        add_linker_inputs(options, text, paths);
    EACH (DriverInput *, input, options->inputs) {
        if (!input->is_file || g_str_equal(input->text, "-"))
            continue;
        g_ptr_array_add(paths, (char *)input->text);
        SourceJob job = {
            .options = options, .input = *input, .language = source_get_language(input)};
        if (with_headers && (job.language == SOURCE_C || job.language == SOURCE_CXX)) {
            g_autofree char *preprocessed = source_preprocess(&job);
            add_matches(arena, paths, LINE_MARKER_PATTERN, preprocessed);
        }
    }
    return paths;
}

void outputs_check(const DriverOptions *options, const char *output) {
    g_autofree char *text = join_options(options);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    g_ptr_array_add(outputs, (char *)(output ? output : ""));
    g_ptr_array_add(outputs, (char *)(options->listing_path ? options->listing_path : ""));
    add_matches(options->arena, outputs, OUTPUT_PATTERN, text);
    const GPtrArray *inputs = nullptr;
    EACH (const char *, output_path, outputs) {
        GStatBuf written, read;
        if (g_stat(output_path, &written) || !S_ISREG(written.st_mode))
            continue;
        inputs = inputs ? inputs : list_inputs(options, text, may_be_header(output));
        EACH (const char *, input_path, inputs)
            if (!g_stat(input_path, &read) && read.st_dev == written.st_dev &&
                read.st_ino == written.st_ino)
                diag_fatal(EXIT_USAGE, "the output '%s' would overwrite the input '%s'",
                           output_path, input_path);
    }
}
