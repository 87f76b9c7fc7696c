// Frequencies follow Wu and Larus, "Static branch frequency and program profile analysis" (1994):
// estimate each branch's probability, then scale each loop by the probability of its back edges.
#include "ir/cfg.h"

#include "ir/build.h"

#define LOOP_EXIT_WEIGHT 0.032
#define UNLIKELY_WEIGHT 0.6
#define COLD_WEIGHT 0.06
#define NO_RETURN_WEIGHT 0.0001
#define MAX_ITERATIONS 64.0

typedef struct {
    CfgBlock *block;
    unsigned next_edge;
} CfgDfsFrame;

static CfgBlock *add_block(Arena *arena, Cfg *cfg, GArray *path, IrBlock block) {
    CfgBlock *found = ARENA_NEW(arena, CfgBlock, 1);
    *found = (CfgBlock){block, 0, arena_new_list(arena), arena_new_list(arena), 1, nullptr};
    g_hash_table_insert(cfg->by_block, block, found);
    ARRAY_ADD(path, CfgDfsFrame, found, 0);
    return found;
}

Cfg *cfg_build(Arena *arena, IrValue function) {
    Cfg *cfg = ARENA_NEW(arena, Cfg, 1);
    *cfg = (Cfg){arena, arena_new_list(arena), arena_new_table(arena)};
    g_autoptr(GArray) path = ARRAY_OF(CfgDfsFrame);
    g_autoptr(GPtrArray) postorder = g_ptr_array_new();
    add_block(arena, cfg, path, LLVMGetEntryBasicBlock(function));
    while (path->len) {
        CfgDfsFrame *visit = &g_array_index(path, CfgDfsFrame, path->len - 1);
        CfgBlock *from = visit->block;
        IrValue terminator = LLVMGetBasicBlockTerminator(from->block);
        if (visit->next_edge == LLVMGetNumSuccessors(terminator)) {
            g_ptr_array_add(postorder, from);
            g_array_set_size(path, path->len - 1);
            continue;
        }
        IrBlock next = LLVMGetSuccessor(terminator, visit->next_edge++);
        CfgBlock *to = cfg_find_block(cfg, next);
        if (!to)
            to = add_block(arena, cfg, path, next);
        g_ptr_array_add(from->successors, to);
        g_ptr_array_add(to->predecessors, from);
    }
    while (postorder->len) {
        CfgBlock *block = array_pop(postorder);
        block->index = cfg->blocks->len;
        g_ptr_array_add(cfg->blocks, block);
    }
    return cfg;
}

typedef struct {
    GPtrArray *loop; // the blocks of the loop that this one heads, in order
    double iterations;
    unsigned depth;
    bool is_cold;       // it calls a function that is marked so
    bool never_returns; // every path from here ends in `unreachable`, or unwinds
} BlockEstimate;

static gint compare_indices(gconstpointer left, gconstpointer right) {
    return (int)(*(CfgBlock *const *)left)->index - (int)(*(CfgBlock *const *)right)->index;
}

static GPtrArray *find_loop(Arena *arena, CfgBlock *header, CfgBlock **seen_by) {
    GPtrArray *loop = nullptr;
    EACH (CfgBlock *, from, header->predecessors)
        if (from->index >= header->index && !loop)
            loop = arena_new_list(arena);
    if (!loop)
        return nullptr;
    g_ptr_array_add(loop, header);
    seen_by[header->index] = header;
    EACH (CfgBlock *, member, loop)
        EACH (CfgBlock *, from, member->predecessors)
            if (from->index > header->index && seen_by[from->index] != header) {
                seen_by[from->index] = header;
                g_ptr_array_add(loop, from);
            }
    g_ptr_array_sort(loop, compare_indices);
    return loop;
}

// The successor that is taken when pointers are equal, or a number is zero or negative, or -1.
static int find_unlikely_successor(IrValue branch) {
    IrValue test = LLVMIsABranchInst(branch) && LLVMIsConditional(branch)
                       ? LLVMIsAICmpInst(LLVMGetCondition(branch))
                       : nullptr;
    if (!test)
        return -1;
    IrValue left = LLVMGetOperand(test, 0), right = LLVMGetOperand(test, 1);
    bool is_flag = LLVMIsABinaryOperator(left) && LLVMGetInstructionOpcode(left) == LLVMAnd;
    bool is_edge = LLVMIsAConstantInt(right) &&
                   (LLVMIsNull(right) || right == LLVMConstAllOnes(LLVMTypeOf(right)));
    if (!ir_is_pointer(left) && (!is_edge || is_flag))
        return -1;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    return predicate == LLVMIntEQ || predicate == LLVMIntSLT   ? 0
           : predicate == LLVMIntNE || predicate == LLVMIntSGT ? 1
                                                               : -1;
}

static IrValue get_profile(const Ir *ir, IrValue terminator) {
    return LLVMGetMetadata(terminator, ir_get_metadata_kind(ir, "prof"));
}

static void estimate_branch(const Ir *ir, Arena *arena, const BlockEstimate *estimates,
                            CfgBlock *block) {
    const BlockEstimate *estimate = &estimates[block->index];
    unsigned count = block->successors->len;
    block->probabilities = ARENA_NEW(arena, double, count);
    IrValue profile = get_profile(ir, LLVMGetBasicBlockTerminator(block->block));
    int unlikely = find_unlikely_successor(LLVMGetBasicBlockTerminator(block->block));
    unsigned operands = profile ? LLVMGetMDNodeNumOperands(profile) : 0;
    IrValue *weights = ARENA_NEW(arena, IrValue, operands);
    if (profile)
        LLVMGetMDNodeOperands(profile, weights);
    double total = 0;
    for (unsigned i = 0; i < count; i++) {
        const BlockEstimate *next = &estimates[((CfgBlock *)block->successors->pdata[i])->index];
        if (operands > count && LLVMIsAConstantInt(weights[operands - count + i]))
            block->probabilities[i] =
                1 + (double)LLVMConstIntGetZExtValue(weights[operands - count + i]);
        else
            block->probabilities[i] = next->never_returns             ? NO_RETURN_WEIGHT
                                      : next->depth < estimate->depth ? LOOP_EXIT_WEIGHT
                                      : next->is_cold                 ? COLD_WEIGHT
                                      : (int)i == unlikely            ? UNLIKELY_WEIGHT
                                                                      : 1;
        total += block->probabilities[i];
    }
    for (unsigned i = 0; i < count; i++)
        block->probabilities[i] /= total;
}

// Propagates a frequency of 1 from the region's first block, and returns that of its back edges.
static double propagate_frequencies(const GPtrArray *region, const BlockEstimate *estimates) {
    CfgBlock *first = region->pdata[0];
    EACH (CfgBlock *, block, region)
        block->frequency = block == first;
    double returning = 0;
    EACH (CfgBlock *, block, region) {
        const BlockEstimate *estimate = &estimates[block->index];
        if (block != first && estimate->loop)
            block->frequency *= estimate->iterations;
        EACH_INDEXED (CfgBlock *, next, next_index, block->successors) {
            double share = block->frequency * block->probabilities[next_index];
            if (next == first)
                returning += share;
            else if (next->index > block->index)
                next->frequency += share;
        }
    }
    return returning;
}

void cfg_estimate_frequencies(const Ir *ir, Cfg *cfg) {
    g_autoptr(Arena) arena = arena_new();
    unsigned count = cfg->blocks->len;
    BlockEstimate *estimates = ARENA_NEW(arena, BlockEstimate, count);
    CfgBlock **seen_by = ARENA_NEW(arena, CfgBlock *, count);
    for (unsigned i = count; i-- > 0;) {
        CfgBlock *block = cfg->blocks->pdata[i];
        bool never_returns = !LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block->block));
        EACH (CfgBlock *, next, block->successors)
            never_returns = never_returns && estimates[next->index].never_returns;
        estimates[i].never_returns = never_returns;
        EACH_INSTRUCTION (instruction, block->block)
            estimates[i].is_cold |=
                ir_is_call(instruction) && ir_has_attribute(instruction, "cold");
        estimates[i].loop = find_loop(arena, block, seen_by);
        if (estimates[i].loop)
            EACH (CfgBlock *, member, estimates[i].loop)
                estimates[member->index].depth++;
    }
    EACH (CfgBlock *, block, cfg->blocks)
        estimate_branch(ir, cfg->arena, estimates, block);
    for (unsigned i = count; i-- > 0;)
        if (estimates[i].loop) {
            double leaving = 1 - propagate_frequencies(estimates[i].loop, estimates);
            estimates[i].iterations = 1 / MAX(leaving, 1 / MAX_ITERATIONS);
        }
    propagate_frequencies(cfg->blocks, estimates);
}

void cfg_annotate_branches(Ir *ir, const Cfg *cfg) {
    EACH (CfgBlock *, block, cfg->blocks) {
        IrValue terminator = LLVMGetBasicBlockTerminator(block->block);
        unsigned count = block->successors->len;
        if (count > 1 && !ir_is_call(terminator) && !get_profile(ir, terminator))
            ir_set_weights(ir, terminator, block->probabilities, count);
    }
}
