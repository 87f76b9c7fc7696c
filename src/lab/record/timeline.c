// The peaks of call depth, stack and heap over the whole run, whichever steps are recorded.
#include "lab/record/internal.h"

void timeline_init(Timeline *timeline, int64_t step_count) {
    *timeline = (Timeline){.steps_per_interval = step_count / TIMELINE_INTERVALS + 1};
}

void timeline_sample(Timeline *timeline, const LabMachine *machine) {
    if (machine->costs.steps >= timeline->interval_end && timeline->count < TIMELINE_INTERVALS) {
        timeline->interval_end += timeline->steps_per_interval;
        timeline->count++;
    }
    TimelinePeak *peak = &timeline->peaks[timeline->count - 1];
    int64_t pointer = machine->registers[REGISTER_SP];
    bool has_stack = !machine->assembly->course && pointer >= 0 && pointer < machine->size;
    int stack = has_stack ? machine->size + REGISTER_SP - 1 - pointer : 0;
    peak->depth = MAX(peak->depth, (int)machine->checker.activations->len);
    peak->stack = MAX(peak->stack, stack + machine->heap.area_cells);
    peak->heap = MAX(peak->heap, machine->heap.program_cells);
}

json_t *timeline_describe(const Timeline *timeline) {
    json_t *peaks = json_array();
    for (const TimelinePeak *peak = timeline->peaks; peak < timeline->peaks + timeline->count;
         peak++)
        json_array_append_new(peaks, json_pack("[iii]", peak->depth, peak->stack, peak->heap));
    return json_pack("{s:I, s:o}", "interval", (json_int_t)timeline->steps_per_interval, "peaks",
                     peaks);
}
