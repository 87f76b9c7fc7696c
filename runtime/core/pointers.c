// Reads the slots that are live in each frame that a cursor visits.
#include "pool.h"
#include "trace.h"

typedef struct {
    ns_pointer_visitor *visit;
    void *context;
} Visitor;

static void scan_range(const Visitor *visitor, const char *from, const char *to) {
    for (from += -(uintptr_t)from % alignof(void *); to - from >= (ptrdiff_t)sizeof(void *);
         from += alignof(void *)) {
        void *word = *(void *const *)from;
        if (word)
            visitor->visit(word, visitor->context);
    }
}

// The plan does not say where in a pool the variable-length arrays lie.
static void scan_pool(const Visitor *visitor, const char *base) {
    for (const Chunk *chunk = get_current_chunk(((const ns_pool *)base)[-1]); chunk;
         chunk = chunk->previous)
        scan_range(visitor, (const char *)(chunk + 1), chunk->top);
}

static bool scan_frames(ns_cursor cursor, const Visitor *visitor) {
    const char *scanned[NS_AREAS] = {};
    while (ns_cursor_step(&cursor)) {
        cursor.is_incomplete |= !cursor.point->pointers;
        for (const ns_span *span = &ns_spans[cursor.point->pointers]; span->bytes; span++) {
            const char *start = cursor.bases[span->area] + span->offset;
            scan_range(visitor, start, start + span->bytes);
        }
        unsigned area = ns_functions[cursor.point->function].arrays;
        if (area != NS_AREAS && cursor.point->kind != NS_POINT_ALONE &&
            scanned[area] != cursor.bases[area])
            scan_pool(visitor, scanned[area] = cursor.bases[area]);
    }
    return !cursor.is_incomplete;
}

bool ns_walk_pointers(ns_pointer_visitor *visit, void *context) {
    return scan_frames(ns_cursor_of_thread(0), &(Visitor){visit, context});
}

void ns_task_walk_pointers(const ns_task *task, ns_pointer_visitor *visit, void *context) {
    scan_frames(ns_cursor_of_task(task), &(Visitor){visit, context});
}
