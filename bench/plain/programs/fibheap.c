#include "../plain.h"

#include <libiberty/fibheap.h>

// The rest of libiberty would report a failure and exit.
void *xcalloc(size_t count, size_t size) {
    void *memory = calloc(count, size);
    require(memory != NULL);
    return memory;
}

void *xrealloc(void *old, size_t size) {
    void *memory = realloc(old, size);
    require(memory != NULL);
    return memory;
}

void set_up(void) {
}

uint32_t work(void) {
    fibheap_t heap = fibheap_new();
    uint32_t sum = 0;
    for (int i = 0; i < ITEMS; i++) {
        long key = ITEMS + random_below(ITEMS);
        fibnode_t node = fibheap_insert(heap, key, heap);
        if (i % 3 == 0)
            fibheap_replace_key(heap, node, key / 2);
        if (i % 2 == 0)
            continue;
        sum = mix(sum, fibheap_min_key(heap));
        fibheap_extract_min(heap);
    }
    fibheap_delete(heap);
    return sum;
}
