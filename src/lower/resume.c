// Resuming and cancelling. A task's state identifies its suspend point, so either costs the same at
// any depth. On a host the state indexes a table of functions, and a small task has one for each
// state.
#include "layout/layout.h"
#include "lower/internal.h"
#include "nostack/fault.h"

// A clone group's states times its instructions, up to which each state gets a function of its own.
constexpr int SPECIALIZATION_BUDGET = 12000;

constexpr int MAX_INLINED_WORK = 64; // bytes

// Each takes a task and its state, and returns whether the task is still alive.
static IrValue new_resumer(Lowering *lowering, const char *name, const PlannedFunction *like) {
    Ir *ir = lowering->ir;
    IrValue function = ir_new_function(
        ir, name,
        LLVMFunctionType(ir->bit, TYPES(ir->pointer, lowering->program->state_type), false));
    if (like)
        ir_inherit_attributes(function, like->body);
    ir_remove_attribute(function, IR_FUNCTION, "optnone");
    ir_remove_attribute(function, IR_FUNCTION, "noinline");
    if (!lowering->settings->native_unwinding)
        ir_add_attribute(function, IR_FUNCTION, "nounwind", 0);
    return function;
}

static IrValue get_state_constant(const Lowering *lowering, unsigned state) {
    return LLVMConstInt(lowering->program->state_type, state, false);
}

static void return_is_alive(Ir *ir, bool is_alive) {
    LLVMBuildRet(ir->builder, LLVMConstInt(ir->bit, is_alive, false));
}

static Continuation *new_start_continuation(Lowering *lowering, const ProgramEntry *entry) {
    Ir *ir = lowering->ir;
    const PlannedFunction *function = entry->function;
    Continuation *continuation =
        continuation_new(ir, lowering_get_island(lowering, function), nullptr, 0);
    IrValue argument = ir_build_load(
        ir, ir->pointer,
        ir_build_offset(ir, island_get_base(lowering_get_island(lowering, function), AREA_TASK),
                        layout_get_task_argument_offset(lowering->program)));
    if (LLVMCountParams(function->body))
        argument =
            ir_build_coercion(ir, argument, LLVMTypeOf(LLVMGetFirstParam(function->body)), false);
    calls_start(lowering, entry, &argument);
    return continuation;
}

// With one island, the label of a state is the state itself.
static void label_state(Ir *ir, const IslandGroup *island_group, unsigned state,
                        Continuation *continuation) {
    island_group->labels[state - island_group->clone_group->first_state] = LLVMConstInt(
        island_group->label_type,
        continuation_get_label(ir, continuation, island_group->islands->len == 1 ? state : 0),
        false);
}

void resume_make_continuations(Lowering *lowering, IslandGroup *island_group) {
    Ir *ir = lowering->ir;
    island_group->labels =
        ARENA_NEW(ir->arena, IrValue,
                  island_group->clone_group->end_state - island_group->clone_group->first_state);
    EACH (const ProgramEntry *, entry, island_group->clone_group->entries)
        if (entry->is_task)
            label_state(ir, island_group, entry->state, new_start_continuation(lowering, entry));
    EACH (const PlannedFunction *, function, island_group->clone_group->functions)
        EACH (const CallSite *, site, function->sites) {
            if (site->state)
                label_state(ir, island_group, site->state,
                            lowering->sites[site->index].continuation);
            if (site->state && lowering->sites[site->index].unwind_continuation)
                label_state(ir, island_group, site->state + 1,
                            lowering->sites[site->index].unwind_continuation);
        }
}

static IrValue look_up_label(Lowering *lowering, const IslandGroup *island_group, IrValue state) {
    Ir *ir = lowering->ir;
    if (island_group->islands->len == 1)
        return ir_build_coercion(ir, state, island_group->label_type, false);
    return ir_build_lookup(
        ir,
        ir_add_table(ir, "ns.labels", island_group->labels,
                     island_group->clone_group->end_state - island_group->clone_group->first_state),
        LLVMBuildSub(ir->builder, state,
                     get_state_constant(lowering, island_group->clone_group->first_state), ""));
}

static void end_task(const StubActivation *activation, IrValue state) {
    activation_release(activation, true);
    ir_build_store(activation->lowering->ir, state, activation->arguments[ISLAND_TASK]);
}

static void end_unwound(const StubActivation *activation) {
    const Lowering *lowering = activation->lowering;
    Ir *ir = lowering->ir;
    IrValue exception = activation_load_value(activation, ir->pointer);
    end_task(activation,
             LLVMBuildSelect(ir->builder, ir_build_equals(ir, exception, EXCEPTION_CANCELLED),
                             get_state_constant(lowering, STATE_CANCELLED),
                             get_state_constant(lowering, STATE_FAILED), ""));
    if (lowering->settings->native_unwinding) {
        IrBlock own =
            ir_build_if(ir, LLVMBuildICmp(ir->builder, LLVMIntUGT,
                                          ir_build_coercion(ir, exception, ir->word, false),
                                          ir_const_word(ir, EXCEPTION_POOL_FULL), ""));
        activation_rethrow(ir, exception);
        ir_position_at_end(ir, own);
    }
    return_is_alive(ir, false);
}

static const ProgramEntry *find_first_task(const IslandGroup *island_group) {
    EACH (const ProgramEntry *, entry, island_group->clone_group->entries)
        if (entry->is_task)
            return entry;
    return nullptr;
}

static IrValue build_resumer(Lowering *lowering, const IslandGroup *island_group) {
    Ir *ir = lowering->ir;
    const ProgramEntry *entry = find_first_task(island_group);
    IrValue resumer = new_resumer(
        lowering, arena_printf(ir->arena, "ns.resume.%s", entry->symbol->name), entry->function);
    IrValue task = LLVMGetParam(resumer, 0);
    ir_build_store(ir, get_state_constant(lowering, STATE_RUNNING), task);
    StubActivation activation = activation_begin(lowering, entry, task);
    activation.arguments[ISLAND_LABEL] =
        look_up_label(lowering, island_group, LLVMGetParam(resumer, 1));
    IrValue outcome = activation_run(&activation, nullptr);
    IrBlock ended = ir_build_if(ir, ir_build_equals(ir, outcome, OUTCOME_SUSPENDED));
    activation_release(&activation, false);
    return_is_alive(ir, true);
    ir_position_at_end(ir, ended);
    exception_buffer_check_uncaught(&activation, outcome);
    if (island_group->unwinds) {
        IrBlock returned = ir_build_if(ir, ir_build_equals(ir, outcome, OUTCOME_UNWOUND));
        end_unwound(&activation);
        ir_position_at_end(ir, returned);
    }
    end_task(&activation, get_state_constant(lowering, STATE_RETURNED));
    return_is_alive(ir, false);
    stubs_describe(lowering, resumer, island_group);
    return resumer;
}

static bool is_worth_specializing(const IslandGroup *island_group) {
    uint64_t size = 0;
    EACH (const PlannedFunction *, function, island_group->clone_group->functions)
        size += function->size;
    return island_group->is_inlined &&
           size * (island_group->clone_group->end_state - island_group->clone_group->first_state) <=
               SPECIALIZATION_BUDGET;
}

static IrValue specialize_resumer(Lowering *lowering, const IslandGroup *island_group,
                                  IrValue resumer, unsigned state) {
    Ir *ir = lowering->ir;
    IrValue function =
        new_resumer(lowering, ir_get_name(resumer), find_first_task(island_group)->function);
    ir_add_attribute(resumer, IR_FUNCTION, "alwaysinline", 0);
    LLVMBuildRet(ir->builder, ir_build_call(ir, resumer,
                                            VALUES(LLVMGetParam(function, 0),
                                                   get_state_constant(lowering, state))));
    stubs_describe(lowering, function, island_group);
    return function;
}

static IrValue build_not_waiting(Lowering *lowering) {
    Ir *ir = lowering->ir;
    IrValue function = new_resumer(lowering, "ns.resume.not_waiting", nullptr);
    ir_inherit_processor(ir, function);
    IrValue state = LLVMGetParam(function, 1);
    IrBlock stopped = ir_build_if(ir, ir_build_equals(ir, state, STATE_RUNNING));
    ir_build_fault(ir, NS_FAULT_TASK_RUNNING, "ns_resume");
    ir_position_at_end(ir, stopped);
    IrValue ended =
        LLVMBuildSub(ir->builder, state, get_state_constant(lowering, STATE_RETURNED), "");
    IrBlock unknown = ir_build_if(
        ir, LLVMBuildICmp(ir->builder, LLVMIntULE, ended,
                          get_state_constant(lowering, STATE_FAILED - STATE_RETURNED), ""));
    return_is_alive(ir, false);
    ir_position_at_end(ir, unknown);
    ir_build_fault(ir, NS_FAULT_NOT_A_TASK, "ns_resume");
    return function;
}

// Any byte indexes the table safely, so that a state of one byte needs no check.
static IrValue build_table(Lowering *lowering, IrValue not_waiting, GPtrArray *inlining_targets) {
    unsigned count = MAX(lowering->program->state_count, 1U << 8);
    g_autofree IrValue *rows = g_new(IrValue, count);
    for (unsigned state = 0; state < count; state++)
        rows[state] = not_waiting;
    EACH (IslandGroup *, island_group, lowering->island_groups) {
        if (!island_group->clone_group->has_tasks)
            continue;
        IrValue resumer = build_resumer(lowering, island_group);
        bool specializes = is_worth_specializing(island_group);
        for (unsigned state = island_group->clone_group->first_state;
             state < island_group->clone_group->end_state; state++) {
            rows[state] =
                specializes ? specialize_resumer(lowering, island_group, resumer, state) : resumer;
            if (island_group->is_inlined &&
                (specializes || state == island_group->clone_group->first_state))
                g_ptr_array_add(inlining_targets, rows[state]);
        }
    }
    return ir_add_table(lowering->ir, "ns.resumers", rows, count);
}

static void resume_by_table(Lowering *lowering, IrValue function, IrValue table) {
    Ir *ir = lowering->ir;
    IrValue task = LLVMGetParam(function, 0),
            state = ir_build_load(ir, lowering->program->state_type, task);
    IrValue index = state;
    if (lowering->program->state_type != ir->byte)
        index = LLVMBuildSelect(
            ir->builder,
            LLVMBuildICmp(ir->builder, LLVMIntULT, state,
                          get_state_constant(lowering, lowering->program->state_count), ""),
            state, get_state_constant(lowering, STATE_INVALID), "");
    IrType type =
        LLVMFunctionType(ir->bit, TYPES(ir->pointer, lowering->program->state_type), false);
    tasks_return(ir, LLVMBuildCall2(ir->builder, type, ir_build_lookup(ir, table, index),
                                    VALUES(task, state), ""));
    ir_add_attribute(function, IR_FUNCTION, "alwaysinline", 0);
}

// A scheduler that holds the tasks' code saves no registers to run one, and needs less stack. Its
// frame then always has the tasks' work area, so that must be small.
static bool should_inline_resumer(const Lowering *lowering, const IslandGroup *island_group,
                                  IrValue resume) {
    LLVMUseRef use = LLVMGetFirstUse(resume);
    if (!use || LLVMGetNextUse(use) || !island_group->is_inlined || !ir_is_call(LLVMGetUser(use)) ||
        ir_uses_function(lowering->ir, "ns_cancel"))
        return false;
    IrValue caller = ir_get_parent_function(LLVMGetUser(use));
    const Island *island = island_group->islands->pdata[0];
    return caller != island->function && !ir_has_attribute(caller, "optnone") &&
           !g_strcmp0(LLVMGetSection(caller), LLVMGetSection(island->function)) &&
           activation_get_block(lowering, find_first_task(island_group)).size <= MAX_INLINED_WORK;
}

// With direct calls only, the machine code shows plainly what a resume can reach.
static void resume_directly(Lowering *lowering, IrValue function, unsigned lowest_level,
                            IrValue not_waiting) {
    Ir *ir = lowering->ir;
    IrValue task = LLVMGetParam(function, 0),
            state = ir_build_load(ir, lowering->program->state_type, task);
    EACH (IslandGroup *, island_group, lowering->island_groups) {
        if (!island_group->clone_group->has_tasks ||
            island_group->clone_group->level < lowest_level)
            continue;
        // In a word, the back end can share this subtraction with that of the resumer's switch.
        IrValue index = LLVMBuildSub(ir->builder, ir_build_coercion(ir, state, ir->word, false),
                                     ir_const_word(ir, island_group->clone_group->first_state), "");
        IrBlock other = ir_build_if(
            ir, LLVMBuildICmp(ir->builder, LLVMIntULT, index,
                              ir_const_word(ir, island_group->clone_group->end_state -
                                                    island_group->clone_group->first_state),
                              ""));
        tasks_return(ir, ir_build_call(ir, island_group->resumer, VALUES(task, state)));
        ir_position_at_end(ir, other);
    }
    tasks_return(ir, ir_build_call(ir, not_waiting, VALUES(task, state)));
    ir_add_attribute(function, IR_FUNCTION, "alwaysinline", 0);
}

// A task with no cleanup in its active frames ends at once. Any other resumes at its state + 1.
static void cancel_clone_group(Lowering *lowering, const IslandGroup *island_group, IrValue choice,
                               IrValue task, IrBlock unwind) {
    Ir *ir = lowering->ir;
    IrBlock drop = ir_new_block(ir);
    ir_position_at_end(ir, drop);
    if (island_group->clone_group->tasks_use_pool)
        activation_free_pool(lowering,
                             ir_build_offset(ir, task, (int64_t)TASK_POOL_WORD * ir->word_bytes));
    ir_build_store(ir, get_state_constant(lowering, STATE_CANCELLED), task);
    tasks_return(ir, LLVMConstNull(ir->bit));
    EACH (const ProgramEntry *, entry, island_group->clone_group->entries)
        if (entry->is_task)
            LLVMAddCase(choice, get_state_constant(lowering, entry->state), drop);
    EACH (const PlannedFunction *, function, island_group->clone_group->functions)
        EACH (const CallSite *, site, function->sites)
            if (site->state)
                LLVMAddCase(choice, get_state_constant(lowering, site->state),
                            lowering->sites[site->index].unwind_continuation ? unwind : drop);
}

static void define_cancel(Lowering *lowering, IrValue function, IrValue resume) {
    Ir *ir = lowering->ir;
    IrValue task = LLVMGetParam(function, 0),
            state = ir_build_load(ir, lowering->program->state_type, task);
    IrBlock unwind = ir_new_block(ir), resume_block = ir_new_block(ir);
    IrValue choice = LLVMBuildSwitch(ir->builder, state, resume_block, 0);
    ir_position_at_end(ir, unwind);
    ir_build_store(ir, LLVMBuildAdd(ir->builder, state, get_state_constant(lowering, 1), ""), task);
    ir_build_join(ir, resume_block);
    tasks_return(ir, ir_build_call(ir, resume, VALUES(task)));
    EACH (IslandGroup *, island_group, lowering->island_groups)
        if (island_group->clone_group->has_tasks)
            cancel_clone_group(lowering, island_group, choice, task, unwind);
}

static void build_resumers(Lowering *lowering, IrValue resume, GPtrArray *inlining_targets) {
    EACH (IslandGroup *, island_group, lowering->island_groups) {
        if (!island_group->clone_group->has_tasks)
            continue;
        IrValue resumer = island_group->resumer = build_resumer(lowering, island_group);
        if (island_group->clone_group->level <= 1 &&
            should_inline_resumer(lowering, island_group, resume))
            ir_add_attribute(resumer, IR_FUNCTION, "alwaysinline", 0);
        else if (island_group->is_inlined)
            g_ptr_array_add(inlining_targets, resumer);
    }
}

// Starts a function that replaces `general` in the clone group's islands.
static IrValue new_variant(Ir *ir, const IslandGroup *island_group, IrValue general) {
    IrValue variant = ir_new_function(ir, ir_get_name(general), LLVMGlobalGetValueType(general));
    ir_inherit_attributes(variant, general);
    g_autoptr(GPtrArray) calls = ir_list_calls_to(ir, ir_get_name(general));
    EACH (IrValue, call, calls)
        EACH (Island *, island, island_group->islands)
            if (ir_get_parent_function(call) == island->function)
                ir_set_callee(call, variant);
    return variant;
}

// A task resumes only those of higher levels, so the machine code shows no cycle.
static void narrow_resumes(Lowering *lowering, const IslandGroup *island_group, IrValue resume,
                           IrValue cancel, IrValue not_waiting) {
    IrValue inner = new_variant(lowering->ir, island_group, resume);
    resume_directly(lowering, inner, island_group->clone_group->level + 1, not_waiting);
    if (cancel)
        define_cancel(lowering, new_variant(lowering->ir, island_group, cancel), inner);
}

void resume_define(Lowering *lowering, GPtrArray *inlining_targets) {
    Ir *ir = lowering->ir;
    if (!ir_uses_function(ir, "ns_resume") && !ir_uses_function(ir, "ns_cancel"))
        return;
    IrValue not_waiting = build_not_waiting(lowering);
    bool has_table = lowering->settings->hosted && !lowering->settings->portable;
    IrValue table = has_table ? build_table(lowering, not_waiting, inlining_targets) : nullptr;
    if (!LLVMGetNamedFunction(ir->module, "ns_resume"))
        LLVMAddFunction(ir->module, "ns_resume", LLVMFunctionType(ir->bit, &ir->pointer, 1, false));
    IrValue resume = tasks_open(ir, "ns_resume");
    if (table) {
        resume_by_table(lowering, resume, table);
    } else {
        build_resumers(lowering, resume, inlining_targets);
        ir_position_at_end(ir, LLVMGetEntryBasicBlock(resume));
        resume_directly(lowering, resume, 0, not_waiting);
    }
    IrValue cancel = tasks_open(ir, "ns_cancel");
    if (cancel)
        define_cancel(lowering, cancel, resume);
    EACH (IslandGroup *, island_group, lowering->island_groups)
        if (island_group->clone_group->level)
            narrow_resumes(lowering, island_group, resume, cancel, not_waiting);
}
