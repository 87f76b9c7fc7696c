// Inside a cycle a pool pointer tells the activations apart. It is passed to each call and comes
// back with each return. The first activations lie in the cycle's block:
//
//     [the pool pointer, while control is outside the cycle] [its limit] [activations]
//
// On a host, an activation that passes the limit starts a segment in the pool. On a board the block
// holds as many as were declared, and has no need of the limit.
#include "lower/internal.h"
#include "nostack/fault.h"

static bool has_pointer(const Lowering *lowering, const PlannedFunction *function) {
    return function->cycle && layout_get_cycle(lowering->layout, function->cycle)->largest_frame;
}

static IrValue get_block_address(const Lowering *lowering, const Island *island,
                                 const PlannedFunction *member, uint64_t offset) {
    Ir *ir = lowering->ir;
    const FrameSlot *block = &layout_get_cycle(lowering->layout, member->cycle)->block;
    return ir_build_offset(ir, island_get_base(island, block->area),
                           (int64_t)(block->offset + offset));
}

IrType recursion_get_pointer_type(const Lowering *lowering, const PlannedFunction *function) {
    Ir *ir = lowering->ir;
    return has_pointer(lowering, function) ? ir->pointer : nullptr;
}

IrValue recursion_load_pointer(const Lowering *lowering, const PlannedFunction *function) {
    Ir *ir = lowering->ir;
    return has_pointer(lowering, function)
               ? ir_build_load(ir, ir->pointer, lowering->functions[function->index].pool_pointer)
               : nullptr;
}

void recursion_set_pointer(const Lowering *lowering, const PlannedFunction *function,
                           IrValue pointer) {
    Ir *ir = lowering->ir;
    if (!has_pointer(lowering, function))
        return;
    ir_build_store(ir, pointer, lowering->functions[function->index].pool_pointer);
    if (lowering->program->is_traced)
        LLVMSetVolatile(
            ir_build_store(
                ir, pointer,
                get_block_address(lowering, lowering_get_island(lowering, function), function, 0)),
            true);
    if (lowering_get_island(lowering, function)->cells[AREA_POOL])
        LLVMSetVolatile(
            ir_build_store(ir, pointer, lowering_get_island(lowering, function)->cells[AREA_POOL]),
            true);
}

IrValue recursion_get_limit_address(const Lowering *lowering, const Island *island,
                                    const PlannedFunction *member) {
    Ir *ir = lowering->ir;
    return get_block_address(lowering, island, member, ir->word_bytes);
}

void recursion_save_pointer(const Lowering *lowering, const PlannedFunction *function) {
    Ir *ir = lowering->ir;
    if (has_pointer(lowering, function))
        ir_build_store(
            ir, recursion_load_pointer(lowering, function),
            get_block_address(lowering, lowering_get_island(lowering, function), function, 0));
}

IrValue recursion_call(Lowering *lowering, const Island *island, const PlannedFunction *callee,
                       const CallSite *site) {
    Ir *ir = lowering->ir;
    if (site && !call_site_is_recursive(site) && site->returns)
        recursion_save_pointer(lowering, site->caller);
    if (!has_pointer(lowering, callee))
        return nullptr;
    if (site && call_site_is_recursive(site))
        return ir_build_offset(ir, recursion_load_pointer(lowering, site->caller),
                               (int64_t)layout_get_call(lowering->layout, site)->pool_bytes);
    const CycleLayout *layout = layout_get_cycle(lowering->layout, callee->cycle);
    if (lowering->settings->hosted)
        ir_build_store(ir, get_block_address(lowering, island, callee, layout->block.size),
                       recursion_get_limit_address(lowering, island, callee));
    return get_block_address(lowering, island, callee, layout->frames_offset);
}

void recursion_continue(const Lowering *lowering, const CallSite *site, IrValue returned) {
    Ir *ir = lowering->ir;
    const PlannedFunction *function = site->caller;
    if (has_pointer(lowering, function))
        recursion_set_pointer(
            lowering, function,
            call_site_is_recursive(site)
                ? ir_build_offset(ir, returned,
                                  -(int64_t)layout_get_call(lowering->layout, site)->pool_bytes)
                : ir_build_load(ir, ir->pointer,
                                get_block_address(lowering, lowering_get_island(lowering, function),
                                                  function, 0)));
}

static IrValue build_phi(Ir *ir, IrValue first, IrBlock from_first, IrValue second,
                         IrBlock from_second) {
    IrValue phi = LLVMBuildPhi(ir->builder, LLVMTypeOf(first), "");
    LLVMAddIncoming(phi, (IrValue[]){first, second}, (IrBlock[]){from_first, from_second}, 2);
    return phi;
}

// The runtime's ns_cycle.
static IrValue describe_cycle(const Lowering *lowering, const CallCycle *cycle) {
    Ir *ir = lowering->ir;
    IrValue *description = &lowering->cycle_descriptions[cycle->index];
    const CycleLayout *layout = layout_get_cycle(lowering->layout, cycle);
    if (!*description)
        *description = ir_add_constant(
            ir, "ns.cycle",
            LLVMConstStructInContext(
                ir->context,
                VALUES(ir_const_word(ir, layout->block.offset + ir->word_bytes),
                       ir_const_word(ir, layout->largest_frame),
                       ir_const_word(ir, layout->block.alignment), ir_add_string(ir, cycle->name)),
                false));
    return *description;
}

static IrValue start_segment(Lowering *lowering, const PlannedFunction *function,
                             const IrValue *values) {
    Ir *ir = lowering->ir;
    IrValue return_index =
        values[CONTINUATION_RETURN_INDEX]
            ? LLVMBuildZExt(ir->builder, values[CONTINUATION_RETURN_INDEX], ir->word, "")
            : ir_const_word(ir, 0);
    IrValue pointer = program_build_pool_call(
        lowering->program, "ns_pool_enter", ir->pointer,
        VALUES(
            island_get_base(lowering_get_island(lowering, function), function_get_area(function)),
            values[CONTINUATION_POOL], return_index, describe_cycle(lowering, function->cycle)));
    trace_entered(lowering, function);
    if (function->in_task) {
        IrBlock given = ir_build_if_unlikely(ir, ir_build_equals(ir, pointer, 0));
        IrValue full = LLVMConstIntToPtr(ir_const_word(ir, EXCEPTION_POOL_FULL), ir->pointer);
        returns_jump(
            lowering, function, true,
            (IrValue[]){values[CONTINUATION_RETURN_INDEX], values[CONTINUATION_POOL], full});
        ir_position_at_end(ir, given);
    }
    return pointer;
}

void recursion_enter(Lowering *lowering, const PlannedFunction *function, IrValue *values) {
    Ir *ir = lowering->ir;
    if (!has_pointer(lowering, function) ||
        !layout_get_frame(lowering->layout, function)->pool_bytes)
        return;
    bool grows = lowering->settings->hosted;
    IrValue limit =
        grows ? ir_build_load(ir, ir->pointer,
                              recursion_get_limit_address(
                                  lowering, lowering_get_island(lowering, function), function))
              : get_block_address(lowering, lowering_get_island(lowering, function), function,
                                  layout_get_cycle(lowering->layout, function->cycle)->block.size);
    IrValue end =
        ir_build_offset(ir, values[CONTINUATION_POOL],
                        (int64_t)layout_get_frame(lowering->layout, function)->pool_bytes);
    IrBlock test = ir_get_insert_block(ir);
    IrBlock fits = ir_build_if_unlikely(ir, LLVMBuildICmp(ir->builder, LLVMIntUGT, end, limit, ""));
    if (lowering->program->is_traced)
        ir_build_store(
            ir, values[CONTINUATION_POOL],
            get_block_address(lowering, lowering_get_island(lowering, function), function, 0));
    trace_entering(lowering, function, values[CONTINUATION_RETURN_INDEX]);
    if (!grows) {
        ir_build_fault(ir, NS_FAULT_RECURSION, function->cycle->name);
        ir_position_at_end(ir, fits);
        return;
    }
    IrValue pointer = start_segment(lowering, function, values);
    IrBlock grown = ir_get_insert_block(ir);
    ir_build_join(ir, fits);
    values[CONTINUATION_POOL] = build_phi(ir, values[CONTINUATION_POOL], test, pointer, grown);
    if (values[CONTINUATION_RETURN_INDEX])
        values[CONTINUATION_RETURN_INDEX] =
            build_phi(ir, values[CONTINUATION_RETURN_INDEX], test,
                      returns_make_index(function->return_group,
                                         returns_get_segment_index(function->return_group)),
                      grown);
}

// The runtime keeps the old return index in the word before a segment.
void recursion_leave_segment(const Lowering *lowering, const PlannedFunction *member,
                             IrValue *values) {
    Ir *ir = lowering->ir;
    IrValue return_index = ir_build_load(
        ir, ir->word, ir_build_offset(ir, values[CONTINUATION_POOL], -(int64_t)ir->word_bytes));
    values[CONTINUATION_RETURN_INDEX] =
        LLVMBuildTrunc(ir->builder, return_index, member->return_group->return_index_type, "");
    values[CONTINUATION_POOL] = program_build_pool_call(
        lowering->program, "ns_pool_leave", ir->pointer, VALUES(values[CONTINUATION_POOL]));
}
