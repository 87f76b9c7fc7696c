// What the steps of the plan share while they work on one function.
#pragma once

#include "ir/cfg.h"
#include "layout/layout.h"

// What the layout records for a basic block.
typedef struct {
    const CallSite *site; // that ends it
    bool is_continuation; // of a call site
    uint64_t first, last; // positions of its instructions
    unsigned visit;       // the last traversal that reached it
    unsigned vertex;      // its index in that traversal
} PlannerBlock;

// An alloca, and the instructions that decide when it is live.
typedef struct {
    FrameSlot *slot;
    GPtrArray *reads;      // or anything else that needs what it holds
    GPtrArray *overwrites; // of all of it
    GPtrArray *starts, *ends;
    GPtrArray *derived; // values that are computed from its address
    GPtrArray *holders; // allocas in which its address is stored
    bool captured;      // its address escapes
    bool is_spill;
} LayoutVariable;

typedef struct {
    ProgramLayout *layout;
    Ir *ir;
    const PlannedFunction *function;
    Frame *frame;
    Arena *arena; // for this function only
    Cfg *cfg;
    PlannerBlock *facts; // by the block's index
    unsigned visits;
    GHashTable *bindings;    // IrValue -> the debug binding that names it
    GHashTable *slots;       // IrValue -> FrameSlot, for allocas and for the values that are saved
    GHashTable *phi_sources; // LLVMUseRef of a phi -> the CfgBlock that the operand comes from
    GPtrArray *variables;
} Planner;

static inline PlannerBlock *planner_get_block(const Planner *planner, const CfgBlock *block) {
    return &planner->facts[block->index];
}

// Adds a slot for an alloca, named after the value that it holds.
LayoutVariable *planner_add_variable(Planner *planner, IrValue alloca, IrValue holds);

// Recomputes, where they are used, the values that are cheaper to recompute than to save.
void spill_recompute(Planner *planner);
// Saves and reloads every other value that is live across a call site.
void spill_values(Planner *planner);

// Finds how each of the function's own allocas is used. This must precede spill_values.
void liveness_find_uses(Planner *planner);
// Numbers the instructions, then computes each slot's live intervals and each call site's position.
void liveness_compute(Planner *planner);

// Exits with an internal error if a slot is misplaced. --verify adds layout_verify.
void layout_assert_valid(const ProgramLayout *layout);
