// The parts of the recorder.
#pragma once

#include "lab/record/record.h"
#include "support/array.h"

// How much of a run one attempt records.
typedef struct {
    int64_t step_count;
    int sample_count; // windows at equal distances, besides those that the run itself suggests
    // A checkpoint holds this many of the cells that any one instruction wrote. The page shows the
    // others as unknown.
    int cells_per_writer;
} RecordingDetail;

// windows.c: chooses the steps to record.
constexpr int TRACKED_CALL_DEPTH = 3;

typedef struct {
    const RecordingRequest *request;
    RecordingDetail detail;
    GArray *ranges; // the windows that are known in advance, by their first step
    guint next_range;
    int next_sample;
    int64_t end; // of the current window
    int64_t call_steps[TRACKED_CALL_DEPTH];
} WindowPlan;

void windows_init(WindowPlan *plan, const RecordingRequest *request, RecordingDetail detail);
void windows_destroy(WindowPlan *plan);
void windows_track_call(WindowPlan *plan, const LabMachine *machine, MachineEventKind kind);
// Whether the machine's next instruction is to be recorded.
bool windows_include_next(WindowPlan *plan, const LabMachine *machine);

// encoder.c: the stream of events.
typedef enum {
    ACC_INTEGER = 1,
    ACC_DOUBLE,
    ACC_FLOAT,
} AccumulatorType;

typedef struct EventEncoder EventEncoder;

EventEncoder *encoder_new(const Assembly *assembly);
// Values are predicted from the last ones of the same instruction. In a window that is the
// instruction that is running; a checkpoint names it with this.
void encoder_set_writer(EventEncoder *encoder, int address);
void encoder_put_step(EventEncoder *encoder, const LabMachine *machine, AccumulatorType type);
// The next step stands for these, of which `work_count` are the program's own work.
void encoder_put_skip(EventEncoder *encoder, int64_t step_count, int64_t work_count);
void encoder_put_write(EventEncoder *encoder, const LabMachine *machine, int address);
void encoder_put_unknown(EventEncoder *encoder, int address);
void encoder_put_patch(EventEncoder *encoder, const LabMachine *machine, int address);
void encoder_put_output(EventEncoder *encoder, int64_t byte_count);
void encoder_put_call(EventEncoder *encoder, const LabActivation *activation);
void encoder_put_returns(EventEncoder *encoder, int count);
void encoder_put_allocation(EventEncoder *encoder, int address, int cell_count);
void encoder_put_free(EventEncoder *encoder, int address);
// Whether the stream so far exceeds `max_bytes`, or has too many events for the page to replay.
bool encoder_is_full(const EventEncoder *encoder, size_t max_bytes);
// Frees the encoder.
json_t *encoder_finish(EventEncoder *encoder);

// checkpoint.c: the net effect of the steps between two windows.
typedef struct Checkpoint Checkpoint;

Checkpoint *checkpoint_new(const LabMachine *machine, int cells_per_writer);
void checkpoint_free(Checkpoint *checkpoint);
void checkpoint_begin(Checkpoint *checkpoint, const LabMachine *machine);
void checkpoint_add(Checkpoint *checkpoint, const LabMachine *machine, MachineEvent event);
void checkpoint_encode(Checkpoint *checkpoint, const LabMachine *machine, EventEncoder *encoder);

// timeline.c: the peaks of call depth, stack and heap in equal intervals of the whole run.
constexpr int TIMELINE_INTERVALS = 300;

typedef struct {
    int depth, stack, heap;
} TimelinePeak;

typedef struct {
    int64_t steps_per_interval, interval_end;
    int count;
    TimelinePeak peaks[TIMELINE_INTERVALS];
} Timeline;

void timeline_init(Timeline *timeline, int64_t step_count);
void timeline_sample(Timeline *timeline, const LabMachine *machine);
json_t *timeline_describe(const Timeline *timeline);
