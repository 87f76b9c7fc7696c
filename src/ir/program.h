// The program model: planned functions, call sites and entries. Canonicalization builds it, and
// later passes only read it. They keep their own results in arrays, by each item's `index`.
#pragma once

#include "ir/frame_area.h"
#include "ir/ir.h"
#include "target/settings.h"

#include <stdio.h>

typedef struct PlannedFunction PlannedFunction;
typedef struct CloneGroup CloneGroup;

typedef enum : unsigned char {
    SITE_CALL,
    SITE_TAIL,    // the callee returns to the caller's caller
    SITE_SUSPEND, // ns_suspend
    SITE_SETJMP,  // a native function that returns twice
} CallSiteKind;

// A call that clobbers every register. It is last in its block, whose successors are the normal
// continuation and, if the call can unwind, the unwind continuation.
typedef struct {
    unsigned index;
    CallSiteKind kind;
    PlannedFunction *caller, *callee;
    IrValue call;
    const char *location;
    bool returns;
    // Placeholders, which the lowering replaces.
    IrValue result;       // the call's value, in the continuation
    IrValue exception;    // the exception, in the unwind continuation; nullptr if there is none
    IrValue return_index; // of the caller, at a tail call
    IrValue record;       // the address of the data with which a longjmp finds this call site
    unsigned state;       // of a task that is suspended here; state + 1 cancels it
} CallSite;

// A `ret` or a `resume`, and a placeholder for the return index at that point.
typedef struct {
    IrValue terminator, return_index;
} FunctionExit;

// A recursive SCC of planned functions.
typedef struct {
    unsigned index;
    GPtrArray *members; // PlannedFunction
    const char *name;
    uint64_t max_depth; // as declared, or 0
} CallCycle;

// Functions that make tail calls to each other, and so share their return indices.
typedef struct {
    unsigned index;
    GPtrArray *members;       // PlannedFunction
    GPtrArray *sites;         // CallSite: the calls that they return to
    bool leaves;              // a member can return to a stub
    bool leaves_segment;      // a member can start a new segment of the pool
    IrType return_index_type; // nullptr if there is at most one return destination
} ReturnGroup;

// The body of a function whose calls become jumps. Each clone group that uses it has its own.
struct PlannedFunction {
    unsigned index;
    const char *name, *location;
    IrValue body;
    CloneGroup *clone_group;
    GPtrArray *callees; // PlannedFunction, distinct
    GPtrArray *sites, *exits;
    GHashTable *registers; // allocas that canonicalization added, which get no slot
    CallCycle *cycle;
    ReturnGroup *return_group;
    IrValue return_index;   // a placeholder for it, on entry
    IrValue return_address; // in a traced program, the alloca that stores the return index
    unsigned size;          // in instructions
    bool is_dispatcher;     // it selects the target of an indirect call
    bool has_arrays;        // of variable length
    bool calls_setjmp;
    bool suspends;
    bool unwinds;                // it can unwind, and a caller has a cleanup
    bool in_task, outside_task;  // where it may run
    bool uses_pool[FIXED_AREAS]; // it or a callee uses the entry's pool; the task's pool
};

// A function that the module defines. If it is planned, only a stub stays at its address.
typedef struct {
    IrValue function;
    const char *name;
    const char *reason; // why it is planned, or native
    bool is_planned, suspends, escapes;
    bool is_guarded; // it recurses on the native stack of a board, and checks SP at run time
} FunctionSymbol;

// A transfer from native code to planned code: a call of a stub, or the start of a task.
typedef struct {
    unsigned index;
    const FunctionSymbol *symbol;
    PlannedFunction *function;
    bool is_task;
    bool is_for_debugger; // only a debugger calls it
    bool is_static;       // it has at most one activation, so its block is static
    unsigned state;       // of the task before it starts
} ProgramEntry;

// Entries that share one copy of the functions that they reach. No jump leaves a clone group.
struct CloneGroup {
    unsigned index;
    GPtrArray *entries, *functions;
    bool has_tasks, has_native_entries, calls_setjmp;
    bool tasks_keep_jumps; // a jmp_buf may be live across a suspension
    bool uses_work_pool, tasks_use_work_pool, tasks_use_pool;
    unsigned level;                  // on a board, the nesting level of its tasks
    unsigned first_state, end_state; // of its tasks
};

typedef struct {
    Ir *ir;
    const Settings *settings;
    GPtrArray *symbols, *functions, *entries, *clone_groups, *return_groups, *cycles, *sites;
    GPtrArray *components; // SCCs, as lists of PlannedFunction; callees come first
    GHashTable *by_body;   // IrValue -> PlannedFunction
    GHashTable *tasks;     // IrValue -> ProgramEntry, by the task's function
    unsigned state_count;
    IrType state_type;
    bool is_traced; // it can read its own frames
    bool reports_crashes;
    bool borrows_stacks; // a native callback may suspend the task that called its caller
    bool walks_pointers, walks_thread; // in any frames; in those of running code too
} IrProgram;

// Prints the model, then the module.
void program_print(const IrProgram *program, FILE *stream);
// Exits with an internal error if an invariant of the model does not hold.
void program_assert_valid(const IrProgram *program);

// Keeps earlier stores ahead of any later instruction that crashes, if crashes are reported.
IrValue program_build_crash_fence(const IrProgram *program);

static inline PlannedFunction *program_find_callee(const IrProgram *program, IrValue instruction) {
    return g_hash_table_lookup(program->by_body, ir_get_callee(instruction));
}

// Whether a cancellation can reach the function's suspend points.
static inline bool program_may_cancel(const IrProgram *program, const PlannedFunction *function) {
    return function->in_task || program->borrows_stacks;
}

static inline FrameArea function_get_area(const PlannedFunction *function) {
    return function->suspends ? AREA_TASK : AREA_WORK;
}

// Whether it calls a member of its own cycle.
static inline bool call_site_is_recursive(const CallSite *site) {
    return site->callee && site->callee->cycle && site->callee->cycle == site->caller->cycle;
}

static inline IrBlock call_site_get_block(const CallSite *site) {
    return LLVMGetInstructionParent(site->call);
}

static inline IrBlock call_site_get_successor(const CallSite *site, bool unwinding) {
    return LLVMGetSuccessor(LLVMGetBasicBlockTerminator(call_site_get_block(site)), unwinding);
}

// A task's state. The first five are as ns_task_status gives them; each later one says where the
// task resumes.
enum {
    STATE_INVALID,
    STATE_RUNNING,
    STATE_RETURNED,
    STATE_CANCELLED,
    STATE_FAILED,
    STATE_NO_TASK,
    STATE_FIRST_WAITING,
};

// What unwinds, when it is not the address of a native exception.
enum {
    EXCEPTION_CANCELLED,
    EXCEPTION_POOL_FULL,
    EXCEPTION_JUMP,       // NS_GOTO
    EXCEPTION_FIRST_TYPE, // NS_THROW
    EXCEPTION_FIRST_NATIVE = 4096,
};

// The words of a call site's record. A board, which has no pools, keeps only those before the mark.
enum {
    RECORD_LABEL,
    RECORD_FUNCTION, // which setjmp
    RECORD_BUFFER,
    RECORD_ARGUMENT,
    RECORD_POOL_POINTER,
    RECORD_NEXT,        // the records of a task form a list
    RECORD_FINGERPRINT, // of the buffer, to tell whether it has been reused; 0 until it is filled
    RECORD_MARK,        // of the pool
    RECORD_LIMIT,
    RECORD_WORDS,
};

// The flags in the word of a pool, as the runtime reads them.
constexpr int POOL_OF_TASK = 1;
constexpr int POOL_OF_ACTIVATION = 2;

// Calls one of the runtime's functions for pools, which keep every register.
IrValue program_build_pool_call(const IrProgram *program, const char *name, IrType result,
                                IrValue *arguments, unsigned count);

// Calls of these are placeholders for the addresses of the function's pool and its task's record
// list.
#define POOL_MARKER "ns.pool"
#define RECORDS_MARKER "ns.records"
