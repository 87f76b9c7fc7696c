// What the parts of the machine call in each other.
#pragma once

#include "lab/machine/machine.h"

#include <inttypes.h>

// machine.c. Bytes are addressed as C counts them, and checked like any use of a pointer.
void machine_write(LabMachine *machine, int address, int64_t value);
uint8_t machine_read_byte(LabMachine *machine, uint32_t byte_address);
void machine_write_bytes(LabMachine *machine, uint32_t byte_address, const void *bytes,
                         size_t count);
size_t machine_measure_string(LabMachine *machine, uint32_t byte_address, size_t maximum);
GString *machine_read_string(LabMachine *machine, uint32_t byte_address, size_t maximum);

static inline void machine_report(LabMachine *machine, MachineEvent event) {
    bool always =
        event.kind == EVENT_OUTPUT || event.kind == EVENT_ERROR || event.kind == EVENT_DIAGNOSTIC;
    if (always || machine->options.observe_each_step)
        machine->options.observe(machine->options.observer, machine, event);
}

static inline double real_from_bits(int64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static inline int64_t real_to_bits(double real) {
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

// arithmetic.c: the new ACC.
int64_t arithmetic_apply(LabMachine *machine, IsaOpcode opcode, int64_t operand);

// diagnostics.c. A warning is given once for each instruction and format.
[[noreturn]] void machine_fault(LabMachine *machine, const char *format, ...) G_GNUC_PRINTF(2, 3);
void machine_warn(LabMachine *machine, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool machine_has_warned(const LabMachine *machine, const char *format);
[[noreturn]] void machine_fault_at(LabMachine *machine, DiagnosticSite site, const char *format,
                                   ...) G_GNUC_PRINTF(3, 4);
void machine_warn_at(LabMachine *machine, DiagnosticSite site, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
// The current instruction, which reads or overwrites `cell`.
DiagnosticSite machine_get_read_site(const LabMachine *machine, int cell);
DiagnosticSite machine_get_write_site(const LabMachine *machine, int cell);
void diagnostic_free(void *diagnostic);
// "'n' of fact", "the heap", and so on.
char *machine_describe_cell(const LabMachine *machine, int64_t address);

// checker.c
void checker_init(LabMachine *machine);
void checker_destroy(LabMachine *machine);
void checker_check_read(LabMachine *machine, int address, bool through_pointer);
void checker_check_write(LabMachine *machine, int address, int64_t value);
void checker_check_pointer(LabMachine *machine, int64_t address);
void checker_check_stack_balance(LabMachine *machine);
void checker_check_descriptor(LabMachine *machine);
void checker_track_jump(LabMachine *machine, int target);
void checker_track_inlining(LabMachine *machine, int next_pc);

static inline int region_get_address(const AsmRegion *region, const LabActivation *activation) {
    return assembly_evaluate_term(region->where) + (region->where.symbol ? 0 : activation->base);
}

// heap.c
void heap_init(LabMachine *machine);
void heap_destroy(LabMachine *machine);
int heap_allocate(LabMachine *machine, uint64_t cells, bool is_area);
// Faults unless a block starts at the address.
HeapBlock *heap_get_block(LabMachine *machine, int64_t address);
void heap_release(LabMachine *machine, int64_t address);
void heap_report_leaks(LabMachine *machine);

// library.c. Arguments are taken in order from the register A.
void library_init(LabMachine *machine);
void library_destroy(LabMachine *machine);
void library_call(LabMachine *machine, int64_t number);
int32_t library_take_int(LabMachine *machine);
int64_t library_take_long(LabMachine *machine);
uint32_t library_take_pointer(LabMachine *machine); // as a byte address

// formats.c
GString *format_print(LabMachine *machine);
int format_scan(LabMachine *machine, FILE *input);

// strings.c: the functions of <string.h>.
typedef struct {
    const char *name;
    int64_t (*run)(LabMachine *machine);
} MachineService;
extern const MachineService string_services[];
extern const int string_service_count;
