// Diagnostics for unresolved stack bounds, and the facts that would resolve them.
#include "check/result_internal.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *keyword, *text;
    FactKind fact;
    const char *operand;
} kinds[] = {
    [UNRESOLVED_RECURSION] = {"recursion", nullptr, FACT_RECURSION, " ACTIVATIONS"},
    [UNRESOLVED_ALLOCATION] =
        {"allocation", "makes a dynamic allocation on the stack: a variable-length array or alloca",
         FACT_ALLOCATION, " BYTES"},
    [UNRESOLVED_CALL] = {"call", "makes an indirect call whose targets are unresolved",
                         FACT_TARGETS, " FUNCTION..."},
    [UNRESOLVED_JUMP] = {"jump", "makes an indirect jump whose targets are unresolved",
                         FACT_TARGETS, " FUNCTION..."},
    [UNRESOLVED_UNDECODABLE] = {"undecodable", "reaches an undecodable instruction", FACT_STACK,
                                " BYTES"},
    [UNRESOLVED_OUTSIDE] = {"outside", nullptr, FACT_STACK, " BYTES"},
    [UNRESOLVED_IMPORT] = {"import", "is in a shared library, so this file does not hold its code",
                           FACT_STACK, " BYTES"},
    [UNRESOLVED_STACK_POINTER] = {"stack-pointer", "sets SP to a value that cannot be followed",
                                  FACT_STACK, " BYTES"},
    [UNRESOLVED_CONTEXT_SWITCH] = {"context-switch",
                                   "switches to a task whose entry and stack cannot be found",
                                   FACT_TASK, " BYTES"},
    [UNRESOLVED_SYSTEM_REGISTER] = {"system-register", nullptr, FACT_STACK, " BYTES"},
    [UNRESOLVED_NON_SECURE] = {"non-secure",
                               "enters Non-secure code, which may call back into this file",
                               FACT_STACK, " BYTES"},
    [UNRESOLVED_UNBALANCED] = {"unbalanced", nullptr, FACT_STACK, " BYTES"},
    [UNRESOLVED_TOO_COMPLEX] = {"too-complex", "has more paths than the analysis follows",
                                FACT_STACK, " BYTES"},
    [UNRESOLVED_NESTING] =
        {"nesting",
         "may enable interrupts or raise an exception, so it may nest in itself without end",
         FACT_RECURSION, " ACTIVATIONS"},
    [UNRESOLVED_VECTORS] = {"vectors", "installs interrupt handlers that cannot be found",
                            FACT_INTERRUPT, ""},
    [UNRESOLVED_FACT] = {"fact", nullptr, FACT_STACK, ""},
};

const char *reason_get_keyword(const CheckReason *reason) {
    return kinds[reason->kind].keyword;
}

static char *format_cycle(const CheckReason *reason) {
    GString *text = g_string_new(reason->indirect_caller ? "possible recursion, through a pointer: "
                                                         : "recursion: ");
    for (size_t i = 0; i < reason->cycle->len; i++)
        g_string_append_printf(text, "%s > ",
                               ((const CodeFunction *)reason->cycle->pdata[i])->name);
    return g_string_free(g_string_append(text, reason->function->name), false);
}

char *reason_format_message(const CheckReason *reason) {
    if (!reason->function)
        return g_strdup_printf("'%s %s' names a function that this file does not hold",
                               facts_get_keyword(reason->fact->kind), reason->fact->function);
    const char *name = reason->function->name;
    switch (reason->kind) {
    case UNRESOLVED_RECURSION:
        return format_cycle(reason);
    case UNRESOLVED_OUTSIDE:
        return g_strdup_printf("%s goes to 0x%" PRIx64 ", where this file holds no code", name,
                               reason->detail);
    case UNRESOLVED_SYSTEM_REGISTER:
        return g_strdup_printf("%s writes to system register 0x%" PRIx64
                               " in a way whose effect on the stack is not known",
                               name, reason->detail);
    case UNRESOLVED_UNBALANCED:
        if (reason->detail == 0)
            return g_strdup_printf("%s returns with SP out of balance: an allocation is not freed",
                                   name);
        return g_strdup_printf(
            "%s returns with SP out of balance: %" PRId64 " bytes %s", name, ABS(reason->detail),
            reason->detail > 0
                ? "are left on the stack"
                : "too many are removed, as when a cdecl call goes to a stdcall function");
    default:
        return g_strdup_printf("%s %s", name, kinds[reason->kind].text);
    }
}

// A static function is named with its file if another function has the same name.
static char *format_fact_name(const Check *check, const CodeFunction *function) {
    const ImageSymbol *symbol = function->symbol;
    bool is_shared = false;
    for (size_t i = 0; symbol && symbol->file && i < check->image->functions->len && !is_shared;
         i++) {
        const ImageSymbol *other = check->image->functions->pdata[i];
        is_shared = other != symbol && strcmp(other->name, symbol->name) == 0;
    }
    g_autofree char *file = is_shared ? g_path_get_basename(symbol->file) : nullptr;
    g_autofree char *name =
        file ? g_strdup_printf("%s:%s", file, function->name) : g_strdup(function->name);
    return g_utf8_make_valid(name, -1);
}

char *reason_format_fact(const Check *check, const CheckReason *reason) {
    if (!reason->function)
        return nullptr;
    g_autofree char *name = reason->kind == UNRESOLVED_VECTORS ? g_strdup("HANDLER")
                            : reason->kind == UNRESOLVED_CONTEXT_SWITCH
                                ? g_strdup("ENTRY")
                                : format_fact_name(check, reason->function);
    return g_strdup_printf("%s %s%s", facts_get_keyword(kinds[reason->kind].fact), name,
                           kinds[reason->kind].operand);
}

char *reason_suggest_fact(const Check *check, const CheckReason *reason) {
    g_autoptr(GHashTable) listed = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GString) targets = g_string_new(nullptr);
    for (size_t i = 0; kinds[reason->kind].fact == FACT_TARGETS && i < reason->function->calls->len;
         i++) {
        const CodeCall *call = &g_array_index(reason->function->calls, CodeCall, i);
        for (size_t j = 0; call->by_pointer && j < call_count_callees(call); j++) {
            g_autofree char *name = format_fact_name(check, call_get_callee(call, j));
            if (g_hash_table_add(listed, call_get_callee(call, j)))
                g_string_append_printf(targets, " %s", name);
        }
    }
    if (targets->len == 0)
        return reason_format_fact(check, reason);
    g_autofree char *name = format_fact_name(check, reason->function);
    return g_strdup_printf("targets %s%s", name, targets->str);
}

char *reason_format_other_fact(const Check *check, const CheckReason *reason) {
    if (reason->kind != UNRESOLVED_NESTING && !reason->indirect_caller)
        return nullptr;
    g_autofree char *name = format_fact_name(
        check, reason->indirect_caller ? reason->indirect_caller : reason->function);
    return g_strdup_printf(reason->indirect_caller ? "targets %s FUNCTION..." : "priority %s LEVEL",
                           name);
}

char *reason_format_location(const Check *check, const CheckReason *reason) {
    const CodeFunction *function = reason->function;
    if (!function)
        return g_utf8_make_valid(reason->fact->location, -1);
    if (function->is_import)
        return g_strdup(function->name);
    g_autofree char *line = image_get_source_line(check->image, reason->address);
    const ImageSymbol *container = image_find_function_containing(check->image, reason->address);
    if (!line && container)
        line = g_strdup_printf("%s+0x%x", container->name, reason->address - container->address);
    return line ? g_utf8_make_valid(line, -1) : g_strdup_printf("0x%x", reason->address);
}
