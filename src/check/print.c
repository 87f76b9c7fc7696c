// The result of a check as text.
#include "check/result_internal.h"
#include "support/fields.h"

#include <string.h>

// From the C++ runtime, whose header is not C.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

static gboolean append_demangled(const GMatchInfo *match, GString *result, void *) {
    g_autofree char *name = g_match_info_fetch(match, 0);
    g_autofree char *demangled = __cxa_demangle(name, nullptr, nullptr, nullptr);
    g_string_append(result, demangled ? demangled : name);
    return false;
}

// The string at `key`, with each C++ name in it demangled. The caller frees it.
static char *get_demangled(const json_t *object, const char *key) {
    const char *text = field_get_string(object, key);
    if (!strstr(text, "_Z"))
        return g_strdup(text);
    g_autoptr(GRegex) mangled = g_regex_new("\\b_Z\\w{1,1000}\\b", 0, 0, nullptr);
    return g_regex_replace_eval(mangled, text, -1, 0, 0, append_demangled, nullptr, nullptr);
}

static void print_vectors(const json_t *vectors, FILE *to) {
    size_t count = json_array_size(vectors);
    for (size_t first = 0, last; first < count; first = last + 1) {
        json_int_t number = json_integer_value(json_array_get(vectors, first));
        for (last = first;
             last + 1 < count && json_integer_value(json_array_get(vectors, last + 1)) ==
                                     number + (json_int_t)(last + 1 - first);)
            last++;
        fprintf(to, "%s%lld", first ? ", " : count > 1 ? "vectors " : "vector ", number);
        if (last > first)
            fprintf(to, "-%lld", number + (json_int_t)(last - first));
    }
}

static void print_chain(const json_t *chain, FILE *to) {
    size_t i;
    const json_t *link;
    json_array_foreach (chain, i, link) {
        g_autofree char *name = get_demangled(link, "function");
        print_plain(to, "%12lld  %s%s%s", field_get_integer(link, "bytes"), name,
                    field_get_boolean(link, "by_pointer") ? " (through a pointer)" : "",
                    field_get_boolean(link, "stated") ? " (as stated)" : "");
        if (field_get_integer(link, "activations"))
            fprintf(to, " (%lld activations)", field_get_integer(link, "activations"));
        fputc('\n', to);
    }
}

static void print_entry(const json_t *entry, FILE *to) {
    const char *kind = field_get_string(entry, "kind");
    const json_t *vectors = json_object_get(entry, "vectors");
    g_autofree char *name = get_demangled(entry, "function");
    print_plain(to, "%s %s", strcmp(kind, "start") == 0 ? "entry" : kind, name);
    if (json_array_size(vectors)) {
        fputs(" (", to);
        print_vectors(vectors, to);
        fputc(')', to);
    }
    if (field_has_integer(entry, "priority"))
        fprintf(to, ", priority %lld", field_get_integer(entry, "priority"));
    fprintf(to,
            field_get_boolean(entry, "complete") ? ": %lld bytes"
                                                 : ": not complete; %lld bytes are known",
            field_get_integer(entry, "known_bytes"));
    if (field_has_integer(entry, "needed_bytes"))
        fprintf(to, "; with its saved context it needs %lld of its %lld",
                field_get_integer(entry, "needed_bytes"),
                field_get_integer(entry, "provided_bytes"));
    bool restarts = field_get_boolean(entry, "restarts_stack");
    fputs(restarts ? ", from the top of the stack again\n" : "\n", to);
    if (field_get_integer(entry, "known_bytes"))
        print_chain(json_object_get(entry, "chain"), to);
}

static void print_reasons(const json_t *reasons, FILE *to) {
    size_t i;
    const json_t *reason;
    json_array_foreach (reasons, i, reason) {
        g_autofree char *location = get_demangled(reason, "place"),
                        *message = get_demangled(reason, "message");
        print_plain(to, "%s: %s\n", location, message);
        const json_t *next = json_array_get(reasons, i + 1);
        if (strcmp(field_get_string(reason, "fact"), field_get_string(next, "fact")) == 0 &&
            !*field_get_string(reason, "other_fact"))
            continue;
        if (*field_get_string(reason, "fact"))
            print_plain(to, "    to settle it, add to the facts file:  %s\n",
                        field_get_string(reason, "fact"));
        if (*field_get_string(reason, "other_fact"))
            print_plain(to, "    or, if that cannot happen:            %s\n",
                        field_get_string(reason, "other_fact"));
    }
}

void check_print_reasons(const Check *check, FILE *to) {
    g_autoptr(json_t) json = check_build_summary_json(check);
    print_reasons(json_object_get(json, "unknown"), to);
}

static void print_total(const json_t *json, FILE *to) {
    long long nested = field_get_integer(json, "nested_interrupts"),
              saving = field_get_integer(json, "priorities_would_save_bytes");
    size_t unknown = json_array_size(json_object_get(json, "unknown"));
    if (unknown) {
        fprintf(to, "worst-case stack: not complete, for %zu reason%s\n", unknown,
                unknown == 1 ? "" : "s");
        return;
    }
    fprintf(to, "worst-case stack: %lld bytes\n", field_get_integer(json, "stack_bytes"));
    if (nested == 0)
        return;
    fprintf(to, "%12lld  main line\n%12lld  %lld %s", field_get_integer(json, "main_line_bytes"),
            field_get_integer(json, "interrupt_bytes"), nested,
            nested == 1 ? "interrupt" : "nested interrupts");
    if (field_get_integer(json, "hardware_frame_bytes"))
        fprintf(to, ", with %lld bytes%s for the hardware's frame",
                field_get_integer(json, "hardware_frame_bytes"), nested == 1 ? "" : " each");
    fputc('\n', to);
    if (saving)
        fprintf(
            to,
            "A facts file that gives all handlers one priority would save %lld bytes:\n"
            "add `priority HANDLER LEVEL` for each, or `unused HANDLER` for one that never runs.\n",
            saving);
}

static void print_stacks(const json_t *stacks, FILE *to) {
    size_t i;
    const json_t *stack;
    json_array_foreach (stacks, i, stack)
        if (field_has_integer(stack, "needed_bytes") && field_has_integer(stack, "provided_bytes"))
            fprintf(to, "%s stack below 0x%llx: needs %lld of its %lld bytes\n",
                    field_get_string(stack, "kind"), field_get_integer(stack, "top"),
                    field_get_integer(stack, "needed_bytes"),
                    field_get_integer(stack, "provided_bytes"));
}

void check_print(const Check *check, FILE *to) {
    g_autoptr(json_t) json = check_build_summary_json(check);
    print_total(json, to);
    print_stacks(json_object_get(json, "stacks"), to);
    print_reasons(json_object_get(json, "unknown"), to);
    fputc('\n', to);
    size_t i;
    const json_t *entry;
    json_array_foreach (json_object_get(json, "entries"), i, entry)
        print_entry(entry, to);
}

void check_print_suggested_facts(const Check *check, FILE *to) {
    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    fputs("# The check takes facts on trust. Replace each word in capitals, and add any target\n# "
          "that is missing: those listed are only the ones that were found.\n",
          to);
    for (size_t i = 0; i < check->bounds.reasons->len; i++) {
        const CheckReason *reason = &g_array_index(check->bounds.reasons, CheckReason, i);
        char *fact = reason_suggest_fact(check, reason);
        if (!fact || !g_hash_table_add(printed, fact))
            continue;
        g_autofree char *location = reason_format_location(check, reason),
                        *message = reason_format_message(reason);
        print_plain(to, "\n# %s: %s\n%s\n", g_strdelimit(location, "\n", ' '),
                    g_strdelimit(message, "\n", ' '), fact);
    }
}
