// Writes calls and their arguments: thunks for expressions that are called by name, and adapters
// for procedures that are passed, whose callers know nothing of their parameters.
#include "frontend/algol/writer_internal.h"

constexpr int WORDS_IN_THUNK_NAME = 3;

static void append_words(const AlgolNode *node, GString *name, int *words) {
    AlgolTokenKind kind = node->token.kind;
    if ((kind == TOKEN_IDENTIFIER || kind == TOKEN_INTEGER) && (*words)++ < WORDS_IN_THUNK_NAME)
        g_string_append_printf(name, "_%s", node->token.text);
    EACH (AlgolNode *, child, node->children)
        if (*words < WORDS_IN_THUNK_NAME)
            append_words(child, name, words);
}

// A thunk gives the value of an expression; a locator, the address of a variable.
static const char *write_thunk(const AlgolWriter *outer, AlgolNode *node, bool is_locator) {
    g_autoptr(GString) hint = g_string_new(is_locator ? "locate" : "thunk");
    append_words(node, hint, &(int){});
    const char *name = algol_new_global_name(outer->program, hint->str), *body;
    AlgolWriter writer = *outer;
    writer.in_thunk = true;
    writer.unwind = "return 0;";
    if (node->type == LABEL)
        body = algol_c_goto(&writer, node);
    else if (!is_locator)
        body = TEXT(outer, "return %s;", algol_c_value(&writer, node, node->type));
    else
        body = TEXT(outer, "return &%s;",
                    node->kind == NODE_SUBSCRIPT ? algol_c_element(&writer, node)
                                                 : algol_c_lvalue(&writer, node->entity));
    algol_add_function(outer, name, node->token.line,
                       TEXT(outer, "static %s%s(struct %s_record *scope ALGOL_CALLER)",
                            is_locator ? "void *" : "double ", name, outer->procedure->c_name),
                       TEXT(outer, "%s\n", body));
    return name;
}

static const char *describe_variable(AlgolWriter *writer, AlgolNode *node) {
    if (node->bracketed || node->type == LABEL ||
        (node->kind != NODE_NAME && node->kind != NODE_SUBSCRIPT))
        return "0";
    if (algol_is_by_name(node->entity))
        return TEXT(writer, "%s->variable", algol_c_lvalue(writer, node->entity));
    if (!node->locator)
        node->locator = write_thunk(writer, node, true);
    return TEXT(writer, "&(const struct algol_variable){%s, (void *)%s, %s}",
                algol_c_kind(writer, SIMPLE, node->type), node->locator,
                algol_c_record(writer, writer->procedure));
}

// What an argument must be, for a call that could not be checked before.
static const char *write_type_test(const AlgolWriter *writer, const AlgolEntity *formal,
                                   const char *argument) {
    const char *type = TEXT(writer, "(%s->kind & ALGOL_TYPES)", argument);
    const char *fits = TEXT(writer, "%s == %s", type, algol_c_kind(writer, SIMPLE, formal->type));
    if (algol_is_number(formal->type) && (formal->form != ARRAY || formal->by_value))
        fits = TEXT(writer, "(%s == ALGOL_INTEGER || %s == ALGOL_REAL)", type, type);
    if (!formal->type)
        fits = TEXT(writer, "%s != ALGOL_LABEL", type);
    const char *field = formal->form == ARRAY       ? "dimensions"
                        : formal->form == PROCEDURE ? "procedure"
                        : formal->type == STRING    ? "scope"
                                                    : "thunk";
    return TEXT(writer, "%s && %s->%s", fits, argument, field);
}

static const char *write_adapted_call(AlgolWriter *writer, const AlgolEntity *procedure,
                                      GString *checks) {
    g_autoptr(GString) call = g_string_new(procedure->is_standard ? "" : "access_link");
    const char *argument = nullptr;
    EACH_INDEXED (AlgolEntity *, formal, formal_index, procedure->formals) {
        argument = TEXT(writer, "algol_arguments[%u]", formal_index);
        g_string_append_printf(
            checks, "algol_require(%s, \"argument %u of %s is of the wrong kind\" ALGOL_HERE); ",
            write_type_test(writer, formal, argument), formal_index + 1, procedure->name.text);
        if (!procedure->is_standard || algol_is_plain(formal))
            g_string_append_printf(call, "%s%s", call->len ? ", " : "",
                                   formal->type == STRING ? TEXT(writer, "%s->scope", argument)
                                   : algol_is_plain(formal)
                                       ? algol_c_evaluate(writer, argument, formal->type)
                                       : argument);
    }
    const char *text = TEXT(writer, "%s(%s%s)", procedure->c_name, call->str,
                            !procedure->is_standard ? " ALGOL_CALL"
                            : call->len             ? " ALGOL_HERE"
                                                    : "");
    if (!procedure->assigns_last)
        return text;
    AlgolEntity variable = {.is_formal = true, .c_name = argument};
    AlgolNode target = {
        .kind = NODE_NAME, .token.text = "its last parameter", .entity = &variable, .type = REAL};
    return algol_c_assign(writer, &(AlgolNode *){&target}, 1, text);
}

// An adapter has the one signature that every procedure parameter is called with. If the procedure
// has a value and no parameters it is an expression too, so a second one serves as its thunk.
static void write_adapters(const AlgolWriter *outer, AlgolEntity *procedure) {
    AlgolWriter writer = *outer;
    writer.unwind = "return 0;";
    const char *name = procedure->name.text;
    procedure->adapter = algol_new_global_name(outer->program, TEXT(outer, "call_%s", name));
    g_autoptr(GString) checks = g_string_new(nullptr);
    g_string_printf(checks,
                    "algol_require(algol_count == %u, \"%s is called with the wrong number of "
                    "arguments\" ALGOL_HERE); ",
                    procedure->formals->len, name);
    const char *call = write_adapted_call(&writer, procedure, checks);
    const char *body = TEXT(outer, procedure->type ? "return %s;\n" : "%s; return 0;\n", call);
    int line = procedure->name.line ? procedure->name.line : outer->procedure->name.line;
    algol_add_function(outer, procedure->adapter, line,
                       TEXT(outer,
                            "static double %s(void *access_link, int algol_count, const struct "
                            "algol_argument *const *algol_arguments ALGOL_CALLER)",
                            procedure->adapter),
                       TEXT(outer, "%s%s", checks->str, body));
    if (procedure->formals->len || !procedure->type)
        return;
    procedure->thunk = algol_new_global_name(outer->program, TEXT(outer, "thunk_%s", name));
    algol_add_function(
        outer, procedure->thunk, line,
        TEXT(outer, "static double %s(void *access_link ALGOL_CALLER)", procedure->thunk), body);
}

static const char *describe_whole(AlgolWriter *writer, AlgolEntity *entity) {
    const char *lvalue =
        entity->form == ARRAY || entity->is_formal ? algol_c_lvalue(writer, entity) : nullptr;
    const char *kind = algol_c_kind(writer, entity->form, entity->type);
    if (entity->is_formal)
        return entity->form == ARRAY ? TEXT(writer, "%s.whole", lvalue) : lvalue;
    if (entity->form == ARRAY)
        return TEXT(writer,
                    "&(const struct algol_argument){%s, %d, %s.elements, .bounds = %s.bounds}",
                    kind, entity->dimensions, lvalue, lvalue);
    if (!entity->adapter)
        write_adapters(writer, entity);
    return TEXT(writer, "&(const struct algol_argument){%s, 0, %s, %s, %s}", kind,
                entity->is_standard ? "0" : algol_c_record(writer, entity->scope->procedure),
                entity->thunk ? entity->thunk : "0", entity->adapter);
}

// `formal` is nullptr if it is not known.
static const char *write_argument(AlgolWriter *writer, AlgolNode *actual,
                                  const AlgolEntity *formal) {
    if (formal && algol_is_plain(formal))
        return algol_c_value(writer, actual, formal->type);
    if (actual->type == STRING)
        return TEXT(writer, "&(const struct algol_argument){ALGOL_STRING, 0, (char *)%s}",
                    algol_c_value(writer, actual, STRING));
    if (actual->kind == NODE_NAME && actual->entity->form != SIMPLE)
        return describe_whole(writer, actual->entity);
    if (algol_is_passed_on(actual, formal))
        return algol_c_lvalue(writer, actual->entity);
    if (!actual->thunk)
        actual->thunk = write_thunk(writer, actual, false);
    return TEXT(writer, "&(const struct algol_argument){%s, 0, %s, (void *)%s, .variable = %s}",
                algol_c_kind(writer, SIMPLE, actual->type),
                algol_c_record(writer, writer->procedure), actual->thunk,
                describe_variable(writer, actual));
}

// A switch parameter is called with its subscript already evaluated.
static const char *write_subscript_argument(AlgolWriter *writer, AlgolNode *subscript) {
    return TEXT(writer,
                "&(const struct algol_argument){ALGOL_INTEGER, 0, &(int){%s}, algol_subscript}",
                algol_c_value(writer, subscript, INTEGER));
}

// The call of a switch starts a jump, which is left to the goto statement.
const char *algol_c_call(AlgolWriter *writer, AlgolNode *node, bool needs_value) {
    const AlgolEntity *procedure = node->entity;
    g_autoptr(GString) arguments = g_string_new(nullptr);
    for (guint i = 0; i < node->children->len - procedure->assigns_last; i++)
        g_string_append_printf(
            arguments, "%s%s", i ? ", " : "",
            procedure->is_formal && procedure->type == LABEL
                ? write_subscript_argument(writer, algol_get_child(node, i))
                : write_argument(writer, algol_get_child(node, i),
                                 procedure->formals ? procedure->formals->pdata[i] : nullptr));
    const char *call;
    if (procedure->is_standard) {
        call = TEXT(writer, "%s(%s%s)", procedure->c_name, arguments->str,
                    arguments->len ? " ALGOL_HERE" : "");
        if (!procedure->assigns_last)
            return call;
        AlgolNode *target = algol_get_child(node, -1);
        return algol_c_assign(writer, &target, 1,
                              algol_c_convert(writer, call, REAL, target->type));
    }
    if (procedure->is_formal) {
        const char *lvalue = algol_c_lvalue(writer, procedure);
        call = TEXT(
            writer,
            "%s->procedure(%s->scope, %u, (const struct algol_argument *const[]){%s} ALGOL_CALL)",
            lvalue, lvalue, node->children->len, arguments->len ? arguments->str : "0");
    } else {
        call = TEXT(writer, "%s(%s%s%s ALGOL_CALL)", procedure->c_name,
                    algol_c_record(writer, procedure->scope->procedure), arguments->len ? ", " : "",
                    arguments->str);
    }
    if (procedure->type == LABEL)
        return call;
    call = algol_c_guard(writer, call, needs_value);
    return needs_value && procedure->is_formal
               ? algol_c_convert(writer, call, REAL, procedure->type)
               : call;
}
