// Finds what each name means, checks the types, and decides what must lie in activation records:
// whatever an inner procedure or a thunk uses.
#include "frontend/algol/tree_internal.h"

typedef struct {
    AlgolProgram *program;
    AlgolScope *scope;
    bool in_thunk;
    const AlgolScope *bounds_scope; // whose array bounds are being checked
} AlgolChecker;

static void check_expression(AlgolChecker checker, AlgolNode *node);
static void check_statement(AlgolChecker checker, AlgolNode *node);

static const char *describe_type(const AlgolChecker *checker, AlgolForm form, AlgolType type) {
    static const char *const names[] = {"a",         "an integer", "a real",
                                        "a Boolean", "a label",    "a string"};
    if (form == PROCEDURE && type == LABEL)
        return "a switch";
    const char *noun = form == ARRAY       ? " array"
                       : form == PROCEDURE ? " procedure"
                       : type < LABEL      ? " value"
                                           : "";
    return arena_printf(checker->program->arena, "%s%s", names[type], noun);
}

static bool is_convertible(AlgolType from, AlgolType to) {
    return from == to || (algol_is_number(from) && algol_is_number(to));
}

static void mark_captured(const AlgolChecker *checker, AlgolEntity *entity) {
    AlgolEntity *owner = entity->scope->procedure, *user = checker->scope->procedure;
    if (!owner || entity->is_own || (owner == user && !checker->in_thunk))
        return;
    if (entity->form == SIMPLE && entity->type == LABEL && !entity->is_formal && !entity->number)
        entity->number = ++checker->program->nonlocal_label_count;
    entity->is_captured = true;
}

static AlgolEntity *resolve_name(const AlgolChecker *checker, AlgolNode *node) {
    AlgolEntity *entity = node->entity =
        algol_look_up(checker->program, checker->scope, node->token);
    if (entity->scope == checker->bounds_scope)
        algol_fail(checker->program, node->token,
                   "array bounds cannot use '%s', which is declared in the same block",
                   node->token.text);
    mark_captured(checker, entity);
    return entity;
}

static void require_type(AlgolChecker checker, AlgolNode *node, AlgolType type) {
    check_expression(checker, node);
    if (!is_convertible(node->type, type))
        algol_fail(checker.program, node->token, "expected %s here, not %s",
                   algol_is_number(type) ? "a number" : describe_type(&checker, SIMPLE, type),
                   describe_type(&checker, SIMPLE, node->type));
}

static void check_subscripts(AlgolChecker checker, AlgolNode *node) {
    AlgolEntity *entity = node->entity;
    bool is_switch = entity->form == PROCEDURE && entity->type == LABEL;
    if (entity->form != ARRAY && !is_switch)
        algol_fail(checker.program, node->token, "'%s' is %s, and takes no subscripts",
                   node->token.text, describe_type(&checker, entity->form, entity->type));
    if (!entity->dimensions)
        entity->dimensions = is_switch ? 1 : node->children->len;
    if (entity->dimensions != (int)node->children->len)
        algol_fail(checker.program, node->token, "'%s' takes %d subscript%s, not %u",
                   node->token.text, entity->dimensions, entity->dimensions == 1 ? "" : "s",
                   node->children->len);
    EACH (AlgolNode *, subscript, node->children)
        require_type(checker, subscript, INTEGER);
}

// An array, a switch or a procedure that is passed as it is; otherwise nullptr.
static AlgolEntity *find_whole_argument(const AlgolChecker *checker, AlgolNode *actual) {
    AlgolEntity *entity =
        actual->kind == NODE_NAME && !actual->bracketed ? resolve_name(checker, actual) : nullptr;
    return entity && entity->form != SIMPLE ? entity : nullptr;
}

// `formal` is nullptr if the procedure is itself a parameter.
static void check_argument(AlgolChecker checker, AlgolNode *actual, const AlgolEntity *formal) {
    AlgolEntity *whole = find_whole_argument(&checker, actual);
    if (whole && (!formal || formal->form != SIMPLE)) {
        actual->type = whole->type;
    } else {
        if (!algol_is_passed_on(actual, formal) && !(formal && algol_is_plain(formal)))
            checker.in_thunk = checker.scope->procedure->has_record = true;
        check_expression(checker, actual);
        whole = nullptr;
    }
    if (!formal)
        return;
    bool fits = formal->form == ARRAY && !formal->by_value
                    ? actual->type == formal->type
                    : is_convertible(actual->type, formal->type) ||
                          (!formal->type && actual->type != LABEL);
    if (!fits || (whole ? whole->form : SIMPLE) != formal->form)
        algol_fail(checker.program, actual->token, "expected %s here, not %s",
                   describe_type(&checker, formal->form, formal->type),
                   describe_type(&checker, whole ? whole->form : SIMPLE, actual->type));
}

static AlgolType check_left_part(AlgolChecker checker, AlgolNode *node) {
    bool named = (node->kind == NODE_NAME || node->kind == NODE_SUBSCRIPT) && !node->bracketed;
    AlgolEntity *entity = named ? resolve_name(&checker, node) : nullptr;
    if (entity && node->kind == NODE_NAME && entity->result) {
        const AlgolEntity *inside = checker.scope->procedure;
        while (inside && inside != entity)
            inside = inside->scope->procedure;
        if (!inside)
            algol_fail(checker.program, node->token,
                       "'%s' can be given its value only in its own body", node->token.text);
        mark_captured(&checker, node->entity = entity->result);
        return node->type = entity->type;
    }
    if (!entity || entity->form == PROCEDURE || entity->type >= LABEL)
        algol_fail(checker.program, node->token, "only a variable can be assigned to");
    check_expression(checker, node);
    return node->type;
}

static void check_call(AlgolChecker checker, AlgolNode *node) {
    const AlgolEntity *procedure = node->entity;
    if (procedure->form != PROCEDURE || procedure->type == LABEL)
        algol_fail(checker.program, node->token, "'%s' is %s, not a procedure", node->token.text,
                   describe_type(&checker, procedure->form, procedure->type));
    const GPtrArray *formals = procedure->formals;
    if (formals && formals->len != node->children->len)
        algol_fail(checker.program, node->token, "'%s' takes %u parameter%s, not %u",
                   node->token.text, formals->len, formals->len == 1 ? "" : "s",
                   node->children->len);
    EACH_INDEXED (AlgolNode *, actual, actual_index, node->children)
        if (!procedure->assigns_last || actual_index + 1 < node->children->len)
            check_argument(checker, actual, formals ? formals->pdata[actual_index] : nullptr);
        else if (!algol_is_number(check_left_part(checker, actual)))
            algol_fail(checker.program, actual->token, "expected an integer or real variable here");
    node->kind = NODE_CALL;
}

static AlgolType check_operator(AlgolChecker checker, AlgolNode *node) {
    static const char *const logical[] = {"not", "and", "or", "impl", "equiv", nullptr};
    const char *symbol = node->token.text;
    bool is_logical = g_strv_contains(logical, symbol), all_integers = true;
    EACH (AlgolNode *, operand, node->children) {
        require_type(checker, operand, is_logical ? BOOLEAN : REAL);
        all_integers &= operand->type == INTEGER;
    }
    if (g_str_equal(symbol, "div") && !all_integers)
        algol_fail(checker.program, node->token, "integer division needs two integers");
    if (is_logical || strchr("<>=!", *symbol))
        return BOOLEAN;
    return all_integers && *symbol != '/' ? INTEGER : REAL;
}

static AlgolType check_conditional(AlgolChecker checker, AlgolNode *node) {
    AlgolNode *first = algol_get_child(node, 1), *second = algol_get_child(node, 2);
    require_type(checker, algol_get_child(node, 0), BOOLEAN);
    check_expression(checker, first);
    require_type(checker, second, first->type);
    if (first->type == STRING)
        algol_fail(checker.program, node->token, "a string cannot be conditional");
    return second->type == REAL ? REAL : first->type;
}

static AlgolType check_name(AlgolChecker checker, AlgolNode *node) {
    const AlgolEntity *entity = resolve_name(&checker, node);
    if (node->kind == NODE_SUBSCRIPT)
        check_subscripts(checker, node);
    else if (node->kind == NODE_CALL || (entity->form == PROCEDURE && entity->type != LABEL))
        check_call(checker, node);
    else if (entity->form != SIMPLE)
        algol_fail(checker.program, node->token, "'%s' is %s, and needs a subscript here",
                   node->token.text, describe_type(&checker, entity->form, entity->type));
    if (!entity->type)
        algol_fail(checker.program, node->token, "the procedure '%s' has no value",
                   node->token.text);
    return entity->type;
}

static void check_expression(AlgolChecker checker, AlgolNode *node) {
    static const AlgolType constants[] = {[TOKEN_INTEGER] = INTEGER,
                                          [TOKEN_REAL] = REAL,
                                          [TOKEN_STRING] = STRING,
                                          [TOKEN_SYMBOL] = BOOLEAN};
    node->type = node->kind == NODE_CONSTANT   ? constants[node->token.kind]
                 : node->kind == NODE_OPERATOR ? check_operator(checker, node)
                 : node->kind == NODE_IF       ? check_conditional(checker, node)
                                               : check_name(checker, node);
}

static void check_assignment(AlgolChecker checker, AlgolNode *node) {
    for (guint i = 0; i + 1 < node->children->len; i++)
        if (check_left_part(checker, algol_get_child(node, i)) != algol_get_child(node, 0)->type)
            algol_fail(checker.program, algol_get_child(node, i)->token,
                       "all the variables of an assignment must have the same type");
    require_type(checker, algol_get_child(node, -1), algol_get_child(node, 0)->type);
}

static void check_for(AlgolChecker checker, AlgolNode *loop) {
    AlgolNode *variable = algol_get_child(loop, 0);
    if (!algol_is_number(check_left_part(checker, variable)))
        algol_fail(checker.program, variable->token, "expected an integer or real variable here");
    for (guint i = 1; i + 1 < loop->children->len; i++) {
        AlgolNode *element = algol_get_child(loop, i);
        if (element->kind != NODE_STEP && element->kind != NODE_WHILE)
            require_type(checker, element, REAL);
        else
            EACH_INDEXED (AlgolNode *, child, child_index, element->children)
                require_type(checker, child,
                             element->kind == NODE_WHILE && child_index ? BOOLEAN : REAL);
    }
    check_statement(checker, algol_get_child(loop, -1));
}

static bool is_constant(const AlgolNode *node) {
    EACH (AlgolNode *, child, node->children)
        if (!is_constant(child))
            return false;
    return node->kind == NODE_CONSTANT || node->kind == NODE_OPERATOR;
}

static void check_declarations(AlgolChecker checker) {
    const GPtrArray *checked = nullptr;
    EACH (AlgolEntity *, entity, checker.scope->entities) {
        if (entity->body) {
            checker.scope->procedure->has_record = true;
            check_statement(
                (AlgolChecker){.program = checker.program, .scope = entity->scopes->pdata[0]},
                entity->body);
        }
        if (!entity->bounds || entity->bounds == checked)
            continue;
        checker.bounds_scope = checker.scope;
        checked = entity->bounds;
        EACH (AlgolNode *, bound, entity->bounds) {
            require_type(checker, bound, INTEGER);
            if (entity->is_own && !is_constant(bound))
                algol_fail(checker.program, bound->token,
                           "the bounds of an own array must be constant");
        }
    }
}

static void check_statement(AlgolChecker checker, AlgolNode *node) {
    if (node->kind == NODE_ASSIGN) {
        check_assignment(checker, node);
    } else if (node->kind == NODE_FOR) {
        check_for(checker, node);
    } else if (node->kind == NODE_NAME || node->kind == NODE_CALL) {
        resolve_name(&checker, node);
        check_call(checker, node);
    } else {
        checker.scope = node->scope ? node->scope : checker.scope;
        if (node->scope)
            check_declarations(checker);
        EACH_INDEXED (AlgolNode *, child, child_index, node->children)
            if (node->kind == NODE_GOTO || node->kind == NODE_SWITCH)
                require_type(checker, child, LABEL);
            else if (node->kind == NODE_IF && !child_index)
                require_type(checker, child, BOOLEAN);
            else
                check_statement(checker, child);
    }
}

void algol_check(AlgolProgram *program) {
    const AlgolEntity *whole = program->procedures->pdata[0];
    check_statement((AlgolChecker){.program = program, .scope = whole->scopes->pdata[0]},
                    whole->body);
}
