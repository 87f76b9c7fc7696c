// The memory of every peer in C or C++: a free list for each size, over one block.
#pragma once

#include <stddef.h>

enum {
    POOL_BYTES = 1200 << 20,
    POOL_LARGEST = 8192,
};

static unsigned char pool[POOL_BYTES] __attribute__((aligned(64)));
static size_t pool_used;
static void *pool_free[POOL_LARGEST / 8 + 1];

static inline void *pool_take(size_t size) {
    size_t words = (size + 7) / 8;
    void *block = pool_free[words];
    if (__builtin_expect(!block, 0))
        return pool + (pool_used += words * 8) - words * 8;
    pool_free[words] = *(void **)block;
    return block;
}

static inline void pool_give(void *block, size_t size) {
    size_t words = (size + 7) / 8;
    *(void **)block = pool_free[words];
    pool_free[words] = block;
}

static inline size_t bytes_in_use(void) {
    return pool_used;
}
