// With only return addresses on a stack, a recursive call overwrites its caller's variables. That
// is harmless if the caller never reads one again before it has set it.
#include "lab/translate/unit.h"
#include "support/arena.h"

static bool reads_variable(const GArray *code, const LabVariable *variable) {
    for (guint i = 0; code && i < code->len; i++) {
        const LabStep *step = &g_array_index(code, LabStep, i);
        // An argument's code sets its own temporaries before it reads them.
        if (step->operand.variable == variable)
            return step->operation != OP_STORE;
    }
    return false;
}

static bool call_reads(const LabCallSite *site, const LabVariable *variable) {
    for (guint i = 0; i < site->arguments->len; i++) {
        const LabArgument *argument = &g_array_index(site->arguments, LabArgument, i);
        if (argument->block.variable == variable || reads_variable(argument->code, variable))
            return true;
    }
    return reads_variable(site->pointer, variable);
}

static bool is_recursive(const LabFunction *function, const LabStep *step) {
    if (step->kind == STEP_CALL)
        EACH (LabFunction *, target, step->call->targets)
            if (target->cycle == function->cycle)
                return true;
    return false;
}

static bool is_read_later(const LabFunction *function, const LabVariable *variable,
                          const guint *label_positions) {
    const GArray *code = function->code;
    g_autoptr(Arena) arena = arena_new();
    bool *seen = ARENA_NEW(arena, bool, code->len + 1);
    GArray *pending = arena_new_array(arena, sizeof(guint));
    for (guint i = 0; i < code->len; i++)
        if (is_recursive(function, &g_array_index(code, LabStep, i)))
            ARRAY_ADD(pending, guint, i + 1);
    for (guint next = 0; next < pending->len; next++)
        for (guint at = g_array_index(pending, guint, next); at < code->len && !seen[at]; at++) {
            const LabStep *step = &g_array_index(code, LabStep, at);
            seen[at] = true;
            bool named = step->operand.variable == variable;
            if (step->kind == STEP_CALL ? call_reads(step->call, variable)
                                        : named && step->operation != OP_STORE)
                return true;
            if (step->kind == STEP_INSTRUCTION && step->operand.kind == OPERAND_LABEL)
                g_array_append_val(pending, label_positions[step->operand.number]);
            if (step->operation == OP_GOTO || (named && !variable->address_taken))
                break;
        }
    return false;
}

const LabVariable *function_find_live_after_recursion(const LabFunction *function) {
    g_autoptr(Arena) arena = arena_new();
    guint *label_positions = ARENA_NEW(arena, guint, function->label_names->len);
    for (guint i = 0; i < function->code->len; i++)
        if (g_array_index(function->code, LabStep, i).kind == STEP_LABEL)
            label_positions[g_array_index(function->code, LabStep, i).operand.number] = i;
    EACH (LabVariable *, variable, function->variables)
        if (variable->escapes || is_read_later(function, variable, label_positions))
            return variable;
    return nullptr;
}
