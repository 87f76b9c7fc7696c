// Loop versioning. Before an innermost counting loop starts, computes for how many iterations its
// subscripts are in range. The loop is written twice: without bounds checks, then with them for the
// remaining iterations, so that a fault still occurs in the same iteration. The body must contain
// no goto and no call of the program's procedures.
#include "frontend/algol/writer_internal.h"

constexpr int MAX_ELEMENTS = 64;

typedef struct {
    const AlgolEntity *counter;
    GPtrArray *assigned; // AlgolEntity: the simple variables that the body changes
    GPtrArray *elements; // AlgolNode: its subscripted variables
} LoopSummary;

// Returns false for a body that might change more than `summary` records.
static bool summarize_node(LoopSummary *summary, AlgolNode *node) {
    if (node->kind == NODE_FOR || node->kind == NODE_GOTO || node->kind == NODE_LABELLED ||
        (node->scope && node->scope->entities->len) ||
        (node->kind == NODE_NAME && algol_is_by_name(node->entity)) ||
        (node->kind == NODE_CALL && (!node->entity->is_standard || node->entity->assigns_last)))
        return false;
    if (node->kind == NODE_SUBSCRIPT)
        g_ptr_array_add(summary->elements, node);
    EACH_INDEXED (AlgolNode *, child, child_index, node->children) {
        if (node->kind == NODE_ASSIGN && child_index + 1 < node->children->len)
            g_ptr_array_add(summary->assigned, child->entity);
        if (!summarize_node(summary, child))
            return false;
    }
    return true;
}

// Whether it is a whole number, or an integer variable that the body leaves alone.
static bool is_invariant(const LoopSummary *summary, const AlgolNode *node) {
    return node->type == INTEGER && (node->kind == NODE_CONSTANT ||
                                     (node->kind == NODE_NAME && !algol_is_by_name(node->entity) &&
                                      !g_ptr_array_find(summary->assigned, node->entity, nullptr)));
}

// The value of a subscript such as k, 1 or k + n, which cannot overflow; nullptr for others.
static const char *format_wide_value(AlgolWriter *writer, const LoopSummary *summary,
                                     AlgolNode *node) {
    if (is_invariant(summary, node))
        return algol_c_value(writer, node, INTEGER);
    if (node->children->len != 2 || !(algol_is(node->token, "+") || algol_is(node->token, "-")))
        return nullptr;
    AlgolNode *left = algol_get_child(node, 0), *right = algol_get_child(node, 1);
    if (!is_invariant(summary, left) || !is_invariant(summary, right))
        return nullptr;
    return TEXT(writer, "(long long)%s %s %s", algol_c_value(writer, left, INTEGER),
                node->token.text, algol_c_value(writer, right, INTEGER));
}

// 1 or -1 if the expression is that number, and otherwise 0.
static int get_unit_value(const AlgolNode *node) {
    if (node->kind == NODE_OPERATOR && node->children->len == 1 && algol_is(node->token, "-"))
        return -get_unit_value(algol_get_child(node, 0));
    return node->kind == NODE_CONSTANT && node->type == INTEGER &&
           g_str_equal(node->token.text, "1");
}

// How the counter moves in `step 1`, `step -1`, `j + 1 while` or `j - 1 while`; otherwise 0.
static int get_direction(const AlgolNode *element, const AlgolEntity *counter) {
    if (element->kind == NODE_STEP)
        return get_unit_value(algol_get_child(element, 1));
    const AlgolNode *next = element->kind == NODE_WHILE ? algol_get_child(element, 0) : nullptr;
    if (!next || next->kind != NODE_OPERATOR || next->children->len != 2 ||
        algol_get_child(next, 0)->kind != NODE_NAME || algol_get_child(next, 0)->entity != counter)
        return 0;
    return get_unit_value(algol_get_child(next, 1)) *
           (algol_is(next->token, "+") - algol_is(next->token, "-"));
}

// A subscript moves with the counter or against it, or stands still.
static int get_slope(const LoopSummary *summary, const AlgolNode *node) {
    if (node->kind != NODE_OPERATOR)
        return node->kind == NODE_NAME && node->entity == summary->counter;
    int right = get_slope(summary, algol_get_child(node, 1));
    return get_slope(summary, algol_get_child(node, 0)) +
           (algol_is(node->token, "-") ? -right : right);
}

const char *algol_c_safe_iterations(AlgolWriter *writer, AlgolNode *loop, int *direction) {
    Arena *arena = writer->program->arena;
    AlgolNode *counter = algol_get_child(loop, 0), *element = algol_get_child(loop, 1);
    LoopSummary summary = {counter->entity, arena_new_list(arena), arena_new_list(arena)};
    *direction = get_direction(element, counter->entity);
    if (!*direction || !summarize_node(&summary, algol_get_child(element, -1)) ||
        !summarize_node(&summary, algol_get_child(loop, -1)) || !summary.elements->len ||
        summary.elements->len > MAX_ELEMENTS || !is_invariant(&summary, counter))
        return nullptr;
    const char *now = algol_c_value(writer, counter, INTEGER);
    const char *iterations = TEXT(writer, "algol_iterations_to_overflow(%s, %d)", now, *direction);
    EACH (AlgolNode *, variable, summary.elements)
        EACH_INDEXED (AlgolNode *, subscript, subscript_index, variable->children)
            if ((subscript->unchecked = format_wide_value(writer, &summary, subscript)))
                iterations =
                    TEXT(writer, "algol_iterations_within(%s, &%s.bounds[%u], %s, %d)", iterations,
                         algol_c_lvalue(writer, variable->entity), subscript_index,
                         subscript->unchecked, *direction * get_slope(&summary, subscript));
    return iterations;
}
