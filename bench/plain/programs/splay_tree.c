#include "../plain.h"

#include <libiberty/splay-tree.h>

void set_up(void) {
}

static void *allocate(int size, void *unused) {
    return malloc(size);
}

static void release(void *memory, void *unused) {
    free(memory);
}

uint32_t work(void) {
    splay_tree tree =
        splay_tree_new_with_allocator(splay_tree_compare_ints, NULL, NULL, allocate, release, NULL);
    uint32_t sum = 0;
    for (int i = 0; i < ITEMS; i++) {
        splay_tree_insert(tree, random_below(ITEMS), i);
        splay_tree_node next = splay_tree_successor(tree, random_below(ITEMS));
        sum = mix(sum, next ? next->value : 0);
        splay_tree_remove(tree, random_below(ITEMS));
    }
    splay_tree_delete(tree);
    return sum;
}
