// `nostack check`.
#include "check/result_internal.h"
#include "support/command_line.h"
#include "support/diag.h"
#include "support/fields.h"

#include <inttypes.h>

typedef struct {
    gboolean json, suggests_facts;
    char *facts, *max_stack;
} CheckOptions;

static const char *parse_options(CheckOptions *options, int argc, char **argv) {
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print the result as JSON", nullptr},
        {"max-stack", 0, 0, G_OPTION_ARG_STRING, &options->max_stack,
         "Fail unless the total is at most this", "BYTES"},
        {"facts", 0, 0, G_OPTION_ARG_FILENAME, &options->facts,
         "Read bounds, pointer targets, priorities and tasks from this file", "FILE"},
        {"suggest-facts", 0, 0, G_OPTION_ARG_NONE, &options->suggests_facts,
         "Print a facts file to edit, with a fact for each unresolved bound", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    return command_line_parse(
        "check",
        "Finds the worst-case stack of a linked program from its machine code.\n"
        "The status is 1 if the bound is not complete, or is over a limit.",
        entries, argc, argv);
}

static uint64_t parse_limit(const char *text) {
    guint64 limit = UINT64_MAX;
    bool is_hexadecimal = text && g_str_has_prefix(text, "0x");
    if (text &&
        !g_ascii_string_to_unsigned(text + (is_hexadecimal ? 2 : 0), is_hexadecimal ? 16 : 10, 0,
                                    UINT64_MAX, &limit, nullptr))
        diag_fatal(EXIT_USAGE, "--max-stack takes a whole number of bytes, not '%s'", text);
    return limit;
}

// A misspelt name would otherwise go unnoticed. The compiler may also have merged the function
// away.
static void warn_of_unused_facts(const Check *check, const Facts *facts) {
    g_autoptr(GHashTable) used = g_hash_table_new(nullptr, nullptr);
    const GPtrArray *functions = check->program->functions;
    for (size_t i = 0; facts && i < functions->len; i++)
        for (FactKind kind = 0; kind <= FACT_TASK; kind++)
            g_hash_table_add(used,
                             (Fact *)entries_find_fact(&check->entries, kind, functions->pdata[i]));
    for (size_t i = 0; i < facts_get_count(facts); i++) {
        const Fact *fact = facts_get(facts, i);
        if (!g_hash_table_contains(used, fact) && fact->kind != FACT_INTERRUPT &&
            fact->kind != FACT_TASK)
            diag_warning(fact->location,
                         "no function named '%s' can run in this file, so this fact is not used",
                         fact->function);
    }
}

int check_command(int argc, char **argv) {
    CheckOptions options = {};
    const char *path = parse_options(&options, argc, argv);
    uint64_t limit = parse_limit(options.max_stack);
    g_autoptr(Facts) facts = facts_load(options.facts);
    g_free(options.facts);
    g_free(options.max_stack);
    g_autoptr(GError) error = nullptr;
    g_autoptr(Check) check = check_file(path, facts, &error);
    if (!check) {
        diag_error(nullptr, "%s", error->message);
        return EXIT_REJECTED;
    }
    warn_of_unused_facts(check, facts);
    if (options.suggests_facts) {
        check_print_suggested_facts(check, stdout);
    } else if (options.json) {
        g_autoptr(json_t) json = check_build_json(check);
        command_line_print_json(json);
    } else {
        check_print(check, stdout);
    }
    command_line_finish();
    bool is_over = check_get_stack_bytes(check) > limit;
    if (is_over)
        diag_error(
            nullptr, "the stack needs %s%" PRIu64 " bytes, which is over the limit of %" PRIu64,
            check_is_complete(check) ? "" : "at least ", check_get_stack_bytes(check), limit);
    return !check_diagnose_overflows(check) && check_is_complete(check) && !is_over ? 0
                                                                                    : EXIT_REJECTED;
}
