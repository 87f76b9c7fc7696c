// Owns many small allocations that are all freed together.
#pragma once

#include <glib.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

// Calls `destroy` on the item when the arena is freed. Returns the item.
void *arena_adopt(Arena *arena, void *item, GDestroyNotify destroy);

void *arena_alloc(Arena *arena, size_t size); // zeroed
GPtrArray *arena_new_list(Arena *arena);
GArray *arena_new_array(Arena *arena, size_t element_size);
GHashTable *arena_new_table(Arena *arena); // keyed by address
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))
