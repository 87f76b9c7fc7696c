// Assigns an offset to each slot of each frame, from the leaves of the call graph up. A slot that
// is live across a call avoids every byte that the call can use; slots that do not interfere share
// bytes. A frame's offsets thus depend on its callees alone, and one copy of the code serves every
// caller. This is independent of LLVM, and of the unit of size.
#pragma once

#include "ir/frame_area.h"
#include "support/arena.h"

#include <stdint.h>

// From `from` up to, but not including, `to`: positions in a function's code, or bytes.
typedef struct {
    uint64_t from, to;
} Interval;

typedef struct {
    const char *name, *location;
    uint64_t size;
    unsigned alignment;
    GArray *live;    // Interval of positions, in order
    bool stable;     // its address is kept across a suspension, even if its contents are not
    void *value;     // the caller's own
    FrameArea area;  // set by the layout
    uint64_t offset; // likewise
} FrameSlot;

typedef struct Frame Frame;

typedef struct {
    uint64_t position;
    Frame *callee;       // nullptr for a suspension
    bool is_tail;        // nothing outlives it
    uint64_t pool_bytes; // set by the layout: how far a call within a cycle moves the pool pointer
} FrameCall;

// What a frame and all that it calls take of one area.
typedef struct {
    GArray *intervals; // of bytes, in order: the gaps are free for callers
    uint64_t size;
    uint64_t floor; // the most bytes that are live at once on any path
    unsigned alignment;
} FrameFootprint;

// What the frames of one cycle share.
typedef struct {
    uint64_t depth;         // the most activations, or 0 for a pool that grows
    uint64_t header_bytes;  // kept for the lowering at the start of the block
    uint64_t initial_bytes; // of a pool that grows
    // PointsToSet by the layout. The block holds the header, then the first activations.
    FrameSlot block;
    uint64_t frames_offset, frames_bytes; // within the block
    uint64_t largest_frame;
} CycleLayout;

struct Frame {
    GPtrArray *slots;     // FrameSlot
    GPtrArray *calls;     // FrameCall, by position
    bool suspends;        // it or a callee does
    bool is_dispatcher;   // the compiler's own, which a declared depth does not count
    unsigned task_header; // bytes that no slot may take at the start of the task area
    CycleLayout *cycle;
    // PointsToSet by the layout.
    FrameFootprint uses[FIXED_AREAS];
    uint64_t pool_bytes;
};

// Lays out one frame, or all the frames of a cycle. Their other callees must be laid out already.
void layout_frames(Arena *arena, const GPtrArray *frames);

bool layout_is_live_at(const FrameSlot *slot, uint64_t position);
// Sorts spans, and merges those that touch.
void intervals_normalize(GArray *intervals);
// The index of the first interval that ends after the position.
guint intervals_find(const GArray *intervals, uint64_t position);
