// The ways into a program: reset, interrupt vectors and an RTOS's tasks.
#pragma once

#include "check/interpret/program.h"
#include "support/facts.h"

typedef enum {
    ENTRY_START,
    ENTRY_INTERRUPT,
    ENTRY_TASK
} EntryKind;

constexpr int NO_VECTOR = -1;
constexpr int VECTOR_NMI = 2;
constexpr int VECTOR_HARD_FAULT = 3;
constexpr uint32_t MAX_VECTORS = 512;
// RISC-V's exceptions have vector 0. The vectors of stvec are numbered after those of mtvec.
constexpr int FIRST_SUPERVISOR_VECTOR = 1000;

typedef struct {
    EntryKind kind;
    CodeFunction *function;
    int vector; // one vector may be listed with several handlers, of which it holds one at a time
    const Fact *fact; // ENTRY_TASK: gives the size of its stack
} CheckEntry;

typedef struct {
    uint32_t address;
    bool is_process;
} StackTop;

typedef struct {
    CodeFunction *function;
    uint32_t address;
} CodeLocation;

typedef struct {
    GArray *all;                // CheckEntry
    size_t static_count;        // how many of them the file and the facts name
    uint32_t table, table_size; // Cortex-M's vector table at reset
    uint32_t stack_top;         // its first SP
    GPtrArray *unknown_facts;   // entries and targets that facts name, but the file does not hold
    GArray *stack_tops;         // StackTop: the values of PSP, and of MSP while PSP is in use
    GArray *unresolved_vectors; // CodeLocation: installs handlers that cannot be found
    CodeProgram *program;
    const Facts *facts;
    GHashTable *listed;
} CheckEntries;

// Finds those that the file and the facts name. Points-to analysis adds handlers installed later.
void entries_init(CheckEntries *entries, CodeProgram *program, const Facts *facts);
void entries_clear(CheckEntries *entries);
void entries_add_handler(CheckEntries *entries, uint32_t address, int vector);
void entries_add_stack(CheckEntries *entries, uint32_t top, bool is_process);
void entries_add_unresolved_vectors(CheckEntries *entries, CodeFunction *function,
                                    uint32_t address);

// Adds the handlers in a constant Cortex-M table, and returns its size.
uint32_t entries_read_vector_table(CheckEntries *entries, uint32_t table);
bool entries_is_reserved_vector(uint32_t vector);

// Adds the handlers that a value of RISC-V's mtvec or stvec leads to.
void entries_add_traps(CheckEntries *entries, uint32_t mtvec, uint32_t enabled_causes,
                       bool is_supervisor);

bool entries_has_fact(const CheckEntries *entries, FactKind kind);

// The fact about a function under any of its names, or nullptr.
const Fact *entries_find_fact(const CheckEntries *entries, FactKind kind,
                              const CodeFunction *function);

// Adds to `found` the functions that a name in a fact means. Returns whether there are any.
bool entries_find_named(const CheckEntries *entries, const char *written, GPtrArray *found);
