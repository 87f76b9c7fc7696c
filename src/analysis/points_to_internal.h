// The state of the pointer analysis. points_to_data.c states what loads, stores and arithmetic do
// to pointers, points_to_types.c what the source's types add, and points_to.c what calls do.
#pragma once

#include "analysis/call_graph.h"
#include "analysis/solver.h"

typedef struct {
    Ir *ir;
    CallGraph *graph;
    Arena *arena;
    PointsToSolver *solver;
    GHashTable *sets;          // IrValue -> PointsToSet
    GPtrArray *functions;      // those whose address is taken, by their index in the solver
    GHashTable *function_sets; // function -> its result and variable arguments
    GPtrArray *uses;           // PointerUse
    GPtrArray *casts; // PointsToSet: addresses that are foreign if they turn out to be empty
    bool uses_types;
    GHashTable *punned_callees; // load -> PointsToSet: what any type has stored at its address
    PointsToSet *foreign;       // points to all memory that is no object of the program
    GHashTable *members;        // offset and types -> PointsToSet
} PointsToAnalysis;

// nullptr for a value that cannot hold any part of a pointer.
PointsToSet *analysis_get_set(PointsToAnalysis *analysis, IrValue value);
// A set that points to one new object.
PointsToSet *analysis_new_object(PointsToAnalysis *analysis, bool is_constant);
void analysis_add_globals(PointsToAnalysis *analysis);
// For any instruction but a call or a return.
void analysis_add_instruction(PointsToAnalysis *analysis, IrValue instruction);
// `size` is nullptr or a value that counts bytes.
void analysis_copy_memory(PointsToAnalysis *analysis, IrValue to, IrValue from, IrValue size);

// Unless the analysis uses types, these add nothing to it.

TypeHint types_get_store_hint(const PointsToAnalysis *analysis, IrValue value, IrValue address);
TypeHint types_get_gep_hint(const PointsToAnalysis *analysis, IrValue gep);
bool types_is_pool_allocator(const PointsToAnalysis *analysis, IrValue function);

void types_start(PointsToAnalysis *analysis);
void types_add_variable(PointsToAnalysis *analysis, IrValue variable, IrType type,
                        bool is_constant);
bool types_may_lead_to_callback(IrValue constant);
void types_add_load(PointsToAnalysis *analysis, IrValue load);
bool types_may_escape(const PointsToAnalysis *analysis, IrValue argument);
bool types_is_never_called(const PointsToAnalysis *analysis, IrValue call);
void types_add_member_address(PointsToAnalysis *analysis, IrValue gep);

// Returns the struct whose member `address` selects, or nullptr.
IrType members_get_selected_struct(IrValue address, unsigned *index);
// These give nullptr for anything but a pointer member, or if the analysis does not use types.
PointsToSet *members_get_initialized_set(PointsToAnalysis *analysis, IrType type, unsigned index);
PointsToSet *members_get_stored_set(PointsToAnalysis *analysis, IrValue store, IrValue address);
PointsToSet *members_get_addressed_set(PointsToAnalysis *analysis, IrValue address);
PointsToSet *members_get_loaded_set(PointsToAnalysis *analysis, IrValue load);
