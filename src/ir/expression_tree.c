#include "ir/expression_tree.h"

typedef struct {
    unsigned distance; // from the end of the block to where the tree is evaluated
    unsigned size;
} ExpressionTree;

// Scans backwards, so that the tree of each user and the next write to each class are known.
void expression_tree_fold(IrBlock block, const ExpressionRules *rules, GHashTable *folded) {
    g_autoptr(Arena) arena = arena_new();
    GHashTable *trees = arena_new_table(arena);       // instruction -> ExpressionTree
    GHashTable *next_writes = arena_new_table(arena); // alias class -> distance
    unsigned distance = 0;
    for (IrValue value = LLVMGetLastInstruction(block); value;
         value = LLVMGetPreviousInstruction(value)) {
        ExpressionTree *tree = ARENA_NEW(arena, ExpressionTree, 1);
        tree->distance = ++distance;
        LLVMUseRef use = LLVMGetFirstUse(value);
        IrValue host =
            use && !LLVMGetNextUse(use) ? rules->find_host(rules->context, value) : nullptr;
        ExpressionTree *parent = g_hash_table_lookup(trees, host);
        ExpressionAccess access = rules->get_access(rules->context, value);
        unsigned barrier =
            access.reads ? GPOINTER_TO_UINT(g_hash_table_lookup(next_writes, access.alias_class))
                         : 0;
        if (parent && parent->size < rules->max_size && barrier <= parent->distance) {
            g_hash_table_add(folded, value);
            tree = host == LLVMGetUser(use) ? parent : tree;
            tree->distance = parent->distance;
            tree->size++;
        }
        g_hash_table_insert(trees, value, tree);
        if (access.writes)
            g_hash_table_insert(next_writes, (void *)access.alias_class,
                                GUINT_TO_POINTER(distance));
    }
}
