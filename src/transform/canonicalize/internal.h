// What the steps of canonicalization share.
#pragma once

#include "ir/build.h"
#include "transform/canonicalize/canonicalize.h"

typedef struct {
    const GraphNode *caller;
    IrValue instruction;
    GPtrArray *targets; // GraphNode, less those that promotion has inlined
    bool is_open;       // it may reach something that is not among the targets
    bool was_promoted;
} IndirectCall;

typedef struct {
    Ir *ir;
    const Settings *settings;
    const CallGraph *graph;
    IrProgram *program;
    const void **regions;      // by node; nullptr if every call of a planned function is a jump
    GPtrArray *indirect_calls; // IndirectCall
    GHashTable *by_function;   // IrValue -> PlannedFunction, before cloning
    GHashTable *source_nodes;  // PlannedFunction -> its GraphNode; for a dispatcher, its caller's
} Canonicalizer;

// The steps, in order.
void trace_choose(IrProgram *program);
bool select_planned_functions(Canonicalizer *canonicalizer); // false after printing errors
void assign_regions(Canonicalizer *canonicalizer);
void protect_locals(Ir *ir, const Settings *settings, IrValue function);
void guard_recursion(const Canonicalizer *canonicalizer);
void promote_indirect_calls(const Canonicalizer *canonicalizer);
void dispatch_indirect_calls(Canonicalizer *canonicalizer);
void extract_bodies(const Canonicalizer *canonicalizer);
void form_clone_groups(const Canonicalizer *canonicalizer);
void compute_effects(IrProgram *program);
void split_call_sites(IrProgram *program, PlannedFunction *function);
void lower_dynamic_allocas(IrProgram *program, PlannedFunction *function);
void add_return_indices(IrProgram *program);

static inline const FunctionSymbol *canonicalize_get_symbol(const Canonicalizer *canonicalizer,
                                                            const GraphNode *node) {
    return canonicalizer->program->symbols->pdata[node->index];
}

// Whether this call is lowered to a jump. Any other call of a planned function goes through its
// stub.
bool regions_is_jump(const Canonicalizer *canonicalizer, const GraphNode *caller,
                     const GraphNode *callee);
bool regions_is_called_natively(const Canonicalizer *canonicalizer, const GraphNode *node);

PlannedFunction *canonicalize_add_function(IrProgram *program, IrValue body, const char *name,
                                           const char *place);
// Builds a va_list, before a call, for its arguments from `named` on. Returns its address.
IrValue varargs_build_list(IrProgram *program, IrValue call, unsigned named);
void varargs_copy_list(const IrProgram *program, IrValue to, IrValue from);
// Whether a linker may yet give this name of the function another definition.
bool canonicalize_is_replaceable(const IrProgram *program, IrValue symbol, const GraphNode *node);
IrValue canonicalize_new_register(IrProgram *program, PlannedFunction *function, IrType type);
// A value that the lowering replaces, or that holds a use for it.
IrValue canonicalize_build_placeholder(Ir *ir, IrValue value);
// Starts unwinding from the builder's position.
void canonicalize_build_resume(Ir *ir, IrValue exception);
bool canonicalize_may_throw(const IrProgram *program, IrValue native_call);
// Saves the function's return index, at the builder's position, where a backtrace can always read
// it.
void trace_keep_return_address(const IrProgram *program, PlannedFunction *function);

// Whether a direct call of native code may lead to ns_walk_pointers, which cannot see registers.
bool trace_may_walk_pointers(const Canonicalizer *canonicalizer, IrValue call);
