// What the steps of the lowering share.
#pragma once

#include "ir/build.h"
#include "lower/lower.h"

// Why control has left the islands. Any larger value is the label at which to continue.
typedef enum {
    OUTCOME_RETURNED,
    OUTCOME_SUSPENDED,
    OUTCOME_UNWOUND,
    OUTCOME_SETJMP,
} Outcome;

typedef struct IslandGroup IslandGroup;
typedef struct Continuation Continuation;

typedef struct {
    IslandGroup *island_group;
    GPtrArray *functions;
    unsigned index, label_count;
    IrValue function, dispatch;
    GPtrArray *labelled;          // Continuation, in the order of the dispatch
    IrValue transfer;             // the buffer ends here
    IrValue cells[AREA_POOL + 1]; // where a debugger finds the base of each area
    bool masks_index;             // it dispatches on a label without the island's index
} Island;

// The islands of a clone group, and how control and values are transferred between them.
struct IslandGroup {
    const CloneGroup *clone_group;
    GPtrArray *islands;
    uint64_t
        reserved_bytes; // just below the work area: the pool word, the trace, the exception buffer
    uint64_t exception_buffer_offset; // down from the work area; 0 if nothing is thrown
    const TargetAbi *target;
    bool is_inlined; // one island with one stub, into which it is inlined
    bool unwinds;
    IrType signature, label_type;
    unsigned words, label_bits;
    uint64_t bytes;     // of the buffer, for values that do not fit in the words
    IrValue dispatcher; // takes any label of the clone group
    IrValue island_table, resumer;
    IrValue *labels;    // of the clone group's states
    GPtrArray *setjmps; // Setjmp
};

// A native function that returns twice.
typedef struct {
    IrValue callee;
    IrType type;
} Setjmp;

// A continuation block is the target of jumps from any island, and receives values. Those of a
// function or a return are in this order; an unused value is nullptr.
enum {
    CONTINUATION_RETURN_INDEX,
    CONTINUATION_POOL,
    CONTINUATION_VALUES,
};

struct Continuation {
    Island *island;
    IrBlock block;
    IrValue *values;
    unsigned count;
    GPtrArray *proxies; // Continuation: in each other island, the one block that jumps here
    double frequency;   // estimated jumps to it from outside the island
    unsigned label;     // 0 until something outside the island needs one
};

typedef struct {
    Island *island;
    Continuation *continuation;
    IrBlock start;
    IrValue pool_pointer;
    double frequency; // estimated calls per run of an entry
} LoweredFunction;

typedef struct {
    Continuation *continuation, *unwind_continuation;
    unsigned return_index;
} LoweredSite;

typedef struct {
    GPtrArray *sites;       // CallSite, by return index
    GPtrArray *switches[2]; // Continuation, at most one in each island: to return, and to unwind
    IrValue labels[2];      // tables by return index, for returns to other islands
} LoweredReturns;

// The state of the pass. Its arrays are indexed as the program's lists are.
typedef struct {
    Ir *ir;
    const Settings *settings;
    const IrProgram *program;
    const ProgramLayout *layout;
    LoweredFunction *functions;
    LoweredSite *sites;
    LoweredReturns *returns;
    GPtrArray *island_groups;
    Continuation **entries;
    IrValue *cycle_descriptions; // the runtime's ns_cycle
    struct Tables *tables;
} Lowering;

static inline Island *lowering_get_island(const Lowering *lowering,
                                          const PlannedFunction *function) {
    return lowering->functions[function->index].island;
}

static inline IslandGroup *lowering_get_group(const Lowering *lowering,
                                              const PlannedFunction *function) {
    return lowering->island_groups->pdata[function->clone_group->index];
}

static inline double lowering_get_frequency(const Lowering *lowering, const CallSite *site) {
    return lowering->functions[site->caller->index].frequency *
           lowering->layout->site_weights[site->index];
}

// islands.c
void islands_form(Lowering *lowering, IslandGroup *island_group);
IrValue island_get_base(const Island *island, FrameArea area);
// Where the pool of an area keeps its one word.
IrValue island_get_pool(Ir *ir, const Island *island, FrameArea area);
// The function that runs the clone group from any label, until there is an outcome.
IrValue islands_get_dispatcher(Lowering *lowering, IslandGroup *island_group);

// continuations.c. A null or void type stands for a value that is not needed.
Continuation *continuation_new(Ir *ir, Island *island, const IrType *types, unsigned count);
// Names its block "function role" and its return index, if the module keeps names.
void continuation_set_name(const Continuation *continuation, const PlannedFunction *function,
                           const char *role);
// Gives the continuation this label, or any free one for 0. Returns its label.
unsigned continuation_get_label(Ir *ir, Continuation *continuation, unsigned label);
// Tells LLVM which labels are likely, once they are all given.
void island_set_dispatch_weights(Ir *ir, const Island *island);
void continuation_jump(Ir *ir, const Island *from, Continuation *to, const IrValue *values);
// Jumps to a label whose continuation takes the same types as `like`. `to` is its island, or
// nullptr if only the label tells.
void continuation_transfer(Ir *ir, const Island *from, const Island *to, const Continuation *like,
                           IrValue label, const IrValue *values);
// Fills in the words among an island's arguments, and the buffer that ends at `transfer`.
void continuation_pack(Ir *ir, IslandGroup *island_group, IrValue transfer, const IrValue *values,
                       unsigned count, IrValue *arguments);
// Leaves the islands. The value, which may be nullptr, waits at continuation_get_outcome_address.
void continuation_leave(Ir *ir, const Island *island, Outcome outcome, IrValue value);
IrValue continuation_get_outcome_address(Ir *ir, IslandGroup *island_group, IrValue transfer,
                                         IrType type);

// slots.c
void slots_assign_addresses(Lowering *lowering, const PlannedFunction *function);

// recursion.c. Without activations to tell apart, a cycle has no pool pointer: these give nullptr.
IrType recursion_get_pointer_type(const Lowering *lowering, const PlannedFunction *function);
IrValue recursion_load_pointer(const Lowering *lowering, const PlannedFunction *function);
void recursion_set_pointer(const Lowering *lowering, const PlannedFunction *function,
                           IrValue pointer);
IrValue recursion_get_limit_address(const Lowering *lowering, const Island *island,
                                    const PlannedFunction *member);
// The pool pointer with which to enter a function, from a call site or, for nullptr, from outside.
IrValue recursion_call(Lowering *lowering, const Island *island, const PlannedFunction *callee,
                       const CallSite *site);
// Keeps the pool pointer while control is outside the cycle.
void recursion_save_pointer(const Lowering *lowering, const PlannedFunction *function);
// Restores it after a call site, given the pool pointer that came back, if any.
void recursion_continue(const Lowering *lowering, const CallSite *site, IrValue returned);
// Allocates an activation, which may change its return index and pool pointer.
void recursion_enter(Lowering *lowering, const PlannedFunction *function, IrValue *values);
// Steps back from the start of a segment, to the return index and pool pointer that led there.
void recursion_leave_segment(const Lowering *lowering, const PlannedFunction *member,
                             IrValue *values);

// calls.c
void calls_make_continuations(Lowering *lowering, const PlannedFunction *function);
void calls_lower(Lowering *lowering, const PlannedFunction *function);
// Enters a function from a stub, with the return index of that stub.
void calls_start(Lowering *lowering, const ProgramEntry *entry, const IrValue *arguments);

// returns.c
void returns_assign_indices(Lowering *lowering, const ReturnGroup *group);
IrValue returns_make_index(const ReturnGroup *group, unsigned index);
unsigned returns_get_stub_index(const ReturnGroup *group);
unsigned returns_get_segment_index(const ReturnGroup *group);
// Returns from a function, or unwinds it. The values are in the order of a continuation.
void returns_jump(Lowering *lowering, const PlannedFunction *function, bool unwinding,
                  const IrValue *values);

// One run of a clone group from a stub.
typedef struct {
    Lowering *lowering;
    IslandGroup *island_group;
    IrValue arguments[MAX_ISLAND_PARAMETERS], transfer;
    IrValue mapping; // the pool that holds a large block
    bool uses_pool[FIXED_AREAS];
    bool is_task;
    IrBlock pad; // for native exceptions, if there is anything to release
} StubActivation;

// activation.c
EntryBlock activation_get_block(const Lowering *lowering, const ProgramEntry *entry);
// A resume gives its task, and any task entry of the clone group; others give
// nullptr.
StubActivation activation_begin(Lowering *lowering, const ProgramEntry *entry, IrValue task);
// Runs from the label among the arguments, which is in `island` if that is known, to an outcome.
IrValue activation_run(StubActivation *activation, const Island *island);
IrValue activation_call(StubActivation *activation, IrValue function);
// The value that came with the outcome.
IrValue activation_load_value(const StubActivation *activation, IrType type);
// Frees what the activation took from the pools. Only an end frees the task's.
void activation_release(const StubActivation *activation, bool has_ended);
void activation_free_pool(const Lowering *lowering, IrValue pool);
// Continues a native exception, once the activation is released.
void activation_rethrow(Ir *ir, IrValue exception);

// setjmp.c
void setjmp_lower_site(Lowering *lowering, const CallSite *site);
// Runs the activation, and makes each real setjmp call that it requests. Returns the final outcome.
IrValue setjmp_build_loop(StubActivation *activation);

// exception_buffer.c
void exception_buffer_assign(Lowering *lowering);
// Faults if the outcome is that an NS_THROW or an NS_GOTO has unwound the whole activation.
void exception_buffer_check_uncaught(const StubActivation *activation, IrValue outcome);

// trace.c. These do nothing unless the program is traced.
uint64_t trace_get_reserved_bytes(const Lowering *lowering);
void trace_functions(Lowering *lowering);
void trace_faults(const Lowering *lowering);
// Between these two, a function that has no frame yet may fault in its caller's name.
void trace_entering(const Lowering *lowering, const PlannedFunction *function,
                    IrValue return_index);
void trace_entered(const Lowering *lowering, const PlannedFunction *function);
void trace_begin(const StubActivation *activation);
void trace_end(const StubActivation *activation);

// stubs.c. `inlining_targets` receives the functions into which an island is inlined.
void stubs_make_continuation(Lowering *lowering, const ProgramEntry *entry);
void stubs_fill(Lowering *lowering, GPtrArray *inlining_targets);
void stubs_describe(Lowering *lowering, IrValue stub, const IslandGroup *island_group);

// resume.c
void resume_make_continuations(Lowering *lowering, IslandGroup *island_group);
void resume_define(Lowering *lowering, GPtrArray *inlining_targets);

// tasks.c
void tasks_define(Lowering *lowering);
// Starts the body of a function that the program declares; nullptr if it does not.
IrValue tasks_open(Ir *ir, const char *name);
void tasks_return(Ir *ir, IrValue value);
