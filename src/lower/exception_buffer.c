// Gives each activation its own exception buffer, so that an interrupt or another thread may throw
// at any moment, and faults if a throw or a goto gets as far as a stub.
#include "lower/internal.h"
#include "nostack/fault.h"
#include "transform/exceptions/exceptions.h"

static IrValue get_buffer_address(Ir *ir, const IslandGroup *island_group, IrValue work) {
    return ir_build_offset(ir, work, -(int64_t)island_group->exception_buffer_offset);
}

void exception_buffer_assign(Lowering *lowering) {
    Ir *ir = lowering->ir;
    IrValue exception_buffer = LLVMGetNamedGlobal(ir->module, EXCEPTION_BUFFER);
    if (!exception_buffer)
        return;
    uint64_t bytes =
        align_up(ir_get_size(ir, LLVMGlobalGetValueType(exception_buffer)), ir->word_bytes);
    g_autoptr(GPtrArray) users = ir_list_users(exception_buffer);
    EACH (IrValue, user, users) {
        const PlannedFunction *function =
            g_hash_table_lookup(lowering->program->by_body, ir_get_parent_function(user));
        if (!function)
            continue;
        IslandGroup *island_group = lowering_get_group(lowering, function);
        if (!island_group->exception_buffer_offset)
            island_group->exception_buffer_offset = island_group->reserved_bytes += bytes;
        ir_position_before(ir, user);
        for (int i = 0; i < LLVMGetNumOperands(user); i++)
            if (LLVMGetOperand(user, i) == exception_buffer)
                LLVMSetOperand(
                    user, i,
                    get_buffer_address(
                        ir, island_group,
                        island_get_base(lowering_get_island(lowering, function), AREA_WORK)));
    }
}

void exception_buffer_check_uncaught(const StubActivation *activation, IrValue outcome) {
    Ir *ir = activation->lowering->ir;
    const IslandGroup *island_group = activation->island_group;
    if (!island_group->exception_buffer_offset || !island_group->unwinds)
        return;
    IrBlock other = ir_build_if_unlikely(ir, ir_build_equals(ir, outcome, OUTCOME_UNWOUND));
    IrValue index = LLVMBuildSub(ir->builder, activation_load_value(activation, ir->word),
                                 ir_const_word(ir, EXCEPTION_JUMP), "");
    IrBlock uncaught = ir_new_block(ir);
    LLVMBuildCondBr(ir->builder,
                    LLVMBuildICmp(ir->builder, LLVMIntULT, index,
                                  ir_const_word(ir, EXCEPTION_FIRST_NATIVE - EXCEPTION_JUMP), ""),
                    uncaught, other);
    ir_position_at_end(ir, uncaught);
    ir_build_fault_at(
        ir, NS_FAULT_UNCAUGHT,
        ir_build_load(ir, ir->pointer,
                      get_buffer_address(ir, island_group, activation->arguments[ISLAND_WORK])));
    ir_position_at_end(ir, other);
}
