#include "layout/frame.h"

#include "support/array.h"

// More gaps than this are not worth remembering, and would make deep programs slow to lay out.
constexpr int MAX_INTERVALS = 8;

#define INTERVAL(intervals, i) g_array_index(intervals, Interval, i)

static gint compare_starts(gconstpointer left, gconstpointer right) {
    const Interval *a = left, *b = right;
    return (a->from > b->from) - (a->from < b->from);
}

void intervals_normalize(GArray *intervals) {
    g_array_sort(intervals, compare_starts);
    guint kept = 0;
    for (guint i = 0; i < intervals->len; i++) {
        if (kept && INTERVAL(intervals, i).from <= INTERVAL(intervals, kept - 1).to)
            INTERVAL(intervals, kept - 1).to =
                MAX(INTERVAL(intervals, kept - 1).to, INTERVAL(intervals, i).to);
        else
            INTERVAL(intervals, kept++) = INTERVAL(intervals, i);
    }
    g_array_set_size(intervals, kept);
}

// The first span that ends after the position.
static guint find_interval_after(const GArray *intervals, guint low, uint64_t position) {
    guint high = intervals->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (INTERVAL(intervals, middle).to <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

guint intervals_find(const GArray *intervals, uint64_t position) {
    return find_interval_after(intervals, 0, position);
}

bool layout_is_live_at(const FrameSlot *slot, uint64_t position) {
    guint i = intervals_find(slot->live, position);
    return i < slot->live->len && INTERVAL(slot->live, i).from <= position;
}

static bool slots_interfere(const FrameSlot *a, const FrameSlot *b) {
    guint i = 0, j = 0;
    while (i < a->live->len && j < b->live->len) {
        if (INTERVAL(a->live, i).to <= INTERVAL(b->live, j).from)
            i = find_interval_after(a->live, i, INTERVAL(b->live, j).from);
        else if (INTERVAL(b->live, j).to <= INTERVAL(a->live, i).from)
            j = find_interval_after(b->live, j, INTERVAL(a->live, i).from);
        else
            return true;
    }
    return false;
}

static bool is_recursive(const Frame *frame, const FrameCall *call) {
    return frame->cycle && call->callee && call->callee->cycle == frame->cycle;
}

typedef struct {
    FrameSlot *slot;
    GPtrArray *crossed; // FrameCall
    uint64_t height;    // of the tallest call that it crosses
} Candidate;

static guint find_first_call(const Frame *frame, uint64_t position) {
    guint low = 0, high = frame->calls->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (((FrameCall *)frame->calls->pdata[middle])->position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Candidate *classify_slot(Arena *arena, const Frame *frame, FrameSlot *slot) {
    Candidate *candidate = ARENA_NEW(arena, Candidate, 1);
    *candidate = (Candidate){slot, arena_new_list(arena), 0};
    slot->area = slot->stable ? AREA_TASK : AREA_WORK;
    for (guint i = 0; i < slot->live->len; i++) {
        Interval interval = INTERVAL(slot->live, i);
        for (guint j = find_first_call(frame, interval.from); j < frame->calls->len; j++) {
            FrameCall *call = frame->calls->pdata[j];
            if (call->position >= interval.to)
                break;
            if (call->is_tail)
                continue;
            g_ptr_array_add(candidate->crossed, call);
            FrameArea area = is_recursive(frame, call)                 ? AREA_POOL
                             : !call->callee || call->callee->suspends ? AREA_TASK
                                                                       : AREA_WORK;
            slot->area = MAX(slot->area, area);
        }
    }
    EACH (FrameCall *, call, candidate->crossed)
        if (slot->area != AREA_POOL && call->callee)
            candidate->height = MAX(candidate->height, call->callee->uses[slot->area].size);
    return candidate;
}

// Slots that are live across the calls with the largest footprints go first, as they decide the
// size. In the pool, those that cross the most calls get the lowest offsets, so that each call
// keeps few bytes.
static gint compare_priorities(gconstpointer left, gconstpointer right) {
    const Candidate *a = *(Candidate *const *)left, *b = *(Candidate *const *)right;
    if (a->height != b->height)
        return a->height > b->height ? -1 : 1;
    if (a->slot->alignment != b->slot->alignment)
        return a->slot->alignment > b->slot->alignment ? -1 : 1;
    if (a->crossed->len != b->crossed->len)
        return a->crossed->len > b->crossed->len ? -1 : 1;
    return (a->slot->size < b->slot->size) - (a->slot->size > b->slot->size);
}

static void add_intervals(GArray *intervals, const GArray *more) {
    g_array_append_vals(intervals, more->data, more->len);
}

static uint64_t find_first_gap(GArray *taken, const FrameSlot *slot) {
    intervals_normalize(taken);
    uint64_t offset = 0;
    for (guint i = 0; i < taken->len && offset + slot->size > INTERVAL(taken, i).from; i++)
        offset = align_up(INTERVAL(taken, i).to, slot->alignment);
    return offset;
}

static void assign_offset(const Frame *frame, const Candidate *candidate, const GPtrArray *placed) {
    FrameSlot *slot = candidate->slot;
    g_autoptr(GArray) taken = ARRAY_OF(Interval);
    g_autoptr(GHashTable) avoided = g_hash_table_new(nullptr, nullptr);
    if (slot->area == AREA_TASK)
        ARRAY_ADD(taken, Interval, 0, frame->task_header);
    EACH (FrameCall *, call, candidate->crossed)
        if (slot->area != AREA_POOL && call->callee && g_hash_table_add(avoided, call->callee))
            add_intervals(taken, call->callee->uses[slot->area].intervals);
    EACH (FrameSlot *, other, placed)
        if (other->area == slot->area && slots_interfere(slot, other))
            ARRAY_ADD(taken, Interval, other->offset, other->offset + other->size);
    slot->offset = find_first_gap(taken, slot);
}

typedef struct {
    uint64_t position;
    int64_t change;
} Change;

static gint compare_positions(gconstpointer left, gconstpointer right) {
    const Change *a = left, *b = right;
    if (a->position != b->position)
        return a->position > b->position ? 1 : -1;
    return (a->change > b->change) - (a->change < b->change);
}

static void add_load(GArray *changes, Interval interval, uint64_t bytes) {
    ARRAY_ADD(changes, Change, interval.from, (int64_t)bytes);
    ARRAY_ADD(changes, Change, interval.to, -(int64_t)bytes);
}

// Adds to a footprint what one frame takes, with its callees outside its cycle.
static void add_frame(FrameFootprint *footprint, const Frame *frame, FrameArea area) {
    g_autoptr(GArray) changes = ARRAY_OF(Change);
    if (area == AREA_TASK && frame->task_header)
        ARRAY_ADD(footprint->intervals, Interval, 0, frame->task_header);
    EACH (FrameSlot *, slot, frame->slots) {
        if (slot->area != area)
            continue;
        ARRAY_ADD(footprint->intervals, Interval, slot->offset, slot->offset + slot->size);
        footprint->alignment = MAX(footprint->alignment, slot->alignment);
        for (guint i = 0; i < slot->live->len; i++)
            add_load(changes, INTERVAL(slot->live, i), slot->size);
    }
    EACH (FrameCall *, call, frame->calls) {
        if (!call->callee || is_recursive(frame, call))
            continue;
        const FrameFootprint *below = &call->callee->uses[area];
        add_intervals(footprint->intervals, below->intervals);
        footprint->alignment = MAX(footprint->alignment, below->alignment);
        footprint->floor = MAX(footprint->floor, below->floor);
        if (!call->is_tail)
            add_load(changes, (Interval){call->position, call->position + 1}, below->floor);
    }
    g_array_sort(changes, compare_positions);
    uint64_t bytes = 0;
    for (guint i = 0; i < changes->len; i++) {
        bytes += g_array_index(changes, Change, i).change;
        footprint->floor = MAX(footprint->floor, bytes);
    }
}

static void finish_footprint(FrameFootprint *footprint) {
    GArray *intervals = footprint->intervals;
    intervals_normalize(intervals);
    while (intervals->len > MAX_INTERVALS) {
        guint narrowest = 1;
        for (guint i = 2; i < intervals->len; i++)
            if (INTERVAL(intervals, i).from - INTERVAL(intervals, i - 1).to <
                INTERVAL(intervals, narrowest).from - INTERVAL(intervals, narrowest - 1).to)
                narrowest = i;
        INTERVAL(intervals, narrowest - 1).to = INTERVAL(intervals, narrowest).to;
        g_array_remove_index(intervals, narrowest);
    }
    footprint->size = intervals->len ? INTERVAL(intervals, intervals->len - 1).to : 0;
}

static void assign_offsets(Frame *frame) {
    g_autoptr(Arena) scratch = arena_new();
    GPtrArray *candidates = arena_new_list(scratch), *placed = arena_new_list(scratch);
    EACH (FrameSlot *, slot, frame->slots)
        g_ptr_array_add(candidates, classify_slot(scratch, frame, slot));
    g_ptr_array_sort(candidates, compare_priorities);
    EACH (Candidate *, candidate, candidates) {
        FrameSlot *slot = candidate->slot;
        assign_offset(frame, candidate, placed);
        g_ptr_array_add(placed, slot);
        if (!frame->cycle || slot->area != AREA_POOL)
            continue;
        uint64_t end = slot->offset + slot->size;
        frame->pool_bytes = MAX(frame->pool_bytes, end);
        frame->cycle->block.alignment = MAX(frame->cycle->block.alignment, slot->alignment);
        EACH (FrameCall *, call, candidate->crossed)
            call->pool_bytes = MAX(call->pool_bytes, end);
    }
}

// With a declared depth every activation takes the same bytes, so that the bound is exact.
static void size_activations(const GPtrArray *frames, CycleLayout *cycle) {
    unsigned alignment = cycle->block.alignment;
    EACH (Frame *, frame, frames) {
        frame->pool_bytes = align_up(frame->pool_bytes, alignment);
        cycle->largest_frame = MAX(cycle->largest_frame, frame->pool_bytes);
    }
    bool dispatcher_has_frame = false;
    EACH (Frame *, frame, frames) {
        bool stays = false;
        EACH (FrameCall *, call, frame->calls) {
            call->pool_bytes = !is_recursive(frame, call) || call->is_tail ? 0
                               : cycle->depth ? cycle->largest_frame
                                              : align_up(call->pool_bytes, alignment);
            stays |= call->pool_bytes > 0;
        }
        if (cycle->depth && (stays || !frame->is_dispatcher))
            frame->pool_bytes = cycle->largest_frame;
        dispatcher_has_frame |= stays && frame->is_dispatcher;
    }
    // A dispatcher that makes no tail call may lie between any two activations.
    cycle->depth *= dispatcher_has_frame ? 2 : 1;
}

static void assign_cycle_block(CycleLayout *cycle, FrameFootprint *footprint, FrameArea area) {
    FrameSlot *block = &cycle->block;
    cycle->frames_offset = align_up(cycle->header_bytes, block->alignment);
    cycle->frames_bytes = cycle->depth ? cycle->depth * cycle->largest_frame
                          : cycle->largest_frame <= cycle->initial_bytes ? cycle->initial_bytes
                                                                         : 0;
    block->area = area;
    block->size = cycle->frames_offset + cycle->frames_bytes;
    block->offset = find_first_gap(footprint->intervals, block);
    ARRAY_ADD(footprint->intervals, Interval, block->offset, block->offset + block->size);
    footprint->floor += block->size;
    footprint->alignment = MAX(footprint->alignment, block->alignment);
}

void layout_frames(Arena *arena, const GPtrArray *frames) {
    Frame *first = frames->pdata[0];
    CycleLayout *cycle = first->cycle;
    if (cycle)
        cycle->block.alignment = MAX(cycle->block.alignment, 1);
    EACH (Frame *, frame, frames)
        assign_offsets(frame);
    if (cycle)
        size_activations(frames, cycle);
    for (FrameArea area = AREA_WORK; area <= AREA_TASK; area++) {
        FrameFootprint footprint = {.intervals = arena_new_array(arena, sizeof(Interval)),
                                    .alignment = 1};
        EACH (Frame *, frame, frames)
            add_frame(&footprint, frame, area);
        if (cycle && cycle->largest_frame && area == (first->suspends ? AREA_TASK : AREA_WORK))
            assign_cycle_block(cycle, &footprint, area);
        finish_footprint(&footprint);
        EACH (Frame *, frame, frames)
            frame->uses[area] = footprint;
    }
}
