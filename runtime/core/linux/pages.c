// Mappings for pools. A few of each size are cached, in slots that any thread or signal handler can
// take from without a lock.
#include "internal.h"

#include <stdatomic.h>
#include <sys/mman.h>

constexpr size_t MIN_MAPPING_BYTES = 4096;
constexpr unsigned SIZE_COUNT = 6; // each four times the previous one
constexpr unsigned SLOTS_PER_SIZE = 4;

static _Atomic(void *) cache[SIZE_COUNT][SLOTS_PER_SIZE];

// LeakSanitizer scans a mapping for pointers only on request.
[[gnu::weak]] void __lsan_register_root_region(const void *start, size_t bytes);
[[gnu::weak]] void __lsan_unregister_root_region(const void *start, size_t bytes);

void *ns_pages_map(size_t bytes, size_t alignment) {
    char *mapping = mmap(nullptr, bytes + alignment, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return nullptr;
    char *pages = mapping;
    if (alignment) {
        // The highest position adjoins the previous mapping, so the kernel merges the two.
        size_t excess = (uintptr_t)mapping & (alignment - 1);
        pages += alignment - excess;
        munmap(mapping, alignment - excess);
        if (excess)
            munmap(pages + bytes, excess);
    }
    if (__lsan_register_root_region)
        __lsan_register_root_region(pages, bytes);
    return pages;
}

void ns_pages_unmap(void *pages, size_t bytes) {
    if (__lsan_unregister_root_region)
        __lsan_unregister_root_region(pages, bytes);
    munmap(pages, bytes);
}

static size_t get_size_bytes(unsigned size) {
    return MIN_MAPPING_BYTES << 2 * size;
}

// SIZE_COUNT if `bytes` is too large to cache.
static unsigned find_size(size_t bytes) {
    unsigned size = 0;
    while (size < SIZE_COUNT && get_size_bytes(size) < bytes)
        size++;
    return size;
}

size_t ns_pages_round(size_t bytes) {
    unsigned size = find_size(bytes);
    return size < SIZE_COUNT ? get_size_bytes(size)
                             : (bytes + MIN_MAPPING_BYTES - 1) & -MIN_MAPPING_BYTES;
}

void *ns_pages_take_cached(size_t bytes) {
    unsigned size = find_size(bytes);
    for (unsigned slot = 0; size < SIZE_COUNT && slot < SLOTS_PER_SIZE; slot++) {
        void *pages = atomic_load_explicit(&cache[size][slot], memory_order_relaxed);
        if (pages && (pages = atomic_exchange(&cache[size][slot], nullptr)))
            return pages;
    }
    return nullptr;
}

void ns_pages_release(void *pages, size_t bytes) {
    unsigned size = find_size(bytes);
    for (unsigned slot = 0; size < SIZE_COUNT && slot < SLOTS_PER_SIZE; slot++)
        if (!atomic_load_explicit(&cache[size][slot], memory_order_relaxed) &&
            atomic_compare_exchange_strong(&cache[size][slot], &(void *){}, pages))
            return;
    ns_pages_unmap(pages, bytes);
}

void ns_pages_flush_cache(void) {
    for (unsigned size = 0; size < SIZE_COUNT; size++)
        for (void *pages; (pages = ns_pages_take_cached(get_size_bytes(size)));)
            ns_pages_unmap(pages, get_size_bytes(size));
}
