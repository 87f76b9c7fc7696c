// Runs the passes of the Algol 60 front end, and reports their errors.
#include "frontend/algol/tree_internal.h"
#include "support/diag.h"
#include "support/process.h"

#include <stdio.h>

constexpr int MAX_PROGRAM_BYTES = 4 << 20;
constexpr int MAX_QUOTED_LINE = 400;
constexpr int BRACKETS_PER_LEVEL = 10; // the most that the C of one nested construct opens

static void report(const AlgolProgram *program, AlgolToken at, bool is_error, const char *message) {
    const char *line = at.start;
    while (line > program->source && line[-1] != '\n')
        line--;
    g_autofree char *location = g_strdup_printf("%s:%d:%ld", program->path, at.line,
                                                g_utf8_pointer_to_offset(line, at.start) + 1);
    (is_error ? diag_error : diag_warning)(location, "%s", message);
    int length = strcspn(line, "\n");
    if (length > MAX_QUOTED_LINE)
        return;
    fprintf(stderr, "%.*s\n", length, line);
    for (const char *before = line; before < at.start; before = g_utf8_next_char(before))
        fputc(*before == '\t' ? '\t' : ' ', stderr);
    fputs("^\n", stderr);
}

void algol_fail(const AlgolProgram *program, AlgolToken at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(program, at, true,
           arena_adopt(program->arena, g_strdup_vprintf(format, arguments), g_free));
    va_end(arguments);
    exit(EXIT_REJECTED);
}

void algol_warn(const AlgolProgram *program, AlgolToken at, const char *message) {
    report(program, at, false, message);
}

static char *translate(const char *path) {
    g_autofree char *bytes = nullptr;
    gsize length;
    g_autoptr(GError) error = nullptr;
    if (!g_file_get_contents(path, &bytes, &length, &error))
        diag_fatal(EXIT_REJECTED, "%s", error->message);
    if (length > MAX_PROGRAM_BYTES)
        diag_fatal(EXIT_REJECTED, "'%s' is larger than the %d MiB that an Algol program may have",
                   path, MAX_PROGRAM_BYTES >> 20);
    g_autofree char *valid = g_utf8_make_valid(bytes, length);
    g_autoptr(GRegex) line_end = g_regex_new("\r\n?", G_REGEX_RAW, 0, nullptr);
    g_autofree char *text = g_regex_replace_literal(line_end, valid, -1, 0, "\n", 0, nullptr);
    g_autoptr(Arena) arena = arena_new();
    AlgolProgram program = {.arena = arena,
                            .path = path,
                            .source = text + (g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0),
                            .tokens = arena_new_array(arena, sizeof(AlgolToken)),
                            .procedures = arena_new_list(arena)};
    algol_scan(&program);
    algol_declare_standard(&program);
    algol_parse(&program);
    algol_check(&program);
    algol_choose_c_names(&program);
    return algol_write(&program);
}

void algol_add_source(GPtrArray *command, const char *path) {
    g_autofree char *text = translate(path), *headers = share_get_path("runtime/language/algol");
    const char *translation = scratch_write(scratch_make_path_like(path, ".c"), text, strlen(text));
    command_addf(command, "-fbracket-depth=%d", BRACKETS_PER_LEVEL * ALGOL_MAX_DEPTH);
    // Arithmetic is done as it is written, and the runtime checks its own domains.
    COMMAND_ADD(command, "-ffp-contract=off", "-fno-math-errno");
    COMMAND_ADD(command, "-std=gnu17", "-isystem", headers, "-xc", translation);
}
