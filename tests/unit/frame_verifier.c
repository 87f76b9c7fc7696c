// Usage: frame_verifier BITCODE SEED. Lays out a program, corrupts the layout in seeded ways, and
// requires the verifier to reject each. Prints how many corruptions of each kind it made.
#include "layout/layout.h"
#include "transform/canonicalize/canonicalize.h"
#include "transform/prepare/prepare.h"

#include <stdlib.h>

constexpr int ATTEMPT_COUNT = 200;

typedef enum {
    OVERLAP_CALLEE,
    OVERLAP_NEIGHBOR,
    LEAVE_TASK_AREA,
    SHRINK_ACTIVATION,
    KIND_COUNT
} CorruptionKind;

// A spill is certain to be written before a call that it is live across, and read after it.
static FrameSlot *choose_live_spill(GRand *random, const Frame *frame, const FrameCall *call) {
    g_autoptr(GPtrArray) spills = g_ptr_array_new();
    EACH (FrameSlot *, slot, frame->slots) {
        bool is_spill = layout_is_live_at(slot, call->position);
        EACH_USE (use, slot->value) {
            IrValue user = LLVMGetUser(use);
            is_spill &= LLVMIsALoadInst(user) ||
                        (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != slot->value);
        }
        if (is_spill)
            g_ptr_array_add(spills, slot);
    }
    return spills->len ? spills->pdata[g_rand_int_range(random, 0, (int)spills->len)] : nullptr;
}

// Returns false if this kind does not apply here.
static bool corrupt_layout(CorruptionKind kind, const CallSite *site, FrameCall *call,
                           FrameSlot *slot, const FrameSlot *neighbor) {
    switch (kind) {
    case OVERLAP_CALLEE: {
        const GArray *used = call->callee && slot->area != AREA_POOL
                                 ? call->callee->uses[slot->area].intervals
                                 : nullptr;
        if (!used || !used->len)
            return false;
        slot->offset = g_array_index(used, Interval, 0).from;
        return true;
    }
    case OVERLAP_NEIGHBOR:
        slot->offset = neighbor->offset;
        return neighbor != slot && neighbor->area == slot->area;
    case LEAVE_TASK_AREA:
        slot->area = AREA_WORK;
        return !call->callee || call->callee->suspends;
    default:
        call->pool_bytes = slot->offset + slot->size - 1;
        return call_site_is_recursive(site);
    }
}

int main(int, char **argv) {
    g_autoptr(Ir) ir = ir_read(argv[1]);
    g_autoptr(GRand) random = g_rand_new_with_seed(strtoul(argv[2], nullptr, 10));
    Settings settings = {.stack_mode = STACK_NONE};
    prepare_settings(ir, &settings);
    g_assert_true(prepare_and_optimize(ir, &settings));
    const IrProgram *program = canonicalize_program(ir, &settings, graph_build(ir));
    const ProgramLayout *layout = layout_program(program);
    g_assert_null(layout_verify(layout));
    int counts[KIND_COUNT] = {};
    for (int i = 0; i < ATTEMPT_COUNT; i++) {
        const CallSite *site =
            program->sites->pdata[g_rand_int_range(random, 0, (int)program->sites->len)];
        const Frame *frame = layout_get_frame(layout, site->caller);
        FrameCall *call = &layout->calls[site->index];
        FrameSlot *slot = choose_live_spill(random, frame, call);
        if (!slot || site->kind == SITE_TAIL || site->caller->calls_setjmp)
            continue;
        FrameSlot valid_slot = *slot;
        FrameCall valid_call = *call;
        CorruptionKind kind = g_rand_int_range(random, 0, KIND_COUNT);
        if (corrupt_layout(kind, site, call, slot, choose_live_spill(random, frame, call))) {
            counts[kind]++;
            if (!layout_verify(layout))
                g_error("corruption %d of '%s' in '%s' was accepted", kind, slot->name,
                        site->caller->name);
        }
        *slot = valid_slot;
        *call = valid_call;
    }
    for (int kind = 0; kind < KIND_COUNT; kind++)
        printf("%d\n", counts[kind]);
}
