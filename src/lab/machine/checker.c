// Run-time checks: keeps a shadow call stack and flags for each cell, and diagnoses where execution
// departs from them. The only effect on the machine is that a fault stops it.
#include "lab/machine/internal.h"

// The step limit after a return to the wrong address: enough to show the resulting loop.
constexpr int STEPS_AFTER_BAD_RETURN = 2000;
constexpr int MAX_PUSH_CELLS = 8;

void checker_init(LabMachine *machine) {
    machine->checker = (MachineChecker){
        .activations = g_array_new(false, false, sizeof(LabActivation)),
        .active_counts = g_new0(int, machine->assembly->instances->len + 1),
        .reported = g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_slist_free),
        .expected_sp = -1,
    };
    const GArray *globals = machine->assembly->globals;
    for (guint i = 0; i < globals->len; i++)
        if (g_array_index(globals, AsmRegion, i).kind == REGION_DESCRIPTOR)
            machine->flags[assembly_evaluate_term(g_array_index(globals, AsmRegion, i).where)] =
                CELL_DESCRIPTOR;
}

void checker_destroy(LabMachine *machine) {
    g_array_unref(machine->checker.activations);
    g_free(machine->checker.active_counts);
    g_hash_table_unref(machine->checker.reported);
}

static LabActivation *get_innermost(const LabMachine *machine) {
    const GArray *activations = machine->checker.activations;
    return activations->len ? &g_array_index(activations, LabActivation, activations->len - 1)
                            : nullptr;
}

static const char *get_function_name_at(const LabMachine *machine, int address) {
    const AsmStatement *statement = machine_get_statement(machine, address);
    return statement && statement->instance ? statement->instance->name : "the start-up code";
}

void checker_check_read(LabMachine *machine, int address, bool through_pointer) {
    static const char format[] = "%s is read%s before it has a value: the cell still holds %" PRId64
                                 ", left by whatever used it last";
    if (!machine->statement || machine->statement->role != ROLE_WORK ||
        machine_has_warned(machine, format))
        return;
    g_autofree char *cell = machine_describe_cell(machine, address);
    machine_warn_at(machine, machine_get_read_site(machine, address), format, cell,
                    through_pointer ? " through a pointer" : "", machine->cells[address]);
}

void checker_check_pointer(LabMachine *machine, int64_t address) {
    if (!machine->assembly->compiled)
        return;
    if (machine->flags[address] & CELL_POPPED)
        machine_warn_at(machine, machine_get_read_site(machine, address),
                        "dangling pointer: cell %" PRId64
                        " belonged to a function that has returned; "
                        "it was not cleared, and holds %" PRId64 " until another call uses it",
                        address, machine->cells[address]);
    else if (machine->flags[address] & CELL_FREED)
        machine_warn_at(machine, machine_get_read_site(machine, address),
                        "dangling pointer: cell %" PRId64 " is in a block that was freed", address);
    else if (address < machine->assembly->code_cells)
        machine_fault(machine, "bad address: %s cell %" PRId64 ", in the code",
                      address < 16 ? "a null pointer leads to" : "the pointer leads to", address);
    else if (address >= machine->size + REGISTER_SP ||
             (address >= machine->heap.top && address <= machine->registers[REGISTER_SP]))
        machine_fault(machine, "bad address: no variable or block has cell %" PRId64, address);
}

static void record_sp_write(LabMachine *machine) {
    machine->checker.last_sp_write = machine_get_read_site(machine, -1);
}

static void check_stack(LabMachine *machine, int64_t pointer) {
    record_sp_write(machine);
    int64_t before = machine->registers[REGISTER_SP];
    int limit = machine->heap.top;
    // Hand-written code may move SP into its own data on purpose.
    bool grows =
        machine->assembly->compiled || (pointer < before && pointer >= before - MAX_PUSH_CELLS);
    if (pointer >= limit && pointer < machine->size) {
        int depth = machine->size + REGISTER_SP - 1 - pointer + machine->heap.area_cells;
        machine->costs.peak_stack = MAX(machine->costs.peak_stack, depth);
    } else if (pointer < limit && before >= limit && grows) {
        g_autofree char *overwritten = machine_describe_cell(machine, limit - 1);
        if (!machine->options.survive_overflow)
            machine_fault_at(machine, machine_get_write_site(machine, limit - 1),
                             "stack overflow: the stack has grown down to %s, at cell %d; "
                             "--force continues the run, and --memory enlarges the memory",
                             overwritten, limit - 1);
        machine_warn_at(machine, machine_get_write_site(machine, limit - 1),
                        "stack overflow: the stack grows down into %s, and overwrites it",
                        overwritten);
    }
}

static void check_return_cell(LabMachine *machine, int address, int64_t value) {
    static const char format[] = "this overwrites %s's return address into %s: cell %d held "
                                 "%d, and now holds %" PRId64;
    const GArray *activations = machine->checker.activations;
    if (machine_has_warned(machine, format) || machine->cells[address] == value)
        return;
    // A function that saves its own link register writes the cell for the first time.
    const LabActivation *own = get_innermost(machine);
    if (!own || (own->guarded_cell == address && own->return_address == value))
        return;
    for (guint i = 0; i < activations->len; i++) {
        const LabActivation *owner = &g_array_index(activations, LabActivation, i);
        if (owner->guarded_cell == address && owner->return_address == machine->cells[address]) {
            machine_warn_at(machine, machine_get_write_site(machine, address), format,
                            owner->instance->name,
                            get_function_name_at(machine, owner->return_address - 2), address,
                            owner->return_address, value);
            return;
        }
    }
}

void checker_check_write(LabMachine *machine, int address, int64_t value) {
    uint8_t *flags = &machine->flags[address];
    if (*flags & CELL_SP)
        check_stack(machine, value);
    if (*flags & CELL_GUARDED)
        check_return_cell(machine, address, value);
    *flags &= ~CELL_UNSET;
}

// A frame can lie anywhere once SP has gone wrong.
static bool is_in_memory(const LabMachine *machine, int first, int cells) {
    return first >= 0 && first <= machine->cell_count - cells;
}

static void set_flags(LabMachine *machine, int first, int cells, uint8_t clear, uint8_t set) {
    uint8_t *flags = machine->flags + first;
    for (int i = 0; i < cells; i++)
        flags[i] = (flags[i] & ~clear) | set;
}

static void push_activation(LabMachine *machine, LabActivation activation) {
    const FunctionInstance *instance = activation.instance;
    if (machine->checker.activations->len >= (guint)machine->size)
        machine_fault(machine, "overflow: %d calls are active at once", machine->size);
    bool again = machine->checker.active_counts[instance->index]++ > 0 && instance->shares_cells;
    activation.guarded_cell = -1;
    int live_cell = -1;
    for (guint i = 0; i < instance->regions->len; i++) {
        const AsmRegion *region = &g_array_index(instance->regions, AsmRegion, i);
        int first = region_get_address(region, &activation);
        if (!is_in_memory(machine, first, region->cells))
            continue;
        if (region->name == instance->live_variable_name)
            live_cell = first;
        // Setting a bit-field reads its neighbours first, which is no mistake.
        bool unset =
            region->kind == REGION_LOCAL && region->type && !region->type->has_bit_fields && !again;
        set_flags(machine, first, region->cells, CELL_POPPED | CELL_UNSET, unset ? CELL_UNSET : 0);
        if (region->kind == REGION_RETURN_ADDRESS && !(machine->flags[first] & CELL_GUARDED)) {
            machine->flags[first] |= CELL_GUARDED;
            activation.guarded_cell = first;
        }
    }
    if (!get_innermost(machine))
        machine->checker.outermost = activation;
    g_array_append_val(machine->checker.activations, activation);
    machine_report(machine, (MachineEvent){.kind = EVENT_CALL});
    if (again && instance->live_variable_name)
        machine_warn_at(machine, machine_get_write_site(machine, live_cell),
                        "%s is already active, and this call uses the same cells: the earlier call "
                        "still needs its '%s'",
                        instance->name, instance->live_variable_name);
}

static void remember_holder(LabMachine *machine, const FunctionInstance *instance,
                            const AsmRegion *region, int first) {
    int64_t pointer = machine->cells[first];
    if (pointer < 0 || pointer >= machine->heap.top || !(machine->flags[pointer] & CELL_BLOCK))
        return;
    HeapBlock *block = heap_get_block(machine, pointer);
    bool is_returned = machine->acc == pointer || machine->checker.activations->len == 1;
    block->holder = is_returned ? nullptr : region;
    block->holder_instance = instance;
    block->holder_site = machine_get_read_site(machine, first);
}

static LabActivation pop_activation(LabMachine *machine) {
    LabActivation activation = *get_innermost(machine);
    const FunctionInstance *instance = activation.instance;
    bool last = --machine->checker.active_counts[instance->index] == 0 || !instance->shares_cells;
    if (activation.guarded_cell >= 0)
        machine->flags[activation.guarded_cell] &= ~CELL_GUARDED;
    for (guint i = 0; i < instance->regions->len && last; i++) {
        const AsmRegion *region = &g_array_index(instance->regions, AsmRegion, i);
        int first = region_get_address(region, &activation);
        if (region->kind > REGION_TEMPORARY || !is_in_memory(machine, first, region->cells))
            continue;
        if (region->type && region->type->kind == TYPE_POINTER &&
            !(machine->flags[first] & CELL_UNSET))
            remember_holder(machine, instance, region, first);
        set_flags(machine, first, region->cells, CELL_UNSET, CELL_POPPED);
    }
    g_array_set_size(machine->checker.activations, machine->checker.activations->len - 1);
    machine_report(machine, (MachineEvent){.kind = EVENT_RETURN});
    return activation;
}

static LabActivation new_activation(const LabMachine *machine, const FunctionInstance *instance) {
    LabActivation activation = {.instance = instance, .return_address = -1, .sp_after_return = -1};
    if (instance->base != MODE_DIRECT) {
        int64_t base = machine->registers[REGISTER_SP + (int)(instance->base - MODE_SP)];
        activation.base = CLAMP(base, -MEMORY_LIMIT, MEMORY_LIMIT);
    }
    return activation;
}

static const FunctionInstance *get_outermost(const FunctionInstance *instance) {
    while (instance && instance->copied_into)
        instance = instance->copied_into;
    return instance;
}

static void enter_function(LabMachine *machine, int target) {
    const AsmStatement *entry = machine_get_statement(machine, target);
    machine->costs.calls++;
    if (target < machine->assembly->code_cells &&
        !(entry && get_outermost(entry->instance)->convention))
        machine_fault(machine, "wild jump: the call goes to cell %d, where no function starts%s",
                      target, target ? "" : "; the function pointer is null");
    if (!entry) {
        g_autofree char *location = machine_describe_cell(machine, target);
        machine_warn_at(machine, machine_get_read_site(machine, target),
                        "the call goes to cell %d, in %s: the machine runs that data as code",
                        target, location);
        return;
    }
    LabActivation activation = new_activation(machine, get_outermost(entry->instance));
    activation.return_address = machine->pc + 2;
    activation.sp_after_return = machine->registers[REGISTER_SP] + machine->statement->pushed;
    activation.called_at = machine->statement->source;
    push_activation(machine, activation);
}

static void report_bad_return(LabMachine *machine, int target) {
    LabActivation *activation = get_innermost(machine);
    const AsmStatement *landing = machine_get_statement(machine, target);
    const AsmStatement *jump = machine->statement;
    int64_t cell = machine->registers[REGISTER_SP] + jump->operand.offset;
    g_autofree char *origin = nullptr;
    if (jump->mode == MODE_SP && cell != activation->guarded_cell) {
        bool below = cell < activation->base - activation->instance->frame_cells;
        g_autofree char *name = machine_describe_cell(machine, cell);
        origin = g_strdup_printf(": SP is wrong, so it takes %s for its return address",
                                 below ? "an argument that nobody removed" : name);
    }
    g_autofree char *location = landing ? g_strdup(get_function_name_at(machine, target))
                                        : machine_describe_cell(machine, target);
    machine_warn_at(machine, machine_get_read_site(machine, origin ? cell : target),
                    "%s returns to cell %d, in %s, and not to the call at cell %d, in %s%s",
                    activation->instance->name, target, location, activation->return_address - 2,
                    get_function_name_at(machine, activation->return_address - 2),
                    origin ? origin : "");
    if (!machine->checker.has_bad_return && !machine->options.limit_chosen)
        machine->options.step_limit = machine->costs.steps + STEPS_AFTER_BAD_RETURN;
    machine->checker.has_bad_return = true;
    // The call is not over: whichever function runs next still owes the return.
    if (landing && get_outermost(landing->instance)->convention) {
        LabActivation successor = pop_activation(machine);
        successor.instance = get_outermost(landing->instance);
        push_activation(machine, successor);
    }
}

void checker_track_jump(LabMachine *machine, int target) {
    if (machine->statement->marks & MARK_ENTER) {
        enter_function(machine, target);
        return;
    }
    record_sp_write(machine);
    while (get_innermost(machine) && get_innermost(machine)->instance->copied_into)
        pop_activation(machine);
    if (get_innermost(machine) && get_innermost(machine)->return_address == target)
        machine->checker.expected_sp = pop_activation(machine).sp_after_return;
    else if (get_innermost(machine))
        report_bad_return(machine, target);
}

void checker_check_stack_balance(LabMachine *machine) {
    int64_t excess = machine->registers[REGISTER_SP] - machine->checker.expected_sp;
    if (machine->checker.expected_sp >= 0 && excess)
        machine_warn_at(machine, machine->checker.last_sp_write,
                        excess > 0
                            ? "the arguments are removed twice, by the callee and then by "
                              "the caller: SP is %" PRId64 " too high, inside the caller's frame"
                            : "nobody removes the arguments: the caller leaves that to the "
                              "callee, which leaves it to the caller, so SP is %" PRId64 " too low",
                        ABS(excess));
    machine->checker.expected_sp = -1;
}

void checker_check_descriptor(LabMachine *machine) {
    int64_t pointer = machine->acc;
    if (pointer < 0 || pointer >= machine->size || !(machine->flags[pointer] & CELL_DESCRIPTOR))
        machine_fault(machine, "wild jump: the function pointer is %s",
                      pointer ? "not the address of any function's descriptor" : "null");
}

static bool encloses(const FunctionInstance *outer, const FunctionInstance *inner) {
    while (inner && inner != outer)
        inner = inner->copied_into;
    return inner != nullptr;
}

static void push_copies(LabMachine *machine, const FunctionInstance *instance) {
    const LabActivation *top = get_innermost(machine);
    if (!instance->copied_into || (top && top->instance == instance))
        return;
    push_copies(machine, instance->copied_into);
    LabActivation activation = new_activation(machine, instance);
    if (instance->base != MODE_DIRECT && get_innermost(machine))
        activation.base = get_innermost(machine)->base;
    activation.called_at = instance->copied_at;
    machine->costs.calls++;
    push_activation(machine, activation);
}

// No instruction enters or leaves an inline copy, so this follows where the next one came from.
void checker_track_inlining(LabMachine *machine, int next_pc) {
    const AsmStatement *next = machine_get_statement(machine, next_pc);
    const LabActivation *top = get_innermost(machine);
    if (!next || (top && top->instance == next->instance))
        return;
    while ((top = get_innermost(machine)) && top->instance->copied_into &&
           !encloses(top->instance, next->instance))
        pop_activation(machine);
    push_copies(machine, next->instance);
}
