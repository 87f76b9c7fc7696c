// The plan of a FreeRTOS application's tasks.
#pragma once

#include "ir/build.h"
#include "rtos/rtos.h"

// The arguments of xTaskCreate and xTaskCreateStatic.
enum {
    CREATE_FUNCTION,
    CREATE_NAME,
    CREATE_DEPTH,
    CREATE_ARGUMENT,
    CREATE_PRIORITY,
    CREATE_HANDLE_OR_BUFFER,
};

// A stack or a frame. The symbol `symbol`_bytes holds its size.
typedef struct {
    const char *symbol; // also the name of its entry
    const char *function_name;
    bool is_frame, is_unbounded;
    uint64_t bytes;
    IrValue function, entry; // until the optimizer runs
} TaskMemory;

// Static memory that replaces an application's stack buffer, or array of them.
typedef struct {
    const char *symbol;
    uint64_t count, requested_bytes; // of each stack
    GPtrArray *memories;             // TaskMemory: all that it may hold
    IrValue variable;
} TaskBuffer;

// A call that creates a task.
typedef struct {
    IrValue call;
    IrValue function; // nullptr if it is no constant
    bool is_static;
    const char *name;
    uint64_t priority, requested_bytes; // if they are constants
    const char *private_reason;         // nullptr if the task shares a stack
    TaskBuffer *buffer;                 // nullptr if the link does not size its buffer
    TaskMemory *memory;                 // nullptr if `function` is
} TaskCreation;

struct RtosPlan {
    Ir *ir;
    GPtrArray *creations;     // TaskCreation
    GPtrArray *memories;      // TaskMemory
    GPtrArray *buffers;       // TaskBuffer
    GPtrArray *shared_stacks; // their symbols
    TaskMemory *shared_stack; // the size of each, or nullptr
};

static inline bool rtos_is_kernel(const Ir *ir, IrValue function) {
    return ir_get_string_attribute(ir, function, RTOS_KERNEL_ATTRIBUTE);
}

// blocking.c

// Marks the functions that can block the task that calls them.
void blocking_mark_functions(Ir *ir);
bool blocking_is_marked(const Ir *ir, IrValue function);
// Whether the instruction is a direct call that can block.
bool blocking_is_call(const Ir *ir, IrValue instruction);
// Declares the copy of a task's function that suspends where the original blocks.
IrValue blocking_get_copy(Ir *ir, IrValue function);
// Completes those copies, and copies what they call.
void blocking_define_copies(Ir *ir);

// callbacks.c
void callbacks_make_direct(Ir *ir);

// loops.c

// The terminators that lead back to the header of a loop with no small constant trip count.
GPtrArray *loops_list_long_latches(Arena *arena, IrValue function);
// The successor that a branch takes if `value` is `number`; nullptr if that does not decide it.
IrBlock loops_evaluate_branch(IrValue branch, IrValue value, int64_t number);

// sharing.c: sets the `private_reason` of each creation.
void sharing_classify_creations(RtosPlan *plan, bool is_allowed);
