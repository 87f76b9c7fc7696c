// A snapshot of a function's control flow: its reachable blocks, and how often each is likely to
// run.
#pragma once

#include "ir/ir.h"

typedef struct {
    IrBlock block;
    unsigned index; // in reverse postorder
    GPtrArray *successors, *predecessors;
    double frequency;      // runs per call of the function
    double *probabilities; // of each successor
} CfgBlock;

typedef struct {
    Arena *arena;
    GPtrArray *blocks; // CfgBlock, by index
    GHashTable *by_block;
} Cfg;

Cfg *cfg_build(Arena *arena, IrValue function);
void cfg_estimate_frequencies(const Ir *ir, Cfg *cfg);
// Writes the estimates as branch weights. Once functions are merged, LLVM would take two calls of
// one function for a loop, and miss every loop that contains a call.
void cfg_annotate_branches(Ir *ir, const Cfg *cfg);

// nullptr for a block that is never reached.
static inline CfgBlock *cfg_find_block(const Cfg *cfg, IrBlock block) {
    return g_hash_table_lookup(cfg->by_block, block);
}

static inline CfgBlock *cfg_find_parent_block(const Cfg *cfg, IrValue instruction) {
    return cfg_find_block(cfg, LLVMGetInstructionParent(instruction));
}
