#include "check/points_to/id_map_internal.h"

static IdMapEntry *find_entry(const IdMap *map, IdMapKey key) {
    constexpr uint64_t MULTIPLIER = 0x9e3779b97f4a7c15;
    uint64_t hash = ((uint64_t)key.a << 32 | key.b) * MULTIPLIER;
    for (size_t at = ((hash ^ hash >> 32) + key.c) * MULTIPLIER >> 32;; at++) {
        IdMapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->id || (entry->key.a == key.a && entry->key.b == key.b && entry->key.c == key.c))
            return entry;
    }
}

static void grow(IdMap *map) {
    IdMap old = *map;
    map->capacity = MAX(2 * old.capacity, 1024);
    map->entries = g_new0(IdMapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].id)
            *find_entry(map, old.entries[i].key) = old.entries[i];
    g_free(old.entries);
}

uint32_t *id_map_insert(IdMap *map, IdMapKey key) {
    if (2 * map->count >= map->capacity)
        grow(map);
    IdMapEntry *entry = find_entry(map, key);
    map->count += !entry->id;
    entry->key = key;
    return &entry->id;
}

uint32_t id_map_get(const IdMap *map, IdMapKey key) {
    return map->capacity ? find_entry(map, key)->id : 0;
}

bool id_map_add(IdMap *map, IdMapKey key) {
    uint32_t *id = id_map_insert(map, key);
    return (*id)++ == 0;
}

void id_map_clear(IdMap *map) {
    g_free(map->entries);
    *map = (IdMap){};
}
