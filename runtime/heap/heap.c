// A two-level segregated-fit allocator. Free blocks are listed by size, four lists to each power of
// two, and bitmaps say which lists have any, so finding one takes no search.
//
//     buffer: | rows | block | block | ... | sentinel |
//     block:  | size, flags | memory ...                     |
//     free:   | size, flags | next | previous | ... | size   |
#include "../sched/scheduler.h"

#include <nostack/heap.h>

typedef struct block {
    size_t size_and_flags;
    struct block *next, *previous;
} block;

enum {
    HEADER_SIZE = sizeof(size_t),
    GRANULE = alignof(max_align_t) > 4 ? alignof(max_align_t) : 4,
    MIN_BLOCK_SIZE = (sizeof(block) + HEADER_SIZE + GRANULE - 1) / GRANULE * GRANULE,
    COLUMN_BITS = 2,
    COLUMNS = 1 << COLUMN_BITS,
    IS_FREE = 1,
    FOLLOWS_FREE = 2,
};

typedef struct ns_heap_row {
    block *lists[COLUMNS];
    uint8_t lists_in_use;
} row;

NS_HOOK void ns_heap_full(ns_heap *, size_t) {
}

static size_t get_block_size(const block *self) {
    return self->size_and_flags & ~(size_t)(IS_FREE | FOLLOWS_FREE);
}

static block *get_block_at(void *start, size_t offset) {
    return (block *)((char *)start + offset);
}

static size_t get_padding(const void *address, size_t alignment) {
    return -(uintptr_t)address & (alignment - 1);
}

// The index of the free list for `size`; it is monotonic in `size`.
static unsigned get_list_index(size_t size) {
    unsigned long granule_count = size / GRANULE;
    if (granule_count < COLUMNS)
        return (unsigned)granule_count;
    unsigned shift = sizeof granule_count * 8 - 1 - COLUMN_BITS - __builtin_clzl(granule_count);
    return shift * COLUMNS + (unsigned)(granule_count >> shift);
}

static block **get_list_head(const ns_heap *heap, unsigned list) {
    return &heap->rows[list / COLUMNS].lists[list % COLUMNS];
}

static void insert_free_block(ns_heap *heap, block *self, size_t size) {
    unsigned list = get_list_index(size);
    block **head = get_list_head(heap, list);
    *self = (block){size | IS_FREE, *head, nullptr};
    if (*head)
        (*head)->previous = self;
    *head = self;
    get_block_at(self, size - HEADER_SIZE)->size_and_flags = size;
    get_block_at(self, size)->size_and_flags |= FOLLOWS_FREE;
    heap->rows[list / COLUMNS].lists_in_use |= 1U << list % COLUMNS;
    heap->rows_in_use |= (size_t)1 << list / COLUMNS;
    heap->usage.used -= size;
}

// Makes a free block a used one, and returns its size.
static size_t claim_block(ns_heap *heap, block *self) {
    size_t size = get_block_size(self);
    unsigned list = get_list_index(size);
    *(self->previous ? &self->previous->next : get_list_head(heap, list)) = self->next;
    if (self->next)
        self->next->previous = self->previous;
    if (!*get_list_head(heap, list) &&
        !(heap->rows[list / COLUMNS].lists_in_use ^= 1U << list % COLUMNS))
        heap->rows_in_use ^= (size_t)1 << list / COLUMNS;
    self->size_and_flags = size;
    get_block_at(self, size)->size_and_flags &= ~(size_t)FOLLOWS_FREE;
    heap->usage.used += size;
    return size;
}

static void release_block(ns_heap *heap, block *self) {
    size_t size = get_block_size(self);
    if (get_block_at(self, size)->size_and_flags & IS_FREE)
        size += claim_block(heap, get_block_at(self, size));
    if (self->size_and_flags & FOLLOWS_FREE) {
        block *before = (block *)((char *)self - ((size_t *)self)[-1]);
        size += claim_block(heap, before);
        self->size_and_flags |= IS_FREE; // so that freeing it again is noticed
        self = before;
    }
    insert_free_block(heap, self, size);
}

// Splits a used block at `size`, and returns the second part.
static block *split_block(block *self, size_t size) {
    block *rest = get_block_at(self, size);
    rest->size_and_flags = get_block_size(self) - size;
    self->size_and_flags -= rest->size_and_flags;
    return rest;
}

static void *trim_block(ns_heap *heap, block *self, size_t size) {
    if (get_block_size(self) - size >= MIN_BLOCK_SIZE)
        release_block(heap, split_block(self, size));
    if (heap->usage.used > heap->usage.high_water)
        heap->usage.high_water = heap->usage.used;
    return get_block_at(self, HEADER_SIZE);
}

static void ensure_initialized(ns_heap *heap) {
    if (heap->rows)
        return;
    size_t index_size = (get_list_index(heap->size) / COLUMNS + 1) * sizeof(row);
    size_t start = get_padding(heap->buffer, alignof(row));
    heap->rows = (row *)get_block_at(heap->buffer, start);
    start += index_size;
    start += get_padding(get_block_at(heap->buffer, start + HEADER_SIZE), GRANULE);
    NS_REQUIRE(heap->size >= start + MIN_BLOCK_SIZE + HEADER_SIZE,
               "a heap's buffer is too small to hold a block");
    __builtin_memset(heap->rows, 0, index_size);
    size_t size = (heap->size - start - HEADER_SIZE) / GRANULE * GRANULE;
    heap->usage.capacity = heap->usage.used = size;
    get_block_at(heap->buffer, start + size)->size_and_flags = 0;
    insert_free_block(heap, get_block_at(heap->buffer, start), size);
}

// The head of the size's own list may fit. Anything in a later list does.
static block *find_free_block(const ns_heap *heap, size_t size) {
    unsigned list = get_list_index(size), index = list / COLUMNS;
    block *first = *get_list_head(heap, list);
    if (first && get_block_size(first) >= size)
        return first;
    unsigned later = heap->rows[index].lists_in_use & ~1U << list % COLUMNS;
    if (!later) {
        size_t rows = heap->rows_in_use & ~(size_t)1 << index;
        if (!rows)
            return nullptr;
        index = __builtin_ctzl(rows);
        later = heap->rows[index].lists_in_use;
    }
    return heap->rows[index].lists[__builtin_ctz(later)];
}

static size_t round_to_block_size(size_t bytes) {
    return bytes < MIN_BLOCK_SIZE - HEADER_SIZE
               ? MIN_BLOCK_SIZE
               : (bytes + HEADER_SIZE + GRANULE - 1) / GRANULE * GRANULE;
}

static void *allocate(ns_heap *heap, size_t bytes, size_t alignment) {
    ensure_initialized(heap);
    size_t capacity = heap->usage.capacity;
    size_t slack = alignment > GRANULE ? alignment + MIN_BLOCK_SIZE : 0;
    if (slack >= capacity || bytes > capacity - slack - HEADER_SIZE ||
        round_to_block_size(bytes) > capacity - slack)
        return nullptr;
    block *self = find_free_block(heap, round_to_block_size(bytes) + slack);
    if (!self)
        return nullptr;
    claim_block(heap, self);
    if (slack && get_padding(get_block_at(self, HEADER_SIZE), alignment)) {
        block *front = self;
        self = split_block(
            front, MIN_BLOCK_SIZE +
                       get_padding(get_block_at(front, MIN_BLOCK_SIZE + HEADER_SIZE), alignment));
        release_block(heap, front);
    }
    return trim_block(heap, self, round_to_block_size(bytes));
}

void *ns_heap_alloc_aligned(ns_heap *heap, size_t size, size_t alignment) {
    NS_REQUIRE(!(alignment & (alignment - 1)), "an alignment must be a power of two");
    ns_critical saved_state = ns_critical_enter();
    void *memory = allocate(heap, size, alignment);
    heap->usage.failures += !memory;
    ns_critical_exit(saved_state);
    if (!memory)
        ns_heap_full(heap, size);
    return memory;
}

void *ns_heap_alloc(ns_heap *heap, size_t size) {
    return ns_heap_alloc_aligned(heap, size, GRANULE);
}

void *ns_heap_alloc_zeroed(ns_heap *heap, size_t count, size_t size) {
    if (__builtin_mul_overflow(count, size, &size))
        size = (size_t)-1;
    void *memory = ns_heap_alloc(heap, size);
    return memory ? __builtin_memset(memory, 0, size) : nullptr;
}

void *ns_heap_need(ns_heap *heap, size_t size) {
    void *memory = ns_heap_alloc(heap, size);
    NS_REQUIRE(memory, "a heap is full");
    return memory;
}

static block *get_used_block(const ns_heap *heap, void *memory) {
    block *self = (block *)((char *)memory - HEADER_SIZE);
    size_t offset = (uintptr_t)self - (uintptr_t)heap->buffer;
    NS_REQUIRE(offset < heap->size - HEADER_SIZE && !get_padding(memory, GRANULE) &&
                   !(self->size_and_flags & IS_FREE) && get_block_size(self) >= MIN_BLOCK_SIZE &&
                   get_block_size(self) < heap->size - offset,
               "a heap was given a block that is already free, or is not its own");
    return self;
}

void ns_heap_free(ns_heap *heap, void *memory) {
    if (!memory)
        return;
    ns_critical saved_state = ns_critical_enter();
    release_block(heap, get_used_block(heap, memory));
    ns_critical_exit(saved_state);
}

static bool resize_in_place(ns_heap *heap, block *self, size_t bytes) {
    block *after = get_block_at(self, get_block_size(self));
    size_t free_size = after->size_and_flags & IS_FREE ? get_block_size(after) : 0;
    if (bytes > get_block_size(self) + free_size - HEADER_SIZE)
        return false;
    if (free_size)
        self->size_and_flags += claim_block(heap, after);
    return trim_block(heap, self, round_to_block_size(bytes));
}

void *ns_heap_resize(ns_heap *heap, void *memory, size_t size) {
    if (!memory)
        return ns_heap_alloc(heap, size);
    ns_critical saved_state = ns_critical_enter();
    block *self = get_used_block(heap, memory);
    size_t old_size = get_block_size(self) - HEADER_SIZE;
    bool is_done = resize_in_place(heap, self, size);
    ns_critical_exit(saved_state);
    if (is_done)
        return memory;
    void *moved = ns_heap_alloc(heap, size);
    if (moved) {
        __builtin_memcpy(moved, memory, old_size);
        ns_heap_free(heap, memory);
    }
    return moved;
}

ns_heap_usage ns_heap_measure(ns_heap *heap) {
    ns_critical saved_state = ns_critical_enter();
    ensure_initialized(heap);
    ns_heap_usage usage = heap->usage;
    ns_critical_exit(saved_state);
    return usage;
}
