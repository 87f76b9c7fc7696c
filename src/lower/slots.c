// Moves a function's code into its island, and each of its slots to its planned address.
#include "ir/debug.h"
#include "layout/layout.h"
#include "lower/internal.h"

typedef struct {
    const Lowering *lowering;
    const PlannedFunction *function;
    const FrameSlot *slot;
    bool is_named;
} SlotAddress;

static IrValue get_offset_symbol(Ir *ir, const SlotAddress *address) {
    g_autofree char *name =
        g_strdup_printf(SLOT_SYMBOL "%" G_GUINT64_FORMAT " %s %s", address->slot->offset,
                        address->function->name, address->slot->name);
    IrValue symbol = LLVMGetNamedGlobal(ir->module, name);
    if (!symbol) {
        symbol = LLVMAddGlobal(ir->module, ir->byte, name);
        LLVMSetLinkage(symbol, LLVMExternalWeakLinkage); // so it may be 0
    }
    return LLVMConstPtrToInt(symbol, ir->word);
}

static IrValue build_slot_address(Ir *ir, void *data) {
    const SlotAddress *address = data;
    const Lowering *lowering = address->lowering;
    IrValue base = address->slot->area == AREA_POOL
                       ? recursion_load_pointer(lowering, address->function)
                       : island_get_base(lowering_get_island(lowering, address->function),
                                         address->slot->area);
    if (address->is_named)
        return LLVMBuildGEP2(ir->builder, ir->byte, base, VALUES(get_offset_symbol(ir, address)),
                             "");
    return ir_build_offset(ir, base, (int64_t)address->slot->offset);
}

static bool is_stale_assumption(IrValue instruction) {
    return ir_calls_prefix(instruction, "llvm.lifetime") ||
           ir_calls_prefix(instruction, "llvm.invariant") ||
           ir_calls_prefix(instruction, "llvm.experimental.noalias") ||
           ir_calls_prefix(instruction, "llvm.assume");
}

// What LLVM knew of separate variables is false of overlaid memory.
static void drop_alias_metadata(const Ir *ir, IrValue instruction) {
    static const char *const kinds[] = {"tbaa",      "tbaa.struct",       "alias.scope",
                                        "noalias",   "invariant.load",    "invariant.group",
                                        "llvm.loop", "llvm.access.group", "DIAssignID"};
    for (size_t i = 0; LLVMHasMetadata(instruction) && i < G_N_ELEMENTS(kinds); i++)
        LLVMSetMetadata(instruction, ir_get_metadata_kind(ir, kinds[i]), nullptr);
    if (LLVMIsACallInst(instruction))
        LLVMSetTailCallKind(instruction, LLVMTailCallKindNone);
}

static void rewrite_instruction(const Lowering *lowering, const PlannedFunction *function,
                                GHashTable *slots, IrValue instruction) {
    Ir *ir = lowering->ir;
    const Island *island = lowering_get_island(lowering, function);
    EACH_DEBUG_RECORD (record, instruction) {
        const FrameSlot *slot = g_hash_table_lookup(slots, debug_read_binding(ir, record).value);
        if (slot && island->cells[slot->area])
            debug_relocate_variable(ir, record, instruction, island->cells[slot->area],
                                    slot->offset);
    }
    if (is_stale_assumption(instruction)) {
        ir_replace(instruction, LLVMGetPoison(ir->pointer));
    } else if (ir_calls_prefix(instruction, POOL_MARKER)) {
        ir_position_before(ir, instruction);
        ir_replace(instruction, island_get_pool(ir, island, function_get_area(function)));
    } else if (ir_calls_prefix(instruction, RECORDS_MARKER)) {
        ir_position_before(ir, instruction);
        ir_replace(instruction, ir_build_offset(ir, island_get_base(island, AREA_TASK),
                                                (int64_t)TASK_RECORDS_WORD * ir->word_bytes));
    } else {
        drop_alias_metadata(ir, instruction);
        if (LLVMIsALandingPadInst(instruction))
            ir_set_personality(ir, island->function);
    }
}

void slots_assign_addresses(Lowering *lowering, const PlannedFunction *function) {
    Ir *ir = lowering->ir;
    Island *island = lowering_get_island(lowering, function);
    if (LLVMGetSubprogram(island->function))
        debug_mark_inlined(ir, island->function, function->body, function->index + 1);
    g_autoptr(GHashTable) slots = g_hash_table_new(nullptr, nullptr);
    EACH (FrameSlot *, slot, layout_get_frame(lowering->layout, function)->slots)
        g_hash_table_insert(slots, slot->value, slot);
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function->body);
    lowering->functions[function->index].start = LLVMGetEntryBasicBlock(function->body);
    ir_move_blocks(island->function, function->body);
    EACH (IrValue, instruction, instructions) {
        if (LLVMIsAAllocaInst(instruction) && !g_hash_table_contains(slots, instruction)) {
            ir_position_before(ir,
                               LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(island->function)));
            ir_move_to_builder(ir, instruction);
        } else {
            rewrite_instruction(lowering, function, slots, instruction);
        }
    }
    EACH (FrameSlot *, slot, layout_get_frame(lowering->layout, function)->slots) {
        ir_rematerialize_at_uses(
            ir, slot->value, nullptr, build_slot_address,
            &(SlotAddress){lowering, function, slot, lowering->settings->portable});
        LLVMInstructionEraseFromParent(slot->value);
    }
}
