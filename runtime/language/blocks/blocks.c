// The runtime that clang's -fblocks calls. The layouts and flags are those of its Block
// Implementation Specification.
#include "../../sched/scheduler.h"

#include <Block.h>
#include <nostack/bounds.h>

// The library is also compiled where there are no headers for these.
void *malloc(size_t size);
void *aligned_alloc(size_t alignment, size_t size);
void free(void *memory);

// Copying or releasing a closure goes on to those that it holds. A board needs a bound for that.
#ifndef NS_BLOCK_DEPTH
#define NS_BLOCK_DEPTH 8
#endif
enum {
    CALLS_PER_BLOCK = 4 // its own, one through a pointer, its helper, and that for a field
};

// In the flags of a block or a variable. The compiler leaves the low bits 0.
#define REFERENCES 0xFFFFFFL
#define IS_ON_HEAP (1L << 24)
#define HAS_HELPERS (1L << 25)
#define IS_GLOBAL (1L << 28)

// The `kind` that a copy or dispose helper passes for a field.
enum {
    FIELD_IS_BLOCK = 7,
    FIELD_IS_VARIABLE = 8,
};

typedef struct Block {
    const void *class;
    int flags, reserved;
    void (*code)(void);
    const struct {
        unsigned long reserved, size;
        void (*copy)(struct Block *to, const struct Block *from);
        void (*dispose)(struct Block *);
    } *descriptor;
} Block;

// A __block variable, whose value follows.
typedef struct Variable {
    const void *class;
    struct Variable *forwarding;
    int flags, size;
    void (*copy)(struct Variable *to, struct Variable *from);
    void (*dispose)(struct Variable *);
} Variable;

void _Block_object_assign(void *field, const void *object, int kind);
void _Block_object_dispose(const void *object, int kind);

const char _NSConcreteStackBlock[1] = {0}, _NSConcreteGlobalBlock[1] = {0};

// Returns the new reference count, which saturates at its maximum.
static long add_references(int *flags, int change) {
    int old = NS_LOAD(*flags);
#if NS_HOSTED
    while ((old & REFERENCES) != REFERENCES &&
           !__atomic_compare_exchange_n(flags, &old, old + change, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
        continue;
#else
    if ((old & REFERENCES) != REFERENCES)
        *flags = old + change;
#endif
    return (old & REFERENCES) + change;
}

// What a block holds may be aligned to more than malloc gives, and nothing records by how much. It
// is no more than the original's own alignment, nor than its size.
static void *copy_to_heap(const void *original, size_t size) {
    size_t alignment = alignof(max_align_t);
    while (NS_HOSTED && 2 * alignment <= size && (uintptr_t)original % (2 * alignment) == 0)
        alignment *= 2;
    void *copy = NS_HOSTED && alignment > alignof(max_align_t)
                     ? aligned_alloc(alignment, (size + alignment - 1) & -alignment)
                     : malloc(size);
    return copy ? __builtin_memcpy(copy, original, size) : nullptr;
}

NS_MAX_DEPTH(CALLS_PER_BLOCK *NS_BLOCK_DEPTH) static Block *copy_block(Block *block) {
    if (!block || NS_LOAD(block->flags) & IS_GLOBAL)
        return block;
    if (NS_LOAD(block->flags) & IS_ON_HEAP) {
        add_references(&block->flags, 1);
        return block;
    }
    Block *copy = copy_to_heap(block, block->descriptor->size);
    if (copy) {
        copy->flags |= IS_ON_HEAP + 1;
        if (block->flags & HAS_HELPERS)
            block->descriptor->copy(copy, block);
    }
    return copy;
}

NS_MAX_DEPTH(CALLS_PER_BLOCK *NS_BLOCK_DEPTH) static void release_block(Block *block) {
    if (!block || !(NS_LOAD(block->flags) & IS_ON_HEAP) || add_references(&block->flags, -1))
        return;
    if (block->flags & HAS_HELPERS)
        block->descriptor->dispose(block);
    free(block);
}

// The first copy moves the variable to the heap, where its own frame holds a reference too.
static Variable *retain_variable(Variable *variable) {
    if (NS_LOAD(variable->forwarding->flags) & IS_ON_HEAP) {
        add_references(&variable->forwarding->flags, 1);
        return variable->forwarding;
    }
    Variable *moved = copy_to_heap(variable, variable->size);
    if (moved) {
        variable->forwarding = moved->forwarding = moved;
        moved->flags |= IS_ON_HEAP + 2;
        if (variable->flags & HAS_HELPERS)
            variable->copy(moved, variable);
    }
    return moved;
}

static void release_variable(Variable *variable) {
    if (!(NS_LOAD(variable->flags) & IS_ON_HEAP) || add_references(&variable->flags, -1))
        return;
    if (variable->flags & HAS_HELPERS)
        variable->dispose(variable);
    free(variable);
}

void *_Block_copy(const void *block) {
    NS_REQUIRE(sizeof(int) >= 4, "a block cannot be copied where an int has only 16 bits");
    return copy_block((Block *)block);
}

void _Block_release(const void *block) {
    release_block((Block *)block);
}

// A helper has no way to fail.
void _Block_object_assign(void *field, const void *object, int kind) {
    const void *held = kind == FIELD_IS_BLOCK ? copy_block((Block *)object)
                       : kind == FIELD_IS_VARIABLE
                           ? (const void *)retain_variable((Variable *)object)
                           : object;
    NS_REQUIRE(held || !object, "there is no memory for what a copied block holds");
    *(const void **)field = held;
}

void _Block_object_dispose(const void *object, int kind) {
    if (kind == FIELD_IS_BLOCK)
        release_block((Block *)object);
    else if (kind == FIELD_IS_VARIABLE)
        release_variable(((Variable *)object)->forwarding);
}
