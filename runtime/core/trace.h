// What the users of the plan's tables share.
#pragma once

#include "core.h"
#include "tables.h"

#include <nostack/trace.h>

#ifdef __linux__
#define NS_PER_THREAD thread_local
#else
#define NS_PER_THREAD
#endif

#pragma GCC visibility push(hidden)

// The compiler defines these.
extern const ns_point ns_points[];
extern const ns_function ns_functions[];
extern const ns_location ns_locations[];
extern const ns_span ns_spans[];
extern const char ns_texts[];
extern const unsigned ns_state_bytes, ns_state_count, ns_point_count;

extern NS_PER_THREAD const ns_activation *ns_innermost;

// Iterates over frames, from the innermost outwards.
typedef struct {
    const ns_point *point; // of this frame; nullptr between activations
    char *bases[NS_AREAS];
    const ns_activation *next;
    bool is_new;        // the point is the first of its activation, and has not been shown
    bool is_incomplete; // some activation was at no known point
} ns_cursor;

// `crashed` is the point of an instruction that has stopped the thread, or 0.
ns_cursor ns_cursor_of_thread(unsigned crash_point);
ns_cursor ns_cursor_of_task(const ns_task *task);
// Moves to the next frame, or at first to the innermost. False after the last.
bool ns_cursor_step(ns_cursor *cursor);
void ns_cursor_print(ns_cursor cursor);

// On a host, one of the first two runs before main. On a board, the last replaces ns_fault.
void ns_trace_crashes(void);
void ns_trace_sanitizer(void);
[[noreturn]] void ns_trace_fault(int fault, const char *where);

#pragma GCC visibility pop
