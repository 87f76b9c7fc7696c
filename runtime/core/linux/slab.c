// The slabs behind the threads' caches. A slab is a mapping that is aligned to its size and holds
// blocks of one size class; it is unmapped once they are all free.
#include "slab_internal.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr size_t MIN_SLAB_BYTES = 256 << 10;
constexpr size_t MIN_BLOCKS_PER_SLAB = 16;
constexpr ptrdiff_t BATCH_BYTES = CACHE_BYTES / 2;

typedef struct Slab {
    alignas(BLOCK_ALIGNMENT) struct Slab *next;
    struct Slab **back; // the pointer to this slab in its list; nullptr while the slab is full
    FreeBlock *free_blocks;
    size_t used_count;
    size_t untouched_offset; // no block from here on has been used, so its pages cost no memory
} Slab;

thread_local BlockCache ns_block_cache;
_Atomic size_t ns_block_counts[SIZE_CLASS_COUNT];

// Held only with signals blocked, so a handler can neither wait for its own thread nor leave it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Slab *partial_slabs[SIZE_CLASS_COUNT];
static pthread_key_t flush_key;
static bool has_flush_key;

static sigset_t lock_slabs(void) {
    sigset_t signal_mask = block_signals();
    pthread_mutex_lock(&lock);
    return signal_mask;
}

static void unlock_slabs(const sigset_t *signal_mask) {
    pthread_mutex_unlock(&lock);
    restore_signals(signal_mask);
}

static size_t get_slab_bytes(size_t size_class) {
    size_t bytes = MIN_BLOCKS_PER_SLAB * get_class_bytes((size_class + 3) / 4 * 4);
    return bytes > MIN_SLAB_BYTES ? bytes : MIN_SLAB_BYTES;
}

static void add_to_block_count(size_t size_class, int change) {
    _Atomic size_t *count = &ns_block_counts[size_class];
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + change,
                          memory_order_relaxed);
}

static void link_slab(Slab *slab, size_t size_class) {
    slab->back = &partial_slabs[size_class];
    slab->next = *slab->back;
    if (slab->next)
        slab->next->back = &slab->next;
    *slab->back = slab;
}

static void unlink_slab(Slab *slab) {
    *slab->back = slab->next;
    if (slab->next)
        slab->next->back = slab->back;
    slab->back = nullptr;
}

static FreeBlock *take_from_slab(size_t size_class) {
    size_t bytes = get_class_bytes(size_class), slab_bytes = get_slab_bytes(size_class);
    Slab *slab = partial_slabs[size_class];
    if (!slab) {
        if (!(slab = ns_pages_map(slab_bytes, slab_bytes)))
            return nullptr;
        slab->untouched_offset = sizeof *slab;
        link_slab(slab, size_class);
    }
    FreeBlock *block = slab->free_blocks;
    if (block) {
        slab->free_blocks = block->next;
    } else {
        block = (FreeBlock *)((char *)slab + slab->untouched_offset);
        slab->untouched_offset += bytes;
    }
    slab->used_count++;
    add_to_block_count(size_class, 1);
    if (!slab->free_blocks && slab->untouched_offset + bytes > slab_bytes)
        unlink_slab(slab);
    return block;
}

// Gives the kernel the whole pages of a free block, apart from the one that holds its link.
static void discard_pages(FreeBlock *block, size_t bytes) {
    uintptr_t page_mask = -(uintptr_t)getpagesize();
    uintptr_t start = ((uintptr_t)(block + 1) + ~page_mask) & page_mask;
    uintptr_t end = ((uintptr_t)block + bytes) & page_mask;
    if (start < end)
        madvise((void *)start, end - start, MADV_DONTNEED);
}

static void return_to_slab(FreeBlock *block, size_t size_class) {
    size_t bytes = get_class_bytes(size_class), slab_bytes = get_slab_bytes(size_class);
    Slab *slab = (Slab *)((uintptr_t)block & -slab_bytes);
    add_to_block_count(size_class, -1);
    if (!slab->back)
        link_slab(slab, size_class);
    if (!--slab->used_count) {
        unlink_slab(slab);
        ns_pages_unmap(slab, slab_bytes);
        return;
    }
    block->next = slab->free_blocks;
    slab->free_blocks = block;
    if (bytes >= CACHE_BYTES)
        discard_pages(block, bytes);
}

// Returns cached blocks to their slabs until `spare_bytes` more would fit in the list.
static void drain_list(size_t size_class, ptrdiff_t spare_bytes) {
    BlockList *list = &ns_block_cache.lists[size_class];
    for (FreeBlock *block; list->spare_bytes < spare_bytes && (block = list->first);) {
        list->first = block->next;
        list->spare_bytes += (ptrdiff_t)get_class_bytes(size_class);
        return_to_slab(block, size_class);
    }
}

static void push_block(FreeBlock *block, size_t size_class) {
    BlockList *list = &ns_block_cache.lists[size_class];
    block->next = list->first;
    list->first = block;
    list->spare_bytes -= (ptrdiff_t)get_class_bytes(size_class);
}

static void flush_cache(void *) {
    sigset_t signal_mask = lock_slabs();
    for (size_t size_class = 0; size_class < SIZE_CLASS_COUNT; size_class++)
        drain_list(size_class, PTRDIFF_MAX);
    ns_block_cache = (BlockCache){};
    unlock_slabs(&signal_mask);
}

void ns_pool_trim(void) {
    flush_cache(nullptr);
    ns_pages_flush_cache();
}

static bool prepare_cache(void) {
    if (ns_block_cache.is_busy)
        return false;
    if (!ns_block_cache.is_registered && has_flush_key &&
        !pthread_setspecific(flush_key, &ns_block_cache)) {
        ns_block_cache.is_registered = true;
        for (size_t size_class = 0; size_class < SIZE_CLASS_COUNT; size_class++)
            ns_block_cache.lists[size_class].spare_bytes = CACHE_BYTES;
    }
    return ns_block_cache.is_registered;
}

NS_KEEPS_REGISTERS void *ns_slab_allocate_slow(size_t size_class) {
    sigset_t signal_mask = lock_slabs();
    FreeBlock *block = take_from_slab(size_class);
    size_t extra_count = prepare_cache() ? BATCH_BYTES / get_class_bytes(size_class) : 0;
    for (FreeBlock *extra; extra_count-- && (extra = take_from_slab(size_class));)
        push_block(extra, size_class);
    unlock_slabs(&signal_mask);
    return block;
}

NS_KEEPS_REGISTERS void ns_slab_free_slow(void *block, size_t size_class) {
    sigset_t signal_mask = lock_slabs();
    if (prepare_cache()) {
        drain_list(size_class, BATCH_BYTES);
        push_block(block, size_class);
    } else {
        return_to_slab(block, size_class);
    }
    unlock_slabs(&signal_mask);
}

static sigset_t mask_before_fork;

static void lock_for_fork(void) {
    sigset_t signal_mask = lock_slabs();
    mask_before_fork = signal_mask;
}

static void unlock_after_fork(void) {
    sigset_t signal_mask = mask_before_fork;
    unlock_slabs(&signal_mask);
}

[[gnu::constructor]] static void start_slabs(void) {
    has_flush_key = !pthread_key_create(&flush_key, flush_cache);
    pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}

// A library that is unloaded must leave behind neither memory nor its function as the key's
// destructor.
[[gnu::destructor]] static void stop_slabs(void) {
    ns_pool_trim();
    sigset_t signal_mask = lock_slabs();
    if (has_flush_key)
        pthread_key_delete(flush_key);
    has_flush_key = false;
    unlock_slabs(&signal_mask);
}
