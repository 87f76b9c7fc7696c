// Translates a whole program, with the compiler's own front end and call graph.
#include "ir/debug.h"
#include "lab/translate/internal.h"

static GraphNode *find_main(const Translator *translator) {
    EACH (GraphNode *, node, translator->graph->nodes)
        if (g_str_equal(node->name, "main"))
            return node;
    translator_reject(translator, "a program with no function 'main'");
}

static int compare_lines(const void *left, const void *right) {
    return (*(LabFunction *const *)left)->source.line - (*(LabFunction *const *)right)->source.line;
}

// Makes a LabFunction for main, for each function with a pointer to it, and for all that they call.
static GPtrArray *declare_functions(Translator *translator, GraphNode *main_node) {
    GPtrArray *nodes = g_ptr_array_new();
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, main_node);
    EACH (GraphNode *, node, translator->graph->nodes)
        if (!adapt_is_only_called(node->function))
            g_ptr_array_add(pending, node);
    EACH (GraphNode *, node, pending) {
        if (g_hash_table_contains(translator->functions, node->function))
            continue;
        LabFunction *function = function_new(node->name, describe_line(node->function));
        function->address_taken = !adapt_is_only_called(node->function);
        g_hash_table_insert(translator->functions, node->function, function);
        g_ptr_array_add(translator->unit->functions, function);
        g_ptr_array_add(nodes, node);
        g_ptr_array_extend(pending, node->callees, nullptr, nullptr);
    }
    g_ptr_array_sort(translator->unit->functions, compare_lines);
    return nodes;
}

static void copy_components(Translator *translator) {
    EACH (GPtrArray *, nodes, translator->graph->components) {
        if (!g_hash_table_contains(translator->functions, ((GraphNode *)nodes->pdata[0])->function))
            continue;
        GPtrArray *component = g_ptr_array_new();
        EACH (GraphNode *, node, nodes) {
            LabFunction *function = g_hash_table_lookup(translator->functions, node->function);
            function->cycle = node->cycle ? component : nullptr;
            g_ptr_array_add(component, function);
        }
        g_ptr_array_sort(component, compare_lines);
        g_ptr_array_add(translator->unit->components, component);
    }
}

static void add_constant_argument(LabCallSite *site, LabOperand constant) {
    GArray *code = ARRAY_OF(LabStep);
    ARRAY_ADD(code, LabStep, .operation = OP_LOAD, .operand = constant, .source = site->source);
    ARRAY_ADD(site->arguments, LabArgument, .code = code, .cells = 1);
    site->argument_cells++;
}

// If main asks for arguments, it gets one: an empty name for the program.
static void add_start(Translator *translator, const LabFunction *main_function) {
    LabUnit *unit = translator->unit;
    translator->source = main_function->source;
    if ((main_function->argument_cells != 0 && main_function->argument_cells != 2) ||
        main_function->result_cells > 1)
        translator_reject(translator,
                          "a main that is not 'int main(void)' or 'int main(int, char **)'");
    translator->function = unit->start = function_new("start", main_function->source);
    translator->code = unit->start->code;
    LabCallSite *site = call_new(translator, main_function);
    site->result_cells = main_function->result_cells;
    site->result_used = site->result_cells > 0;
    if (main_function->argument_cells) {
        LabVariable *argv_array = data_new_variable(unit->globals, "argv", REGION_CONSTANT, 2);
        LabOperand name = operand_variable(argv_array, 1);
        argv_array->initial = g_array_append_val(ARRAY_OF(LabOperand), name);
        add_constant_argument(site, operand_number(MODE_DIRECT, 1));
        add_constant_argument(site, operand_variable(argv_array, 0));
    }
    ARRAY_ADD(translator->code, LabStep, .kind = STEP_CALL, .call = site, .source = site->source);
    translator->source = main_function->end;
    if (!site->result_used)
        emit_instruction(translator, OP_LOAD, AS_WORD, operand_number(MODE_DIRECT, 0));
    emit_instruction(translator, OP_STORE, AS_WORD, operand_register(REGISTER_A));
    emit_instruction(translator, OP_SERVICE, AS_WORD, operand_service("exit"));
    g_ptr_array_add(unit->functions, unit->start);
    GPtrArray *component = g_ptr_array_new();
    g_ptr_array_add(component, unit->start);
    g_ptr_array_add(unit->components, component);
}

LabUnit *unit_compile(const char *path, char **compiler_options) {
    g_autoptr(Ir) ir = lab_compile_source(path, compiler_options);
    adapt_module(ir);

    LabUnit *unit = g_new(LabUnit, 1);
    *unit = (LabUnit){path, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), nullptr};
    Arena *arena = ir->arena;
    Translator translator = {.ir = ir,
                             .graph = graph_build(ir),
                             .unit = unit,
                             .functions = arena_new_table(arena),
                             .variables_by_pointer = arena_new_table(arena),
                             .types = arena_new_table(arena),
                             .constants = arena_new_table(arena),
                             .graph_calls = arena_new_table(arena),
                             .folded = arena_new_table(arena),
                             .skipped = arena_new_table(arena),
                             .temporaries = arena_new_table(arena),
                             .uses_left = arena_new_table(arena),
                             .labels = arena_new_table(arena),
                             .free_list = arena_new_list(arena),
                             .finished = arena_new_list(arena)};
    GraphNode *main_node = find_main(&translator);
    g_autoptr(GPtrArray) nodes = declare_functions(&translator, main_node);
    copy_components(&translator);
    data_declare_globals(&translator);
    data_initialise_globals(&translator);
    EACH (GraphNode *, node, nodes)
        function_translate(&translator, node->function);
    add_start(&translator, g_hash_table_lookup(translator.functions, main_node->function));
    EACH_INDEXED (LabFunction *, function, function_index, unit->functions) {
        function->index = function_index;
        function->live_after_recursion =
            function->cycle ? function_find_live_after_recursion(function) : nullptr;
    }
    return unit;
}
