// The abstract state at one instruction on one path through a function, and its transfer functions.
#pragma once

#include "check/interpret/program.h"

constexpr unsigned MAX_SLOTS = 72;

typedef struct {
    // Paths that differ in these five, or in SP, are never merged.
    uint32_t helper_site; // the instruction that went into the shared code that is running
    uint8_t it_state;     // Thumb's IT state
    enum {
        IT_UNDECIDED,
        IT_HOLDS,
        IT_FAILS
    } it_outcome;
    bool on_process_stack; // this function has selected Cortex-M's process stack
    int32_t main_sp;       // and this was SP then

    // Changes at each call and each store through a pointer, which may overwrite slots.
    uint32_t epoch;

    bool compared, limited;
    AbstractValue left, right;   // what the flags compare
    AbstractValue limited_value; // known to be at most `limit`, unsigned
    uint32_t limit;
    AbstractValue registers[ALL_REGISTERS];
    unsigned slot_count;
    StackSlot slots[MAX_SLOTS]; // last, so that a copy can leave out those not in use
} AbstractState;

static inline size_t state_get_size(const AbstractState *state) {
    return offsetof(AbstractState, slots) + state->slot_count * sizeof(StackSlot);
}

// One visit of one basic block. Its results are recorded in the function with the visit's id.
typedef struct {
    CodeProgram *program;
    CodeFunction *function;
    TermTable *terms;
    AbstractState state;
    IsaInstruction in;
    uint32_t visit;
    unsigned invalid_path_count; // so far in the function: paths that no compiler would have made

    AbstractValue stored_bytes[8]; // AVR: of the latest stores, by their index modulo the size
} Execution;

void state_init(Execution *execution);

// Merges the execution's state into that of a block. Returns whether that changed.
bool state_merge(Execution *execution, AbstractState *into, uint32_t block);

// Removes the slots that hold variables.
void state_drop_variables(AbstractState *state);

// Executes the current instruction's micro-operations. Returns false if SP is no longer known.
bool execute_instruction(Execution *execution);

AbstractValue execution_read_operand(const Execution *execution, IsaOperand operand);
AbstractValue execution_read_word(Execution *execution, unsigned number);
void execution_write_word(Execution *execution, unsigned number, AbstractValue value);
void execution_push_return_address(Execution *execution, AbstractValue address);
void execution_finish_call(Execution *execution, CodeCall *call, const CodeFunction *callee);
void execution_add_unresolved(Execution *execution, UnresolvedKind kind, int64_t detail);

// Where a function that was entered now would return to.
AbstractValue execution_get_return_address(Execution *execution);

// Whether SP and the return address are as they were on entry.
bool execution_can_tail_call(Execution *execution);

// Adds to what is known that a condition holds. Returns false if it cannot.
bool execution_assume(Execution *execution, IsaCondition condition);

// Returns false if `value` is not relative to SP on entry.
bool execution_set_stack_pointer(Execution *execution, AbstractValue value);
void execution_extend_frame(Execution *execution, AbstractValue at);

// system.c. `system_write` returns false if SP is no longer known.
AbstractValue system_read(Execution *execution, uint32_t number);
bool system_write(Execution *execution, uint32_t number, AbstractValue value);
void system_apply_effects(Execution *execution);

// The stack slots.
AbstractValue slots_load(Execution *execution, AbstractValue at, unsigned size, TermKind kind);
void slots_store(Execution *execution, AbstractValue at, AbstractValue value, unsigned size,
                 bool through_sp);
void slots_release(AbstractState *state, int32_t below);

// Where a jump through a table of the function's own labels can go. Returns false if `target` comes
// from no such table. The addresses of the entries that were read are added to `entries`.
bool jump_table_find_labels(Execution *execution, AbstractValue target, GArray *labels,
                            GArray *entries);
