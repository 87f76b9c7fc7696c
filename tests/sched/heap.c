// The fixed heap under seeded random use, checked against a plain record of what it handed out.
#include "expect.h"

#include <errno.h>
#include <nostack/heap.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __linux__
enum {
    BYTES = 60000,
    SLOTS = 200,
    STEPS = 30000
};
#else
enum {
    BYTES = 700,
    SLOTS = 12,
    STEPS = 1500
};
#endif

static struct {
    char before, buffer[BYTES], after; // at an odd address
} arena;
static ns_heap heap = NS_HEAP_IN(arena.buffer, BYTES);
static struct {
    unsigned char *memory;
    size_t size;
} slots[SLOTS];
static size_t failure_count;

void ns_heap_full(ns_heap *full, size_t size) {
    (void)size;
    failure_count += full == &heap;
}

static size_t random_below(size_t limit) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (size_t)(state >> 16) % limit;
}

static void expect_filled(size_t slot, size_t size) {
    for (size_t index = 0; index < size; index++)
        EXPECT(slots[slot].memory && slots[slot].memory[index] == slot);
}

static void mutate_slot(size_t slot) {
    size_t size = random_below(random_below(8) ? 40 : BYTES / 8), old_size = slots[slot].size;
    size_t alignment = slots[slot].memory || random_below(4) ? 1 : 1U << random_below(7);
    expect_filled(slot, old_size);
    if (slots[slot].memory && random_below(3)) {
        ns_heap_free(&heap, slots[slot].memory);
        memset(&slots[slot], 0, sizeof slots[slot]);
        return;
    }
    unsigned char *memory = alignment > 1 ? ns_heap_alloc_aligned(&heap, size, alignment)
                                          : ns_heap_resize(&heap, slots[slot].memory, size);
    if (!memory)
        return;
    EXPECT(!((uintptr_t)memory % alignment) && !((uintptr_t)memory % _Alignof(max_align_t)));
    EXPECT((char *)memory > arena.buffer && (char *)memory + size <= &arena.after);
    slots[slot].memory = memory;
    slots[slot].size = size;
    expect_filled(slot, old_size < size ? old_size : size);
    memset(memory, (int)slot, size);
}

static void test_random_operations(void) {
    size_t max_used = 0;
    for (int step = 0; step < STEPS; step++) {
        mutate_slot(random_below(SLOTS));
        size_t requested = 0;
        for (size_t slot = 0; slot < SLOTS; slot++)
            requested += slots[slot].size;
        size_t used = ns_heap_measure(&heap).used;
        EXPECT(used >= requested && used <= requested + 8 * sizeof(void *) * SLOTS);
        max_used = used > max_used ? used : max_used;
    }
    EXPECT(ns_heap_measure(&heap).high_water >= max_used && !arena.before && !arena.after);
    for (size_t slot = 0; slot < SLOTS; slot++)
        ns_heap_free(&heap, slots[slot].memory);
}

static void test_exhaustion(void) {
    ns_heap_usage usage = ns_heap_measure(&heap);
    EXPECT(usage.used == 0 && usage.capacity > BYTES * 3L / 4 && usage.high_water < usage.capacity);
    EXPECT(!ns_heap_alloc(&heap, usage.capacity) && !ns_heap_alloc(&heap, SIZE_MAX - 3));
    EXPECT(!ns_heap_alloc_zeroed(&heap, SIZE_MAX / 2 + 2, 2));
    // Everything freed has joined up again.
    char *all = ns_heap_alloc_zeroed(&heap, 1, usage.capacity - sizeof(size_t));
    EXPECT(all && !all[100] && !ns_heap_alloc(&heap, 0));
    ns_heap_usage full = ns_heap_measure(&heap);
    EXPECT(full.high_water == full.capacity && full.failures == usage.failures + 4);
    EXPECT(failure_count == full.failures);
    ns_heap_free(&heap, all);
}

static NS_HEAP(general, BYTES / 4);
NS_HEAP_AS_MALLOC(general);

static void test_malloc_replacement(void) {
    static const char *volatile text = "text";
    size_t before = ns_heap_measure(&general).used;
    char *copy = strdup(text);
    EXPECT(copy && ns_heap_measure(&general).used > before);
    void *volatile large = malloc(BYTES);
    EXPECT(!large && errno == ENOMEM);
    free(large);
    free(copy);
    EXPECT(ns_heap_measure(&general).used == before);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        void *first = ns_heap_need(&heap, *argv[1] == 'n' ? BYTES : 1);
        void *second = ns_heap_need(&heap, 1);
        ns_heap_free(&heap, first);
        ns_heap_free(&heap, second);
        ns_heap_free(&heap, *argv[1] == 't' ? second : (void *)&slots[1]);
    }
    test_random_operations();
    test_exhaustion();
    test_malloc_replacement();
    puts("ok");
    return 0;
}
