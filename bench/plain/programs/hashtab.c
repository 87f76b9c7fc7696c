#include "../plain.h"

#include <libiberty/hashtab.h>

static char *text;

void set_up(void) {
    text = make_text();
}

static int count(void **slot, void *sum) {
    *(uint32_t *)sum += (char *)*slot - text;
    return 1;
}

static hashval_t hash(const void *key) {
    return iterative_hash(key, 12, 0);
}

static int equal(const void *left, const void *right) {
    return memcmp(left, right, 12) == 0;
}

uint32_t work(void) {
    htab_t table = htab_create_alloc(7, hash, equal, NULL, calloc, free);
    for (int i = 0; i < ITEMS; i++) {
        char *key = text + random_below(TEXT_SIZE - 12);
        *htab_find_slot(table, key, INSERT) = key;
        htab_remove_elt(table, text + random_below(TEXT_SIZE - 12));
    }
    uint32_t sum = 0;
    htab_traverse(table, count, &sum);
    htab_delete(table);
    return sum;
}
