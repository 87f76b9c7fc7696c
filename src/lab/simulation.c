// Runs a simulation, and echoes its output or its trace.
#include "lab/simulation.h"

#include <inttypes.h>

constexpr int TRACED_WRITES = 4;
constexpr guint MAX_OUTPUT_STEPS = 64;

typedef struct {
    EchoMode echo;
    GChecksum *digest;
    Simulation *simulation;
    // Of the current instruction, for the trace.
    char *instruction; // as it was before it ran, since it may rewrite itself
    GString *effects;
    int writes;
} Observer;

static void trace_step(Observer *observer, const LabMachine *machine, int address) {
    const AsmStatement *statement = machine_get_statement(machine, address);
    g_autofree char *location =
        !statement ? g_strdup("")
        : statement->instance
            ? g_strdup_printf("%s:%d", statement->instance->name, statement->source.line)
            : g_strdup_printf("line %d", statement->source.line);
    printf("%8" PRId64 " %-14s %6d %c %-28s ACC=%" PRId64 "%s\n", machine->costs.steps, location,
           address, statement && statement->role == ROLE_CALLING ? '*' : ' ', observer->instruction,
           machine->acc, observer->effects->str);
    g_string_truncate(observer->effects, 0);
    observer->writes = 0;
    g_free(observer->instruction);
    observer->instruction = machine_disassemble(machine, machine->pc);
}

static void trace_write(Observer *observer, const LabMachine *machine, int address) {
    int which = address - machine->size;
    bool named = which >= REGISTER_SP && !machine->assembly->course && isa_get_register_name(which);
    if (++observer->writes > TRACED_WRITES) {
        g_string_append(observer->effects, observer->writes == TRACED_WRITES + 1 ? " ..." : "");
        return;
    }
    if (named)
        g_string_append_printf(observer->effects, "  %s", isa_get_register_name(which));
    else
        g_string_append_printf(observer->effects, "  M[%d]", address);
    g_string_append_printf(observer->effects, "=%" PRId64 "%s", machine->cells[address],
                           address < machine->assembly->code_cells ? " (in the code)" : "");
}

static void echo_event(Observer *observer, const LabMachine *machine, MachineEvent event) {
    bool is_text = event.kind == EVENT_OUTPUT || event.kind == EVENT_ERROR;
    if (event.kind == EVENT_DIAGNOSTIC) {
        diagnostic_print(machine->diagnostics->pdata[machine->diagnostics->len - 1]);
    } else if (observer->echo == ECHO_OUTPUT) {
        if (event.kind == EVENT_ERROR)
            fflush(stdout);
        if (is_text)
            fwrite(event.text, 1, event.size, event.kind == EVENT_OUTPUT ? stdout : stderr);
    } else if (is_text) {
        g_autofree char *escaped = g_strescape(event.text, nullptr);
        g_string_append_printf(observer->effects, "  prints \"%s\"", escaped);
    } else if (event.kind == EVENT_WRITE) {
        trace_write(observer, machine, event.address);
    } else if (event.kind == EVENT_STEP) {
        trace_step(observer, machine, event.address);
    }
}

void simulation_crop_output(CapturedOutput *output, size_t max_bytes) {
    if (output->text->len <= max_bytes)
        return;
    size_t excess = output->text->len - max_bytes;
    output->omitted_at = max_bytes / 2;
    output->omitted_bytes += excess;
    g_string_erase(output->text, output->omitted_at, excess);
}

static void capture_output(Simulation *simulation, int64_t step, MachineEvent event) {
    g_string_append_len(simulation->output.text, event.text, event.size);
    if (simulation->output.text->len > 2 * MAX_CAPTURED_BYTES)
        simulation_crop_output(&simulation->output, MAX_CAPTURED_BYTES);
    if (simulation->output_steps->len == MAX_OUTPUT_STEPS)
        g_array_remove_index(simulation->output_steps, MAX_OUTPUT_STEPS / 2);
    g_array_append_val(simulation->output_steps, step);
}

static void observe_event(void *context, LabMachine *machine, MachineEvent event) {
    Observer *observer = context;
    if (event.kind == EVENT_OUTPUT)
        g_checksum_update(observer->digest, (const guchar *)event.text, event.size);
    if (event.kind == EVENT_OUTPUT || event.kind == EVENT_ERROR)
        capture_output(observer->simulation, machine->costs.steps, event);
    if (observer->echo != ECHO_NOTHING)
        echo_event(observer, machine, event);
}

void simulation_run(Simulation *simulation, MachineOptions options, EchoMode echo) {
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GString) effects = g_string_new(nullptr);
    Observer observer = {
        .echo = echo, .digest = digest, .simulation = simulation, .effects = effects};
    simulation->options = options;
    simulation->output.text = g_string_new(nullptr);
    simulation->output_steps = ARRAY_OF(int64_t);
    options.observe = observe_event;
    options.observer = &observer;
    options.observe_each_step = echo == ECHO_TRACE;
    g_autoptr(LabMachine) machine = machine_new(simulation->assembly, options);
    observer.instruction = machine_disassemble(machine, 0);
    machine_run(machine);
    g_free(observer.instruction);

    simulation->costs = machine->costs;
    simulation->status = machine->status;
    simulation->faulted = machine->fault;
    simulation->reason = machine->fault ? g_strdup(machine->fault->text) : nullptr;
    simulation->diagnostics = g_ptr_array_ref(machine->diagnostics);
    simulation->output_digest = g_strdup(g_checksum_get_string(digest));
}

bool simulation_is_same_result(const Simulation *left, const Simulation *right) {
    return left->status == right->status && g_str_equal(left->output_digest, right->output_digest);
}

const Simulation *simulation_find_majority(const GPtrArray *simulations) {
    const Simulation *best = nullptr;
    int maximum = 0;
    EACH (const Simulation *, simulation, simulations) {
        int agreeing = 0;
        EACH (const Simulation *, other, simulations)
            agreeing += !simulation->reason && !other->reason &&
                        simulation_is_same_result(simulation, other);
        best = agreeing > maximum ? simulation : best;
        maximum = MAX(maximum, agreeing);
    }
    return best;
}
