// What the steps of exceptions_prepare share.
#pragma once

#include "analysis/call_graph.h"
#include "ir/build.h"
#include "transform/exceptions/exceptions.h"

typedef struct {
    Ir *ir;
    const Settings *settings;
    GHashTable *types;        // "symbol size" -> its exception
    IrValue exception_buffer; // nullptr if nothing is thrown
    uint64_t exception_buffer_bytes;
} ExceptionContext;

// Variables that hold an exception: what a landing pad gave, and a copy of the exception buffer.
typedef struct {
    IrValue pair, thrown;
} SavedException;

// held.c. New variables go in the builder's function.
SavedException saved_exception_new(const ExceptionContext *context);
void saved_exception_copy(const ExceptionContext *context, SavedException to, SavedException from);
IrValue saved_exception_load(const ExceptionContext *context, SavedException saved);
// Copies a thrown message and value to the exception buffer.
void exception_buffer_store(const ExceptionContext *context, IrValue thrown, uint64_t bytes);
// Makes the function keep, in the variables returned, the exception that is unwinding it.
SavedException saved_exception_track(const ExceptionContext *context, IrValue function);
// Replaces a call that throws, with the builder before it.
void exceptions_replace_with_unwind(Ir *ir, IrValue call, IrValue exception);
// The blocks that are reached only by unwinding, as a set that the caller frees.
GHashTable *exceptions_find_unwind_blocks(IrValue function);

// try.c
bool try_assign_type_ids(ExceptionContext *context);
void try_rewrite(const ExceptionContext *context, IrValue function, SavedException current);

// cxx.c
bool cxx_is_supported(const ExceptionContext *context);
// `node` is nullptr if all exceptions are those of C++, and `current` is empty if it is not
// tracked.
void cxx_rewrite(const ExceptionContext *context, IrValue function, const GraphNode *node,
                 SavedException current);
bool cxx_suspends_in_handlers(const CallGraph *graph);
// Gives each task its own record of the exceptions that it is handling.
void cxx_separate_tasks(Ir *ir);

// blocks.c
void blocks_prepare_for_board(Ir *ir);
