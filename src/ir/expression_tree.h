// Rebuilds expression trees from SSA form: an instruction with one use is folded into its user,
// unless a write between the two could change its result.
#pragma once

#include "ir/ir.h"

typedef struct {
    bool reads, writes;
    // Accesses conflict only if their classes are equal. nullptr is the class of ordinary memory.
    const void *alias_class;
} ExpressionAccess;

// What the target language can express.
typedef struct {
    unsigned max_size; // of one tree, in folded instructions
    void *context;
    // The instruction at which `value`, which has one use, may be evaluated instead; or nullptr. If
    // that is not its user, as for the operand of a phi, `value` starts a tree of its own there.
    IrValue (*find_host)(void *context, IrValue value);
    ExpressionAccess (*get_access)(void *context, IrValue instruction);
} ExpressionRules;

// Adds to the set `folded` the instructions of `block` that are evaluated at their host.
void expression_tree_fold(IrBlock block, const ExpressionRules *rules, GHashTable *folded);
