// Writes expressions and assignments as C.
#include "frontend/algol/writer_internal.h"

const char *algol_c_type(AlgolType type) {
    static const char *const names[] = {"void", "int", "double", "_Bool", "double", "const char *"};
    return names[type];
}

const char *algol_c_kind(const AlgolWriter *writer, AlgolForm form, AlgolType type) {
    static const char *const forms[] = {"", "ALGOL_ARRAY | ", "ALGOL_PROCEDURE_OF | "};
    static const char *const types[] = {"UNTYPED", "INTEGER", "REAL", "BOOLEAN", "LABEL", "STRING"};
    return TEXT(writer, "%sALGOL_%s", forms[form], types[type]);
}

const char *algol_c_string(const AlgolWriter *writer, const char *text) {
    g_autofree char *escaped = g_strescape(text, nullptr);
    g_autoptr(GString) safe = g_string_new(escaped);
    g_string_replace(safe, "?", "\\?", 0); // or it could start a trigraph
    return TEXT(writer, "\"%s\"", safe->str);
}

// The record of the nearest activation of a procedure that encloses the current code.
const char *algol_c_record(const AlgolWriter *writer, const AlgolEntity *owner) {
    const char *record = writer->in_thunk ? "scope" : "(&record)";
    for (const AlgolEntity *at = writer->procedure; at != owner; at = at->scope->procedure)
        record = at == writer->procedure && !writer->in_thunk
                     ? "access_link"
                     : TEXT(writer, "%s->access_link", record);
    return record;
}

const char *algol_c_lvalue(const AlgolWriter *writer, const AlgolEntity *entity) {
    if (!entity->is_captured)
        return entity->c_name;
    return TEXT(writer, "%s->%s", algol_c_record(writer, entity->scope->procedure), entity->c_name);
}

const char *algol_c_convert(const AlgolWriter *writer, const char *value, AlgolType from,
                            AlgolType to) {
    if (from == REAL && to == INTEGER)
        return TEXT(writer, "algol_round(%s ALGOL_HERE)", value);
    return from == to ? value : TEXT(writer, "(%s)%s", algol_c_type(to), value);
}

const char *algol_c_guard(const AlgolWriter *writer, const char *call, bool has_value) {
    if (!writer->program->nonlocal_label_count)
        return call;
    return TEXT(writer, "({ %s%s; if (algol_jump.record) %s %s})",
                has_value ? "ALGOL_HIDDEN __auto_type algol_result = " : "", call, writer->unwind,
                has_value ? "algol_result; " : "");
}

// For a label, this starts the jump, and gives 1 unless some other jump came first.
const char *algol_c_evaluate(const AlgolWriter *writer, const char *argument, AlgolType type) {
    const char *call = TEXT(writer, "%s->thunk(%s->scope ALGOL_CALL)", argument, argument);
    return type == LABEL ? call
                         : algol_c_convert(writer, algol_c_guard(writer, call, true), REAL, type);
}

const char *algol_c_element(AlgolWriter *writer, AlgolNode *node) {
    const char *lvalue = algol_c_lvalue(writer, node->entity), *index = "0";
    EACH_INDEXED (AlgolNode *, subscript, subscript_index, node->children)
        if (writer->is_unchecked && subscript->unchecked)
            index = TEXT(writer, "algol_unchecked_index(%s, &%s.bounds[%u], %s)", index, lvalue,
                         subscript_index, subscript->unchecked);
        else
            index = TEXT(writer, "algol_index(%s, &%s.bounds[%u], %s, \"%s\" ALGOL_HERE)", index,
                         lvalue, subscript_index, algol_c_value(writer, subscript, INTEGER),
                         node->token.text);
    return TEXT(writer, "%s.elements[%s]", lvalue, index);
}

const char *algol_c_operator(const AlgolWriter *writer, const char *symbol, AlgolType type,
                             const char *left, const char *right) {
    static const struct {
        const char *symbol;
        AlgolType type; // of the result
        const char *function, *sign;
    } forms[] = {
        {"+", INTEGER, "add", nullptr},      {"-", INTEGER, "subtract", nullptr},
        {"*", INTEGER, "multiply", nullptr}, {"div", INTEGER, "quotient", nullptr},
        {"/", REAL, "divide", nullptr},      {"=", BOOLEAN, nullptr, "=="},
        {"and", BOOLEAN, nullptr, "&"},      {"or", BOOLEAN, nullptr, "|"},
        {"impl", BOOLEAN, nullptr, "<="},    {"equiv", BOOLEAN, nullptr, "=="},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (!g_str_equal(symbol, forms[i].symbol) || type != forms[i].type)
            continue;
        if (forms[i].function)
            return TEXT(writer, "algol_%s(%s, %s ALGOL_HERE)", forms[i].function, left, right);
        symbol = forms[i].sign;
    }
    return TEXT(writer, "(%s %s %s)", left, symbol, right);
}

static const char *write_operator(AlgolWriter *writer, AlgolNode *node) {
    const char *symbol = node->token.text;
    AlgolNode *first = algol_get_child(node, 0), *last = algol_get_child(node, -1);
    const char *left = algol_c_value(writer, first, first->type);
    if (first == last && *symbol == '-' && node->type == INTEGER && first->kind != NODE_CONSTANT)
        return algol_c_operator(writer, symbol, INTEGER, "0", left);
    if (first == last)
        return TEXT(writer, "(%s%s)", *symbol == 'n' ? "!" : symbol, left);
    const char *right = algol_c_value(writer, last, last->type);
    if (*symbol != '^')
        return algol_c_operator(writer, symbol, node->type, left, right);
    const char *kind = node->type == INTEGER ? "integer" : last->type == INTEGER ? "whole" : "real";
    return TEXT(writer, "algol_%s_power(%s, %s ALGOL_HERE)", kind, left, right);
}

static const char *write_value(AlgolWriter *writer, AlgolNode *node) {
    switch (node->kind) {
    case NODE_CONSTANT:
        return node->type == STRING    ? algol_c_string(writer, node->token.text)
               : node->type == BOOLEAN ? (algol_is(node->token, "true") ? "1" : "0")
                                       : node->token.text;
    case NODE_OPERATOR:
        return write_operator(writer, node);
    case NODE_IF: {
        const char *condition = algol_c_value(writer, algol_get_child(node, 0), BOOLEAN);
        const char *first = algol_c_value(writer, algol_get_child(node, 1), node->type);
        return TEXT(writer, "(%s ? %s : %s)", condition, first,
                    algol_c_value(writer, algol_get_child(node, 2), node->type));
    }
    case NODE_SUBSCRIPT:
        return algol_c_element(writer, node);
    case NODE_CALL:
        return algol_c_call(writer, node, true);
    default: {
        const char *lvalue = algol_c_lvalue(writer, node->entity);
        return algol_is_by_name(node->entity) ? algol_c_evaluate(writer, lvalue, node->type)
                                              : lvalue;
    }
    }
}

const char *algol_c_value(AlgolWriter *writer, AlgolNode *node, AlgolType type) {
    return algol_c_convert(writer, write_value(writer, node), node->type, type);
}

// The Report finds all the variables first, from left to right, and only then the value.
const char *algol_c_assign(AlgolWriter *writer, AlgolNode *const *targets, guint count,
                           const char *value) {
    if (count == 1 && targets[0]->kind == NODE_NAME && !algol_is_by_name(targets[0]->entity))
        return TEXT(writer, "(%s = %s)", algol_c_lvalue(writer, targets[0]->entity), value);
    g_autoptr(GString) addresses = g_string_new(nullptr);
    g_autoptr(GString) stores = g_string_new(nullptr);
    for (guint i = 0; i < count; i++) {
        AlgolNode *target = targets[i];
        const char *lvalue = algol_c_lvalue(writer, target->entity);
        if (target->kind == NODE_SUBSCRIPT) {
            g_string_append_printf(addresses, "ALGOL_HIDDEN __auto_type algol_at%u = &%s; ", i,
                                   algol_c_element(writer, target));
            g_string_append_printf(stores, "*algol_at%u = algol_value; ", i);
        } else if (algol_is_by_name(target->entity)) {
            const char *call = TEXT(
                writer,
                "algol_variable_of(%s, \"%s\" ALGOL_HERE)->locate(%s->variable->scope ALGOL_CALL)",
                lvalue, target->token.text, lvalue);
            g_string_append_printf(addresses, "ALGOL_HIDDEN void *algol_at%u = %s; ", i,
                                   algol_c_guard(writer, call, true));
            g_string_append_printf(
                stores, "algol_store(%s->variable->type, algol_at%u, algol_value ALGOL_HERE); ",
                lvalue, i);
        } else {
            g_string_append_printf(stores, "%s = algol_value; ", lvalue);
        }
    }
    return TEXT(writer, "({ %sALGOL_HIDDEN %s algol_value = %s; %s})", addresses->str,
                algol_c_type(targets[0]->type), value, stores->str);
}
