// Lowers each call site to a jump to the callee, and a continuation block for the return.
#include "ir/debug.h"
#include "lower/internal.h"
#include "nostack/fault.h"

static Continuation *new_return_continuation(const Lowering *lowering, const CallSite *site,
                                             IrType value) {
    Ir *ir = lowering->ir;
    return continuation_new(
        ir, lowering_get_island(lowering, site->caller),
        TYPES(nullptr, site->callee ? recursion_get_pointer_type(lowering, site->callee) : nullptr,
              value));
}

void calls_make_continuations(Lowering *lowering, const PlannedFunction *function) {
    Ir *ir = lowering->ir;
    unsigned count = CONTINUATION_VALUES + LLVMCountParams(function->body);
    g_autofree IrType *types = g_new(IrType, count);
    types[CONTINUATION_RETURN_INDEX] = function->return_group->return_index_type;
    types[CONTINUATION_POOL] = recursion_get_pointer_type(lowering, function);
    LLVMGetParamTypes(LLVMGlobalGetValueType(function->body), types + CONTINUATION_VALUES);
    lowering->functions[function->index].continuation =
        continuation_new(ir, lowering_get_island(lowering, function), types, count);
    continuation_set_name(lowering->functions[function->index].continuation, function, "");
    if (types[CONTINUATION_POOL])
        lowering->functions[function->index].pool_pointer = ir_new_alloca(ir, ir->pointer, 0);
    EACH (const CallSite *, site, function->sites) {
        if (site->kind == SITE_SETJMP || (site->kind == SITE_CALL && !site->returns) ||
            site->kind == SITE_TAIL)
            continue;
        lowering->sites[site->index].continuation = new_return_continuation(
            lowering, site, site->callee ? LLVMTypeOf(site->call) : nullptr);
        continuation_set_name(lowering->sites[site->index].continuation,
                              site->callee ? site->callee : function,
                              site->callee ? "returned" : "resumed");
        lowering->sites[site->index].continuation->frequency =
            lowering_get_frequency(lowering, site);
        if (site->exception)
            lowering->sites[site->index].unwind_continuation =
                new_return_continuation(lowering, site, site->callee ? ir->pointer : nullptr);
    }
}

static void jump_to_function(Lowering *lowering, const Island *from, const PlannedFunction *callee,
                             const CallSite *site, IrValue return_index, const IrValue *arguments) {
    g_autofree IrValue *values =
        g_new(IrValue, lowering->functions[callee->index].continuation->count);
    values[CONTINUATION_RETURN_INDEX] = return_index;
    values[CONTINUATION_POOL] = recursion_call(lowering, from, callee, site);
    for (unsigned i = CONTINUATION_VALUES;
         i < lowering->functions[callee->index].continuation->count; i++)
        values[i] = arguments[i - CONTINUATION_VALUES];
    if (from != lowering_get_island(lowering, callee))
        lowering->functions[callee->index].continuation->frequency +=
            lowering_get_frequency(lowering, site);
    continuation_jump(lowering->ir, from, lowering->functions[callee->index].continuation, values);
}

void calls_start(Lowering *lowering, const ProgramEntry *entry, const IrValue *arguments) {
    const PlannedFunction *function = entry->function;
    jump_to_function(
        lowering, lowering_get_island(lowering, function), function, nullptr,
        returns_make_index(function->return_group, returns_get_stub_index(function->return_group)),
        arguments);
}

// The value that a placeholder holds. The placeholder is gone afterwards.
static IrValue remove_placeholder(IrValue placeholder) {
    IrValue value = placeholder ? LLVMGetOperand(placeholder, 0) : nullptr;
    if (placeholder)
        LLVMInstructionEraseFromParent(placeholder);
    return value;
}

// Leaves the builder at the end of the block, at the source position of its terminator.
static void remove_terminator(Ir *ir, IrValue terminator, IrValue position) {
    ir_position_at_end(ir, LLVMGetInstructionParent(terminator));
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(position));
    LLVMInstructionEraseFromParent(terminator);
}

static void continue_from(const Lowering *lowering, const CallSite *site,
                          const Continuation *continuation, bool unwinding) {
    Ir *ir = lowering->ir;
    if (!continuation)
        return;
    IrBlock next = call_site_get_successor(site, unwinding);
    LLVMMoveBasicBlockBefore(continuation->block, next);
    ir_position_at_end(ir, continuation->block);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(site->call));
    recursion_continue(lowering, site, continuation->values[CONTINUATION_POOL]);
    LLVMBuildBr(ir->builder, next);
    IrValue placeholder = unwinding ? site->exception : site->result;
    if (placeholder)
        ir_replace(
            placeholder,
            continuation->values[CONTINUATION_VALUES] ? continuation->values[CONTINUATION_VALUES]
            : unwinding ? LLVMConstIntToPtr(ir_const_word(ir, EXCEPTION_CANCELLED), ir->pointer)
                        : LLVMConstNull(LLVMTypeOf(placeholder)));
}

// In a native callback, the frames stay where they are, on a stack that the task has borrowed.
static void suspend_outside_task(Lowering *lowering, const CallSite *site) {
    Ir *ir = lowering->ir;
    if (!lowering->program->borrows_stacks) {
        ir_build_fault(ir, NS_FAULT_NOT_IN_TASK, site->caller->name);
        return;
    }
    const LoweredSite *lowered = &lowering->sites[site->index];
    const Island *island = lowering_get_island(lowering, site->caller);
    IrValue no_values[CONTINUATION_VALUES + 1] = {};
    recursion_save_pointer(lowering, site->caller);
    IrValue is_cancelled = ir_build_named_call(ir, "ns_stack_suspend", ir->integer,
                                               VALUES(ir_add_string(ir, site->caller->name)));
    IrBlock resumed = ir_build_if_unlikely(ir, LLVMBuildIsNotNull(ir->builder, is_cancelled, ""));
    if (lowered->unwind_continuation)
        continuation_jump(ir, island, lowered->unwind_continuation, no_values);
    else
        continuation_leave(ir, island, OUTCOME_UNWOUND,
                           LLVMConstIntToPtr(ir_const_word(ir, EXCEPTION_CANCELLED), ir->pointer));
    ir_position_at_end(ir, resumed);
    continuation_jump(ir, island, lowered->continuation, no_values);
}

static void lower_suspension(Lowering *lowering, const CallSite *site) {
    Ir *ir = lowering->ir;
    const PlannedFunction *function = site->caller;
    IrValue state = island_get_base(lowering_get_island(lowering, function), AREA_TASK);
    if (!function->in_task) {
        suspend_outside_task(lowering, site);
        return;
    }
    if (function->outside_task) {
        IrBlock in_task = ir_build_if_unlikely(
            ir, ir_build_equals(ir, ir_build_load(ir, lowering->program->state_type, state),
                                STATE_NO_TASK));
        suspend_outside_task(lowering, site);
        LLVMPositionBuilderAtEnd(ir->builder, in_task);
    }
    recursion_save_pointer(lowering, function);
    ir_build_store(ir, LLVMConstInt(lowering->program->state_type, site->state, false), state);
    continuation_leave(ir, lowering_get_island(lowering, function), OUTCOME_SUSPENDED, nullptr);
}

static void lower_site(Lowering *lowering, const CallSite *site) {
    Ir *ir = lowering->ir;
    if (site->kind == SITE_SETJMP) {
        setjmp_lower_site(lowering, site);
        return;
    }
    continue_from(lowering, site, lowering->sites[site->index].continuation, false);
    continue_from(lowering, site, lowering->sites[site->index].unwind_continuation, true);
    remove_terminator(ir, LLVMGetBasicBlockTerminator(call_site_get_block(site)), site->call);
    if (site->callee) {
        unsigned count = LLVMGetNumArgOperands(site->call);
        g_autofree IrValue *arguments = g_new0(IrValue, count + 1);
        for (unsigned i = 0; i < count; i++)
            arguments[i] = LLVMGetOperand(site->call, i);
        IrValue return_index = site->kind == SITE_TAIL
                                   ? remove_placeholder(site->return_index)
                                   : returns_make_index(site->callee->return_group,
                                                        lowering->sites[site->index].return_index);
        jump_to_function(lowering, lowering_get_island(lowering, site->caller), site->callee, site,
                         return_index, arguments);
    } else {
        lower_suspension(lowering, site);
    }
    LLVMInstructionEraseFromParent(site->call);
}

static void lower_exit(Lowering *lowering, const PlannedFunction *function,
                       const FunctionExit *exit) {
    Ir *ir = lowering->ir;
    bool unwinding = LLVMIsAResumeInst(exit->terminator);
    IrValue value =
        LLVMGetNumOperands(exit->terminator) ? LLVMGetOperand(exit->terminator, 0) : nullptr;
    remove_terminator(ir, exit->terminator, exit->terminator);
    if (unwinding)
        value = LLVMBuildExtractValue(ir->builder, value, 0, "");
    returns_jump(lowering, function, unwinding,
                 (IrValue[]){remove_placeholder(exit->return_index),
                             recursion_load_pointer(lowering, function), value});
}

void calls_lower(Lowering *lowering, const PlannedFunction *function) {
    Ir *ir = lowering->ir;
    const Continuation *continuation = lowering->functions[function->index].continuation;
    LLVMMoveBasicBlockBefore(continuation->block, lowering->functions[function->index].start);
    ir_position_at_end(ir, continuation->block);
    IrValue values[] = {continuation->values[CONTINUATION_RETURN_INDEX],
                        continuation->values[CONTINUATION_POOL]};
    recursion_enter(lowering, function, values);
    recursion_set_pointer(lowering, function, values[CONTINUATION_POOL]);
    LLVMBuildBr(ir->builder, lowering->functions[function->index].start);
    if (function->return_index)
        ir_replace(function->return_index, values[CONTINUATION_RETURN_INDEX]);
    for (unsigned i = CONTINUATION_VALUES; i < continuation->count; i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(function->body, i - CONTINUATION_VALUES),
                               continuation->values[i]);
    EACH (const CallSite *, site, function->sites)
        lower_site(lowering, site);
    EACH (const FunctionExit *, exit, function->exits)
        lower_exit(lowering, function, exit);
}
