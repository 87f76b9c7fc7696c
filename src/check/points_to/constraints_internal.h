// Translates the interpreter's terms, stores and calls into the solver's nodes and edges.
#pragma once

#include "check/points_to/solver_internal.h"

typedef struct FunctionNodes FunctionNodes;

typedef struct {
    FunctionNodes *caller;
    const CodeCall *call;
    bool is_formatted; // the arguments on the stack are those of a printf
} Binding;

struct FunctionNodes {
    CodeFunction *function;
    uint32_t *of_term; // NO_NODE until one is needed
    uint32_t results[MAX_RESULTS];
    uint32_t frame; // an object, which includes the arguments on the stack
    bool has_own_stores;
    GArray *callers;        // Binding
    GArray *argument_reads; // SolverEvent: the cells of `frame` that read such arguments
};

typedef struct {
    FunctionNodes *nodes;
    uint32_t term;
} PendingTerm;

typedef struct {
    CodeFunction *function;
    uint32_t address;
} StoreSite;

typedef struct {
    Solver solver;
    GPtrArray *functions;         // FunctionNodes, by the function's index
    GPtrArray *pending_functions; // FunctionNodes whose stores and calls are still to be added
    GArray *pending_terms;        // those that have a node, but no edges into it yet
    GArray *store_sites;
    IdMap system_nodes, load_nodes;
    bool has_recursion; // so a function may return a pointer into another frame of its own
} Constraints;

void constraints_init(Constraints *constraints, CodeProgram *program, uint32_t boot_vectors,
                      uint32_t boot_vectors_size);
void constraints_clear(Constraints *constraints);

// Interprets the function if need be, and adds it to `pending_functions` if it is new.
FunctionNodes *constraints_get_function(Constraints *constraints, CodeFunction *function);

uint32_t constraints_get_node(Constraints *constraints, FunctionNodes *nodes, AbstractValue value);
uint32_t constraints_get_system_node(Constraints *constraints, uint32_t number);
uint32_t constraints_add_site(Constraints *constraints, CodeFunction *function, uint32_t address);
void constraints_add_stores(Constraints *constraints, FunctionNodes *nodes);

// Most frames are read only by their function's own reloads, and then its stores need no cells.
void constraints_add_own_stores(Constraints *constraints, FunctionNodes *nodes);
void constraints_define_terms(Constraints *constraints);

// indices.c: the offsets that a value can add to a pointer.
Span index_get_span(const CodeFunction *function, AbstractValue index);
// The constant in a loop variable's start, which may lead from one variable to another, or 0.
uint32_t index_get_start_offset(const CodeFunction *function, AbstractValue index);
bool index_is_integer(const CodeFunction *function, AbstractValue value);
int32_t index_get_loop_step(const CodeFunction *function, uint32_t phi); // or 0

// binding.c: passes a call's arguments to a callee, and its results back.
void binding_add_call(Constraints *constraints, FunctionNodes *caller, const CodeCall *call,
                      CodeFunction *callee);
void binding_add_frame_read(Constraints *constraints, const SolverEvent *read);

// For a call of code that is not known: its results, and what it may write through its arguments.
void binding_add_unknown_call(Constraints *constraints, FunctionNodes *caller,
                              const CodeCall *call);
