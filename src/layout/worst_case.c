// Explains the size of an area by the call chain that holds the most bytes of it at once.
#include "layout/layout.h"

static uint64_t count_live_bytes(const ProgramLayout *layout, const PlannedFunction *function,
                                 FrameArea area, uint64_t position) {
    uint64_t bytes = 0;
    EACH (FrameSlot *, slot, layout_get_frame(layout, function)->slots)
        if (slot->area == area && layout_is_live_at(slot, position))
            bytes += slot->size;
    return bytes;
}

typedef struct {
    const PlannedFunction *function;
    const CallSite *site;
    uint64_t position, bytes;
} Peak;

static void find_peak(const ProgramLayout *layout, const PlannedFunction *function, FrameArea area,
                      Peak *peak) {
    EACH (CallSite *, site, function->sites) {
        if (site->kind == SITE_SETJMP || call_site_is_recursive(site))
            continue;
        uint64_t position =
            site->kind == SITE_TAIL ? UINT64_MAX : layout_get_call(layout, site)->position;
        uint64_t bytes =
            count_live_bytes(layout, function, area, position) +
            (site->callee ? layout_get_frame(layout, site->callee)->uses[area].floor : 0);
        if (bytes > peak->bytes)
            *peak = (Peak){function, site, position, bytes};
    }
    EACH (FrameSlot *, slot, layout_get_frame(layout, function)->slots)
        for (guint i = 0; slot->area == area && i < slot->live->len; i++) {
            uint64_t position = g_array_index(slot->live, Interval, i).from;
            uint64_t bytes = count_live_bytes(layout, function, area, position);
            if (bytes > peak->bytes)
                *peak = (Peak){function, nullptr, position, bytes};
        }
}

GArray *layout_find_worst_case(const ProgramLayout *layout, const PlannedFunction *function,
                               FrameArea area, GPtrArray *chain) {
    GArray *live_slots = ARRAY_OF(LiveSlot);
    while (function) {
        Peak peak = {function, nullptr, UINT64_MAX, 0};
        const CallCycle *cycle = function->cycle;
        if (cycle && layout_get_cycle(layout, cycle)->block.size &&
            layout_get_cycle(layout, cycle)->block.area == area)
            ARRAY_ADD(live_slots, LiveSlot, function, &layout_get_cycle(layout, cycle)->block,
                      nullptr);
        if (cycle)
            EACH (PlannedFunction *, member, cycle->members)
                find_peak(layout, member, area, &peak);
        else
            find_peak(layout, function, area, &peak);
        if (chain && peak.function != function)
            g_ptr_array_add(chain, (PlannedFunction *)function);
        if (chain)
            g_ptr_array_add(chain, (PlannedFunction *)peak.function);
        EACH (FrameSlot *, slot, layout_get_frame(layout, peak.function)->slots)
            if (slot->area == area && layout_is_live_at(slot, peak.position))
                ARRAY_ADD(live_slots, LiveSlot, peak.function, slot, peak.site);
        function = peak.site ? peak.site->callee : nullptr;
    }
    return live_slots;
}
