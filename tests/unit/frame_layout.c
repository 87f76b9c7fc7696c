// Lays out random acyclic programs, then enumerates every call chain and position. No two slots
// that are live together may share a byte, and the floor must be the largest sum of live bytes.
#include "layout/frame.h"
#include "support/array.h"

#include <stdlib.h>

constexpr int FRAME_COUNT = 5;
constexpr int POSITION_COUNT = 10;

static void generate_frame(Arena *arena, GRand *random, Frame *frames, int index) {
    Frame *frame = &frames[index];
    *frame = (Frame){.slots = arena_new_list(arena), .calls = arena_new_list(arena)};
    for (int position = 0; position < POSITION_COUNT; position++) {
        if (g_rand_int_range(random, 0, 4))
            continue;
        int callee = g_rand_int_range(random, index ? -1 : -8, index);
        if (callee < -1)
            continue;
        FrameCall *call = ARENA_NEW(arena, FrameCall, 1);
        *call = (FrameCall){.position = position, .callee = callee < 0 ? nullptr : &frames[callee]};
        frame->suspends |= !call->callee || call->callee->suspends;
        g_ptr_array_add(frame->calls, call);
    }
    for (int count = g_rand_int_range(random, 0, 6); count > 0; count--) {
        FrameSlot *slot = ARENA_NEW(arena, FrameSlot, 1);
        *slot = (FrameSlot){.size = g_rand_int_range(random, 1, 25),
                            .alignment = 1U << g_rand_int_range(random, 0, 4),
                            .live = arena_new_array(arena, sizeof(Interval))};
        for (int i = g_rand_int_range(random, 1, 3); i > 0; i--) {
            int from = g_rand_int_range(random, 0, POSITION_COUNT);
            ARRAY_ADD(slot->live, Interval, from,
                      g_rand_int_range(random, from, POSITION_COUNT) + 1);
        }
        intervals_normalize(slot->live);
        g_ptr_array_add(frame->slots, slot);
    }
}

static bool is_live(const FrameSlot *slot, uint64_t position) {
    for (guint i = 0; i < slot->live->len; i++) {
        Interval interval = g_array_index(slot->live, Interval, i);
        if (interval.from <= position && position < interval.to)
            return true;
    }
    return false;
}

typedef struct {
    unsigned seed;
    const Frame *root;
    GPtrArray *live;
    uint64_t peaks[FIXED_AREAS];
} Enumeration;

static void add_live_slot(Enumeration *enumeration, FrameSlot *slot) {
    uint64_t bytes = slot->size;
    EACH (const FrameSlot *, other, enumeration->live) {
        if (other->area != slot->area)
            continue;
        bytes += other->size;
        if (other->offset < slot->offset + slot->size && slot->offset < other->offset + other->size)
            g_error("seed %u: two live slots overlap", enumeration->seed);
    }
    if (slot->offset % slot->alignment ||
        slot->offset + slot->size > enumeration->root->uses[slot->area].size)
        g_error("seed %u: a slot is misaligned or outside its area", enumeration->seed);
    enumeration->peaks[slot->area] = MAX(enumeration->peaks[slot->area], bytes);
    g_ptr_array_add(enumeration->live, slot);
}

static void enumerate_chains(Enumeration *enumeration, const Frame *frame) {
    guint outer_count = enumeration->live->len;
    for (uint64_t position = 0; position < POSITION_COUNT; position++) {
        EACH (FrameSlot *, slot, frame->slots)
            if (is_live(slot, position))
                add_live_slot(enumeration, slot);
        EACH (const FrameCall *, call, frame->calls) {
            if (call->position != position)
                continue;
            if (call->callee)
                enumerate_chains(enumeration, call->callee);
            else
                EACH (const FrameSlot *, slot, enumeration->live)
                    if (slot->area != AREA_TASK)
                        g_error("seed %u: a work slot is live across a suspension",
                                enumeration->seed);
        }
        g_ptr_array_set_size(enumeration->live, (gint)outer_count);
    }
}

static void test_seed(unsigned seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Arena) arena = arena_new();
    Frame frames[FRAME_COUNT];
    for (int i = 0; i < FRAME_COUNT; i++) {
        generate_frame(arena, random, frames, i);
        GPtrArray *component = arena_new_list(arena);
        g_ptr_array_add(component, &frames[i]);
        layout_frames(arena, component);
        Enumeration enumeration = {.seed = seed, .root = &frames[i], .live = arena_new_list(arena)};
        enumerate_chains(&enumeration, &frames[i]);
        for (int area = 0; area < FIXED_AREAS; area++)
            if (enumeration.peaks[area] != frames[i].uses[area].floor)
                g_error("seed %u: the floor is not the peak of live bytes", seed);
    }
}

int main(int, char **argv) {
    for (unsigned long seed = strtoul(argv[1], nullptr, 10); seed > 0; seed--)
        test_seed(seed);
}
