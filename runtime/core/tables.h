// The plan, as a traced program carries it. The compiler writes these rows and trace.c reads them.
// They refer to each other by index, so they need no relocation. Row 0 of each table stands for
// none.
#pragma once

// A line of source, and the call that it is inlined into.
typedef struct {
    unsigned function, file; // offsets in the texts
    unsigned line;
    unsigned outer;
} ns_location;

enum {
    NS_AREA_WORK,
    NS_AREA_TASK,
    NS_AREA_POOL,
    NS_AREAS,
};

// Part of a frame. A list of them ends with one that has no bytes.
typedef struct {
    unsigned area, offset, bytes;
} ns_span;

typedef struct {
    unsigned returns, return_count; // the points that its return address counts
    ns_span return_address;         // no bytes if there is only one point
    ns_span pool_pointer;           // of its cycle's innermost activation
    unsigned arrays;                // the area in whose pool they lie, or NS_AREAS
} ns_function;

typedef enum {
    NS_POINT_PLAIN,
    NS_POINT_RECURSIVE, // a call within a cycle, which has moved the pool pointer
    NS_POINT_SEGMENT,   // no frame: the way back from the start of a segment of the pool
    NS_POINT_STUB,      // no frame: the way back to native code
    NS_POINT_ALONE,     // nothing is known of its caller: a native function, or a task not started
} ns_point_kind;

// Where a function can be. The first rows are for the states of tasks.
typedef struct {
    unsigned kind, function, location;
    unsigned pool_bytes;
    unsigned pointers; // a list of spans; none if registers may hold some
} ns_point;

// Just below the work area. Those of one thread form a list.
typedef struct ns_activation {
    const struct ns_activation *outer;
    char *task;
    __UINTPTR_TYPE__ point; // 0 unless it is in a call of native code
    __UINTPTR_TYPE__ pool;
} ns_activation;

// A host's section of 32-bit words. For each point: the distances to where its code
// starts, a 0, and the point's index.
#define NS_CODE_SECTION "ns_code"
