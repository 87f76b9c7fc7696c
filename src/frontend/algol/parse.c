// Builds the tree, and declares each name in its scope. Arithmetic, Boolean and designational
// expressions share one grammar here: only their names' declarations tell them apart.
#include "frontend/algol/tree_internal.h"

constexpr int MAX_DIMENSIONS = 32;

typedef struct {
    AlgolProgram *program;
    guint next;
    int depth;
    AlgolScope *scope;
} AlgolParser;

static AlgolNode *parse_expression(AlgolParser *parser);
static AlgolNode *parse_statement(AlgolParser *parser);

static AlgolToken peek(const AlgolParser *parser, guint ahead) {
    const GArray *tokens = parser->program->tokens;
    return g_array_index(tokens, AlgolToken, MIN(parser->next + ahead, tokens->len - 1));
}

static AlgolToken take(AlgolParser *parser) {
    AlgolToken token = peek(parser, 0);
    parser->next++;
    return token;
}

static bool is_at(const AlgolParser *parser, const char *symbol) {
    return algol_is(peek(parser, 0), symbol);
}

static bool accept(AlgolParser *parser, const char *symbol) {
    bool found = is_at(parser, symbol);
    parser->next += found;
    return found;
}

[[noreturn]] static void fail_expecting(const AlgolParser *parser, const char *expected) {
    AlgolToken found = peek(parser, 0);
    const char *quote = found.kind == TOKEN_END_OF_FILE || found.kind == TOKEN_STRING ? "" : "'";
    algol_fail(parser->program, found, "expected %s, found %s%.40s%s", expected, quote,
               found.kind == TOKEN_STRING ? "a string" : found.text, quote);
}

static void expect(AlgolParser *parser, const char *symbol) {
    if (!accept(parser, symbol))
        fail_expecting(parser, arena_printf(parser->program->arena, "'%s'", symbol));
}

static AlgolToken expect_identifier(AlgolParser *parser) {
    if (peek(parser, 0).kind != TOKEN_IDENTIFIER)
        fail_expecting(parser, "a name");
    return take(parser);
}

static void limit_depth(const AlgolParser *parser, AlgolToken token, int depth) {
    if (depth > ALGOL_MAX_DEPTH)
        algol_fail(parser->program, token, "statements and expressions nest more than %d deep here",
                   ALGOL_MAX_DEPTH);
}

static AlgolNode *parse_nested(AlgolParser *parser, AlgolNode *(*parse)(AlgolParser *parser)) {
    limit_depth(parser, peek(parser, 0), ++parser->depth);
    AlgolNode *node = parse(parser);
    parser->depth--;
    return node;
}

static AlgolNode *new_node(const AlgolParser *parser, AlgolNodeKind kind, AlgolToken token) {
    AlgolNode *node = ARENA_NEW(parser->program->arena, AlgolNode, 1);
    *node = (AlgolNode){
        .kind = kind, .token = token, .children = arena_new_list(parser->program->arena)};
    return node;
}

// A chain of operators makes the tree deep without nesting the parser.
static AlgolNode *add_child(const AlgolParser *parser, AlgolNode *node, AlgolNode *child) {
    g_ptr_array_add(node->children, child);
    node->depth = MAX(node->depth, child->depth + 1);
    limit_depth(parser, node->token, node->depth);
    return node;
}

// A comma, or its long form, as in `) with step: (`.
static bool accept_delimiter(AlgolParser *parser) {
    guint words = 0;
    while (is_at(parser, ")") && peek(parser, words + 1).kind != TOKEN_END_OF_FILE &&
           g_ascii_isalpha(*peek(parser, words + 1).start) &&
           !algol_is(peek(parser, words + 1), "begin") && !algol_is(peek(parser, words + 1), "end"))
        words++;
    if (!words || !algol_is(peek(parser, words + 1), ":") ||
        !algol_is(peek(parser, words + 2), "("))
        return accept(parser, ",");
    parser->next += words + 3;
    return true;
}

static AlgolNode *parse_primary(AlgolParser *parser) {
    AlgolToken token = peek(parser, 0);
    if (accept(parser, "(")) {
        AlgolNode *inner = parse_nested(parser, parse_expression);
        expect(parser, ")");
        inner->bracketed = true;
        return inner;
    }
    if (is_at(parser, "if"))
        algol_fail(parser->program, token, "a conditional expression needs brackets here");
    if (token.kind == TOKEN_END_OF_FILE ||
        (token.kind == TOKEN_SYMBOL && !is_at(parser, "true") && !is_at(parser, "false")))
        fail_expecting(parser, "an expression");
    AlgolNode *node =
        new_node(parser, token.kind == TOKEN_IDENTIFIER ? NODE_NAME : NODE_CONSTANT, take(parser));
    if (node->kind == NODE_NAME && (is_at(parser, "[") || is_at(parser, "("))) {
        node->kind = algol_is(take(parser), "[") ? NODE_SUBSCRIPT : NODE_CALL;
        do
            add_child(parser, node, parse_nested(parser, parse_expression));
        while (node->kind == NODE_CALL ? accept_delimiter(parser) : accept(parser, ","));
        expect(parser, node->kind == NODE_CALL ? ")" : "]");
    }
    return node;
}

enum {
    LEVEL_NOT = 5,
    LEVEL_RELATION,
    LEVEL_SUM
};

// From 1 for the loosest operator; 0 for any other token.
static int get_precedence(AlgolToken token) {
    static const char *const levels[][7] = {
        {"equiv"},  {"impl"},          {"or"},
        {"and"},    {nullptr},         {"<", "<=", "=", ">=", ">", "!="},
        {"+", "-"}, {"*", "/", "div"}, {"^"}};
    for (size_t i = 0; i < G_N_ELEMENTS(levels) && token.kind == TOKEN_SYMBOL; i++)
        if (g_strv_contains(levels[i], token.text))
            return i + 1;
    return 0;
}

static AlgolNode *parse_operators(AlgolParser *parser, int min_precedence) {
    AlgolNode *left;
    if (is_at(parser, "not") || is_at(parser, "+") || is_at(parser, "-")) {
        int level = is_at(parser, "not") ? LEVEL_NOT : LEVEL_SUM;
        left = new_node(parser, NODE_OPERATOR, take(parser));
        limit_depth(parser, left->token, ++parser->depth);
        add_child(parser, left, parse_operators(parser, MAX(level + 1, min_precedence)));
        parser->depth--;
    } else {
        left = parse_primary(parser);
    }
    for (int level; (level = get_precedence(peek(parser, 0))) >= min_precedence;) {
        left = add_child(parser, new_node(parser, NODE_OPERATOR, take(parser)), left);
        add_child(parser, left, parse_operators(parser, level + 1));
    }
    return left;
}

static AlgolNode *parse_condition(AlgolParser *parser) {
    AlgolNode *node = new_node(parser, NODE_IF, take(parser));
    add_child(parser, node, parse_nested(parser, parse_expression));
    expect(parser, "then");
    return node;
}

static AlgolNode *parse_expression(AlgolParser *parser) {
    if (!is_at(parser, "if"))
        return parse_operators(parser, 1);
    AlgolNode *node = parse_condition(parser);
    add_child(parser, node, parse_operators(parser, 1));
    expect(parser, "else");
    return add_child(parser, node, parse_nested(parser, parse_expression));
}

static AlgolType accept_type(AlgolParser *parser) {
    return accept(parser, "integer")   ? INTEGER
           : accept(parser, "real")    ? REAL
           : accept(parser, "boolean") ? BOOLEAN
                                       : UNTYPED;
}

static void open_scope(AlgolParser *parser, AlgolEntity *procedure) {
    parser->scope = algol_new_scope(parser->program, parser->scope, procedure);
}

// The body of a procedure or a for statement acts as a block: its labels are its own.
static AlgolNode *parse_body(AlgolParser *parser) {
    AlgolNode *block = new_node(parser, NODE_BLOCK, peek(parser, 0));
    open_scope(parser, parser->scope->procedure);
    block->scope = parser->scope;
    add_child(parser, block, parse_nested(parser, parse_statement));
    block->depth--;
    parser->scope = block->scope->outer;
    return block;
}

static AlgolEntity *begin_procedure(AlgolParser *parser, AlgolToken name, AlgolType type) {
    AlgolProgram *program = parser->program;
    AlgolEntity *procedure = algol_declare(program, parser->scope, name, PROCEDURE, type);
    procedure->formals = arena_new_list(program->arena);
    procedure->scopes = arena_new_list(program->arena);
    g_ptr_array_add(program->procedures, procedure);
    open_scope(parser, procedure);
    return procedure;
}

static AlgolEntity *add_formal(AlgolParser *parser, AlgolToken name) {
    AlgolEntity *formal = algol_declare(parser->program, parser->scope, name, SIMPLE, UNTYPED);
    formal->is_formal = true;
    g_ptr_array_add(parser->scope->procedure->formals, formal);
    return formal;
}

static AlgolEntity *expect_formal(AlgolParser *parser) {
    AlgolToken name = expect_identifier(parser);
    AlgolEntity *formal = g_hash_table_lookup(parser->scope->by_name, name.text);
    if (!formal)
        algol_fail(parser->program, name,
                   "'%s' is not a parameter of this procedure; is a 'begin' missing?", name.text);
    return formal;
}

static bool parse_specification(AlgolParser *parser) {
    AlgolType type = accept(parser, "label")    ? LABEL
                     : accept(parser, "string") ? STRING
                                                : accept_type(parser);
    AlgolForm form = SIMPLE;
    if (type < LABEL && accept(parser, "array")) {
        form = ARRAY;
        type = type ? type : REAL;
    } else if ((type < LABEL && is_at(parser, "procedure")) || (!type && is_at(parser, "switch"))) {
        form = PROCEDURE;
        type = algol_is(take(parser), "switch") ? LABEL : type;
    }
    if (!type && form == SIMPLE)
        return false;
    do {
        AlgolToken name = peek(parser, 0);
        AlgolEntity *formal = expect_formal(parser);
        if (formal->type || formal->form != SIMPLE)
            algol_fail(parser->program, name, "'%s' is specified twice", name.text);
        if (formal->by_value && (form == PROCEDURE || type == STRING))
            algol_fail(parser->program, name, "'%s' has no value, so it cannot be called by value",
                       name.text);
        formal->type = type;
        formal->form = form;
    } while (accept(parser, ","));
    expect(parser, ";");
    return true;
}

static void parse_procedure(AlgolParser *parser, AlgolType type) {
    AlgolEntity *procedure = begin_procedure(parser, expect_identifier(parser), type);
    if (accept(parser, "(")) {
        do
            add_formal(parser, expect_identifier(parser));
        while (accept_delimiter(parser));
        expect(parser, ")");
    }
    expect(parser, ";");
    if (accept(parser, "value")) {
        do
            expect_formal(parser)->by_value = true;
        while (accept(parser, ","));
        expect(parser, ";");
    }
    while (parse_specification(parser))
        continue;
    EACH (AlgolEntity *, formal, procedure->formals)
        if (!formal->type && formal->form == SIMPLE)
            algol_fail(parser->program, formal->name,
                       "the parameter '%s' needs a specification, such as 'real %s;'",
                       formal->name.text, formal->name.text);
    if (type) {
        // The program cannot spell this name.
        procedure->result = algol_declare(parser->program, parser->scope,
                                          (AlgolToken){.text = " result"}, SIMPLE, type);
        procedure->result->name.text++;
    }
    procedure->body = parse_body(parser);
    parser->scope = procedure->scope;
}

static void parse_switch(AlgolParser *parser) {
    AlgolEntity *procedure = begin_procedure(parser, expect_identifier(parser), LABEL);
    AlgolEntity *index = add_formal(parser, (AlgolToken){.text = " index"});
    index->name.text++;
    index->type = INTEGER;
    index->by_value = true;
    procedure->body = new_node(parser, NODE_SWITCH, procedure->name);
    expect(parser, ":=");
    do
        add_child(parser, procedure->body, parse_expression(parser));
    while (accept(parser, ","));
    parser->scope = procedure->scope;
}

static GPtrArray *parse_bounds(AlgolParser *parser) {
    GPtrArray *bounds = arena_new_list(parser->program->arena);
    expect(parser, "[");
    do {
        if (bounds->len == 2 * MAX_DIMENSIONS)
            algol_fail(parser->program, peek(parser, 0), "an array has at most %d dimensions",
                       MAX_DIMENSIONS);
        g_ptr_array_add(bounds, parse_expression(parser));
        expect(parser, ":");
        g_ptr_array_add(bounds, parse_expression(parser));
    } while (accept(parser, ","));
    expect(parser, "]");
    return bounds;
}

// Arrays that are listed together share the bounds that follow the last of them.
static void parse_variables(AlgolParser *parser, AlgolForm form, AlgolType type, bool is_own) {
    GPtrArray *entities = parser->scope->entities;
    guint unbounded = entities->len;
    do {
        algol_declare(parser->program, parser->scope, expect_identifier(parser), form, type)
            ->is_own = is_own;
        GPtrArray *bounds = form == ARRAY && !is_at(parser, ",") ? parse_bounds(parser) : nullptr;
        for (; bounds && unbounded < entities->len; unbounded++) {
            AlgolEntity *array = entities->pdata[unbounded];
            array->bounds = bounds;
            array->dimensions = bounds->len / 2;
        }
    } while (accept(parser, ","));
}

static bool is_at_declaration(const AlgolParser *parser) {
    static const char *const starts[] = {"own",   "integer",   "real",   "boolean",
                                         "array", "procedure", "switch", nullptr};
    return peek(parser, 0).kind == TOKEN_SYMBOL && g_strv_contains(starts, peek(parser, 0).text);
}

static void parse_declaration(AlgolParser *parser) {
    bool is_own = accept(parser, "own");
    AlgolType type = accept_type(parser);
    if (accept(parser, "array"))
        parse_variables(parser, ARRAY, type ? type : REAL, is_own);
    else if (!is_own && accept(parser, "procedure"))
        parse_procedure(parser, type);
    else if (type)
        parse_variables(parser, SIMPLE, type, is_own);
    else if (!is_own && accept(parser, "switch"))
        parse_switch(parser);
    else
        fail_expecting(parser, "a type or 'array'");
    expect(parser, ";");
}

static AlgolNode *parse_block(AlgolParser *parser) {
    AlgolNode *block = new_node(parser, NODE_BLOCK, take(parser));
    AlgolScope *outer = parser->scope;
    if (is_at_declaration(parser)) {
        open_scope(parser, outer->procedure);
        block->scope = parser->scope;
    }
    while (is_at_declaration(parser))
        parse_declaration(parser);
    do
        add_child(parser, block, parse_nested(parser, parse_statement));
    while (accept(parser, ";"));
    if (is_at_declaration(parser))
        algol_fail(parser->program, peek(parser, 0),
                   "declarations come before the statements of their block");
    block->token = peek(parser, 0);
    if (!accept(parser, "end"))
        fail_expecting(parser, "';' or 'end'");
    parser->scope = outer;
    return block;
}

static AlgolNode *parse_for(AlgolParser *parser) {
    AlgolNode *loop = new_node(parser, NODE_FOR, take(parser));
    add_child(parser, loop, parse_primary(parser));
    expect(parser, ":=");
    do {
        AlgolNode *element = parse_expression(parser);
        if (is_at(parser, "step") || is_at(parser, "while")) {
            AlgolNodeKind kind = is_at(parser, "step") ? NODE_STEP : NODE_WHILE;
            element = add_child(parser, new_node(parser, kind, take(parser)), element);
            add_child(parser, element, parse_expression(parser));
        }
        if (element->kind == NODE_STEP) {
            expect(parser, "until");
            add_child(parser, element, parse_expression(parser));
        }
        add_child(parser, loop, element);
    } while (accept(parser, ","));
    expect(parser, "do");
    return add_child(parser, loop, parse_body(parser));
}

static AlgolNode *parse_if(AlgolParser *parser) {
    AlgolNode *node = parse_condition(parser);
    if (is_at(parser, "if"))
        algol_fail(
            parser->program, peek(parser, 0),
            "'then' cannot be followed by 'if'; put that statement between 'begin' and 'end'");
    add_child(parser, node, parse_nested(parser, parse_statement));
    return accept(parser, "else") ? add_child(parser, node, parse_nested(parser, parse_statement))
                                  : node;
}

static AlgolNode *parse_assignment_or_call(AlgolParser *parser) {
    AlgolNode *first = parse_primary(parser);
    if (is_at(parser, "=") || (first->kind == NODE_SUBSCRIPT && !is_at(parser, ":=")))
        fail_expecting(parser, "':='");
    if (!is_at(parser, ":="))
        return first;
    AlgolNode *assignment = add_child(parser, new_node(parser, NODE_ASSIGN, first->token), first);
    while (accept(parser, ":="))
        add_child(parser, assignment, parse_expression(parser));
    return assignment;
}

static AlgolNode *parse_statement(AlgolParser *parser) {
    AlgolToken token = peek(parser, 0);
    if (token.kind == TOKEN_IDENTIFIER && algol_is(peek(parser, 1), ":")) {
        AlgolNode *node = new_node(parser, NODE_LABELLED, token);
        node->entity = algol_declare(parser->program, parser->scope, token, SIMPLE, LABEL);
        parser->next += 2;
        return add_child(parser, node, parse_nested(parser, parse_statement));
    }
    if (token.kind == TOKEN_INTEGER && algol_is(peek(parser, 1), ":"))
        algol_fail(parser->program, token, "a label must be a name, as the Modified Report says");
    if (token.kind == TOKEN_IDENTIFIER)
        return parse_assignment_or_call(parser);
    if (accept(parser, "goto"))
        return add_child(parser, new_node(parser, NODE_GOTO, token), parse_expression(parser));
    return is_at(parser, "begin") ? parse_block(parser)
           : is_at(parser, "for") ? parse_for(parser)
           : is_at(parser, "if")  ? parse_if(parser)
                                  : new_node(parser, NODE_BLOCK, token);
}

void algol_parse(AlgolProgram *program) {
    AlgolParser parser = {.program = program,
                          .scope = algol_new_scope(program, program->standard, nullptr)};
    if (!is_at(&parser, "begin") && !algol_is(peek(&parser, 1), ":"))
        fail_expecting(&parser, "'begin'");
    AlgolEntity *whole = begin_procedure(
        &parser, (AlgolToken){.text = " main", .line = peek(&parser, 0).line}, UNTYPED);
    whole->name.text++;
    whole->body = parse_body(&parser);
    accept(&parser, ";");
    if (peek(&parser, 0).kind != TOKEN_END_OF_FILE)
        fail_expecting(&parser, "nothing after the program's last 'end'");
}
