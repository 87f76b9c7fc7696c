// The memory of a host's pools, which the unwinder reads too.
#pragma once

#include "core.h"

typedef struct Chunk {
    char *top, *end; // first, where the generated code reads them
    struct Chunk *previous, *next;
    size_t total_bytes; // with all the chunks before it
    union {
        struct PoolRecord *record; // in the first chunk of an entry's pool
        size_t size_class;         // in a block from a slab
    };
} Chunk;

typedef struct {
    ns_pool *pool;
    char **limit;
    void *mark, *pointer;
    char *old_limit;
    uintptr_t return_index; // last, where the generated code reads it
} Segment;

static inline Chunk *get_current_chunk(ns_pool pool) {
    return (Chunk *)(pool & ~(uintptr_t)NS_POOL_FLAGS); // NOLINT(performance-no-int-to-ptr)
}
