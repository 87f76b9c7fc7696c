// Unwinds frames: a function's return index identifies its caller's point.
#include "pool.h"
#include "trace.h"

static uintptr_t read_unsigned(const void *address, unsigned bytes) {
    return bytes == 1   ? *(const uint8_t *)address
           : bytes == 2 ? *(const uint16_t *)address
           : bytes      ? *(const uint32_t *)address
                        : 0;
}

static void *get_address(const ns_cursor *cursor, const ns_span *span) {
    return cursor->bases[span->area] + span->offset;
}

static void start_at(ns_cursor *cursor, uintptr_t point) {
    cursor->point = point && point < ns_point_count ? &ns_points[point] : nullptr;
    cursor->is_incomplete |= !cursor->point;
    cursor->is_new = true;
}

static void enter_next_activation(ns_cursor *cursor, unsigned crash_point) {
    const ns_activation *activation = cursor->next;
    // A longjmp between two native frames can leave an activation listed, and its memory reused.
    cursor->next = activation->outer == activation ? nullptr : activation->outer;
    cursor->bases[NS_AREA_WORK] = (char *)(activation + 1);
    cursor->bases[NS_AREA_TASK] = activation->task;
    start_at(cursor, activation->point ? activation->point : crash_point);
}

ns_cursor ns_cursor_of_thread(unsigned crash_point) {
    ns_cursor cursor = {.next = ns_innermost};
    if (crash_point && ns_points[crash_point].kind == NS_POINT_ALONE)
        start_at(&cursor, crash_point);
    else if (cursor.next)
        enter_next_activation(&cursor, crash_point);
    return cursor;
}

ns_cursor ns_cursor_of_task(const ns_task *task) {
    ns_cursor cursor = {.bases = {[NS_AREA_TASK] = (char *)task}};
    uintptr_t state = read_unsigned(task, ns_state_bytes);
    if (state < ns_state_count && ns_points[state].function)
        start_at(&cursor, state);
    return cursor;
}

static const ns_point *find_return_point(const ns_function *function, uintptr_t return_index) {
    return return_index < function->return_count ? &ns_points[function->returns + return_index]
                                                 : nullptr;
}

// Finds the frame that the point belongs to. False if the activation has no more.
static bool locate_frame(ns_cursor *cursor, const ns_point *point, bool is_first) {
    char **pool = &cursor->bases[NS_AREA_POOL];
    while (point && point->kind != NS_POINT_STUB) {
        const ns_function *function = &ns_functions[point->function];
        if (function->pool_pointer.bytes && point->kind != NS_POINT_ALONE &&
            (is_first || point->kind == NS_POINT_PLAIN))
            *pool = *(char **)get_address(cursor, &function->pool_pointer);
        if (point->kind != NS_POINT_SEGMENT) {
            *pool -= point->pool_bytes;
            cursor->point = point;
            return true;
        }
        const Segment *segment = (Segment *)*pool - 1;
        *pool = segment->pointer;
        point = find_return_point(function, segment->return_index);
        is_first = false;
    }
    cursor->point = nullptr;
    return false;
}

static const ns_point *get_caller_point(const ns_cursor *cursor) {
    if (cursor->point->kind == NS_POINT_ALONE)
        return nullptr;
    const ns_function *function = &ns_functions[cursor->point->function];
    const ns_span *span = &function->return_address;
    return find_return_point(function, read_unsigned(get_address(cursor, span), span->bytes));
}

bool ns_cursor_step(ns_cursor *cursor) {
    for (;;) {
        bool is_first = cursor->is_new;
        cursor->is_new = false;
        if (cursor->point &&
            locate_frame(cursor, is_first ? cursor->point : get_caller_point(cursor), is_first))
            return true;
        if (!cursor->next)
            return false;
        enter_next_activation(cursor, 0);
    }
}
