// Runs a program under the recorder, with less detail each time until the recording fits.
#include "lab/record/internal.h"

// Windows get shorter and fewer before any value is lost. Each count of samples divides the one
// before, so that runs with different detail still share windows.
static const RecordingDetail details[] = {
    {4'000'000, 192, INT_MAX},
    {1'000'000, 192, INT_MAX},
    {250'000, 96, INT_MAX},
    {64'000, 24, INT_MAX},
    {16'000, 0, INT_MAX},
    {16'000, 12, 256},
    {2'000, 0, 8},
};

typedef struct {
    EventEncoder *encoder;
    size_t max_bytes; // SIZE_MAX in the last attempt
    WindowPlan windows;
    Checkpoint *checkpoint;
    Timeline timeline;
    bool is_in_window, is_abandoned;
    AccumulatorType acc_type, last_real_type;
    int64_t last_real;
} Recorder;

// ACC has no type, so the page shows it as the type that the instruction at `address` produced.
static AccumulatorType get_accumulator_type(const Recorder *recorder, const LabMachine *machine,
                                            int address) {
    uint64_t number = machine->cells[address];
    IsaOpcode opcode = machine->opcodes[number < OPCODE_LIMIT ? number : 0];
    switch (opcode.operation) {
    case OP_TO_DOUBLE:
        return ACC_DOUBLE;
    case OP_TO_FLOAT:
        return ACC_FLOAT;
    case OP_SERVICE:
        return library_returns_double(machine->cells[address + 1]) ? ACC_DOUBLE : ACC_INTEGER;
    case OP_STORE:
    case OP_XOR: // negates a real number
    case OP_PRINT:
    case OP_GOTO:
    case OP_LINK:
    case OP_ENTER:
    case OP_ENTER_AT:
    case OP_RELEASE:
        return recorder->acc_type;
    case OP_FETCH:
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
        if (opcode.width == AS_DOUBLE || opcode.width == AS_FLOAT)
            return opcode.width == AS_DOUBLE ? ACC_DOUBLE : ACC_FLOAT;
        // A convention may move a real number with integer instructions.
        bool is_moved = machine->statement && machine->statement->role != ROLE_WORK &&
                        machine->acc && machine->acc == recorder->last_real;
        return is_moved ? recorder->last_real_type : ACC_INTEGER;
    default:
        return ACC_INTEGER;
    }
}

static void finish_step(Recorder *recorder, LabMachine *machine, int address) {
    recorder->acc_type = get_accumulator_type(recorder, machine, address);
    if (recorder->acc_type != ACC_INTEGER) {
        recorder->last_real = machine->acc;
        recorder->last_real_type = recorder->acc_type;
    }
    timeline_sample(&recorder->timeline, machine);
    bool was_in_window = recorder->is_in_window;
    recorder->is_in_window = windows_include_next(&recorder->windows, machine);
    if (!was_in_window && !recorder->is_in_window)
        return;
    if (!was_in_window)
        checkpoint_encode(recorder->checkpoint, machine, recorder->encoder);
    encoder_put_step(recorder->encoder, machine, recorder->acc_type);
    if (!recorder->is_in_window)
        checkpoint_begin(recorder->checkpoint, machine);
    if (recorder->max_bytes != SIZE_MAX && encoder_is_full(recorder->encoder, recorder->max_bytes))
        recorder->is_abandoned = machine->halted = true;
}

static void encode_event(EventEncoder *encoder, const LabMachine *machine, MachineEvent event) {
    const GArray *activations = machine->checker.activations;
    switch (event.kind) {
    case EVENT_WRITE:
        encoder_put_write(encoder, machine, event.address);
        if (event.address < machine->assembly->code_cells)
            encoder_put_patch(encoder, machine, event.address);
        break;
    case EVENT_OUTPUT:
    case EVENT_ERROR:
        encoder_put_output(encoder, event.size);
        break;
    case EVENT_CALL:
        encoder_put_call(encoder, &g_array_index(activations, LabActivation, activations->len - 1));
        break;
    case EVENT_RETURN:
        encoder_put_returns(encoder, 1);
        break;
    case EVENT_ALLOCATE:
        encoder_put_allocation(encoder, event.address, event.size);
        break;
    case EVENT_FREE:
        encoder_put_free(encoder, event.address);
        break;
    default:
        break;
    }
}

static void observe_event(void *context, LabMachine *machine, MachineEvent event) {
    Recorder *recorder = context;
    if (event.kind == EVENT_CALL || event.kind == EVENT_RETURN)
        windows_track_call(&recorder->windows, machine, event.kind);
    if (event.kind == EVENT_STEP)
        finish_step(recorder, machine, event.address);
    else if (recorder->is_in_window)
        encode_event(recorder->encoder, machine, event);
    else
        checkpoint_add(recorder->checkpoint, machine, event);
}

// The stream starts with the cells that are not zero, as a step that stands for no instructions.
static void encode_initial_state(EventEncoder *encoder, const LabMachine *machine) {
    for (int address = 0; address < machine->cell_count; address++)
        if (machine->cells[address])
            encoder_put_write(encoder, machine, address);
    encoder_put_skip(encoder, 0, 0);
    encoder_put_step(encoder, machine, ACC_INTEGER);
}

// nullptr if the compressed stream would exceed `max_bytes`.
static json_t *record_with_detail(const RecordingRequest *request, RecordingDetail detail,
                                  size_t max_bytes) {
    Recorder recorder = {.encoder = encoder_new(request->assembly),
                         .max_bytes = max_bytes,
                         .is_in_window = true,
                         .acc_type = ACC_INTEGER,
                         .last_real_type = ACC_DOUBLE};
    MachineOptions options = request->options;
    options.observe = observe_event;
    options.observer = &recorder;
    options.observe_each_step = options.is_replay = true;
    g_autoptr(LabMachine) machine = machine_new(request->assembly, options);
    recorder.checkpoint = checkpoint_new(machine, detail.cells_per_writer);
    windows_init(&recorder.windows, request, detail);
    timeline_init(&recorder.timeline, request->costs.steps);
    timeline_sample(&recorder.timeline, machine);
    encode_initial_state(recorder.encoder, machine);
    machine_run(machine);
    windows_destroy(&recorder.windows);
    checkpoint_free(recorder.checkpoint);
    json_t *recording = encoder_finish(recorder.encoder);
    json_object_set_new(recording, "timeline", timeline_describe(&recorder.timeline));
    if (recorder.is_abandoned)
        g_clear_pointer(&recording, json_decref);
    return recording;
}

json_t *record_run(const RecordingRequest *request, size_t max_bytes) {
    size_t last = G_N_ELEMENTS(details) - 1, binary_bytes = max_bytes / 4 * 3;
    for (size_t i = 0; i < last; i++) {
        json_t *recording = record_with_detail(request, details[i], binary_bytes);
        if (recording && json_dumpb(recording, nullptr, 0, JSON_COMPACT) <= max_bytes)
            return recording;
        json_decref(recording);
    }
    return record_with_detail(request, details[last], SIZE_MAX);
}
