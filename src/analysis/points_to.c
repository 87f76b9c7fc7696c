// Generates the constraints of calls, and resolves indirect calls from the solution.
#include "analysis/points_to.h"

#include "analysis/points_to_internal.h"
#include "target/settings.h"

#include <string.h>

// A call through a pointer, or a call that makes a task of a pointer.
typedef struct {
    GraphCall *call;    // nullptr for a task
    IrValue argument;   // a task's, or nullptr
    GPtrArray *targets; // GraphNode
    bool unknown;
    bool is_punned;         // it takes only functions of the call's signature
    PointsToObject *handle; // represents the tasks that are created here
} PointerUse;

typedef struct {
    PointsToSet *result;
    PointsToSet *variable_arguments; // points to the variable arguments
} FunctionSets;

// Library functions that neither capture a pointer nor copy one.
static const char *const non_capturing_functions[] = {
    "free",
    "memset",
    "memcmp",
    "bcmp",
    "strlen",
    "strnlen",
    "strcmp",
    "strncmp",
    "strcasecmp",
    "strcpy",
    "strncpy",
    "strcat",
    "strncat",
    "stpcpy",
    "strchr",
    "strrchr",
    "strstr",
    "strspn",
    "strcspn",
    "strpbrk",
    "strncasecmp",
    "memchr",
    "puts",
    "fputs",
    "printf",
    "fprintf",
    "sprintf",
    "snprintf",
    "vprintf",
    "vfprintf",
    "vsprintf",
    "vsnprintf",
    "atoi",
    "__assert_fail",
    "__printf_chk",
    "__snprintf_chk",
    "__fprintf_chk",
    "ns_resume",
    "ns_cancel",
    "ns_task_status",
    "pthread_mutex_init",
    "pthread_mutex_lock",
    "pthread_mutex_unlock",
    nullptr,
};
static const char *const allocators[] = {"malloc", "calloc", "realloc", "aligned_alloc", nullptr};
static const char *const copiers[] = {"memcpy", "memmove", nullptr};

static FunctionSets *get_function_sets(PointsToAnalysis *analysis, IrValue function) {
    FunctionSets *function_sets = g_hash_table_lookup(analysis->function_sets, function);
    if (!function_sets) {
        function_sets = ARENA_NEW(analysis->arena, FunctionSets, 1);
        function_sets->result = solver_new_set(analysis->solver);
        if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
            function_sets->variable_arguments = analysis_new_object(analysis, false);
        g_hash_table_insert(analysis->function_sets, function, function_sets);
    }
    return function_sets;
}

static PointsToSet *get_argument_set(PointsToAnalysis *analysis, IrValue call, unsigned index) {
    return analysis_get_set(analysis, LLVMGetOperand(call, index));
}

static void pass_argument(PointsToAnalysis *analysis, IrValue function, unsigned index,
                          PointsToSet *argument) {
    if (index < LLVMCountParams(function))
        solver_copy(analysis->solver, analysis_get_set(analysis, LLVMGetParam(function, index)),
                    argument);
    else
        solver_store(analysis->solver, argument,
                     get_function_sets(analysis, function)->variable_arguments, ANY_OFFSET, 1,
                     HINT_NONE);
}

static void add_own_call(PointsToAnalysis *analysis, IrValue call, IrValue function) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        PointsToSet *argument = get_argument_set(analysis, call, i);
        pass_argument(analysis, function, i, argument);
        // The members of a struct passed by value lie among the variable arguments themselves.
        if (i >= LLVMCountParams(function) && ir_get_byval_type(call, i)) {
            PointsToSet *members = solver_new_set(analysis->solver);
            solver_load(analysis->solver, members, argument, ANY_OFFSET, 1, HINT_NONE);
            pass_argument(analysis, function, i, members);
        }
    }
    if (types_is_pool_allocator(analysis, function) && ir_is_pointer(call))
        solver_add_object(analysis->solver, analysis_get_set(analysis, call),
                          solver_new_pool_block(analysis->solver));
    else
        solver_copy(analysis->solver, analysis_get_set(analysis, call),
                    get_function_sets(analysis, function)->result);
}

static void add_native_call(PointsToAnalysis *analysis, IrValue call) {
    PointsToSolver *solver = analysis->solver;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (types_may_escape(analysis, LLVMGetOperand(call, i)))
            solver_copy(solver, solver_get_escaped_set(solver),
                        get_argument_set(analysis, call, i));
    solver_copy(solver, analysis_get_set(analysis, call), solver_get_unknown_set(solver));
}

static void derive_result(PointsToAnalysis *analysis, IrValue call, unsigned arguments,
                          Offsets shift) {
    for (unsigned i = 0; i < MIN(arguments, LLVMGetNumArgOperands(call)); i++)
        solver_shift(analysis->solver, analysis_get_set(analysis, call),
                     get_argument_set(analysis, call, i), shift, HINT_NONE);
}

static PointerUse *add_use(PointsToAnalysis *analysis, IrValue pointer, GraphCall *call,
                           IrValue argument) {
    PointerUse *use = ARENA_NEW(analysis->arena, PointerUse, 1);
    *use = (PointerUse){.call = call,
                        .argument = argument,
                        .targets = call ? call->targets : arena_new_list(analysis->arena)};
    g_ptr_array_add(analysis->uses, use);
    solver_watch(analysis->solver, analysis_get_set(analysis, pointer), use);
    PointsToSet *punned = g_hash_table_lookup(analysis->punned_callees, pointer);
    if (punned) {
        PointerUse *punned_use = ARENA_NEW(analysis->arena, PointerUse, 1);
        *punned_use = (PointerUse){.call = call, .targets = use->targets, .is_punned = true};
        solver_watch(analysis->solver, punned, punned_use);
    }
    return use;
}

static void add_intrinsic(PointsToAnalysis *analysis, IrValue call) {

    if (LLVMIsAMemCpyInst(call) || LLVMIsAMemMoveInst(call))
        analysis_copy_memory(analysis, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
                             LLVMGetOperand(call, 2));
    else if (ir_calls_prefix(call, "llvm.va_copy"))
        analysis_copy_memory(analysis, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), nullptr);
    else if (ir_calls_prefix(call, "llvm.va_start"))
        solver_store(analysis->solver,
                     get_function_sets(analysis, ir_get_parent_function(call))->variable_arguments,
                     get_argument_set(analysis, call, 0), ANY_OFFSET, 1, HINT_NONE);
    else if (ir_calls_prefix(call, "llvm.threadlocal"))
        derive_result(analysis, call, 1, OFFSET(0));
    else if (ir_calls_prefix(call, "llvm.masked") || ir_calls_prefix(call, "llvm.x86") ||
             ir_calls_prefix(call, "llvm.aarch64") || ir_calls_prefix(call, "llvm.arm") ||
             ir_calls_prefix(call, "llvm.load") || ir_calls_prefix(call, "llvm.init"))
        add_native_call(analysis, call);
    else
        derive_result(analysis, call, G_MAXUINT, ANY_OFFSET);
}

// An address that is printed can be read back.
static void add_printed_addresses(PointsToAnalysis *analysis, IrValue call) {
    PointsToSolver *solver = analysis->solver;
    bool prints_pointers = false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        IrValue argument = LLVMGetOperand(call, i);
        bool is_address = ir_is_pointer(argument)
                              ? prints_pointers
                              : LLVMIsAPtrToIntInst(argument) || LLVMIsAConstantExpr(argument);
        if (types_may_escape(analysis, argument))
            (is_address ? solver_copy : solver_copy_functions)(
                solver, solver_get_escaped_set(solver), get_argument_set(analysis, call, i));
        IrValue text = LLVMIsAGlobalVariable(argument) ? LLVMGetInitializer(argument) : nullptr;
        size_t length;
        if (text && LLVMIsAConstantDataArray(text) && LLVMIsConstantString(text)) {
            const char *format = LLVMGetAsString(text, &length);
            prints_pointers |= memmem(format, length, "%p", 2) != nullptr;
        }
    }
}

static void add_library_call(PointsToAnalysis *analysis, IrValue call, const char *name) {
    unsigned count = LLVMGetNumArgOperands(call);
    if (strcmp(name, "ns_task_init") == 0 && count == 4) {
        PointerUse *use =
            add_use(analysis, LLVMGetOperand(call, 2), nullptr, LLVMGetOperand(call, 3));
        use->handle = solver_new_object(analysis->solver, true);
        solver_add_object(analysis->solver, analysis_get_set(analysis, call), use->handle);
    } else if (strcmp(name, "ns_task_size") == 0 && count == 1) {
        add_use(analysis, LLVMGetOperand(call, 0), nullptr, nullptr);
    } else if (strcmp(name, TASK_MEMORY_MARKER) == 0) {
        add_use(analysis, LLVMGetOperand(call, 1), nullptr, nullptr);
    } else if (g_strv_contains(allocators, name)) {
        solver_copy(analysis->solver, analysis_get_set(analysis, call),
                    analysis_new_object(analysis, false));
        derive_result(analysis, call, strcmp(name, "realloc") == 0, OFFSET(0));
    } else if (g_strv_contains(copiers, name) && count == 3) {
        analysis_copy_memory(analysis, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
                             LLVMGetOperand(call, 2));
        derive_result(analysis, call, 1, OFFSET(0));
    } else if (g_strv_contains(non_capturing_functions, name)) {
        derive_result(analysis, call, ir_is_pointer(call), ANY_OFFSET);
        if (strstr(name, "printf"))
            add_printed_addresses(analysis, call);
    } else {
        add_native_call(analysis, call);
    }
}

static void add_function(PointsToAnalysis *analysis, GraphNode *node) {
    EACH_BLOCK (block, node->function)
        EACH_INSTRUCTION (instruction, block) {
            IrValue callee = ir_get_callee(instruction);
            if (LLVMIsAReturnInst(instruction) && LLVMGetNumOperands(instruction))
                solver_copy(analysis->solver, get_function_sets(analysis, node->function)->result,
                            get_argument_set(analysis, instruction, 0));
            else if (!ir_is_call(instruction))
                analysis_add_instruction(analysis, instruction);
            else if (LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
                add_native_call(analysis, instruction);
            else if (callee && graph_find_node(analysis->graph, callee))
                add_own_call(analysis, instruction, callee);
            else if (callee && LLVMGetIntrinsicID(callee))
                add_intrinsic(analysis, instruction);
            else if (callee)
                add_library_call(analysis, instruction, ir_get_name(callee));
        }
    EACH (GraphCall *, call, node->calls)
        if (call->indirect)
            add_use(analysis, LLVMGetCalledValue(call->instruction), call, nullptr);
}

static bool is_word(const Ir *ir, IrType type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMPointerTypeKind ||
           (kind == LLVMIntegerTypeKind && ir_get_size(ir, type) <= ir->word_bytes);
}

// Loosely, a call may ignore a result, pass spare arguments, and mix integers with pointers, as
// casts between function types do in real programs.
static bool can_call(const Ir *ir, const PointerUse *use, IrValue function, bool allows_casts) {
    IrType type = LLVMGlobalGetValueType(function), result = LLVMGetReturnType(type);
    unsigned parameters = LLVMCountParams(function);
    if (!use->call)
        return allows_casts
                   ? parameters <= 1
                   : type == LLVMFunctionType(ir->void_type, (IrType[]){ir->pointer}, 1, false);
    IrValue call = use->call->instruction;
    unsigned arguments = LLVMGetNumArgOperands(call);
    if (parameters > arguments ||
        (parameters < arguments && !allows_casts && !LLVMIsFunctionVarArg(type)))
        return false;
    for (unsigned i = 0; i < parameters; i++) {
        IrType expected_type = LLVMTypeOf(LLVMGetParam(function, i));
        IrType actual_type = LLVMTypeOf(LLVMGetOperand(call, i));
        if ((expected_type != actual_type &&
             !(allows_casts && is_word(ir, expected_type) && is_word(ir, actual_type))) ||
            !ir_get_byval_type(call, i) != !ir_get_byval_type(function, i))
            return false;
    }
    IrType expected = LLVMTypeOf(call);
    return result == expected || (allows_casts && (ir_is_void(expected) ||
                                                   (is_word(ir, expected) && ir_is_void(result)) ||
                                                   (is_word(ir, expected) && is_word(ir, result))));
}

bool points_to_matches_abi(const Ir *ir, IrValue call, IrValue function) {
    return can_call(ir, &(PointerUse){.call = &(GraphCall){.instruction = call}}, function, true) &&
           (LLVMCountParams(function) == LLVMGetNumArgOperands(call) ||
            LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)));
}

static void mark_escaped(PointsToAnalysis *analysis, GraphNode *node) {
    if (!node || node->escapes)
        return;
    node->escapes = true;
    PointsToSolver *solver = analysis->solver;
    for (unsigned i = 0; i <= LLVMCountParams(node->function); i++)
        pass_argument(analysis, node->function, i, solver_get_unknown_set(solver));
    if (!analysis->uses_types ||
        LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(node->function))) !=
            LLVMIntegerTypeKind)
        solver_copy(solver, solver_get_escaped_set(solver),
                    get_function_sets(analysis, node->function)->result);
}

static void mark_use_open(PointsToAnalysis *analysis, PointerUse *use) {
    if (use->call && !use->call->open)
        add_native_call(analysis, use->call->instruction);
    if (use->call)
        use->call->open = true;
    else if (use->argument)
        solver_copy(analysis->solver, solver_get_escaped_set(analysis->solver),
                    analysis_get_set(analysis, use->argument));
}

// The watch of the escaped set is nullptr.
static void add_target(void *context, void *watch, unsigned index) {
    PointsToAnalysis *analysis = context;
    PointerUse *use = watch;
    GraphNode *node = index >= SOLVER_OPAQUE
                          ? nullptr
                          : graph_find_node(analysis->graph, analysis->functions->pdata[index]);
    if (use && use->is_punned &&
        (index >= SOLVER_OPAQUE || !points_to_matches_abi(analysis->ir, use->call->instruction,
                                                          analysis->functions->pdata[index])))
        return;
    if (!use) {
        mark_escaped(analysis, node);
    } else if (!node && index < SOLVER_OPAQUE && use->call && analysis->uses_types &&
               can_call(analysis->ir, use, analysis->functions->pdata[index], true)) {
        IrValue function = analysis->functions->pdata[index];
        if (!g_ptr_array_find(use->call->native_targets, function, nullptr)) {
            g_ptr_array_add(use->call->native_targets, function);
            add_library_call(analysis, use->call->instruction, ir_get_name(function));
        }
    } else if (!node || !can_call(analysis->ir, use, node->function, true)) {
        // A call that fits no convention of ours still works as it would natively.
        use->unknown |= index == SOLVER_UNKNOWN;
        mark_use_open(analysis, use);
        if (use->call)
            mark_escaped(analysis, node);
    } else {
        g_ptr_array_add(use->targets, node);
        if (use->call)
            add_own_call(analysis, use->call->instruction, node->function);
        else if (use->argument)
            pass_argument(analysis, node->function, 0, analysis_get_set(analysis, use->argument));
    }
}

static bool is_address_taken(IrValue function) {
    EACH_USE (use, function) {
        IrValue user = LLVMGetUser(use);
        if (!ir_is_call(user) || LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1) != use)
            return true;
    }
    return false;
}

static void solve_constraints(PointsToAnalysis *analysis) {
    PointsToSolver *solver =
        solver_new(analysis->arena, analysis->functions->len, add_target, analysis);
    analysis->solver = solver;
    if (analysis->uses_types)
        types_start(analysis);
    solver_watch(solver, solver_get_escaped_set(solver), nullptr);
    EACH_INDEXED (IrValue, function, function_index, analysis->functions)
        solver_add_function(solver, analysis_get_set(analysis, function), function_index);
    analysis_add_globals(analysis);
    EACH (GraphNode *, node, analysis->graph->nodes) {
        add_function(analysis, node);
        if (!ir_is_local(node->function))
            mark_escaped(analysis, node);
    }
    solver_run(solver);
    // A pointer that is cast from a plain integer, such as a device's address, is unknown.
    EACH (PointsToSet *, cast, analysis->casts)
        if (cast && solver_is_empty(cast))
            solver_copy(solver, cast,
                        analysis->uses_types ? analysis->foreign : solver_get_unknown_set(solver));
    solver_run(solver);
}

static gint compare_symbols(gconstpointer left, gconstpointer right) {
    return strcmp(ir_get_name((*(GraphNode *const *)left)->function),
                  ir_get_name((*(GraphNode *const *)right)->function));
}

static void finish_use(PointsToAnalysis *analysis, PointerUse *use, const GPtrArray *escaped) {
    if (use->unknown)
        EACH (GraphNode *, node, escaped)
            if (can_call(analysis->ir, use, node->function, false))
                g_ptr_array_add(use->targets, node);
    g_ptr_array_sort(use->targets, compare_symbols);
    if (analysis->uses_types && use->call && !use->targets->len && !use->call->native_targets->len)
        use->call->open |= !types_is_never_called(analysis, use->call->instruction);
    guint kept = 0;
    EACH (GraphNode *, node, use->targets) {
        node->is_task |= !use->call;
        if (kept == 0 || use->targets->pdata[kept - 1] != node)
            use->targets->pdata[kept++] = node;
    }
    g_ptr_array_set_size(use->targets, (gint)kept);
}

static void find_resumed(PointsToAnalysis *analysis, const char *name) {
    g_autoptr(GPtrArray) calls = ir_list_calls_to(analysis->ir, name);
    EACH (IrValue, call, calls) {
        GraphNode *node = graph_find_node(analysis->graph, ir_get_parent_function(call));
        const PointsToSet *handle =
            LLVMGetNumArgOperands(call) ? get_argument_set(analysis, call, 0) : nullptr;
        EACH (PointerUse *, use, analysis->uses)
            if (node && handle && use->handle && solver_may_point_to(handle, use->handle))
                g_ptr_array_extend(node->resumes, use->targets, nullptr, nullptr);
    }
}

void points_to_resolve(Ir *ir, CallGraph *graph, bool uses_types) {
    g_autoptr(Arena) arena = arena_new();
    PointsToAnalysis analysis = {.ir = ir,
                                 .graph = graph,
                                 .arena = arena,
                                 .sets = arena_new_table(arena),
                                 .functions = arena_new_list(arena),
                                 .function_sets = arena_new_table(arena),
                                 .uses = arena_new_list(arena),
                                 .casts = arena_new_list(arena),
                                 .uses_types = uses_types,
                                 .punned_callees = arena_new_table(arena)};
    g_autoptr(GHashTable) members = analysis.members = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_FUNCTION (function, ir) {

        if (!is_address_taken(function))
            continue;
        g_ptr_array_add(analysis.functions, function);
        if (graph_find_node(graph, function))
            graph_find_node(graph, function)->address_taken = true;
    }
    solve_constraints(&analysis);
    GPtrArray *escaped = arena_new_list(arena);
    EACH (GraphNode *, node, graph->nodes)
        if (node->escapes && node->address_taken)
            g_ptr_array_add(escaped, node);
    EACH (PointerUse *, use, analysis.uses)
        finish_use(&analysis, use, escaped);
    find_resumed(&analysis, "ns_resume");
    find_resumed(&analysis, "ns_cancel");
}
