// Finds the loops that can run for long, by counting the iterations of the others.
#include "ir/cfg.h"
#include "rtos/internal.h"

constexpr int MAX_SMALL_TRIP_COUNT = 256;

static IrValue strip_extensions(IrValue value) {
    while (LLVMIsAZExtInst(value) || LLVMIsASExtInst(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

// `number` must not be negative.
IrBlock loops_evaluate_branch(IrValue branch, IrValue value, int64_t number) {
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch))
        return nullptr;
    IrValue compare = LLVMGetCondition(branch);
    if (!LLVMIsAICmpInst(compare))
        return nullptr;
    unsigned side = strip_extensions(LLVMGetOperand(compare, 0)) != value;
    IrValue other = LLVMGetOperand(compare, !side);
    if (strip_extensions(LLVMGetOperand(compare, side)) != value || !LLVMIsAConstantInt(other) ||
        LLVMGetIntTypeWidth(LLVMTypeOf(other)) > 64 || LLVMConstIntGetSExtValue(other) < 0)
        return nullptr;
    int64_t difference = (number - LLVMConstIntGetSExtValue(other)) * (side ? -1 : 1);
    const bool results[] = {
        [LLVMIntEQ] = difference == 0,  [LLVMIntNE] = difference != 0,
        [LLVMIntUGT] = difference > 0,  [LLVMIntSGT] = difference > 0,
        [LLVMIntUGE] = difference >= 0, [LLVMIntSGE] = difference >= 0,
        [LLVMIntULT] = difference < 0,  [LLVMIntSLT] = difference < 0,
        [LLVMIntULE] = difference <= 0, [LLVMIntSLE] = difference <= 0,
    };
    return LLVMGetSuccessor(branch, !results[LLVMGetICmpPredicate(compare)]);
}

// Whether a path leads from `start` to `latch` without passing `header`.
static bool reaches_latch(const CfgBlock *start, const CfgBlock *header, const CfgBlock *latch) {
    g_autoptr(GHashTable) visited = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, (CfgBlock *)start);
    EACH (CfgBlock *, block, pending) {
        if (block == latch)
            return true;
        if (block != header && g_hash_table_add(visited, block))
            g_ptr_array_extend(pending, block->successors, nullptr, nullptr);
    }
    return false;
}

static bool is_small_counter(const Cfg *cfg, IrValue phi, const CfgBlock *header,
                             const CfgBlock *latch) {
    if (LLVMCountIncoming(phi) != 2)
        return false;
    unsigned latch_index = LLVMGetIncomingBlock(phi, 0) != latch->block;
    IrValue start = LLVMGetIncomingValue(phi, !latch_index),
            next = LLVMGetIncomingValue(phi, latch_index);
    if (!LLVMIsAConstantInt(start) || LLVMGetIntTypeWidth(LLVMTypeOf(start)) > 64 ||
        LLVMGetInstructionOpcode(next) != LLVMAdd || LLVMGetOperand(next, 0) != phi ||
        !LLVMIsAConstantInt(LLVMGetOperand(next, 1)))
        return false;
    int64_t limit = 1LL << (MIN(LLVMGetIntTypeWidth(LLVMTypeOf(start)), 32) - 1);
    int64_t number = LLVMConstIntGetSExtValue(start),
            step = LLVMConstIntGetSExtValue(LLVMGetOperand(next, 1)) % limit;
    IrBlock previous = nullptr;
    for (int i = 0; i <= MAX_SMALL_TRIP_COUNT && number >= 0 && number < limit;
         i++, number += step) {
        IrBlock target =
            loops_evaluate_branch(LLVMGetBasicBlockTerminator(header->block), phi, number);
        if (!target)
            return false;
        if (target != previous && !reaches_latch(cfg_find_block(cfg, target), header, latch))
            return true;
        previous = target;
    }
    return false;
}

static bool is_small_loop(const Cfg *cfg, const CfgBlock *header, const CfgBlock *latch) {
    EACH_INSTRUCTION (phi, header->block)
        if (LLVMIsAPHINode(phi) && is_small_counter(cfg, phi, header, latch))
            return true;
    return false;
}

GPtrArray *loops_list_long_latches(Arena *arena, IrValue function) {
    const Cfg *cfg = cfg_build(arena, function);
    GPtrArray *latches = arena_new_list(arena);
    EACH (const CfgBlock *, block, cfg->blocks)
        EACH (const CfgBlock *, successor, block->successors)
            if (successor->index <= block->index && !is_small_loop(cfg, successor, block)) {
                g_ptr_array_add(latches, LLVMGetBasicBlockTerminator(block->block));
                break;
            }
    return latches;
}
