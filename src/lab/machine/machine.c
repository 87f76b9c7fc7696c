// Loads a program, and runs its instructions.
#include "lab/machine/internal.h"

#include <errno.h>
#include <unistd.h>

static int64_t truncate_to_cell(const LabMachine *machine, int64_t value) {
    return machine->assembly->bits == 32 ? (int32_t)value : value;
}

static void load_code(LabMachine *machine) {
    const Assembly *assembly = machine->assembly;
    for (guint i = 0; i < assembly->code->len; i++) {
        const AsmStatement *statement = &g_array_index(assembly->code, AsmStatement, i);
        int64_t *cell = &machine->cells[statement->address];
        if (statement->operation != OP_CELL)
            *cell++ = isa_encode(statement->operation, statement->mode, statement->width);
        *cell = truncate_to_cell(machine, assembly_evaluate_term(statement->operand));
        machine->statements[statement->address] = statement;
    }
}

static void load_data(LabMachine *machine) {
    const GArray *data = machine->assembly->data;
    for (guint i = 0; i < data->len; i++) {
        const AsmDatum *datum = &g_array_index(data, AsmDatum, i);
        bool repeated = datum->values->len == 1;
        for (guint cell = 0; cell < (repeated ? (guint)datum->cells : datum->values->len); cell++) {
            AsmTerm value = g_array_index(datum->values, AsmTerm, repeated ? 0 : cell);
            machine->cells[datum->symbol->address + cell] =
                truncate_to_cell(machine, assembly_evaluate_term(value));
        }
    }
}

LabMachine *machine_new(const Assembly *assembly, MachineOptions options) {
    LabMachine *machine = g_new0(LabMachine, 1);
    machine->assembly = assembly;
    machine->options = options;
    machine->size = assembly->memory;
    machine->cell_count = machine->size + (assembly->course ? 0 : REGISTER_END);
    machine->cells = g_new0(int64_t, machine->size + REGISTER_END);
    machine->flags = g_new0(uint8_t, machine->size + REGISTER_END);
    machine->registers = machine->cells + machine->size;
    machine->statements = g_new0(const AsmStatement *, assembly->code_cells + 1);
    machine->diagnostics = g_ptr_array_new_with_free_func(diagnostic_free);
    for (int number = 0; number < (assembly->course ? OP_LOAD + 1 : OPCODE_LIMIT); number++)
        machine->opcodes[number] = isa_decode(number);
    load_code(machine);
    load_data(machine);
    if (!assembly->course) {
        machine->registers[REGISTER_SP] = machine->size + REGISTER_SP - 1;
        machine->flags[machine->size + REGISTER_SP] = CELL_SP;
    }
    heap_init(machine);
    checker_init(machine);
    library_init(machine);
    return machine;
}

void machine_free(LabMachine *machine) {
    library_destroy(machine);
    checker_destroy(machine);
    heap_destroy(machine);
    g_ptr_array_unref(machine->diagnostics);
    g_free(machine->statements);
    g_free(machine->flags);
    g_free(machine->cells);
    g_free(machine);
}

char *machine_disassemble(const LabMachine *machine, int address) {
    return listing_disassemble(machine->assembly, machine_get_statement(machine, address),
                               machine->cells[address], machine->cells[address + 1]);
}

// The course's emulator keeps memory in a Python list, where -1 is the last cell.
static int locate_out_of_range(LabMachine *machine, int64_t address) {
    if (machine->assembly->course && address < 0 && address >= -machine->size)
        return address + machine->size;
    if (machine->assembly->compiled && (uint32_t)address % (1u << 30) < (uint32_t)machine->size)
        machine_fault(machine, "bad address: the pointer is not aligned to a cell");
    machine_fault(machine, "bad address: there is no cell %" PRId64 " in a memory of %d", address,
                  machine->size);
}

static inline int locate(LabMachine *machine, int64_t address) {
    return (uint64_t)address < (uint64_t)machine->cell_count
               ? address
               : locate_out_of_range(machine, address);
}

static inline int64_t read_cell(LabMachine *machine, int64_t address, bool through_pointer) {
    int cell = locate(machine, address);
    if (through_pointer)
        checker_check_pointer(machine, cell);
    if (machine->flags[cell] & CELL_UNSET)
        checker_check_read(machine, cell, through_pointer);
    return machine->cells[cell];
}

void machine_write(LabMachine *machine, int address, int64_t value) {
    if (machine->flags[address] & ~CELL_BLOCK)
        checker_check_write(machine, address, value);
    machine->cells[address] = value;
    machine_report(machine, (MachineEvent){.kind = EVENT_WRITE, .address = address});
}

static inline void write_cell(LabMachine *machine, int64_t address, bool through_pointer,
                              int64_t value) {
    int cell = locate(machine, address);
    if (through_pointer)
        checker_check_pointer(machine, cell);
    machine_write(machine, cell, value);
}

static void write_part(LabMachine *machine, uint32_t byte_address, bool through_pointer, int bytes,
                       uint32_t value) {
    int cell = locate(machine, byte_address / CELL_BYTES), shift = byte_address % CELL_BYTES * 8;
    uint32_t mask = (uint32_t)((1ull << 8 * bytes) - 1) << shift;
    uint32_t merged = ((uint32_t)machine->cells[cell] & ~mask) | (value << shift & mask);
    write_cell(machine, cell, through_pointer, (int32_t)merged);
}

uint8_t machine_read_byte(LabMachine *machine, uint32_t byte_address) {
    int cell = locate(machine, byte_address / CELL_BYTES);
    checker_check_pointer(machine, cell);
    return (uint32_t)machine->cells[cell] >> byte_address % CELL_BYTES * 8;
}

void machine_write_bytes(LabMachine *machine, uint32_t byte_address, const void *bytes,
                         size_t count) {
    const uint8_t *next = bytes;
    while (count) {
        int part = MIN(count, CELL_BYTES - byte_address % CELL_BYTES);
        uint32_t value = 0;
        for (int i = 0; i < part; i++)
            value |= (uint32_t)*next++ << 8 * i;
        write_part(machine, byte_address, true, part, value);
        byte_address += part;
        count -= part;
    }
}

size_t machine_measure_string(LabMachine *machine, uint32_t byte_address, size_t maximum) {
    size_t length = 0;
    while (length < maximum && machine_read_byte(machine, byte_address + length))
        length++;
    return length;
}

GString *machine_read_string(LabMachine *machine, uint32_t byte_address, size_t maximum) {
    size_t length = machine_measure_string(machine, byte_address, maximum);
    GString *text = g_string_sized_new(length);
    for (size_t i = 0; i < length; i++)
        g_string_append_c(text, machine_read_byte(machine, byte_address + i));
    return text;
}

static uint32_t get_byte_address(LabMachine *machine, int64_t pointer, IsaWidth width) {
    uint32_t bytes = isa_pointer_to_bytes(pointer);
    if (width == AS_HALF && bytes % 2)
        machine_fault(machine, "bad address: the pointer is not aligned to two bytes");
    return bytes;
}

static inline int64_t read_value(LabMachine *machine, int64_t address, IsaWidth width,
                                 bool pointer) {
    if (width == AS_BYTE || width == AS_HALF) {
        uint32_t bytes = get_byte_address(machine, address, width);
        uint32_t cell = read_cell(machine, bytes / CELL_BYTES, pointer);
        cell >>= bytes % CELL_BYTES * 8;
        return width == AS_BYTE ? (int8_t)cell : (int16_t)cell;
    }
    int64_t low = read_cell(machine, address, pointer);
    if (isa_count_cells(width) == 1)
        return low;
    return (int64_t)((uint64_t)read_cell(machine, address + 1, pointer) << 32 | (uint32_t)low);
}

static inline void write_value(LabMachine *machine, int64_t address, IsaWidth width, bool pointer) {
    if (width == AS_BYTE || width == AS_HALF) {
        write_part(machine, get_byte_address(machine, address, width), pointer,
                   width == AS_BYTE ? 1 : 2, machine->acc);
    } else if (isa_count_cells(width) == 2) {
        write_cell(machine, address, pointer, (int32_t)machine->acc);
        write_cell(machine, address + 1, pointer, machine->acc >> 32);
    } else {
        write_cell(machine, address, pointer, truncate_to_cell(machine, machine->acc));
    }
}

static inline int64_t get_effective_address(LabMachine *machine, IsaMode mode, int64_t operand) {
    if (mode == MODE_DIRECT)
        return operand;
    if (mode == MODE_INDIRECT)
        return read_cell(machine, operand, false);
    int64_t base =
        mode == MODE_ACC ? machine->acc : machine->registers[REGISTER_SP + (int)(mode - MODE_SP)];
    return truncate_to_cell(machine, (int64_t)((uint64_t)base + operand));
}

static void print_number(LabMachine *machine, int64_t number) {
    g_autofree char *text = g_strdup_printf("%" PRId64 "\n", number);
    machine_report(machine,
                   (MachineEvent){.kind = EVENT_OUTPUT, .size = strlen(text), .text = text});
}

static int64_t read_number(LabMachine *machine) {
    if (!machine->options.is_replay && isatty(STDIN_FILENO))
        fputs("rasp? ", stderr);
    char *token = nullptr, *end;
    if (fscanf(machine->library.input, "%ms", &token) != 1)
        machine_fault(machine, "there is no more input to read");
    errno = 0;
    int64_t number = g_ascii_strtoll(token, &end, 10);
    bool valid = !*end && !errno && number == truncate_to_cell(machine, number);
    free(token);
    if (!valid)
        machine_fault(machine, "the input is not a whole number that fits in a cell");
    return number;
}

static int check_jump_target(LabMachine *machine, int64_t target) {
    if (machine->assembly->course && target < 0 && target >= -machine->size)
        return target + machine->size;
    if (target < 0 || target >= machine->size - 1)
        machine_fault(machine, "wild jump to %" PRId64 ", which is outside memory", target);
    if (machine->options.protect_stack && target >= machine->heap.top)
        machine_fault(machine, "jump to %" PRId64 ", in the stack, which is not executable",
                      target);
    return target;
}

// Returns the address of the next instruction.
static inline int execute(LabMachine *machine, IsaOpcode opcode, int64_t operand) {
    int next = machine->pc + 2;
    // Only the program's own pointers are checked: a convention may point at code and registers.
    bool pointer = (opcode.mode == MODE_X || opcode.mode == MODE_ACC) && machine->statement &&
                   machine->statement->role == ROLE_WORK;
    if (opcode.use == TAKES_CELL)
        operand = get_effective_address(machine, opcode.mode, operand);
    else if (opcode.use == TAKES_VALUE && opcode.mode != MODE_IMMEDIATE)
        operand = read_value(machine, get_effective_address(machine, opcode.mode, operand),
                             opcode.width, pointer);
    else if (opcode.use == TAKES_NUMBER && opcode.mode == MODE_INDIRECT)
        operand = read_cell(machine, operand, false);
    else if (opcode.use == TAKES_NUMBER && opcode.mode != MODE_DIRECT)
        operand = read_cell(machine, get_effective_address(machine, opcode.mode, operand), false);

    switch ((IsaOperation)opcode.operation) {
    case OP_LOAD:
    case OP_FETCH:
    case OP_ADDRESS:
        machine->acc = operand;
        return next;
    case OP_STORE:
        write_value(machine, operand, opcode.width, pointer);
        return next;
    case OP_JUMP:
        return machine->acc >= 0 ? check_jump_target(machine, operand) : next;
    case OP_JUMP_ZERO:
        return machine->acc == 0 ? check_jump_target(machine, operand) : next;
    case OP_JUMP_NONZERO:
        return machine->acc != 0 ? check_jump_target(machine, operand) : next;
    case OP_GOTO:
        return check_jump_target(machine, operand);
    case OP_LINK:
        machine_write(machine, machine->size + REGISTER_LR + opcode.width, next);
        return check_jump_target(machine, operand);
    case OP_ENTER:
        write_cell(machine, operand, false, next);
        return check_jump_target(machine, operand + 1);
    case OP_ENTER_AT:
        write_cell(machine, check_jump_target(machine, operand) - 1, false, next);
        return operand;
    case OP_PRINT:
        print_number(machine, operand);
        return next;
    case OP_READ:
        write_cell(machine, operand, false, read_number(machine));
        return next;
    case OP_ALLOCATE:
        machine->acc = heap_allocate(machine, operand, true);
        return next;
    case OP_RELEASE:
        heap_release(machine, operand);
        return next;
    case OP_SERVICE:
        library_call(machine, operand);
        return next;
    case OP_CELL:
        // The course's emulator halts at anything it does not know.
        if (!machine->assembly->course)
            machine_fault(machine, "wild jump: cell %d holds %" PRId64 ", which is no instruction",
                          machine->pc, machine->cells[machine->pc]);
        // fall through
    case OP_HALT:
        machine->halted = true;
        return machine->pc;
    default:
        machine->acc = arithmetic_apply(machine, opcode, operand);
        return next;
    }
}

static inline void execute_step(LabMachine *machine) {
    int pc = machine->pc;
    const AsmStatement *statement = machine->statement = machine_get_statement(machine, pc);
    unsigned marks = statement ? statement->marks : 0;
    if (marks & MARK_AFTER_CALL)
        checker_check_stack_balance(machine);
    if (marks & MARK_DESCRIPTOR)
        checker_check_descriptor(machine);
    if (machine->costs.steps >= machine->options.step_limit)
        machine_fault(machine,
                      machine->checker.has_bad_return
                          ? "step limit: still running after %" PRId64 " instructions, following a "
                            "return to the wrong address; --steps raises the limit"
                          : "step limit: still running after %" PRId64 " instructions; "
                            "--steps raises the limit",
                      machine->costs.steps);
    uint64_t number = machine->cells[pc];
    int next = execute(machine, machine->opcodes[number < OPCODE_LIMIT ? number : 0],
                       machine->cells[pc + 1]);
    if (next >= machine->size)
        machine_fault(machine, "wild jump: the program runs off the end of memory");
    if (marks & (MARK_ENTER | MARK_LEAVE))
        checker_track_jump(machine, next);
    if (machine->assembly->has_copies)
        checker_track_inlining(machine, next);
    machine->costs.steps++;
    machine->costs.calling_steps += statement && statement->role == ROLE_CALLING;
    machine->costs.work_steps += !statement || statement->role == ROLE_WORK;
    machine->checker.previous_pc = pc;
    machine->pc = next;
    machine_report(machine, (MachineEvent){.kind = EVENT_STEP, .address = pc});
}

[[gnu::noinline]] static void run_to_end(LabMachine *machine) {
    if (machine->assembly->has_copies)
        checker_track_inlining(machine, 0);
    while (!machine->halted)
        execute_step(machine);
    heap_report_leaks(machine);
}

void machine_run(LabMachine *machine) {
    if (!setjmp(machine->stop))
        run_to_end(machine);
}
