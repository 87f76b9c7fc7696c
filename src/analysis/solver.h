// Solves inclusion constraints on what each value may point to (Andersen's analysis). Memory is
// partitioned by object and offset, so struct fields and table columns stay separate.
//
// Besides objects and functions, a set has two flags. "Unknown" stands for anything in the escaped
// set, which is all that native code can reach; every limit of the solver widens to it. "Opaque"
// stands for any other bit pattern, such as an integer constant or the result of arithmetic.
#pragma once

#include "support/arena.h"

#include <stdint.h>

#define UNBOUNDED (INT64_MAX / 4)

// The offsets low, low + stride, ... high. A single offset has stride 0.
typedef struct {
    int64_t low, high, stride;
} Offsets;

#define OFFSET(n) ((Offsets){n, n, 0})
#define ANY_OFFSET ((Offsets){-UNBOUNDED, UNBOUNDED, 1})

Offsets offsets_add(Offsets left, Offsets right);
// All the multiples of a stride, negative ones too.
Offsets offsets_multiples(int64_t stride);

// What the source's types say about an operation. Nothing passes from a store to a load if the
// types rule that out. The caller connects the loads and stores of one member itself.
typedef enum : unsigned char {
    HINT_NONE,
    HINT_FUNCTIONS, // a load that takes only functions, whatever type they were stored as

    HINT_MEMBER,  // a load of a pointer member that is not called; a store or a shift to any member
    HINT_POINTER, // any other load or store of a pointer
    HINT_BYTES,   // any other store of something that is no pointer
    HINT_OVERWRITE,     // a store of what those bytes may be as a pointer, if their offset varies
    HINT_INITIALIZER,   // of something that is no pointer
    HINT_ENTERS_BUFFER, // a shift to a member with no pointers, or past a pool block's header
    HINT_LEAVES_BUFFER, // a subtraction, as in container_of
} TypeHint;

typedef struct PointsToSolver PointsToSolver;
typedef struct PointsToSet PointsToSet;
typedef struct PointsToObject PointsToObject;

// Called for each function that reaches a watched set, and with these for its flags. A data object
// counts as opaque.
constexpr unsigned SOLVER_UNKNOWN = G_MAXUINT;
constexpr unsigned SOLVER_OPAQUE = G_MAXUINT - 1;
typedef void SolverWatcher(void *context, void *watch, unsigned function);

// The caller gives each function an index below `function_count`.
PointsToSolver *solver_new(Arena *arena, unsigned function_count, SolverWatcher *watcher,
                           void *context);
// Allows larger sets, and takes a load through an opaque pointer to give nothing. The caller must
// give such pointers an object.
void solver_trust_types(PointsToSolver *solver);
PointsToSet *solver_new_set(PointsToSolver *solver);
PointsToObject *solver_new_object(PointsToSolver *solver, bool is_constant);
PointsToObject *solver_new_pool_block(PointsToSolver *solver);

PointsToSet *solver_get_escaped_set(const PointsToSolver *solver); // what is copied here escapes
PointsToSet *
solver_get_unknown_set(const PointsToSolver *solver); // what is copied from here is unknown

PointsToSet *solver_get_opaque_set(const PointsToSolver *solver); // likewise, opaque

// In all of these, a nullptr set holds nothing.
void solver_add_object(PointsToSolver *solver, PointsToSet *set, PointsToObject *object);
void solver_add_function(PointsToSolver *solver, PointsToSet *set, unsigned function);
void solver_copy(PointsToSolver *solver, PointsToSet *to, PointsToSet *from);
void solver_copy_functions(PointsToSolver *solver, PointsToSet *to, PointsToSet *from);
// An integer that is used as an address: if it is opaque, the result is unknown.
void solver_cast(PointsToSolver *solver, PointsToSet *to, PointsToSet *from);
// As solver_shift, for the objects and functions of an index that may be a difference of addresses.
void solver_copy_addresses(PointsToSolver *solver, PointsToSet *to, PointsToSet *from);
void solver_shift(PointsToSolver *solver, PointsToSet *to, PointsToSet *from, Offsets by,
                  TypeHint hint);
void solver_load(PointsToSolver *solver, PointsToSet *to, PointsToSet *address, Offsets at,
                 int64_t size, TypeHint hint);
void solver_store(PointsToSolver *solver, PointsToSet *from, PointsToSet *address, Offsets at,
                  int64_t size, TypeHint hint);
void solver_watch(PointsToSolver *solver, PointsToSet *set, void *watch);

void solver_run(PointsToSolver *solver);
bool solver_is_empty(const PointsToSet *set);
bool solver_is_opaque(const PointsToSet *set);
bool solver_may_point_to(const PointsToSet *set, const PointsToObject *object);
