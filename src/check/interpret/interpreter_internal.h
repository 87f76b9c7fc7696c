// The worklist state for one function: its basic blocks and the edges between them.
#pragma once

#include "check/interpret/state_internal.h"

typedef struct CodeBlock CodeBlock;

typedef struct {
    Execution execution;
    GPtrArray *blocks;
    GHashTable *blocks_at; // address -> the first CodeBlock of a list
    GPtrArray *queue;      // a heap, lowest address first
    GByteArray *outdated;  // for each visit, whether its block was visited again
    GArray *table_entries;
    CodeBlock *current;
    CodeFunction *awaited; // must be interpreted before this one can go on
    unsigned instructions;

    // The summary so far.
    bool returns, breaks_convention;
    uint16_t popped_argument_bytes;
    uint64_t preserved;
} Interpreter;

// Goes on at an address with the state of the run.
void interpreter_add_edge(Interpreter *interpreter, uint32_t address);

// Returns true if the summary of a function can be used now. Otherwise the instruction of the run
// will be visited again when it can.
bool interpreter_has_summary(Interpreter *interpreter, CodeFunction *function);

// Each of these returns true if the block goes on with the next instruction.
bool control_enter_block(Interpreter *interpreter, uint32_t address);
bool control_follow(Interpreter *interpreter);
void control_replace_stack(Interpreter *interpreter);
