// The allocator of tasks' chunks. Each thread caches free blocks by size class, so the common path
// takes no lock and no atomic instruction.
#pragma once

#include "internal.h"

#include <stdatomic.h>

#pragma GCC visibility push(hidden)

// There are four size classes to each power of two: 128, 160, 192, 224, 256, 320, ...
constexpr size_t MIN_BLOCK_BYTES = 128;
constexpr size_t MAX_BLOCK_BYTES = 256 << 10;
constexpr size_t BLOCK_ALIGNMENT = 32;
constexpr unsigned SIZE_CLASS_COUNT = 45;
// A thread caches one block of each class, and more while they total less than this.
constexpr size_t CACHE_BYTES = 16 << 10;

typedef struct FreeBlock {
    struct FreeBlock *next;
} FreeBlock;

typedef struct {
    FreeBlock *first;
    ptrdiff_t spare_bytes; // 0 until the thread has arranged to flush its cache when it exits
} BlockList;

typedef struct {
    volatile bool is_busy; // a signal handler that finds this set bypasses the cache
    bool is_registered;
    BlockList lists[SIZE_CLASS_COUNT];
} BlockCache;

extern thread_local BlockCache ns_block_cache;
// The blocks of each class that are in use or in a cache. Written under the slabs' lock.
extern _Atomic size_t ns_block_counts[SIZE_CLASS_COUNT];

NS_KEEPS_REGISTERS void *ns_slab_allocate_slow(size_t size_class);
NS_KEEPS_REGISTERS void ns_slab_free_slow(void *block, size_t size_class);

static inline size_t get_size_class(size_t bytes) {
    unsigned last = (bytes > MIN_BLOCK_BYTES ? bytes : MIN_BLOCK_BYTES) - 1;
    unsigned shift = (31 ^ __builtin_clz(last)) - 2;
    return 4 * shift + (last >> shift) - 23;
}

static inline size_t get_class_bytes(size_t size_class) {
    return (4 + size_class % 4) << (5 + size_class / 4);
}

static inline void set_cache_busy(bool is_busy) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    ns_block_cache.is_busy = is_busy;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

// `bytes` is the size of the class. Returns nullptr on a miss.
static inline void *take_cached_block(size_t size_class, size_t bytes) {
    if (__builtin_expect(ns_block_cache.is_busy, false))
        return nullptr;
    set_cache_busy(true);
    BlockList *list = &ns_block_cache.lists[size_class];
    FreeBlock *block = list->first;
    if (__builtin_expect(block != nullptr, true)) {
        list->first = block->next;
        list->spare_bytes += (ptrdiff_t)bytes;
    }
    set_cache_busy(false);
    return block;
}

[[gnu::always_inline]] static inline void free_block(void *block, size_t size_class, size_t bytes) {
    BlockList *list = &ns_block_cache.lists[size_class];
    if (__builtin_expect(ns_block_cache.is_busy || list->spare_bytes <= 0, false)) {
        ns_slab_free_slow(block, size_class);
        return;
    }
    set_cache_busy(true);
    *(FreeBlock *)block = (FreeBlock){list->first};
    list->first = block;
    list->spare_bytes -= (ptrdiff_t)bytes;
    set_cache_busy(false);
}

#pragma GCC visibility pop
