// The lab's machine. Its semantics are here and nowhere else: traces and pages only replay the
// events that it reports.
#pragma once

#include "lab/assembly/assembly.h"

#include <setjmp.h>
#include <stdlib.h>

typedef struct LabMachine LabMachine;

// An entry of the shadow call stack. The program never reads one.
typedef struct {
    const FunctionInstance *instance;
    int base;
    int return_address;  // the expected return address; -1 for an inline copy
    int sp_after_return; // the expected SP once the call is complete
    int guarded_cell;    // holds its return address, unless an outer call owns that cell; or -1
    SourceLine called_at;
} LabActivation;

// What a diagnostic is about.
typedef struct {
    int64_t step; // how many instructions had run before the one that caused it
    int address;  // of that instruction
    int cell;     // that the message names, or -1
    bool overwrites_cell;
} DiagnosticSite;

// A warning or a fault.
typedef struct {
    DiagnosticSite site;
    SourceLine source;
    char *instruction;
    char *text;
    GPtrArray *backtrace; // lines of text, innermost first
    bool fatal;
} MachineDiagnostic;

typedef enum {
    EVENT_STEP,       // the instruction at `address` is done
    EVENT_WRITE,      // to `address`
    EVENT_OUTPUT,     // `size` bytes of `text`
    EVENT_ERROR,      // the same, for stderr
    EVENT_CALL,       // a new innermost activation
    EVENT_RETURN,     // the innermost one is gone
    EVENT_ALLOCATE,   // `size` cells at `address`, for the program
    EVENT_FREE,       // of the block at `address`
    EVENT_DIAGNOSTIC, // the last in the list
} MachineEventKind;

typedef struct {
    MachineEventKind kind;
    int address;
    size_t size;
    const char *text;
} MachineEvent;

// What has been read from stdin so far. Every run gets the same input.
typedef struct {
    GString *text;
    bool is_complete;
} SharedInput;

typedef struct {
    int64_t step_limit;
    bool limit_chosen;     // by the user, so that it holds even after a wrong return
    bool protect_stack;    // from being executed
    bool survive_overflow; // let the stack run on into the data
    bool is_replay;        // of an earlier run, so there is no prompt for input
    SharedInput *input;
    bool observe_each_step; // otherwise only output and diagnostics are reported
    void (*observe)(void *observer, LabMachine *machine, MachineEvent event);
    void *observer;
} MachineOptions;

typedef struct {
    int64_t steps, calling_steps, work_steps, calls;
    int peak_stack; // save areas included
} MachineCosts;

// What is known about a cell.
constexpr int CELL_GUARDED = 1; // holds the return address of an active call
constexpr int CELL_UNSET = 2;   // a local that has no value yet
constexpr int CELL_POPPED = 4;  // part of a frame that has returned
constexpr int CELL_FREED = 8;
constexpr int CELL_SP = 16;
constexpr int CELL_BLOCK = 32;      // the first of a block that the program has allocated
constexpr int CELL_DESCRIPTOR = 64; // the first of one

typedef struct {
    int address, cells;
    bool is_area;
    SourceLine allocated_at;
    // The last variable that was seen pointing here as its frame was popped.
    const AsmRegion *holder;
    const FunctionInstance *holder_instance;
    DiagnosticSite holder_site;
    bool reached;
} HeapBlock;

typedef struct {
    int top;
    GTree *blocks;         // by address
    GHashTable *free_list; // from a size to an array of free blocks of that size
    int program_cells, area_cells;
} MachineHeap;

typedef struct {
    GArray *activations;
    LabActivation outermost; // that of main, kept after it returns
    int *active_counts;      // by FunctionInstance index
    GHashTable *reported;
    int expected_sp;              // after the call that has just returned; or -1
    DiagnosticSite last_sp_write; // its return, or the last instruction since then to move SP

    int previous_pc;
    bool has_bad_return;
} MachineChecker;

typedef struct {
    FILE *input;
    size_t input_position;
    int next_argument;
    uint32_t token; // where strtok resumes
    GArray *arrays; // the blocks of variable-length arrays, oldest first
    struct random_data random;
    int32_t random_state[32];
} MachineLibrary;

struct LabMachine {
    const Assembly *assembly;
    MachineOptions options;
    int64_t *cells;
    uint8_t *flags;
    int64_t *registers; // indexed by IsaRegister
    int64_t acc;
    int pc;                          // of the instruction that is running
    int size, cell_count;            // cells of memory, and of memory with the registers
    const AsmStatement **statements; // by address, for the code segment
    const AsmStatement *statement;   // at pc, or nullptr
    IsaOpcode opcodes[OPCODE_LIMIT];
    bool halted;
    int status;
    MachineCosts costs;
    GPtrArray *diagnostics;
    const MachineDiagnostic *fault;
    MachineHeap heap;
    MachineChecker checker;
    MachineLibrary library;
    jmp_buf stop;
};

LabMachine *machine_new(const Assembly *assembly, MachineOptions options);
// Runs until the program ends or `fault` is set.
void machine_run(LabMachine *machine);
void machine_free(LabMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LabMachine, machine_free)

static inline const AsmStatement *machine_get_statement(const LabMachine *machine,
                                                        int64_t address) {
    bool in_code = (uint64_t)address < (uint64_t)machine->assembly->code_cells;
    return in_code ? machine->statements[address] : nullptr;
}

// The instruction at an address, as memory holds it now.
char *machine_disassemble(const LabMachine *machine, int address);

// The number of the library function with this name, or -1.
int library_find(const char *name);
bool library_returns_double(int64_t number);

// Prints a diagnostic and its backtrace to stderr.
void diagnostic_print(const MachineDiagnostic *diagnostic);
