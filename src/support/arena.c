#include "support/arena.h"

#include "support/array.h"

constexpr int CHUNK_BYTES = 32 * 1024;

typedef struct {
    void *item;
    GDestroyNotify destroy;
} OwnedItem;

struct Arena {
    GArray *owned;
    char *spare;
    size_t spare_bytes;
};

Arena *arena_new(void) {
    Arena *arena = g_new0(Arena, 1);
    arena->owned = ARRAY_OF(OwnedItem);
    return arena;
}

void arena_free(Arena *arena) {
    for (guint i = arena->owned->len; i-- > 0;) {
        OwnedItem owned = g_array_index(arena->owned, OwnedItem, i);
        owned.destroy(owned.item);
    }
    g_array_unref(arena->owned);
    g_free(arena);
}

void *arena_adopt(Arena *arena, void *item, GDestroyNotify destroy) {
    ARRAY_ADD(arena->owned, OwnedItem, item, destroy);
    return item;
}

void *arena_alloc(Arena *arena, size_t size) {
    size = align_up(MAX(size, 1), alignof(max_align_t));
    if (size > CHUNK_BYTES / 4)
        return arena_adopt(arena, g_malloc0(size), g_free);
    if (size > arena->spare_bytes) {
        arena->spare = arena_adopt(arena, g_malloc0(CHUNK_BYTES), g_free);
        arena->spare_bytes = CHUNK_BYTES;
    }
    arena->spare_bytes -= size;
    return arena->spare + arena->spare_bytes;
}

GPtrArray *arena_new_list(Arena *arena) {
    return arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

GArray *arena_new_array(Arena *arena, size_t element_size) {
    return arena_adopt(arena, g_array_new(FALSE, TRUE, element_size),
                       (GDestroyNotify)g_array_unref);
}

GHashTable *arena_new_table(Arena *arena) {
    return arena_adopt(arena, g_hash_table_new(nullptr, nullptr),
                       (GDestroyNotify)g_hash_table_unref);
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_adopt(arena, text, g_free);
}
