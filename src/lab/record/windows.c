// Chooses the steps of a long run to record: its start and its end, the steps around diagnostics
// and output, the returns of long outer calls, and samples in between.
#include "lab/record/internal.h"

// Each kind of window gets this fraction of the steps; the start and the end get two such shares.
constexpr int SHARE_COUNT = 8;
// A call is long if it takes this fraction of the run.
constexpr int LONG_CALL_DIVISOR = 32;

typedef struct {
    int64_t from, to;
} StepRange;

static int compare_ranges(const void *left, const void *right) {
    const StepRange *a = left, *b = right;
    return (a->from > b->from) - (a->from < b->from);
}

static int64_t get_window_length(const WindowPlan *plan, int window_count) {
    return plan->detail.step_count / SHARE_COUNT / window_count + 2;
}

static void add_ranges_around(WindowPlan *plan, const GArray *steps) {
    for (guint i = 0; i < steps->len; i++) {
        int64_t step = g_array_index(steps, int64_t, i);
        int64_t radius = get_window_length(plan, steps->len) / 2;
        ARRAY_ADD(plan->ranges, StepRange, step - radius, step + radius);
    }
}

void windows_init(WindowPlan *plan, const RecordingRequest *request, RecordingDetail detail) {
    *plan = (WindowPlan){.request = request, .detail = detail, .ranges = ARRAY_OF(StepRange)};
    int64_t total = request->costs.steps, length = 2 * get_window_length(plan, 1);
    plan->end = total <= detail.step_count ? total : length;
    ARRAY_ADD(plan->ranges, StepRange, total - length, INT64_MAX);
    add_ranges_around(plan, request->key_steps);
    add_ranges_around(plan, request->output_steps);
    g_array_sort(plan->ranges, compare_ranges);
}

void windows_destroy(WindowPlan *plan) {
    g_array_unref(plan->ranges);
}

// Lets Step over stop where a long call returns.
void windows_track_call(WindowPlan *plan, const LabMachine *machine, MachineEventKind kind) {
    guint depth = machine->checker.activations->len - (kind == EVENT_CALL);
    int64_t step = machine->costs.steps;
    if (depth >= TRACKED_CALL_DEPTH || !plan->detail.sample_count)
        return;
    if (kind == EVENT_CALL)
        plan->call_steps[depth] = step;
    else if (step - plan->call_steps[depth] > plan->request->costs.steps / LONG_CALL_DIVISOR)
        plan->end = MAX(plan->end, step + get_window_length(plan, LONG_CALL_DIVISOR));
}

bool windows_include_next(WindowPlan *plan, const LabMachine *machine) {
    int64_t step = machine->costs.steps;
    for (; plan->next_range < plan->ranges->len; plan->next_range++) {
        StepRange range = g_array_index(plan->ranges, StepRange, plan->next_range);
        if (range.from > step)
            break;
        plan->end = MAX(plan->end, range.to);
    }
    // The program's own work is the same under every convention, so samples that are spaced by it
    // show the same points of the program.
    int sample_count = plan->detail.sample_count;
    if (machine->costs.work_steps * sample_count >
        plan->request->costs.work_steps * plan->next_sample) {
        plan->next_sample++;
        plan->end = MAX(plan->end, step + get_window_length(plan, sample_count));
    }
    return step < plan->end;
}
