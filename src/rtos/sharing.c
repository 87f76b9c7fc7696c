// Decides which tasks share the stack of their priority. A task that is pre-empted keeps that
// stack, so the others must be able to wait until it suspends. That holds if no task can stop it or
// change its priority, if it suspends soon, and if it never suspends with a mutex: a task with no
// stack must not inherit a priority. Whatever is in doubt gets a private stack.
#include "ir/cfg.h"
#include "ir/debug.h"
#include "rtos/internal.h"
#include "support/string_match.h"

// A task's state is HOLDS_MUTEX, plus DEPTH_UNIT for each open critical section or suspension of
// the scheduler. A StateSet has a bit for each state.
constexpr unsigned HOLDS_MUTEX = 1;
constexpr unsigned DEPTH_UNIT = 2;
constexpr unsigned STATE_COUNT = 16;
typedef uint32_t StateSet;

typedef struct {
    StateSet exits[STATE_COUNT]; // by the state at the call
    StateSet analyzed;
    bool is_active;
} Summary;

typedef struct {
    Ir *ir;
    Arena *arena;
    GHashTable *summaries;
    const char *reason; // the first against sharing
} Analysis;

static void reject_function(Analysis *analysis, IrValue function, const char *problem) {
    if (!analysis->reason)
        analysis->reason = arena_printf(analysis->ir->arena, "'%s' %s",
                                        debug_get_function_name(analysis->ir, function), problem);
}

static bool is_creation_of(IrValue value, bool of_mutex) {
    return of_mutex ? ir_calls_prefix(value, "xQueueCreateMutex")
                    : ir_calls_prefix(value, "xQueueGenericCreate") ||
                          ir_calls_prefix(value, "xQueueCreateCountingSemaphore");
}

// Whether the handle comes from a variable that only ever holds this kind of semaphore.
static bool is_known_handle(IrValue handle, bool is_mutex) {
    IrValue variable = LLVMIsALoadInst(handle) ? LLVMGetOperand(handle, 0) : nullptr;
    if (!LLVMIsAGlobalVariable(variable))
        return is_creation_of(handle, is_mutex);
    if (!ir_is_local(variable) || !LLVMIsNull(LLVMGetInitializer(variable)))
        return false;
    EACH_USE (use, variable) {
        IrValue user = LLVMGetUser(use);
        if (!LLVMIsALoadInst(user) &&
            !(LLVMIsAStoreInst(user) && (LLVMIsNull(LLVMGetOperand(user, 0)) ||
                                         is_creation_of(LLVMGetOperand(user, 0), is_mutex))))
            return false;
    }
    return true;
}

static bool may_take_mutex(const Ir *ir, IrValue call) {
    return (ir_calls_prefix(call, "xQueueSemaphoreTake") ||
            ir_calls_prefix(call, "xQueueTakeMutexRecursive")) &&
           (LLVMGetNamedFunction(ir->module, "xQueueCreateMutex") ||
            LLVMGetNamedFunction(ir->module, "xQueueCreateMutexStatic")) &&
           !is_known_handle(LLVMGetOperand(call, 0), false);
}

// Whether the kernel's function may call a function of the application's that blocks.
static bool may_block_in_hook(const Ir *ir, IrValue function, GHashTable *visited) {
    if (!rtos_is_kernel(ir, function) || !g_hash_table_add(visited, function))
        return !rtos_is_kernel(ir, function) && blocking_is_marked(ir, function);
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (call, block)
            if (ir_is_call(call) && !LLVMIsAInlineAsm(LLVMGetCalledValue(call)) &&
                (!ir_get_callee(call) || may_block_in_hook(ir, ir_get_callee(call), visited)))
                return true;
    return false;
}

static unsigned apply_kernel_call(Analysis *analysis, IrValue call, unsigned state) {
    Ir *ir = analysis->ir;
    IrValue callee = ir_get_callee(call), caller = ir_get_parent_function(call);
    const char *name = ir_get_name(callee);
    if (IS_ONE_OF(name, "vPortEnterCritical", "vTaskSuspendAll", "ns_rtos_lock",
                  "ns_rtos_disable_interrupts"))
        return state + DEPTH_UNIT;
    if (IS_ONE_OF(name, "vPortExitCritical", "xTaskResumeAll", "ns_rtos_unlock"))
        return state - DEPTH_UNIT;
    if (g_str_equal(name, "ns_rtos_enable_interrupts"))
        return STATE_COUNT;
    if (may_block_in_hook(ir, callee, arena_new_table(analysis->arena)))
        reject_function(analysis, caller, "makes a call whose hook may block");
    if (may_take_mutex(ir, call) && state & HOLDS_MUTEX)
        reject_function(analysis, caller, "may take a second mutex");
    if (blocking_is_call(ir, call) && state)
        reject_function(analysis, caller,
                        state & HOLDS_MUTEX ? "may block while it holds a mutex"
                                            : "may block in a critical section");
    if (IS_ONE_OF(name, "xQueueSemaphoreGive", "xQueueGiveMutexRecursive") &&
        is_known_handle(LLVMGetOperand(call, 0), true))
        return state & ~HOLDS_MUTEX;
    return may_take_mutex(ir, call) ? state | HOLDS_MUTEX : state;
}

// The C library's functions that end without the help of another task, and call nothing of the
// program's but its locks.
static bool is_self_contained(const Ir *ir, IrValue function) {
    EACH_FUNCTION (lock, ir)
        if (STARTS_WITH(ir_get_name(lock), "__malloc_lock", "__retarget_lock_acquire") &&
            blocking_is_marked(ir, lock))
            return LLVMGetIntrinsicID(function);
    return LLVMGetIntrinsicID(function) ||
           g_regex_match_simple(
               "^(mem(cpy|move|set|cmp|chr)|str(n?(len|cpy|cat|cmp)|r?chr|str|tou?l)|v?sn?i?printf|"
               "atoi|l?abs|__errno|"
               "(sqrt|a?(sin|cos|tan)|atan2|exp|log|log10|pow|fabs|floor|ceil|round|fmod)f?)$",
               ir_get_name(function), 0, 0);
}

static unsigned apply_assembly(Analysis *analysis, IrValue call, unsigned state) {
    size_t length;
    const char *text = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
    if (IS_ONE_OF(text, "cpsid i", "cpsie i"))
        return g_str_equal(text, "cpsid i") ? state + DEPTH_UNIT : state - DEPTH_UNIT;
    if (g_regex_match_simple("cps|msr|svc|csr[^r]|csrr\\w|call|\\bj|\\b(?!bkpt|bfi|bic)b|:", text,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        reject_function(analysis, ir_get_parent_function(call),
                        "has assembly that may branch or mask interrupts");
    return state;
}

static StateSet analyze_function(Analysis *analysis, IrValue function, unsigned state);

static StateSet apply_call(Analysis *analysis, IrValue call, unsigned state) {
    Ir *ir = analysis->ir;
    IrValue callee = ir_get_callee(call), caller = ir_get_parent_function(call);
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call))) {
        state = apply_assembly(analysis, call, state);
    } else if (!callee) {
        reject_function(analysis, caller, "calls through a pointer");
    } else if (LLVMIsDeclaration(callee)) {
        if (!is_self_contained(ir, callee))
            reject_function(analysis, callee, "is native code, which may wait");
    } else if (!rtos_is_kernel(ir, callee)) {
        return analyze_function(analysis, callee, state);
    } else {
        state = apply_kernel_call(analysis, call, state);
    }
    if (state >= STATE_COUNT) {
        reject_function(analysis, caller, "has critical sections that do not pair up");
        return 0;
    }
    return 1U << state;
}

static StateSet apply_call_to_set(Analysis *analysis, IrValue call, StateSet states) {
    StateSet results = 0;
    for (unsigned state = 0; state < STATE_COUNT; state++)
        if (states >> state & 1)
            results |= apply_call(analysis, call, state);
    return results;
}

// The states at the end of a block. If its last call may take a mutex, they depend on the result.
typedef struct {
    IrValue take;
    StateSet after_success, after_failure;
} BlockExit;

// No task waits for one that is ending the program, as after a failed assertion.
static bool ends_program(const Ir *ir, IrBlock block) {
    EACH_INSTRUCTION (call, block) {
        IrValue callee = ir_get_callee(call);
        if (blocking_is_call(ir, call))
            return false;
        if (callee && IS_ONE_OF(ir_get_name(callee), "abort", "exit", "_exit", "_Exit",
                                "__assert_func", "ns_fault"))
            return true;
    }
    return false;
}

static BlockExit analyze_block(Analysis *analysis, IrBlock block, StateSet states) {
    if (ends_program(analysis->ir, block))
        return (BlockExit){};
    BlockExit exit = {nullptr, states, 0};
    EACH_INSTRUCTION (call, block) {
        if (!ir_is_call(call) || ir_calls_prefix(call, "llvm."))
            continue;
        states = exit.after_success | exit.after_failure;
        bool takes = may_take_mutex(analysis->ir, call);
        exit = (BlockExit){takes ? call : nullptr, apply_call_to_set(analysis, call, states),
                           takes ? states : 0};
    }
    return exit;
}

static StateSet get_edge_states(BlockExit exit, IrValue terminator, IrBlock successor) {
    IrBlock on_success = exit.take ? loops_evaluate_branch(terminator, exit.take, 1) : nullptr;
    if (!on_success)
        return exit.after_success | exit.after_failure;
    return (successor == on_success ? exit.after_success : 0) |
           (successor == loops_evaluate_branch(terminator, exit.take, 0) ? exit.after_failure : 0);
}

// Only a function that blocks is copied, and gets a suspension point in its long loops. No time
// slice ends in a critical section.
static void check_long_loop(Analysis *analysis, IrValue function, StateSet states) {
    if (states >> HOLDS_MUTEX & 1)
        reject_function(analysis, function,
                        "has a long loop that may run while the task holds a mutex");
    else if (states & 1 && !blocking_is_marked(analysis->ir, function))
        reject_function(analysis, function, "has a long loop, and never blocks");
}

static StateSet analyze_body(Analysis *analysis, IrValue function, unsigned state) {
    const Cfg *cfg = cfg_build(analysis->arena, function);
    GPtrArray *latches = loops_list_long_latches(analysis->arena, function);
    StateSet *entries = ARENA_NEW(analysis->arena, StateSet, cfg->blocks->len), exits = 0;
    entries[0] = 1U << state;
    for (bool has_changed = true; has_changed && !analysis->reason;) {
        has_changed = false;
        EACH (const CfgBlock *, block, cfg->blocks) {
            BlockExit exit = analyze_block(analysis, block->block, entries[block->index]);
            IrValue terminator = LLVMGetBasicBlockTerminator(block->block);
            StateSet states = exit.after_success | exit.after_failure;
            exits |= LLVMIsAReturnInst(terminator) ? states : 0;
            if (g_ptr_array_find(latches, terminator, nullptr))
                check_long_loop(analysis, function, states);
            EACH (const CfgBlock *, successor, block->successors) {
                StateSet added = get_edge_states(exit, terminator, successor->block);
                has_changed |= (added & ~entries[successor->index]) != 0;
                entries[successor->index] |= added;
            }
        }
    }
    return exits;
}

// LLVM's inliner makes the copy of a function.
static bool can_copy(IrValue function) {
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) || !ir_is_local(function))
        return false;
    EACH_BLOCK (block, function)
        if (LLVMIsAIndirectBrInst(LLVMGetBasicBlockTerminator(block)))
            return false;
    return true;
}

static StateSet analyze_function(Analysis *analysis, IrValue function, unsigned state) {
    Summary *summary = g_hash_table_lookup(analysis->summaries, function);
    if (!summary)
        g_hash_table_insert(analysis->summaries, function,
                            summary = ARENA_NEW(analysis->arena, Summary, 1));
    if (summary->is_active)
        reject_function(analysis, function, "is recursive");
    if (blocking_is_marked(analysis->ir, function) && !can_copy(function))
        reject_function(analysis, function,
                        "blocks, and is variadic, has a computed goto or is used by native code");
    if (!analysis->reason && !(summary->analyzed >> state & 1)) {
        summary->is_active = true;
        summary->exits[state] = analyze_body(analysis, function, state);
        summary->analyzed |= 1U << state;
        summary->is_active = false;
    }
    return summary->exits[state];
}

static bool may_suspend_other_task(const Ir *ir) {
    IrValue function = LLVMGetNamedFunction(ir->module, "vTaskSuspend");
    if (!function || !ir_is_local(function))
        return function;
    EACH_USE (use, function)
        if (ir_get_callee(LLVMGetUser(use)) != function ||
            !LLVMIsNull(LLVMGetOperand(LLVMGetUser(use), 0)))
            return true;
    return false;
}

static bool has_visible_handle(const Ir *ir, const TaskCreation *creation) {
    static const char *const queries[] = {"xTaskGetCurrentTaskHandle", "xTaskGetHandle",
                                          "xQueueGetMutexHolder", "vTaskGetInfo"};
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        if (LLVMGetNamedFunction(ir->module, queries[i]))
            return true;
    return creation->is_static ||
           !LLVMIsNull(LLVMGetOperand(creation->call, CREATE_HANDLE_OR_BUFFER));
}

static const char *find_private_reason(Ir *ir, const TaskCreation *creation) {
    IrValue function = creation->function;
    if (!function || !LLVMIsAConstantInt(LLVMGetOperand(creation->call, CREATE_PRIORITY)) ||
        !creation->requested_bytes)
        return "its function, priority or stack depth is no constant";
    if (LLVMIsDeclaration(function) || rtos_is_kernel(ir, function))
        return "it is native code, or the kernel's";
    if (LLVMCountParams(function) > 1)
        return "its function has several parameters";
    if (creation->is_static && !creation->buffer)
        return "its stack buffer is no static array that only xTaskCreateStatic uses";
    if (LLVMGetNamedFunction(ir->module, "vTaskPrioritySet"))
        return "the program calls vTaskPrioritySet";
    if (may_suspend_other_task(ir) && has_visible_handle(ir, creation))
        return "another task may suspend it";
    g_autoptr(Arena) arena = arena_new();
    Analysis analysis = {ir, arena, arena_new_table(arena), nullptr};
    analyze_function(&analysis, function, 0);
    return analysis.reason || blocking_is_marked(ir, function) ? analysis.reason
                                                               : "it never blocks";
}

static bool is_in_loop(IrValue instruction) {
    g_autoptr(Arena) arena = arena_new();
    const Cfg *cfg = cfg_build(arena, ir_get_parent_function(instruction));
    const CfgBlock *parent = cfg_find_parent_block(cfg, instruction);
    EACH (const CfgBlock *, block, cfg->blocks)
        EACH (const CfgBlock *, successor, block->successors)
            if (parent && successor->index <= parent->index && parent->index <= block->index)
                return true;
    return false;
}

// For one task alone, a private stack is smaller than a stack and a frame.
static bool has_peer(const RtosPlan *plan, const TaskCreation *creation) {
    EACH (const TaskCreation *, other, plan->creations)
        if (!other->private_reason && other->priority == creation->priority &&
            (other != creation || is_in_loop(other->call)))
            return true;
    return false;
}

void sharing_classify_creations(RtosPlan *plan, bool is_allowed) {
    EACH (TaskCreation *, creation, plan->creations)
        creation->private_reason = is_allowed ? find_private_reason(plan->ir, creation)
                                              : "configNOSTACK_SHARE_STACKS is 0";
    EACH (TaskCreation *, creation, plan->creations)
        if (!creation->private_reason && !has_peer(plan, creation))
            creation->private_reason = "no other task of its priority can share a stack";
}
