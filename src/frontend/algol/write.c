// Writes statements, procedures and their activation records as C, with the source's line numbers.
#include "frontend/algol/writer_internal.h"

constexpr int UNROLL_COUNT = 4;

static void write_statement(AlgolWriter *writer, GString *out, AlgolNode *node);

static int get_end_line(const AlgolNode *node) {
    bool has_end = node->kind == NODE_BLOCK && algol_is(node->token, "end");
    return has_end || !node->children->len ? node->token.line
                                           : get_end_line(algol_get_child(node, -1));
}

static void start_line(GString *out, int line) {
    g_string_append_printf(out, "\n#line %d\n", line);
}

void algol_add_function(const AlgolWriter *writer, const char *name, int line, const char *heading,
                        const char *body) {
    g_string_append_printf(writer->prototypes, "%s;\n", heading);
    g_string_append_printf(writer->functions,
                           "\n#undef ALGOL_PROCEDURE\n#define ALGOL_PROCEDURE \"%s\"", name);
    start_line(writer->functions, line);
    g_string_append_printf(writer->functions, "%s { %s}\n", heading, body);
}

// Frees the arrays that a block made, or that a procedure copied.
static const char *release_arrays(const AlgolWriter *writer, const AlgolScope *scope) {
    g_autoptr(GString) text = g_string_new(nullptr);
    EACH (AlgolEntity *, entity, scope->entities)
        if (entity->form == ARRAY && !entity->is_own && (!entity->is_formal || entity->by_value))
            g_string_append_printf(text, "free(%s.elements); ", algol_c_lvalue(writer, entity));
    return TEXT(writer, "%s", text->str);
}

// A thunk or a switch only designates: it gives 1 if the jump that is under way is its own.
const char *algol_c_goto(AlgolWriter *writer, AlgolNode *designator) {
    const AlgolEntity *label = designator->entity;
    bool designates = writer->in_thunk || writer->procedure->type == LABEL;
    const char *start;
    if (designator->kind == NODE_IF) {
        const char *condition = algol_c_value(writer, algol_get_child(designator, 0), BOOLEAN);
        const char *first = algol_c_goto(writer, algol_get_child(designator, 1));
        return TEXT(writer, "if (%s) { %s } else { %s }", condition, first,
                    algol_c_goto(writer, algol_get_child(designator, 2)));
    }
    if (designator->kind == NODE_SUBSCRIPT) {
        start = algol_c_call(writer, designator, true);
    } else if (algol_is_by_name(label)) {
        start = algol_c_evaluate(writer, algol_c_lvalue(writer, label), LABEL);
    } else if (label->is_formal) {
        start = TEXT(writer, "(algol_jump = %s, 1)", algol_c_lvalue(writer, label));
    } else if (designates || label->scope->procedure != writer->procedure) {
        start = TEXT(writer, "(algol_jump.record = %s, algol_jump.number = %d, 1)",
                     algol_c_record(writer, label->scope->procedure), label->number);
    } else {
        const char *leaving = "";
        for (const AlgolScope *scope = writer->scope; scope != label->scope; scope = scope->outer)
            leaving = TEXT(writer, "%s%s", leaving, release_arrays(writer, scope));
        return TEXT(writer, "{ %sgoto %s; }", leaving, label->c_name);
    }
    return designates ? TEXT(writer, "return %s;", start)
                      : TEXT(writer, "{ %s; %s }", start, writer->unwind);
}

// One element of a for list, as the three parts of C's for statement.
typedef struct {
    const char *first, *test, *again;
} ForClauses;

static ForClauses write_element(AlgolWriter *writer, AlgolNode *variable, AlgolNode *element) {
    bool simple = element->kind != NODE_STEP && element->kind != NODE_WHILE;
    const char *first = algol_c_assign(
        writer, &variable, 1,
        algol_c_value(writer, simple ? element : algol_get_child(element, 0), variable->type));
    if (simple)
        return (ForClauses){first, nullptr, nullptr};
    if (element->kind == NODE_WHILE)
        return (ForClauses){first, algol_c_value(writer, algol_get_child(element, 1), BOOLEAN),
                            first};
    AlgolNode *step = algol_get_child(element, 1), *until = algol_get_child(element, 2);
    const char *value = algol_c_value(writer, variable, variable->type),
               *by = algol_c_value(writer, step, step->type);
    const char *limit = algol_c_value(writer, until, until->type), *evaluate = "";
    bool down = algol_is(step->token, "-") && step->children->len == 1;
    const AlgolNode *size = down ? algol_get_child(step, 0) : step;
    const char *test = TEXT(writer, "%s %s %s", value, down ? ">=" : "<=", limit);
    if (size->kind != NODE_CONSTANT || g_ascii_strtod(size->token.text, nullptr) == 0) {
        // The step is evaluated once for each iteration, as the Modified Report says.
        const char *kept = step->type == REAL ? "for_real_step" : "for_step";
        bool whole = variable->type == INTEGER && step->type == INTEGER && until->type == INTEGER;
        evaluate = TEXT(writer, "%s = %s, ", kept, by);
        by = kept;
        test = TEXT(writer, "algol_%s_within(%s, %s, %s)", whole ? "integer" : "real", value, limit,
                    by);
        first = TEXT(writer, "%s, %s0", first, evaluate);
    }
    AlgolType type = step->type == REAL ? REAL : variable->type;
    const char *next = algol_c_convert(writer, algol_c_operator(writer, "+", type, value, by), type,
                                       variable->type);
    return (ForClauses){first, test,
                        TEXT(writer, "%s%s", evaluate, algol_c_assign(writer, &variable, 1, next))};
}

static void write_unchecked_loop(const AlgolWriter *outer, GString *out, AlgolNode *node) {
    AlgolWriter writer = *outer;
    int direction;
    const char *iterations = algol_c_safe_iterations(&writer, node, &direction);
    if (!iterations)
        return;
    writer.is_unchecked = true;
    ForClauses loop = write_element(&writer, algol_get_child(node, 0), algol_get_child(node, 1));
    // A while loop has a test of its own, so it is unrolled to amortise the iteration count.
    int copies = algol_get_child(node, 1)->kind == NODE_WHILE ? UNROLL_COUNT : 1;
    g_string_append_printf(out,
                           "if (ALGOL_VERSION_LOOPS) for (ALGOL_HIDDEN long long for_count = %s; "
                           "for_count >= %d; for_count -= %d) {",
                           iterations, copies, copies);
    for (int i = 0; i < copies; i++) {
        g_string_append_printf(out, "if (!(%s)) break;", loop.test);
        write_statement(&writer, out, algol_get_child(node, -1));
        start_line(out, node->token.line);
        g_string_append_printf(out, "%s += %d; ",
                               algol_c_lvalue(&writer, algol_get_child(node, 0)->entity),
                               direction);
    }
    g_string_append(out, "} ");
}

// With several elements, for_element is 2n before element n starts, and 2n + 1 while it runs.
static void write_for(AlgolWriter *writer, GString *out, AlgolNode *node) {
    guint count = node->children->len - 2;
    g_string_append(out, "{ ALGOL_HIDDEN int for_step; ALGOL_HIDDEN double for_real_step; ");
    for (guint i = 0; i < count; i++) {
        ForClauses loop =
            write_element(writer, algol_get_child(node, 0), algol_get_child(node, i + 1));
        if (count == 1 && loop.test) {
            g_string_append_printf(out, "%s; ", loop.first);
            write_unchecked_loop(writer, out, node);
            g_string_append_printf(out, "for (; %s; %s) {", loop.test, loop.again);
            break;
        }
        g_string_append(out, i ? "" : "for (ALGOL_HIDDEN int for_element = 0;;) { ");
        g_string_append_printf(
            out,
            "if (for_element == %u) { %s; for_element++; } else if (for_element == %u) { %s; } ",
            2 * i, loop.first, 2 * i + 1, loop.test ? loop.again : "for_element++");
        if (loop.test)
            g_string_append_printf(out, "if (for_element == %u && !(%s)) for_element++; ",
                                   2 * i + 1, loop.test);
        if (i + 1 == count)
            g_string_append_printf(out, "if (for_element == %u) break;", 2 * count);
    }
    write_statement(writer, out, algol_get_child(node, -1));
    g_string_append(out, " } }");
}

static void write_array(AlgolWriter *writer, GString *out, const AlgolEntity *array,
                        const AlgolEntity *before) {
    const char *lvalue = algol_c_lvalue(writer, array);
    start_line(out, array->name.line);
    g_string_append_printf(out, "if (!%s.elements) { ", lvalue);
    for (int i = 0; i < array->dimensions; i++) {
        if (before && before->bounds == array->bounds) {
            g_string_append_printf(out, "%s.bounds[%d] = %s.bounds[%d]; ", lvalue, i,
                                   algol_c_lvalue(writer, before), i);
            continue;
        }
        const char *lowest = algol_c_value(writer, array->bounds->pdata[2 * i], INTEGER);
        g_string_append_printf(out, "algol_set_bounds(&%s.bounds[%d], %s, %s ALGOL_HERE); ", lvalue,
                               i, lowest,
                               algol_c_value(writer, array->bounds->pdata[2 * i + 1], INTEGER));
    }
    g_string_append_printf(
        out, "%s.elements = algol_new_array(%s.bounds, %d, sizeof *%s.elements ALGOL_HERE); }",
        lvalue, lvalue, array->dimensions, lvalue);
}

// Variables start at zero each time that their block is entered; own ones only the first time.
static void write_declarations(AlgolWriter *writer, GString *out, const AlgolScope *scope) {
    EACH (AlgolEntity *, entity, scope->entities)
        if (entity->form != PROCEDURE && entity->type != LABEL && !entity->is_own) {
            start_line(out, entity->name.line);
            g_string_append_printf(out, "%s%s = 0;", algol_c_lvalue(writer, entity),
                                   entity->form == ARRAY ? ".elements" : "");
        }
    EACH_INDEXED (AlgolEntity *, entity, entity_index, scope->entities)
        if (entity->form == ARRAY)
            write_array(writer, out, entity,
                        entity_index ? scope->entities->pdata[entity_index - 1] : nullptr);
}

// A jump from a callee comes to the block's landing, which takes it to its label if that is here,
// and otherwise leaves the block and passes it on.
static void write_block(AlgolWriter *outer, GString *out, AlgolNode *block) {
    AlgolWriter writer = *outer;
    const char *release = block->scope ? release_arrays(outer, block->scope) : "";
    g_autoptr(GString) catches = g_string_new(nullptr);
    if (block->scope) {
        writer.scope = block->scope;
        EACH (AlgolEntity *, label, block->scope->entities)
            if (label->number)
                g_string_append_printf(catches,
                                       "if (algol_jump.record == &record && algol_jump.number == "
                                       "%d) { algol_jump.record = 0; goto %s; } ",
                                       label->number, label->c_name);
    }
    const char *landing = writer.program->nonlocal_label_count && (*release || catches->len)
                              ? algol_new_global_name(writer.program, "unwind")
                              : nullptr;
    if (landing)
        writer.unwind = TEXT(outer, "goto %s;", landing);
    if (block->scope)
        write_declarations(&writer, out, block->scope);
    EACH (AlgolNode *, statement, block->children)
        write_statement(&writer, out, statement);
    if (landing || *release)
        start_line(out, get_end_line(block));
    if (landing)
        g_string_append_printf(out, "if (0) { %s: %s%s%s } ", landing, catches->str, release,
                               outer->unwind);
    g_string_append(out, release);
}

static void write_switch(AlgolWriter *writer, GString *out, AlgolNode *node) {
    const char *index = algol_c_lvalue(writer, writer->procedure->formals->pdata[0]);
    EACH_INDEXED (AlgolNode *, designator, designator_index, node->children)
        g_string_append_printf(out, "if (%s == %u) { %s } ", index, designator_index + 1,
                               algol_c_goto(writer, designator));
    g_string_append_printf(
        out, "algol_require(0, \"the subscript of the switch %s is not from 1 to %u\" ALGOL_HERE);",
        node->token.text, node->children->len);
}

static void write_statement(AlgolWriter *writer, GString *out, AlgolNode *node) {
    if (node->kind != NODE_BLOCK)
        start_line(out, node->token.line);
    switch (node->kind) {
    case NODE_BLOCK:
        write_block(writer, out, node);
        break;
    case NODE_LABELLED:
        g_string_append_printf(out, "%s:;", node->entity->c_name);
        write_statement(writer, out, algol_get_child(node, 0));
        break;
    case NODE_IF:
        g_string_append_printf(out, "if (%s) {",
                               algol_c_value(writer, algol_get_child(node, 0), BOOLEAN));
        for (guint i = 1; i < node->children->len; i++) {
            write_statement(writer, out, algol_get_child(node, i));
            g_string_append(out, i + 1 < node->children->len ? " } else {" : " }");
        }
        break;
    case NODE_FOR:
        write_for(writer, out, node);
        break;
    case NODE_SWITCH:
        write_switch(writer, out, node);
        break;
    case NODE_GOTO:
        g_string_append(out, algol_c_goto(writer, algol_get_child(node, 0)));
        break;
    case NODE_ASSIGN: {
        const char *value =
            algol_c_value(writer, algol_get_child(node, -1), algol_get_child(node, 0)->type);
        g_string_append_printf(out, "%s;",
                               algol_c_assign(writer, (AlgolNode **)node->children->pdata,
                                              node->children->len - 1, value));
        break;
    }
    default:
        g_string_append_printf(out, "%s;", algol_c_call(writer, node, false));
    }
}

// nullptr for what needs no storage: a label or a procedure that is declared.
static const char *declare(const AlgolWriter *writer, const AlgolEntity *entity) {
    const char *type = algol_c_type(entity->type);
    if (entity->form == ARRAY)
        type = TEXT(writer, "struct { %s *elements; struct algol_bounds bounds[%d]; %s}", type,
                    entity->dimensions,
                    entity->is_formal ? "const struct algol_argument *whole; " : "");
    else if (entity->is_formal && !algol_is_plain(entity))
        type = entity->by_value ? "struct algol_label" : "const struct algol_argument *";
    else if (entity->form == PROCEDURE || entity->type == LABEL)
        return nullptr;
    return TEXT(writer, "%s %s; ", type, entity->c_name);
}

// An array, or a label that is called by value, is worked out from its argument on entry.
static bool is_unpacked(const AlgolEntity *formal) {
    return formal->is_formal &&
           (formal->form == ARRAY || (formal->by_value && formal->type == LABEL));
}

static void write_storage(const AlgolWriter *writer, GString *records, GString *locals) {
    const AlgolEntity *procedure = writer->procedure, *outer = procedure->scope->procedure;
    g_autoptr(GString) members =
        g_string_new(outer ? TEXT(writer, "struct %s_record *access_link; ", outer->c_name)
                           : "void *access_link; ");
    EACH (AlgolScope *, scope, procedure->scopes)
        EACH (AlgolEntity *, entity, scope->entities) {
            const char *declaration = declare(writer, entity);
            if (declaration && entity->is_own)
                g_string_append_printf(records, "static %s\n", declaration);
            else if (declaration &&
                     (entity->is_captured || !entity->is_formal || is_unpacked(entity)))
                g_string_append(entity->is_captured ? members : locals, declaration);
        }
    if (!procedure->has_record)
        return;
    g_string_append_printf(records, "struct %s_record { %s};\n", procedure->c_name, members->str);
    g_string_append_printf(locals, "struct %s_record record; record.access_link = %s; ",
                           procedure->c_name, outer ? "access_link" : "0");
}

static void unpack_array(const AlgolWriter *writer, GString *out, const AlgolEntity *formal,
                         const char *argument) {
    const char *lvalue = algol_c_lvalue(writer, formal);
    if (formal->dimensions)
        g_string_append_printf(out,
                               "algol_require(%s->dimensions == %d, \"%s is used with %d "
                               "subscripts, and its argument has another number\" ALGOL_HERE); ",
                               argument, formal->dimensions, formal->name.text, formal->dimensions);
    if (formal->by_value) {
        g_string_append_printf(out,
                               "ALGOL_HIDDEN struct algol_argument %s_copy = algol_copy_array(%s, "
                               "%s, sizeof *%s.elements ALGOL_HERE); ",
                               argument, argument, algol_c_kind(writer, SIMPLE, formal->type),
                               lvalue);
        argument = TEXT(writer, "(&%s_copy)", argument);
    }
    g_string_append_printf(out, "%s.whole = %s; %s.elements = %s->scope; ", lvalue, argument,
                           lvalue, argument);
    for (int i = 0; i < formal->dimensions; i++)
        g_string_append_printf(out, "%s.bounds[%d] = %s->bounds[%d]; ", lvalue, i, argument, i);
}

// Labels come first, since evaluating one may jump out, and then no array has been copied yet.
static void write_parameters(const AlgolWriter *writer, GString *heading, GString *out) {
    g_autoptr(GString) arrays = g_string_new(nullptr);
    EACH (AlgolEntity *, formal, writer->procedure->formals) {
        const char *lvalue = algol_c_lvalue(writer, formal);
        const char *name = is_unpacked(formal) ? TEXT(writer, "algol_argument_%s", formal->c_name)
                                               : formal->c_name;
        g_string_append_printf(heading, ", %s %s",
                               algol_is_plain(formal) ? algol_c_type(formal->type)
                                                      : "const struct algol_argument *",
                               name);
        if (formal->form == ARRAY)
            unpack_array(writer, arrays, formal, name);
        else if (is_unpacked(formal))
            g_string_append_printf(out, "if (!%s) %s %s = algol_jump; algol_jump.record = 0; ",
                                   algol_c_evaluate(writer, name, LABEL), writer->unwind, lvalue);
        else if (formal->is_captured)
            g_string_append_printf(out, "%s = %s; ", lvalue, name);
    }
    g_string_append(out, arrays->str);
}

static void write_procedure(AlgolWriter *writer, GString *records, const AlgolEntity *procedure) {
    const AlgolEntity *outer = procedure->scope->procedure;
    g_autoptr(GString) heading = g_string_new("int main(void");
    g_autoptr(GString) out = g_string_new(outer ? "" : "ALGOL_START ");
    writer->procedure = procedure;
    writer->scope = procedure->scopes->pdata[0];
    writer->unwind = outer && !procedure->type ? "return;" : "return 0;";
    if (outer)
        g_string_printf(heading, "static %s %s(struct %s_record access_link[static 1]",
                        algol_c_type(procedure->type), procedure->c_name, outer->c_name);
    write_storage(writer, records, out);
    write_parameters(writer, heading, out);
    g_string_append(heading, outer ? " ALGOL_CALLER)" : ")");
    const char *result = procedure->result ? algol_c_lvalue(writer, procedure->result) : nullptr;
    const char *release = release_arrays(writer, writer->scope);
    if (result)
        g_string_append_printf(out, "%s = 0;", result);
    writer->unwind = TEXT(writer, "{ %s%s }", release, writer->unwind);
    write_statement(writer, out, procedure->body);
    start_line(out, get_end_line(procedure->body));
    g_string_append(out, result ? TEXT(writer, "%sreturn %s; ", release, result) : writer->unwind);
    algol_add_function(writer, procedure->name.text, procedure->name.line, heading->str, out->str);
}

char *algol_write(AlgolProgram *program) {
    g_autoptr(GString) prototypes = g_string_new(nullptr);
    g_autoptr(GString) functions = g_string_new(nullptr);
    AlgolWriter writer = {.program = program, .prototypes = prototypes, .functions = functions};
    GString *text =
        g_string_new("#pragma clang diagnostic ignored \"-Weverything\"\n#include <algol.h>\n");
    g_string_append_printf(text, "#line 1 %s\n", algol_c_string(&writer, program->path));
    EACH (AlgolEntity *, procedure, program->procedures)
        write_procedure(&writer, text, procedure);
    g_string_append(text, prototypes->str);
    return g_string_free(g_string_append(text, functions->str), false);
}
