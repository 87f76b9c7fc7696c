// The links of firmware. lld resolves symbols, with the inputs that gcc would pass to its own
// linker. Then gcc links the lowered program twice: for the stack analysis, and for the output.
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"
#include "target/board/internal.h"
#include "target/board/script.h"
#include "target/settings.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>

#define ANALYSIS_MAP "analysis.map"

constexpr uint32_t PLACEHOLDER_LIMIT = 0x7fff;

static GPtrArray *new_link_command(const Cross *cross) {
    GPtrArray *command =
        command_new(cross->links_cxx ? cross->processor->gxx : cross->processor->gcc);
    command_add_all(command, cross->machine_flags);
    return command;
}

// Asks gcc, since spec files choose libraries, start files and scripts.
static char **get_linker_arguments(const Cross *cross) {
    g_autoptr(GPtrArray) command = new_link_command(cross);
    command_add_all(command, cross->link_flags);
    start_add_layout(cross, command);
    COMMAND_ADD(command, "-###", "-fno-use-linker-plugin", "/dev/null");
    bool succeeded;
    const char *text = cross_capture(cross, command, &succeeded);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    char **arguments = nullptr;
    for (char **line = lines; succeeded && *line && !arguments; line++)
        if (**line == ' ')
            g_shell_parse_argv(*line, nullptr, &arguments, nullptr);
    if (!arguments)
        diag_fatal(EXIT_REJECTED, "%s rejects these options:\n%s", cross->processor->gcc, text);
    return arena_adopt(cross->arena, arguments, (GDestroyNotify)g_strfreev);
}

// The value of an option written `-xVALUE`, `-x VALUE`, `--long=VALUE` or `--long VALUE`, or
// nullptr.
static char *parse_option_value(char ***argument, const char *name) {
    if (!g_str_has_prefix(**argument, name))
        return nullptr;
    char *rest = **argument + strlen(name);
    if (!*rest)
        return (*argument)[1] ? *++*argument : nullptr;
    return name[1] != '-' ? rest : *rest == '=' ? rest + 1 : nullptr;
}

static void add_undefined_symbols(const char *expression, GPtrArray *lld) {
    g_auto(GStrv) names = g_regex_split_simple("[^\\w.$]+", expression, 0, 0);
    for (char **name = names; *name; name++)
        if (**name)
            command_addf(lld, "--undefined=%s", *name);
}

void link_query_gcc(Cross *cross) {
    if (cross->implicit_lld_arguments)
        return;
    GPtrArray *lld = cross->implicit_lld_arguments = arena_new_list(cross->arena);
    g_ptr_array_set_free_func(lld, g_free);
    g_autoptr(GPtrArray) directories = g_ptr_array_new(), scripts = g_ptr_array_new();
    for (char **argument = get_linker_arguments(cross) + 1, *value; *argument; argument++) {
        if ((value = parse_option_value(&argument, "-L"))) {
            g_ptr_array_add(directories, value);
            command_addf(lld, "-L%s", value);
        } else if ((value = parse_option_value(&argument, "-l"))) {
            command_addf(lld, "-l%s", value);
        } else if ((value = parse_option_value(&argument, "-T")) ||
                   (value = parse_option_value(&argument, "--script"))) {
            g_ptr_array_add(scripts, value);
        } else if ((value = parse_option_value(&argument, "--defsym"))) {
            add_undefined_symbols(value + strcspn(value, "="), lld);
        } else if ((value = parse_option_value(&argument, "-u")) ||
                   (value = parse_option_value(&argument, "--entry")) ||
                   (value = parse_option_value(&argument, "-e"))) {
            add_undefined_symbols(value, lld);
        } else if (g_str_has_suffix(*argument, "-gc-sections")) {
            cross->has_gc_sections = !strstr(*argument, "-no-");
        } else if (g_str_has_suffix(*argument, ".o") && strstr(*argument, "crt") &&
                   **argument != '-') {
            COMMAND_ADD(lld, *argument);
        }
    }
    cross->scripts = arena_new_list(cross->arena);
    EACH (const char *, name, scripts) {
        Script *script = script_read(cross->arena, name, directories);
        g_ptr_array_add(cross->scripts, script);
        EACH (const char *, symbol, script->symbols)
            command_addf(lld, "--undefined=%s", symbol);
    }
}

static bool uses_picolibc(const Cross *cross) {
    EACH (const char *, flag, cross->machine_flags)
        if (strstr(flag, "picolibc"))
            return true;
    return false;
}

void cross_add_resolve_inputs(Cross *cross, GPtrArray *lld) {
    link_query_gcc(cross);
    start_add_objects(cross, nullptr, lld);
    command_add_all(lld, cross->implicit_lld_arguments);
    // picolibc's libm is empty, and Debian's for RV32 is one that lld rejects.
    for (guint index;
         uses_picolibc(cross) && g_ptr_array_find_with_equal_func(lld, "-lm", g_str_equal, &index);)
        g_ptr_array_remove_index(lld, index);
}

static bool is_strip_option(const char *flag) {
    return g_regex_match_simple("^(-Wl,)?(-s|--strip-all|-x|--discard-all)$", flag, 0, 0);
}

static GPtrArray *build_link_command(const Cross *cross, const GPtrArray *start,
                                     const GPtrArray *arguments, bool is_analysis_link) {
    GPtrArray *command = new_link_command(cross);
    command_add_all(command, start);
    for (guint i = 0, skipped; i < arguments->len; i += MAX(skipped, 1)) {
        const char *argument = arguments->pdata[i];
        bool is_value = i && g_str_equal(arguments->pdata[i - 1], "-Xlinker");
        skipped = is_value ? 0
                           : cross_count_machine_arguments(argument) +
                                 (is_analysis_link && is_strip_option(argument));
        if (!skipped)
            COMMAND_ADD(command, argument);
    }
    placement_rewrite_scripts(cross, command);
    return command;
}

static void define_limits(const Cross *cross, RamLimits limits, GPtrArray *command) {
    if (!cross->has_custom_startup && limits.heap_end)
        command_addf(command, "-Wl,--defsym=__heap_end=%#x", limits.heap_end);
    if (cross->guarded_functions->len)
        command_addf(command,
                     "-Wl,--defsym=" STACK_FLOOR_SYMBOL "=%#x,--defsym=" STACK_MARGIN_SYMBOL "=%#x",
                     limits.stack_floor, limits.stack_margin);
}

static GPtrArray *list_start_arguments(const Cross *cross, char **run_arguments) {
    GPtrArray *start = g_ptr_array_new_with_free_func(g_free);
    // clang marks its objects' stack and gcc's assembly files do not, which makes ld warn.
    if (cross->processor->has_picolibc)
        COMMAND_ADD(start, "-Wl,-z,noexecstack");
    start_add_layout(cross, start);
    start_add_objects(cross, run_arguments, start);
    return start;
}

const char *cross_link_for_analysis(Cross *cross, const GPtrArray *link_arguments,
                                    char **run_arguments) {
    link_query_gcc(cross);
    g_autoptr(GPtrArray) start = list_start_arguments(cross, run_arguments);
    const char *elf = scratch_get_path("analysis.elf"), *map = scratch_get_path(ANALYSIS_MAP);
    g_autoptr(GPtrArray) analysis_link = build_link_command(cross, start, link_arguments, true);
    // With limits of 0, the linker or the analysis could drop the path that faults.
    define_limits(cross,
                  (RamLimits){.stack_floor = PLACEHOLDER_LIMIT, .stack_margin = PLACEHOLDER_LIMIT},
                  analysis_link);
    COMMAND_ADD(analysis_link, "-Xlinker", "-Map", "-Xlinker", map, "-o", elf);
    bool succeeded;
    const char *messages = cross_capture(cross, analysis_link, &succeeded);
    if (!succeeded)
        fputs(messages, stderr);
    return succeeded ? elf : nullptr;
}

bool cross_link(Cross *cross, const GPtrArray *link_arguments, const char *output, uint64_t max_ram,
                const char *facts_path, char **run_arguments) {
    if (g_file_test(output, G_FILE_TEST_IS_REGULAR))
        g_unlink(output);
    const char *elf = cross_link_for_analysis(cross, link_arguments, run_arguments);
    RamLimits limits = {};
    if (!elf ||
        !ram_check(cross, elf, scratch_get_path(ANALYSIS_MAP), max_ram, facts_path, &limits))
        return false;

    g_autoptr(GPtrArray) start = list_start_arguments(cross, run_arguments);
    g_autoptr(GPtrArray) final = build_link_command(cross, start, link_arguments, false);
    define_limits(cross, limits, final);
    COMMAND_ADD(final, "-o", output);
    return process_run(final) == 0;
}
