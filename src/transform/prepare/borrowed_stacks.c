// Lets a task wait under native code. A native call that can reach a suspending callback runs on a
// stack that is borrowed for that call, and the task suspends for as long as that stack does.
#include "ir/build.h"
#include "ir/dispatch.h"
#include "ir/unit.h"
#include "support/string_match.h"
#include "transform/prepare/prepare.h"

constexpr uint64_t DEFAULT_STACK_BYTES = 256 * 1024;

// These call their callback before they return, and keep no pointer to it.
static bool calls_back_at_once(IrValue callee) {
    return IS_ONE_OF(ir_get_name(callee), "qsort", "qsort_r", "bsearch", "lfind", "lsearch",
                     "tsearch", "tfind", "tdelete", "twalk", "twalk_r", "tdestroy", "ftw", "nftw",
                     "scandir", "glob", "dl_iterate_phdr", "pthread_once", "call_once");
}

// These never call it within a task's call.
static bool calls_back_elsewhere(IrValue callee) {
    return IS_ONE_OF(ir_get_name(callee), "pthread_create", "thrd_create", "signal",
                     "__sysv_signal", "atexit");
}

typedef struct {
    Ir *ir;
    const CallGraph *graph;
    GHashTable *calls; // native calls that are given a suspending callback, and call it at once
    GHashTable *registrars;   // GraphNode: functions that give one to a library that may keep it
    bool has_static_callback; // a global's initializer names one
} Callbacks;

static void classify_uses(Callbacks *callbacks, IrValue callback) {
    EACH_USE (use, callback) {
        IrValue user = LLVMGetUser(use), callee = ir_get_callee(user);
        if (!LLVMIsAInstruction(user))
            callbacks->has_static_callback = true;
        else if (callee && calls_back_at_once(callee))
            g_hash_table_add(callbacks->calls, user);
        else if (callee != callback && !(callee && calls_back_elsewhere(callee)))
            g_hash_table_add(callbacks->registrars,
                             graph_find_node(callbacks->graph, ir_get_parent_function(user)));
    }
}

// The C library's headers mark as nounwind what never calls back, and of the rest that LLVM knows,
// only stdio can, for a stream from fopencookie.
static bool may_call_kept_callback(const Ir *ir, IrValue call) {
    IrValue callee = ir_get_callee(call);
    if (ir_get_attribute(call, IR_FUNCTION, "nounwind") || LLVMGetIntrinsicID(callee) ||
        ir_has_attribute(call, "noreturn") ||
        STARTS_WITH(ir_get_name(callee), "ns_", "ns.", "__cxa_"))
        return false;
    bool has_pointer = false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        has_pointer |= ir_is_pointer(LLVMGetOperand(call, i));
    return has_pointer &&
           (!ir_has_attribute(callee, "nofree") || ir_uses_function(ir, "fopencookie"));
}

// Returns the functions whose native calls may reach a callback that a library has kept: those of
// the tasks that register one, or of all tasks if one is registered elsewhere.
static GPtrArray *find_exposed_functions(Arena *arena, const Callbacks *callbacks,
                                         const GPtrArray *tasks) {
    GPtrArray *exposed = arena_new_list(arena);
    g_autoptr(GHashTable) in_tasks = g_hash_table_new(nullptr, nullptr);
    EACH (GraphNode *, task, tasks) {
        g_autoptr(GPtrArray) reached = g_ptr_array_new();
        g_ptr_array_add(reached, task);
        graph_close_over_calls(callbacks->graph, reached);
        bool registers = false;
        EACH (GraphNode *, node, reached)
            if (g_hash_table_contains(callbacks->registrars, node)) {
                registers = true;
                g_hash_table_add(in_tasks, node);
            }
        if (registers)
            g_ptr_array_add(exposed, task);
    }
    if (callbacks->has_static_callback ||
        g_hash_table_size(in_tasks) < g_hash_table_size(callbacks->registrars)) {
        g_ptr_array_set_size(exposed, 0);
        g_ptr_array_extend(exposed, (GPtrArray *)tasks, nullptr, nullptr);
    }
    return exposed;
}

static void build_invoke(Ir *ir, IrValue call, IrBlock next, IrBlock pad) {
    ir_remove_attribute(ir_get_callee(call), IR_FUNCTION, "nounwind");
    ir_convert_to_invoke(ir, call, next, pad);
}

// Resumes the stack, and suspends the task, until the call has ended. Leaves the builder there.
static void build_resume_loop(Ir *ir, IrValue stack, IrBlock pad) {
    IrBlock loop = ir_new_block(ir), test = ir_new_block(ir);
    ir_build_join(ir, loop);
    build_invoke(ir, ir_build_named_call(ir, "ns_stack_resume", ir->integer, VALUES(stack)), test,
                 pad);
    IrValue is_suspended = LLVMGetBasicBlockTerminator(loop);
    ir_position_at_end(ir, test);
    IrBlock ended = ir_build_if(ir, LLVMBuildIsNotNull(ir->builder, is_suspended, ""));
    build_invoke(ir, ir_build_named_call(ir, "ns_suspend", ir->void_type, nullptr, 0), loop, pad);
    ir_position_at_end(ir, ended);
    ir_build_named_call(ir, "ns_stack_free", ir->void_type, VALUES(stack));
}

// void ns.borrow(void (*thunk)(void *), void *arguments)
static IrValue build_borrow_function(Ir *ir, uint64_t stack_bytes) {
    IrValue function = ir_new_function(
        ir, "ns.borrow", LLVMFunctionType(ir->void_type, TYPES(ir->pointer, ir->pointer), false));
    ir_inherit_processor(ir, function);
    ir_set_personality(ir, function);
    IrValue stack = ir_build_named_call(ir, "ns_stack_new", ir->pointer,
                                        VALUES(LLVMGetParam(function, 0), LLVMGetParam(function, 1),
                                               ir_const_word(ir, stack_bytes)));
    IrBlock pad = ir_new_block(ir);
    build_resume_loop(ir, stack, pad);
    LLVMBuildRetVoid(ir->builder);
    // The callback's cleanups run first, and may suspend.
    ir_position_at_end(ir, pad);
    IrValue exception = LLVMBuildLandingPad(ir->builder, ir_get_exception_type(ir), nullptr, 0, "");
    LLVMSetCleanup(exception, true);
    ir_build_named_call(ir, "ns_stack_cancel", ir->void_type, VALUES(stack));
    build_resume_loop(ir, stack, pad);
    LLVMBuildResume(ir->builder, exception);
    return function;
}

// Its parameter points to the callee and the arguments of `direct`, then to space for its result.
static IrValue build_thunk(Ir *ir, IrValue direct, IrType record_type) {
    unsigned count = LLVMCountParams(direct);
    IrValue thunk = ir_new_function(ir, "ns.borrowed_call",
                                    LLVMFunctionType(ir->void_type, &ir->pointer, 1, false));
    ir_inherit_attributes(thunk, direct);
    IrValue record = LLVMGetFirstParam(thunk);
    g_autofree IrValue *arguments = g_new(IrValue, count);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = ir_build_load(ir, LLVMStructGetTypeAtIndex(record_type, i),
                                     LLVMBuildStructGEP2(ir->builder, record_type, record, i, ""));
    IrValue result = ir_build_call(ir, direct, arguments, count);
    if (!ir_is_void(LLVMTypeOf(result)))
        ir_build_store(ir, result,
                       LLVMBuildStructGEP2(ir->builder, record_type, record, count, ""));
    LLVMBuildRetVoid(ir->builder);
    return thunk;
}

static void borrow_stack(Ir *ir, IrValue borrow, IrValue call) {
    IrValue direct = dispatch_new_function(ir, call);
    dispatch_forward(ir, call, LLVMGetCalledValue(call));
    unsigned count = LLVMCountParams(direct);
    bool has_result = !ir_is_void(LLVMTypeOf(call));
    g_autofree IrType *types = g_new(IrType, count + 1);
    LLVMGetParamTypes(LLVMGlobalGetValueType(direct), types);
    types[count] = LLVMTypeOf(call);
    IrType record_type = LLVMStructTypeInContext(ir->context, types, count + has_result, false);
    IrValue thunk = build_thunk(ir, direct, record_type);

    IrValue wrapper = dispatch_new_function(ir, call), record = ir_new_alloca(ir, record_type, 0);
    for (unsigned i = 0; i < count; i++)
        ir_build_store(ir, LLVMGetParam(wrapper, i),
                       LLVMBuildStructGEP2(ir->builder, record_type, record, i, ""));
    ir_build_call(ir, borrow, VALUES(thunk, record));
    LLVMBuildRet(
        ir->builder,
        has_result ? ir_build_load(ir, types[count],
                                   LLVMBuildStructGEP2(ir->builder, record_type, record, count, ""))
                   : nullptr);
    dispatch_replace_call(ir, call, wrapper);
}

static bool is_library_function(const Ir *ir, const GraphNode *node) {
    return unit_get_options(ir, node->function).level == UNIT_LIBRARY;
}

// Appends the native calls that need a stack, among those that `roots` reach.
static void collect_calls(const Callbacks *callbacks, GPtrArray *roots, bool is_exposed,
                          GPtrArray *calls) {
    graph_close_over_calls(callbacks->graph, roots);
    EACH (const GraphNode *, node, roots) {
        if (is_library_function(callbacks->ir, node))
            continue;
        EACH_BLOCK (block, node->function)
            EACH_INSTRUCTION (call, block) {
                IrValue callee = ir_get_callee(call);
                if (!callee || !LLVMIsDeclaration(callee))
                    continue;
                bool is_given = g_hash_table_contains(callbacks->calls, call);
                if (is_exposed ? !is_given && may_call_kept_callback(callbacks->ir, call)
                               : is_given)
                    g_ptr_array_add(calls, call);
            }
    }
}

// A function that makes one of these calls will suspend, and so will its callers.
static void mark_suspending(const CallGraph *graph, const GPtrArray *calls, bool *suspends) {
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    EACH (IrValue, call, calls)
        g_ptr_array_add(pending, graph_find_node(graph, ir_get_parent_function(call)));
    EACH (const GraphNode *, node, pending)
        if (!suspends[node->index]) {
            suspends[node->index] = true;
            g_ptr_array_extend(pending, node->callers, nullptr, nullptr);
        }
}

static GPtrArray *find_calls(Arena *arena, Ir *ir, const CallGraph *graph, const bool *suspends) {
    Callbacks callbacks = {ir, graph, arena_new_table(arena), arena_new_table(arena), false};
    GPtrArray *tasks = arena_new_list(arena), *roots = arena_new_list(arena),
              *calls = arena_new_list(arena);
    bool has_callbacks = false;
    EACH (GraphNode *, node, graph->nodes) {
        bool is_callback = !node->is_task && suspends[node->index] && node->escapes &&
                           node->address_taken && !is_library_function(ir, node);
        if (is_callback)
            classify_uses(&callbacks, node->function);
        // A callback runs in a task, so its own native calls may need a stack too.
        if (is_callback || node->is_task)
            g_ptr_array_add(tasks, node);
        if (node->is_task || (node->escapes && node->address_taken))
            g_ptr_array_add(roots, node);
        has_callbacks |= is_callback;
    }
    if (!has_callbacks)
        return calls;
    ir_run_passes(ir, "inferattrs", false);
    collect_calls(&callbacks, find_exposed_functions(arena, &callbacks, tasks), true, calls);
    collect_calls(&callbacks, roots, false, calls);
    return calls;
}

void prepare_borrow_stacks(Ir *ir, const Settings *settings) {
    g_autoptr(Arena) arena = arena_new();
    const CallGraph *graph = graph_build(ir);
    bool *suspends = ARENA_NEW(arena, bool, graph->nodes->len);
    EACH (const GraphNode *, node, graph->nodes)
        suspends[node->index] = node->suspends;
    GPtrArray *calls = nullptr;
    for (guint known_count = 0; (calls = find_calls(arena, ir, graph, suspends))->len > known_count;
         known_count = calls->len)
        mark_suspending(graph, calls, suspends);
    if (!calls->len)
        return;
    IrValue borrow = build_borrow_function(
        ir, settings->borrowed_stack_bytes ? settings->borrowed_stack_bytes : DEFAULT_STACK_BYTES);
    EACH (IrValue, call, calls)
        borrow_stack(ir, borrow, call);
}
