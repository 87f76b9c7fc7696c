// The memory behind a host's pools. None of it comes from malloc, which a signal handler may not
// call, and a handler may leave any of these functions by siglongjmp.
#pragma once

#include "../pool.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

static inline sigset_t block_signals(void) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    return previous;
}

static inline void restore_signals(const sigset_t *previous) {
    pthread_sigmask(SIG_SETMASK, previous, nullptr);
}

// pages.c. An `alignment` is 0 or a multiple of the page size.
void *ns_pages_map(size_t bytes, size_t alignment);
void ns_pages_unmap(void *pages, size_t bytes);
// A cache of mappings, whose sizes come from ns_pages_round. Taking returns nullptr on a miss.
size_t ns_pages_round(size_t bytes);
void *ns_pages_take_cached(size_t bytes);
void ns_pages_release(void *pages, size_t bytes);
void ns_pages_flush_cache(void);

// abandoned.c: a record of the pools that a longjmp may abandon, by the address of their word.
// Registering returns nullptr if the table is full.
typedef struct PoolRecord PoolRecord;
PoolRecord *ns_pool_register(const ns_pool *pool, Chunk *first);
void ns_pool_unregister(PoolRecord *record);
void ns_pool_free_abandoned(const ns_pool *pool);

// pool.c
void ns_pool_free_chunks(Chunk *first, bool is_task);

#pragma GCC visibility pop
