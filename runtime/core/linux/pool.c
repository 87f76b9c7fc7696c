// A pool is a stack of chunks that grow in size. One spare chunk is kept above the current one, so
// that repeated calls across a chunk's end cost no allocation.
//
// There can be millions of tasks, so a task's pool starts with a small block from a slab, and is
// freed as soon as it is empty. An entry's pool takes whole pages, and lasts until the entry
// returns.
//
// A signal handler may leave any of this by siglongjmp, so a chunk is unlinked before it is freed.
#include "slab_internal.h"

constexpr size_t GROWTH_FACTOR = 4;
constexpr size_t MAX_GROWTH_BYTES = 16 << 20;
constexpr size_t FIRST_CHUNK_ACTIVATIONS = 3;
constexpr size_t MAX_TASK_SEGMENT_BYTES = 256;
constexpr size_t AMPLE_CHUNK_BYTES = 4096;
constexpr size_t MAX_AMPLE_CHUNK_COUNT = 256;

typedef struct {
    size_t header_bytes; // kept free before the allocation
    size_t bytes, alignment;
    int fault;
    const char *name;
} Request;

static bool is_task_pool(ns_pool pool) {
    return !(pool & NS_POOL_OF_ACTIVATION);
}

static void set_current_chunk(ns_pool *pool, const Chunk *chunk) {
    *pool = (uintptr_t)chunk | (*pool & NS_POOL_FLAGS);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static size_t get_chunk_bytes(const Chunk *chunk) {
    return chunk->end - (char *)chunk;
}

static size_t get_min(size_t left, size_t right) {
    return left < right ? left : right;
}

static void free_chunk(Chunk *chunk, bool is_task) {
    size_t bytes = get_chunk_bytes(chunk);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (is_task && bytes <= MAX_BLOCK_BYTES)
        free_block(chunk, chunk->size_class, bytes);
    else
        ns_pages_release(chunk, bytes);
}

static void free_chunks_above(Chunk *chunk, bool is_task) {
    Chunk *last = chunk;
    while (last->next)
        last = last->next;
    while (last != chunk) {
        Chunk *previous = last->previous;
        previous->next = nullptr;
        free_chunk(last, is_task);
        last = previous;
    }
}

void ns_pool_free_chunks(Chunk *first, bool is_task) {
    free_chunks_above(first, is_task);
    if (!is_task && first->record)
        ns_pool_unregister(first->record);
    free_chunk(first, is_task);
}

static Chunk *link_chunk(const ns_pool *pool, void *memory, size_t bytes) {
    if (!memory)
        return nullptr;
    Chunk *chunk = memory, *last = get_current_chunk(*pool);
    *chunk = (Chunk){.end = (char *)memory + bytes,
                     .previous = last,
                     .total_bytes = bytes + (last ? last->total_bytes : 0)};
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (last)
        last->next = chunk;
    else if (!is_task_pool(*pool))
        chunk->record = ns_pool_register(pool, chunk);
    return chunk;
}

static Chunk *add_slab_chunk(const ns_pool *pool, size_t size_class) {
    size_t bytes = get_class_bytes(size_class);
    void *block = take_cached_block(size_class, bytes);
    Chunk *chunk = link_chunk(pool, block ? block : ns_slab_allocate_slow(size_class), bytes);
    if (chunk)
        chunk->size_class = size_class;
    return chunk;
}

static Chunk *add_mapped_chunk(const ns_pool *pool, size_t bytes) {
    Chunk *chunk = link_chunk(pool, ns_pages_take_cached(bytes), bytes);
    if (chunk)
        return chunk;
    // A signal that arrives during mmap would be delivered before the chunk is linked.
    sigset_t signal_mask = block_signals();
    chunk = link_chunk(pool, ns_pages_map(bytes, 0), bytes);
    restore_signals(&signal_mask);
    return chunk;
}

static void *fail_request(ns_pool pool, int fault, const char *name) {
    if (!(pool & NS_POOL_OF_TASK))
        ns_fault(fault, name);
    return nullptr;
}

// The most bytes that precede an allocation at the start of a chunk.
static size_t get_overhead_bytes(size_t header_bytes, size_t alignment) {
    return ((sizeof(Chunk) + header_bytes + BLOCK_ALIGNMENT - 1) & -BLOCK_ALIGNMENT) +
           ((alignment - 1) & -BLOCK_ALIGNMENT);
}

// A call that crosses the end of a chunk is slow, so pools start larger while there are few of
// them.
static inline size_t choose_first_chunk_bytes(size_t needed) {
    size_t ample_count = atomic_load_explicit(&ns_block_counts[get_size_class(AMPLE_CHUNK_BYTES)],
                                              memory_order_relaxed);
    return needed < AMPLE_CHUNK_BYTES && ample_count < MAX_AMPLE_CHUNK_COUNT ? AMPLE_CHUNK_BYTES
                                                                             : needed;
}

static Chunk *add_chunk(const ns_pool *pool, const Request *request) {
    Chunk *last = get_current_chunk(*pool);
    size_t limit = ns_pool_limits[*pool & NS_POOL_OF_TASK], total = last ? last->total_bytes : 0;
    if (total >= limit || request->bytes > limit - total)
        return fail_request(*pool, request->fault, request->name);
    size_t needed = get_overhead_bytes(request->header_bytes, request->alignment) + request->bytes;
    size_t bytes = choose_first_chunk_bytes(needed);
    if (last)
        bytes = GROWTH_FACTOR * get_min(get_chunk_bytes(last), MAX_GROWTH_BYTES / GROWTH_FACTOR);
    else if (request->fault == NS_FAULT_RECURSION && request->bytes <= MAX_BLOCK_BYTES)
        bytes = choose_first_chunk_bytes(needed + (FIRST_CHUNK_ACTIVATIONS - 1) * request->bytes);
    bytes = get_min(bytes, limit - total);
    bytes = bytes > needed ? bytes : needed;

    if (last)
        free_chunks_above(last, is_task_pool(*pool));
    else if (!is_task_pool(*pool))
        ns_pool_free_abandoned(pool);
    Chunk *chunk = is_task_pool(*pool) && bytes <= MAX_BLOCK_BYTES
                       ? add_slab_chunk(pool, get_size_class(bytes))
                       : add_mapped_chunk(pool, ns_pages_round(bytes));
    return chunk ? chunk : fail_request(*pool, NS_FAULT_NO_MEMORY, request->name);
}

static char *align_address(char *address, size_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

// nullptr if the request does not fit between `top` and the end of `chunk`.
static char *fit_request(const Chunk *chunk, char *top, const Request *request) {
    char *start = align_address(top + request->header_bytes, request->alignment);
    return start <= chunk->end && request->bytes <= (size_t)(chunk->end - start) ? start : nullptr;
}

[[gnu::always_inline]] static inline char *allocate(ns_pool *pool, Request request) {
    Chunk *chunk = get_current_chunk(*pool);
    char *start = chunk ? fit_request(chunk, chunk->top, &request) : nullptr;
    if (!start) {
        chunk = chunk ? chunk->next : nullptr;
        if (!chunk || !fit_request(chunk, (char *)(chunk + 1), &request))
            chunk = add_chunk(pool, &request);
        if (!chunk)
            return nullptr;
        chunk->top = (char *)(chunk + 1);
        start = align_address(chunk->top + request.header_bytes, request.alignment);
        set_current_chunk(pool, chunk);
    }
    chunk->top = start + request.bytes;
    return start;
}

NS_KEEPS_REGISTERS void *ns_pool_allocate(ns_pool *pool, size_t bytes, size_t alignment,
                                          const char *name) {
    return allocate(pool, (Request){0, bytes, alignment, NS_FAULT_ARRAY, name});
}

NS_KEEPS_REGISTERS void *ns_pool_mark(const ns_pool *pool) {
    return get_current_chunk(*pool) ? get_current_chunk(*pool)->top : nullptr;
}

NS_KEEPS_REGISTERS void ns_pool_free(ns_pool pool) {
    Chunk *first = get_current_chunk(pool);
    while (first->previous)
        first = first->previous;
    ns_pool_free_chunks(first, is_task_pool(pool));
}

static bool contains_mark(const Chunk *chunk, const void *mark) {
    return (uintptr_t)mark > (uintptr_t)chunk && (uintptr_t)mark <= (uintptr_t)chunk->end;
}

[[gnu::noinline]] NS_KEEPS_REGISTERS static void pop_chunks(ns_pool *pool, void *mark) {
    ns_pool old = *pool;
    if (!mark && is_task_pool(old)) {
        set_current_chunk(pool, nullptr);
        ns_pool_free(old);
        return;
    }
    Chunk *chunk = get_current_chunk(old);
    while (chunk->previous && !contains_mark(chunk, mark))
        chunk = chunk->previous;
    chunk->top = mark ? mark : (char *)(chunk + 1);
    set_current_chunk(pool, chunk);
    if (chunk->next && chunk->next->next)
        free_chunks_above(chunk->next, is_task_pool(old));
}

NS_KEEPS_REGISTERS void ns_pool_release(ns_pool *pool, void *mark) {
    Chunk *chunk = get_current_chunk(*pool);
    if (!chunk)
        return;
    if (mark ? contains_mark(chunk, mark) : !chunk->previous && !is_task_pool(*pool))
        chunk->top = mark ? mark : (char *)(chunk + 1);
    else
        pop_chunks(pool, mark);
}

// A segment takes the rest of its chunk.
static inline void *open_segment(char *start, Segment segment, Chunk *chunk) {
    // A cycle's first segment in a task is so small that a deep recursion would cross its end all
    // the time. A null limit keeps new activations out of it, until the cycle is entered again.
    if ((uintptr_t)segment.old_limit - (uintptr_t)segment.limit <= MAX_TASK_SEGMENT_BYTES)
        segment.old_limit = nullptr;
    ((Segment *)start)[-1] = segment;
    *segment.limit = chunk->top = chunk->end;
    return start;
}

[[gnu::noinline]] NS_KEEPS_REGISTERS static void *
enter_segment(char *base, void *pointer, uintptr_t return_index, const ns_cycle *cycle) {
    ns_pool *pool = (ns_pool *)base - 1;
    char **limit = (char **)(base + cycle->limit_offset);
    Segment segment = {pool, limit, ns_pool_mark(pool), pointer, *limit, return_index};
    char *start = allocate(pool, (Request){sizeof segment, cycle->bytes, cycle->alignment,
                                           NS_FAULT_RECURSION, cycle->name});
    return start ? open_segment(start, segment, get_current_chunk(*pool)) : nullptr;
}

// The common case of a task, whose pool is empty and gets a cached block, makes no call.
NS_KEEPS_REGISTERS void *ns_pool_enter(char *base, void *pointer, uintptr_t return_index,
                                       const ns_cycle *cycle) {
    ns_pool *pool = (ns_pool *)base - 1;
    size_t overhead = get_overhead_bytes(sizeof(Segment), 1);
    size_t bytes = choose_first_chunk_bytes(overhead + FIRST_CHUNK_ACTIVATIONS * cycle->bytes);
    if (*pool != NS_POOL_OF_TASK || cycle->alignment > BLOCK_ALIGNMENT ||
        cycle->bytes > CACHE_BYTES || bytes > ns_pool_limits[NS_POOL_OF_TASK])
        return enter_segment(base, pointer, return_index, cycle);
    size_t size_class = get_size_class(bytes);
    bytes = get_class_bytes(size_class);
    Chunk *chunk = take_cached_block(size_class, bytes);
    if (!chunk)
        return enter_segment(base, pointer, return_index, cycle);
    *chunk = (Chunk){.end = (char *)chunk + bytes, .total_bytes = bytes, .size_class = size_class};
    *pool = (uintptr_t)chunk | NS_POOL_OF_TASK;
    char **limit = (char **)(base + cycle->limit_offset);
    return open_segment((char *)chunk + overhead,
                        (Segment){pool, limit, nullptr, pointer, *limit, return_index}, chunk);
}

NS_KEEPS_REGISTERS void *ns_pool_leave(void *pointer) {
    Segment segment = ((Segment *)pointer)[-1];
    *segment.limit = segment.old_limit;
    ns_pool pool = *segment.pool;
    Chunk *chunk = get_current_chunk(pool);
    if (!segment.mark && is_task_pool(pool) && !chunk->previous && !chunk->next &&
        chunk->total_bytes <= MAX_BLOCK_BYTES) {
        *segment.pool = pool & NS_POOL_FLAGS;
        free_block(chunk, chunk->size_class, chunk->total_bytes);
    } else {
        ns_pool_release(segment.pool, segment.mark);
    }
    return segment.pointer;
}
