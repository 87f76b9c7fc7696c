// A return is a switch on the return index. A group's indices count its call sites, island by
// island, then the return to a stub, then the start of a pool segment.
#include "lower/internal.h"

static gint compare_islands(gconstpointer left, gconstpointer right, gpointer lowering) {
    const CallSite *a = *(CallSite *const *)left, *b = *(CallSite *const *)right;
    return (int)lowering_get_island(lowering, a->caller)->index -
           (int)lowering_get_island(lowering, b->caller)->index;
}

void returns_assign_indices(Lowering *lowering, const ReturnGroup *group) {
    Arena *arena = lowering->ir->arena;
    GPtrArray *sites = arena_new_list(arena);
    g_ptr_array_extend(sites, group->sites, nullptr, nullptr);
    g_ptr_array_sort_with_data(sites, compare_islands, lowering);
    lowering->returns[group->index] = (LoweredReturns){
        .sites = sites, .switches = {arena_new_list(arena), arena_new_list(arena)}};
    EACH_INDEXED (const CallSite *, site, return_index, sites)
        lowering->sites[site->index].return_index = return_index;
}

IrValue returns_make_index(const ReturnGroup *group, unsigned index) {
    return group->return_index_type ? LLVMConstInt(group->return_index_type, index, false)
                                    : nullptr;
}

unsigned returns_get_stub_index(const ReturnGroup *group) {
    return group->sites->len;
}

unsigned returns_get_segment_index(const ReturnGroup *group) {
    return group->sites->len + group->leaves;
}

static Continuation *get_return_continuation(const Lowering *lowering, const ReturnGroup *group,
                                             unsigned return_index, bool unwinding) {
    const CallSite *site = lowering->returns[group->index].sites->pdata[return_index];
    return unwinding ? lowering->sites[site->index].unwind_continuation
                     : lowering->sites[site->index].continuation;
}

static void return_to_stub(Ir *ir, const Island *island, bool unwinding, const IrValue *values) {
    continuation_leave(ir, island, unwinding ? OUTCOME_UNWOUND : OUTCOME_RETURNED,
                       values[CONTINUATION_VALUES]);
}

static IrValue get_label_table(const Lowering *lowering, const ReturnGroup *group, bool unwinding) {
    Ir *ir = lowering->ir;
    IrValue *table = &lowering->returns[group->index].labels[unwinding];
    if (*table)
        return *table;
    g_autofree IrValue *labels = g_new(IrValue, group->sites->len);
    EACH_INDEXED (const CallSite *, site, site_index, lowering->returns[group->index].sites) {
        Continuation *continuation =
            get_return_continuation(lowering, group, site_index, unwinding);
        // A call site in the only island that returns has no need of a label.
        bool is_local = true;
        EACH (const PlannedFunction *, member, group->members)
            if (!(is_local = lowering_get_island(lowering, member) == continuation->island))
                break;
        labels[site_index] =
            LLVMConstInt(lowering_get_group(lowering, site->caller)->label_type,
                         is_local ? 0 : continuation_get_label(ir, continuation, 0), false);
    }
    return *table = ir_add_table(ir, "ns.returns", labels, group->sites->len);
}

static void return_to_other_island(const Lowering *lowering, const ReturnGroup *group,
                                   const Continuation *from, bool unwinding) {
    Ir *ir = lowering->ir;
    Continuation *first = nullptr, *last = nullptr;
    EACH_INDEXED (const CallSite *, site, site_index, lowering->returns[group->index].sites)
        if (lowering_get_island(lowering, site->caller) != from->island) {
            last = get_return_continuation(lowering, group, site_index, unwinding);
            first = first ? first : last;
        }
    if (!first)
        LLVMBuildUnreachable(ir->builder);
    else if (first == last)
        continuation_jump(ir, from->island, first, from->values);
    else
        continuation_transfer(ir, from->island,
                              first->island == last->island ? first->island : nullptr, first,
                              ir_build_lookup(ir, get_label_table(lowering, group, unwinding),
                                              from->values[CONTINUATION_RETURN_INDEX]),
                              from->values);
}

// The call sites of other islands share the default.
static void build_switch(const Lowering *lowering, const PlannedFunction *member,
                         Continuation *continuation, bool unwinding) {
    Ir *ir = lowering->ir;
    const ReturnGroup *group = member->return_group;
    IrBlock default_block = ir_new_block(ir);
    IrValue choice = LLVMBuildSwitch(ir->builder, continuation->values[CONTINUATION_RETURN_INDEX],
                                     default_block, 0);
    ir_position_at_end(ir, default_block);
    return_to_other_island(lowering, group, continuation, unwinding);
    g_autoptr(GArray) frequency = ARRAY_OF(double);
    ARRAY_ADD(frequency, double, 0);
    EACH_INDEXED (const CallSite *, site, site_index, lowering->returns[group->index].sites) {
        if (lowering_get_island(lowering, site->caller) != continuation->island) {
            g_array_index(frequency, double, 0) += lowering_get_frequency(lowering, site);
            continue;
        }
        ir_add_case(ir, choice, site_index);
        continuation_jump(ir, continuation->island,
                          get_return_continuation(lowering, group, site_index, unwinding),
                          continuation->values);
        ARRAY_ADD(frequency, double, lowering_get_frequency(lowering, site));
    }
    if (group->leaves) {
        ir_add_case(ir, choice, returns_get_stub_index(group));
        return_to_stub(ir, continuation->island, unwinding, continuation->values);
        ARRAY_ADD(frequency, double, 1);
    }
    if (group->leaves_segment && continuation->values[CONTINUATION_POOL]) {
        ir_add_case(ir, choice, returns_get_segment_index(group));
        IrValue values[] = {nullptr, continuation->values[CONTINUATION_POOL],
                            continuation->values[CONTINUATION_VALUES]};
        recursion_leave_segment(lowering, member, values);
        continuation_jump(ir, continuation->island, continuation, values);
        ARRAY_ADD(frequency, double, 0);
    }
    ir_set_weights(ir, choice, (double *)frequency->data, frequency->len);
}

static Continuation *get_return_switch(const Lowering *lowering, const PlannedFunction *function,
                                       bool unwinding, IrValue value) {
    Ir *ir = lowering->ir;
    GPtrArray *switches = lowering->returns[function->return_group->index].switches[unwinding];
    EACH (Continuation *, continuation, switches)
        if (continuation->island == lowering_get_island(lowering, function))
            return continuation;
    IrBlock caller = ir_get_insert_block(ir);
    LLVMMetadataRef position = LLVMGetCurrentDebugLocation2(ir->builder);
    Continuation *continuation = continuation_new(
        ir, lowering_get_island(lowering, function),
        TYPES(function->return_group->return_index_type,
              recursion_get_pointer_type(lowering, function), value ? LLVMTypeOf(value) : nullptr));
    LLVMMoveBasicBlockAfter(continuation->block, caller);
    g_ptr_array_add(switches, continuation);
    continuation_set_name(continuation, function, unwinding ? "unwind" : "return");
    build_switch(lowering, function, continuation, unwinding);
    ir_position_at_end(ir, caller);
    LLVMSetCurrentDebugLocation2(ir->builder, position);
    return continuation;
}

void returns_jump(Lowering *lowering, const PlannedFunction *function, bool unwinding,
                  const IrValue *values) {
    Ir *ir = lowering->ir;
    const ReturnGroup *group = function->return_group;
    // If no caller has anything to do, unwinding skips them all.
    if (unwinding && !function->unwinds)
        return_to_stub(ir, lowering_get_island(lowering, function), true, values);
    else if (group->return_index_type)
        continuation_jump(
            ir, lowering_get_island(lowering, function),
            get_return_switch(lowering, function, unwinding, values[CONTINUATION_VALUES]), values);
    else if (group->sites->len)
        continuation_jump(ir, lowering_get_island(lowering, function),
                          get_return_continuation(lowering, group, 0, unwinding), values);
    else if (group->leaves)
        return_to_stub(ir, lowering_get_island(lowering, function), unwinding, values);
    else
        LLVMBuildUnreachable(ir->builder);
}
