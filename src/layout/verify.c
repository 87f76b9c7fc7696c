// Checks the plan by running it abstractly. Every write to a slot, and everything that a callee
// writes, clobbers the other slots that share its bytes; a clobbered slot must not be read. This
// walks forwards over the code itself, and uses none of the liveness or footprints that made the
// plan.
#include "ir/cfg.h"
#include "layout/internal.h"
#include "layout/layout.h"
#include "support/diag.h"

#include <string.h>

typedef struct {
    const ProgramLayout *layout;
    const PlannedFunction *function;
    GHashTable *slot_indices; // alloca -> 1 + the index of its slot
    GHashTable *sites;        // call -> CallSite
    GHashTable *touched; // PlannedFunction -> the bytes that it and its callees can write, by area
    const char *conflict;
    Arena *arena;
} Verifier;

typedef enum {
    EMPTY,     // nothing has been written that could be lost
    HOLDS,     // on some path
    CLOBBERED, // on some path
} Content;

static FrameSlot *get_slot(const Verifier *verifier, unsigned number) {
    return layout_get_frame(verifier->layout, verifier->function)->slots->pdata[number];
}

static Interval get_bytes(const FrameSlot *slot) {
    return (Interval){slot->offset, slot->offset + slot->size};
}

static void clobber_slots(const Verifier *verifier, guint8 *contents, FrameArea area,
                          Interval bytes) {
    EACH_INDEXED (FrameSlot *, slot, slot_index,
                  layout_get_frame(verifier->layout, verifier->function)->slots)
        if (slot->area == area && contents[slot_index] == HOLDS && slot->offset < bytes.to &&
            bytes.from < slot->offset + slot->size)
            contents[slot_index] = CLOBBERED;
}

static void execute_call_site(const Verifier *verifier, guint8 *contents, const CallSite *site) {
    const Interval everything = {0, UINT64_MAX};
    if (site->kind == SITE_SETJMP)
        return;
    if (!site->callee || site->callee->suspends)
        clobber_slots(verifier, contents, AREA_WORK, everything);
    if (!site->callee)
        return;
    GArray **touched = g_hash_table_lookup(verifier->touched, site->callee);
    for (FrameArea area = AREA_WORK; area <= AREA_TASK; area++)
        for (guint i = 0; i < touched[area]->len; i++)
            clobber_slots(verifier, contents, area, g_array_index(touched[area], Interval, i));
    if (site->callee->cycle && site->callee->cycle == verifier->function->cycle)
        clobber_slots(verifier, contents, AREA_POOL,
                      (Interval){layout_get_call(verifier->layout, site)->pool_bytes, UINT64_MAX});
}

static unsigned find_slot_index(const Verifier *verifier, IrValue address) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(verifier->slot_indices, ir_strip_offsets(address)));
}

static void write_slot(const Verifier *verifier, guint8 *contents, IrValue address) {
    unsigned number = find_slot_index(verifier, address);
    if (!number--)
        return;
    const FrameSlot *slot = get_slot(verifier, number);
    clobber_slots(verifier, contents, slot->area, get_bytes(slot));
    contents[number] = HOLDS;
}

static void read_slot(Verifier *verifier, const guint8 *contents, IrValue address) {
    unsigned number = find_slot_index(verifier, address);
    if (number && contents[number - 1] == CLOBBERED && !verifier->conflict)
        verifier->conflict =
            arena_printf(verifier->arena, "'%s' in '%s' is overwritten while live",
                         get_slot(verifier, number - 1)->name, verifier->function->name);
}

static void execute_instruction(Verifier *verifier, guint8 *contents, IrValue instruction) {
    if (LLVMIsALoadInst(instruction)) {
        read_slot(verifier, contents, LLVMGetOperand(instruction, 0));
    } else if (LLVMIsAStoreInst(instruction)) {
        write_slot(verifier, contents, LLVMGetOperand(instruction, 1));
    } else if (ir_calls_prefix(instruction, "llvm.lifetime")) {
        unsigned number = find_slot_index(verifier, ir_get_lifetime_object(instruction));
        if (number)
            contents[number - 1] = EMPTY;
    } else if (LLVMIsAMemIntrinsic(instruction)) {
        read_slot(verifier, contents, LLVMGetOperand(instruction, 1));
        write_slot(verifier, contents, LLVMGetOperand(instruction, 0));
    } else if (ir_is_call(instruction)) {
        unsigned count = LLVMGetNumArgOperands(instruction);
        for (unsigned i = 0; i < count; i++)
            read_slot(verifier, contents, LLVMGetOperand(instruction, i));
        for (unsigned i = 0; i < count; i++)
            write_slot(verifier, contents, LLVMGetOperand(instruction, i));
        const CallSite *site = g_hash_table_lookup(verifier->sites, instruction);
        if (site)
            execute_call_site(verifier, contents, site);
        // The callee may use what it was given at any time before it returns.
        for (unsigned i = 0; i < count && !(site && site->kind == SITE_TAIL); i++)
            read_slot(verifier, contents, LLVMGetOperand(instruction, i));
    }
}

static void verify_function(Verifier *verifier, const PlannedFunction *function) {
    g_autoptr(Arena) arena = arena_new();
    verifier->function = function;
    verifier->slot_indices = arena_new_table(arena);
    verifier->sites = arena_new_table(arena);
    EACH_INDEXED (FrameSlot *, slot, slot_index,
                  layout_get_frame(verifier->layout, function)->slots)
        g_hash_table_insert(verifier->slot_indices, slot->value, GUINT_TO_POINTER(slot_index + 1));
    EACH (CallSite *, site, function->sites)
        g_hash_table_insert(verifier->sites, site->call, site);
    Cfg *cfg = cfg_build(arena, function->body);
    size_t count = layout_get_frame(verifier->layout, function)->slots->len;
    guint8 *on_entry = ARENA_NEW(arena, guint8, count * cfg->blocks->len + 1);
    guint8 *contents = ARENA_NEW(arena, guint8, count + 1);
    for (bool changed = true; changed;) {
        changed = false;
        EACH (CfgBlock *, block, cfg->blocks) {
            memcpy(contents, on_entry + count * block->index, count);
            EACH_INSTRUCTION (instruction, block->block)
                execute_instruction(verifier, contents, instruction);
            EACH (CfgBlock *, next, block->successors)
                for (size_t i = 0; i < count; i++) {
                    guint8 *known = &on_entry[count * next->index + i];
                    changed |= contents[i] > *known;
                    *known = MAX(*known, contents[i]);
                }
        }
    }
}

static void find_touched(Verifier *verifier, const GPtrArray *component) {
    GArray **touched = ARENA_NEW(verifier->arena, GArray *, FIXED_AREAS);
    for (FrameArea area = AREA_WORK; area <= AREA_TASK; area++) {
        GArray *intervals = touched[area] = arena_new_array(verifier->arena, sizeof(Interval));
        EACH (PlannedFunction *, function, component) {
            const FrameSlot *block =
                function->cycle ? &layout_get_cycle(verifier->layout, function->cycle)->block
                                : nullptr;
            if (block && block->size && block->area == area)
                ARRAY_ADD(intervals, Interval, block->offset, block->offset + block->size);
            if (area == AREA_TASK && function->suspends)
                ARRAY_ADD(intervals, Interval, 0,
                          layout_get_frame(verifier->layout, function)->task_header);
            EACH (FrameSlot *, slot, layout_get_frame(verifier->layout, function)->slots)
                if (slot->area == area)
                    ARRAY_ADD(intervals, Interval, slot->offset, slot->offset + slot->size);
            EACH (PlannedFunction *, callee, function->callees) {
                GArray **below = g_hash_table_lookup(verifier->touched, callee);
                if (below)
                    g_array_append_vals(intervals, below[area]->data, below[area]->len);
            }
            intervals_normalize(intervals);
        }
    }
    EACH (PlannedFunction *, function, component)
        g_hash_table_insert(verifier->touched, function, touched);
}

const char *layout_verify(const ProgramLayout *layout) {
    const IrProgram *program = layout->program;
    Verifier verifier = {.layout = layout,
                         .arena = program->ir->arena,
                         .touched = arena_new_table(program->ir->arena)};
    EACH (GPtrArray *, component, program->components) {
        find_touched(&verifier, component);
        EACH (PlannedFunction *, function, component)
            verify_function(&verifier, function);
    }
    return verifier.conflict;
}

void layout_assert_valid(const ProgramLayout *layout) {
    EACH (const PlannedFunction *, function, layout->program->functions) {
        const Frame *frame = layout_get_frame(layout, function);
        EACH (const FrameSlot *, slot, frame->slots) {
            ASSERT(slot->offset % slot->alignment == 0);
            ASSERT(slot->offset + slot->size <=
                   (slot->area == AREA_POOL ? frame->pool_bytes : frame->uses[slot->area].size));
        }
    }
    const char *conflict = layout->program->settings->verify ? layout_verify(layout) : nullptr;
    if (conflict)
        diag_internal("the frame layout is wrong: %s", conflict);
}
