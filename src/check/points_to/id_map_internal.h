// A hash table from 96-bit keys to nonzero ids. GHashTable would need an allocation for each key,
// and the analysis of a large program makes millions.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint32_t a, b, c;
} IdMapKey;

typedef struct {
    IdMapKey key;
    uint32_t id;
} IdMapEntry;

typedef struct {
    IdMapEntry *entries;
    size_t count, capacity;
} IdMap;

// The location of the id for `key`. It holds zero if the key is new, and the caller then sets it.
uint32_t *id_map_insert(IdMap *map, IdMapKey key);
uint32_t id_map_get(const IdMap *map, IdMapKey key);

// Uses the map as a set. Returns whether `key` is new.
bool id_map_add(IdMap *map, IdMapKey key);
void id_map_clear(IdMap *map);
