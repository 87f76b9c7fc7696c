// Allocation inside a fixed buffer. Allocating and freeing take a time that does not depend on
// what the heap holds, and are safe in interrupt handlers and on any thread.
#ifndef NOSTACK_HEAP_H
#define NOSTACK_HEAP_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Bytes count each block's header, which is one word, and its padding.
typedef struct {
    size_t capacity; // the buffer, less the heap's own index
    size_t used;
    size_t high_water;
    size_t failures;
} ns_heap_usage;

typedef struct {
    void *buffer;
    size_t size;
    ns_heap_usage usage;
    struct ns_heap_row *rows; // NULL until the first use
    size_t rows_in_use;       // a bit each
} ns_heap;

// Defines the heap `name` with a buffer of its own. Use it at file scope.
#define NS_HEAP(name, bytes) ns_heap name = NS_HEAP_IN(__extension__(char[bytes]){0}, bytes)

// The initial value of a heap in any buffer.
#define NS_HEAP_IN(buffer, bytes) {(buffer), (bytes), {0, 0, 0, 0}, NULL, 0}

// Memory aligned as by malloc. If there is none: counts a failure, calls ns_heap_full, returns
// NULL.
void *ns_heap_alloc(ns_heap *heap, size_t size) __attribute__((malloc, alloc_size(2)));
void *ns_heap_alloc_aligned(ns_heap *heap, size_t size, size_t alignment);
void *ns_heap_alloc_zeroed(ns_heap *heap, size_t count, size_t size);
void *ns_heap_resize(ns_heap *heap, void *memory, size_t size);

// As ns_heap_alloc, but a full heap is a fault.
void *ns_heap_need(ns_heap *heap, size_t size) __attribute__((returns_nonnull));

// Freeing a block twice, or memory from elsewhere, is a fault where the heap can tell.
void ns_heap_free(ns_heap *heap, void *memory);

ns_heap_usage ns_heap_measure(ns_heap *heap);

// Does nothing, unless the program defines its own.
void ns_heap_full(ns_heap *heap, size_t size);

// Makes the heap serve malloc and the related functions, for the C library too. Use it once, at
// file scope, after including <errno.h>.
#define NS_HEAP_AS_MALLOC(heap)                                                                    \
    static void *ns_heap_or_errno(void *memory) {                                                  \
        if (!memory)                                                                               \
            errno = ENOMEM;                                                                        \
        return memory;                                                                             \
    }                                                                                              \
    NS_HEAP_ENTRY(void *, malloc, ns_heap_or_errno(ns_heap_alloc(&(heap), size)), size_t size)     \
    NS_HEAP_ENTRY(void *, calloc, ns_heap_or_errno(ns_heap_alloc_zeroed(&(heap), count, size)),    \
                  size_t count, size_t size)                                                       \
    NS_HEAP_ENTRY(void *, realloc, ns_heap_or_errno(ns_heap_resize(&(heap), memory, size)),        \
                  void *memory, size_t size)                                                       \
    NS_HEAP_ENTRY(void *, memalign,                                                                \
                  ns_heap_or_errno(ns_heap_alloc_aligned(&(heap), size, alignment)),               \
                  size_t alignment, size_t size)                                                   \
    NS_HEAP_ENTRY(void, free, ns_heap_free(&(heap), memory), void *memory)                         \
    void *aligned_alloc(size_t alignment, size_t size) {                                           \
        return memalign(alignment, size);                                                          \
    }                                                                                              \
    int posix_memalign(void **memory, size_t alignment, size_t size) {                             \
        void *block = ns_heap_alloc_aligned(&(heap), size, alignment);                             \
        return block ? (*memory = block, 0) : ENOMEM;                                              \
    }                                                                                              \
    struct ns_heap_row

// newlib calls its own re-entrant forms.
#define NS_HEAP_ENTRY(type, name, body, ...)                                                       \
    type name(__VA_ARGS__) {                                                                       \
        return body;                                                                               \
    }                                                                                              \
    struct _reent;                                                                                 \
    type _##name##_r(struct _reent *unused __attribute__((unused)), __VA_ARGS__) {                 \
        return body;                                                                               \
    }

#ifdef __cplusplus
}
#endif

#endif
