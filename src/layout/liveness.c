// Works out where each slot is live. A variable whose address is captured is live through its whole
// lifetime; any other only between something that writes it and something that reads it.
#include "analysis/escape.h"
#include "ir/build.h"
#include "layout/internal.h"

static bool covers_variable(const LayoutVariable *variable, IrValue address, uint64_t bytes) {
    return address == variable->slot->value && bytes >= variable->slot->size;
}

static bool overwrites_variable(const Ir *ir, const LayoutVariable *variable,
                                PointerAccess access) {
    if (LLVMIsAStoreInst(access.user))
        return covers_variable(
            variable, access.pointer,
            LLVMStoreSizeOfType(ir->layout, LLVMTypeOf(LLVMGetOperand(access.user, 0))));
    IrValue length = LLVMIsAMemIntrinsic(access.user) ? LLVMGetOperand(access.user, 2) : nullptr;
    return LLVMIsAConstantInt(length) && LLVMGetOperand(access.user, 1) != access.pointer &&
           covers_variable(variable, access.pointer, LLVMConstIntGetZExtValue(length));
}

static void find_uses(Planner *planner, LayoutVariable *variable) {
    EscapeResult escape =
        escape_analyze(planner->arena, variable->slot->value, planner->cfg, escape_classify_call);
    variable->derived = escape.derived;
    variable->holders = escape.holders;
    variable->captured = escape.is_captured;
    bool has_odd_markers = false;
    for (guint i = 0; i < escape.accesses->len; i++) {
        PointerAccess access = g_array_index(escape.accesses, PointerAccess, i);
        bool is_marker = ir_calls_prefix(access.user, "llvm.lifetime");
        has_odd_markers |= is_marker && access.pointer != variable->slot->value;
        g_ptr_array_add(ir_calls_prefix(access.user, "llvm.lifetime.start")  ? variable->starts
                        : is_marker                                          ? variable->ends
                        : overwrites_variable(planner->ir, variable, access) ? variable->overwrites
                                                                             : variable->reads,
                        access.user);
    }
    if (has_odd_markers || !variable->starts->len) {
        g_ptr_array_set_size(variable->starts, 0);
        g_ptr_array_set_size(variable->ends, 0);
    }
    // A debugger may look at any variable that is in scope.
    variable->captured |= planner->layout->program->settings->debug &&
                          ir_has_attribute(planner->function->body, "optnone");
}

void liveness_find_uses(Planner *planner) {
    EACH_INSTRUCTION (alloca, LLVMGetEntryBasicBlock(planner->function->body))
        if (LLVMIsAAllocaInst(alloca) &&
            !g_hash_table_contains(planner->function->registers, alloca))
            find_uses(planner, planner_add_variable(planner, alloca, alloca));
}

typedef struct {
    Planner *planner;
    GHashTable *positions; // instruction -> position
    uint64_t end;
} Numbering;

// Propagates liveness in one direction through the blocks, up to the kill positions.
typedef struct {
    Planner *planner;
    bool forwards;
    GArray *stops; // Interval, each of one position
    GArray *intervals;
    GPtrArray *entered;
} Propagation;

static uint64_t get_position(const Numbering *numbering, IrValue instruction) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(numbering->positions, instruction));
}

static void add_points(const Numbering *numbering, GArray *intervals,
                       const GPtrArray *instructions) {
    EACH (IrValue, instruction, instructions) {
        uint64_t position = get_position(numbering, instruction);
        ARRAY_ADD(intervals, Interval, position, position + 1);
    }
}

// Flows from a position, which is itself no stop, towards the edge of its block.
static void propagate_from(Propagation *propagation, const CfgBlock *block, uint64_t position) {
    const PlannerBlock *facts = planner_get_block(propagation->planner, block);
    const Interval *stops = (Interval *)propagation->stops->data;
    guint next = intervals_find(propagation->stops, position);
    Interval interval = {facts->first, position};
    bool stopped;
    if (propagation->forwards) {
        stopped = next < propagation->stops->len && stops[next].from <= facts->last;
        interval =
            (Interval){position, (stopped ? MAX(stops[next].from, position) : facts->last) + 1};
    } else {
        bool inside = next < propagation->stops->len && stops[next].from < position;
        stopped = inside || (next > 0 && stops[next - 1].to > facts->first);
        interval.from = inside ? position - 1 : stopped ? stops[next - 1].to - 1 : facts->first;
    }
    g_array_append_val(propagation->intervals, interval);
    if (stopped)
        return;
    EACH (CfgBlock *, other, propagation->forwards ? block->successors : block->predecessors)
        if (planner_get_block(propagation->planner, other)->visit != propagation->planner->visits) {
            planner_get_block(propagation->planner, other)->visit = propagation->planner->visits;
            g_ptr_array_add(propagation->entered, other);
        }
}

// The positions that the sources reach without passing a stop. Each list may be nullptr.
static GArray *propagate_liveness(const Numbering *numbering, bool forwards,
                                  const GPtrArray *sources[2], const GPtrArray *stops[2]) {
    Planner *planner = numbering->planner;
    g_autoptr(GArray) stop_intervals = ARRAY_OF(Interval);
    g_autoptr(GPtrArray) entered = g_ptr_array_new();
    Propagation propagation = {planner, forwards, stop_intervals, ARRAY_OF(Interval), entered};
    planner->visits++;
    for (int i = 0; i < 2; i++)
        if (stops[i])
            add_points(numbering, stop_intervals, stops[i]);
    intervals_normalize(stop_intervals);
    for (int i = 0; i < 2; i++)
        if (sources[i])
            EACH (IrValue, source, sources[i])
                propagate_from(&propagation, cfg_find_parent_block(planner->cfg, source),
                               get_position(numbering, source));
    EACH (CfgBlock *, block, entered) {
        const PlannerBlock *facts = planner_get_block(planner, block);
        propagate_from(&propagation, block, forwards ? facts->first : facts->last + 1);
    }
    intervals_normalize(propagation.intervals);
    return propagation.intervals;
}

static void add_intersection(GArray *result, const GArray *left, const GArray *right) {
    for (guint i = 0, j = 0; i < left->len && j < right->len;) {
        Interval a = g_array_index(left, Interval, i), b = g_array_index(right, Interval, j);
        if (MAX(a.from, b.from) < MIN(a.to, b.to))
            ARRAY_ADD(result, Interval, MAX(a.from, b.from), MIN(a.to, b.to));
        *(a.to < b.to ? &i : &j) += 1;
    }
}

#define LISTS(...) ((const GPtrArray *[2]){__VA_ARGS__})

static void compute_live_intervals(const Numbering *numbering, const LayoutVariable *variable) {
    GArray *live = variable->slot->live;
    if (variable->captured && !variable->starts->len) {
        ARRAY_ADD(live, Interval, 0, numbering->end);
    } else if (variable->captured) {
        g_autoptr(GArray) alive =
            propagate_liveness(numbering, true, LISTS(variable->starts), LISTS(variable->ends));
        g_array_append_vals(live, alive->data, alive->len);
    } else {
        g_autoptr(GArray) needed =
            propagate_liveness(numbering, false, LISTS(variable->reads),
                               LISTS(variable->overwrites, variable->starts));
        g_autoptr(GArray) written =
            variable->is_spill
                ? g_array_ref(needed)
                : propagate_liveness(numbering, true, LISTS(variable->reads, variable->overwrites),
                                     LISTS(variable->ends));
        add_intersection(live, needed, written);
    }
    add_points(numbering, live, variable->reads);
    add_points(numbering, live, variable->overwrites);
    intervals_normalize(live);
}

static bool is_live_at_site(const Planner *planner, const FrameSlot *slot,
                            bool (*matters)(const CallSite *)) {
    EACH (const CallSite *, site, planner->function->sites)
        if (slot && matters(site) &&
            layout_is_live_at(slot, layout_get_call(planner->layout, site)->position))
            return true;
    return false;
}

static bool is_setjmp(const CallSite *site) {
    return site->kind == SITE_SETJMP;
}

// A variable whose lifetime includes no setjmp is out of scope wherever a longjmp returns.
static bool outlives_longjmp(const Numbering *numbering, const LayoutVariable *variable) {
    if (variable->is_spill)
        return is_live_at_site(numbering->planner, variable->slot, is_setjmp);
    if (!variable->starts->len)
        return true;
    g_autoptr(GArray) lifetime =
        propagate_liveness(numbering, true, LISTS(variable->starts), LISTS(variable->ends));
    return is_live_at_site(numbering->planner, &(FrameSlot){.live = lifetime}, is_setjmp);
}

static bool can_suspend(const CallSite *site) {
    return site->kind == SITE_SUSPEND || (site->kind == SITE_CALL && site->callee->suspends);
}

// The work area may move between two resumes. The optimizer does not know that, and may compute an
// address once for several lifetimes of a variable.
static bool address_outlives_suspension(const Planner *planner, const LayoutVariable *variable) {
    for (guint i = 1; i < variable->derived->len; i++)
        if (is_live_at_site(planner,
                            g_hash_table_lookup(planner->slots, variable->derived->pdata[i]),
                            can_suspend))
            return true;
    EACH (IrValue, holder, variable->holders)
        if (!ir_has_attribute(planner->function->body, "optnone") &&
            is_live_at_site(planner, g_hash_table_lookup(planner->slots, holder), can_suspend))
            return true;
    return false;
}

void liveness_compute(Planner *planner) {
    const PlannedFunction *function = planner->function;
    Numbering numbering = {planner, arena_new_table(planner->arena), 0};
    EACH (CfgBlock *, block, planner->cfg->blocks) {
        PlannerBlock *facts = planner_get_block(planner, block);
        facts->first = numbering.end;
        EACH_INSTRUCTION (instruction, block->block)
            g_hash_table_insert(numbering.positions, instruction,
                                GSIZE_TO_POINTER(numbering.end++));
        facts->last = numbering.end - 1;
        if (facts->site)
            planner->layout->calls[facts->site->index].position =
                get_position(&numbering, facts->site->call);
    }
    EACH (LayoutVariable *, variable, planner->variables) {
        compute_live_intervals(&numbering, variable);
        // A longjmp can return from any point in the function, by an edge that the CFG lacks.
        if (function->calls_setjmp && outlives_longjmp(&numbering, variable)) {
            g_array_set_size(variable->slot->live, 0);
            ARRAY_ADD(variable->slot->live, Interval, 0, numbering.end);
        }
    }
    EACH (LayoutVariable *, variable, planner->variables)
        variable->slot->stable =
            function->suspends && address_outlives_suspension(planner, variable);
}
