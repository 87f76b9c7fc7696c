// Tarjan's algorithm.
#include "support/scc.h"

#include "support/array.h"

#define FINISHED G_MAXUINT

typedef struct {
    void *vertex;
    guint next_edge;
    guint depth, lowest; // positions in the list of open vertices, from 1
} DfsFrame;

typedef struct {
    GHashTable *depths;
    GPtrArray *open;
    GArray *path;
} SccSearch;

static void enter_vertex(SccSearch *search, void *vertex) {
    g_ptr_array_add(search->open, vertex);
    guint depth = search->open->len;
    g_hash_table_insert(search->depths, vertex, GUINT_TO_POINTER(depth));
    ARRAY_ADD(search->path, DfsFrame, vertex, 0, depth, depth);
}

static GPtrArray *close_component(Arena *arena, SccSearch *search, guint depth) {
    GPtrArray *component = arena_new_list(arena);
    for (guint i = depth - 1; i < search->open->len; i++) {
        g_ptr_array_add(component, search->open->pdata[i]);
        g_hash_table_insert(search->depths, search->open->pdata[i], GUINT_TO_POINTER(FINISHED));
    }
    g_ptr_array_set_size(search->open, (gint)depth - 1);
    return component;
}

GPtrArray *scc_find(Arena *arena, const GPtrArray *vertices, SccSuccessors *successors) {
    g_autoptr(Arena) scratch = arena_new();
    SccSearch search = {arena_new_table(scratch), arena_new_list(scratch),
                        arena_new_array(scratch, sizeof(DfsFrame))};
    GPtrArray *components = arena_new_list(arena);
    EACH (void *, root, vertices) {
        if (!g_hash_table_contains(search.depths, root))
            enter_vertex(&search, root);
        while (search.path->len) {
            DfsFrame *visit = &g_array_index(search.path, DfsFrame, search.path->len - 1);
            const GPtrArray *edges = successors(visit->vertex);
            if (visit->next_edge < edges->len) {
                void *next = edges->pdata[visit->next_edge++];
                guint depth = GPOINTER_TO_UINT(g_hash_table_lookup(search.depths, next));
                if (depth)
                    visit->lowest = MIN(visit->lowest, depth);
                else
                    enter_vertex(&search, next);
                continue;
            }
            if (visit->lowest == visit->depth)
                g_ptr_array_add(components, close_component(arena, &search, visit->depth));
            else
                visit[-1].lowest = MIN(visit[-1].lowest, visit->lowest);
            g_array_set_size(search.path, search.path->len - 1);
        }
    }
    return components;
}

gboolean scc_is_cycle(const GPtrArray *component, SccSuccessors *successors) {
    void *first = component->pdata[0];
    return component->len > 1 || g_ptr_array_find((GPtrArray *)successors(first), first, nullptr);
}
