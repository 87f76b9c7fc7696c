#include "../plain.h"

#include <uthash.h>

typedef struct {
    uint32_t key;
    UT_hash_handle hh;
} Item;

static Item *table;

void set_up(void) {
}

static Item *find(uint32_t key) {
    Item *found;
    HASH_FIND(hh, table, &key, sizeof key, found);
    return found;
}

static int compare(const Item *left, const Item *right) {
    return (left->key > right->key) - (left->key < right->key);
}

uint32_t work(void) {
    static Item items[ITEMS];
    for (Item *item = items; item < items + ITEMS; item++) {
        item->key = random_below(ITEMS);
        if (!find(item->key))
            HASH_ADD(hh, table, key, sizeof item->key, item);
    }
    HASH_SORT(table, compare);
    uint32_t sum = 0;
    for (Item *item = table; item; item = item->hh.next)
        sum = mix(sum, item->key + !find(item->key + 1));
    HASH_CLEAR(hh, table);
    return sum;
}
