// The state that the parts of the C writer share. Each procedure becomes a function whose
// first parameter is its access link: the record of the activation in which it was declared. The
// record holds its own link, and whatever inner procedures and thunks use; the rest stay C locals.
//
// Expressions are written as text. They rely on clang to evaluate operands from left to right.
#pragma once

#include "frontend/algol/tree_internal.h"

typedef struct {
    AlgolProgram *program;
    GString *prototypes, *functions;
    const AlgolEntity *procedure; // the current one; for a thunk, the one in whose scope it runs
    const AlgolScope *scope;
    bool in_thunk;
    bool is_unchecked;  // in the copy of a loop whose subscripts were checked before it
    const char *unwind; // the C statement that passes on a jump from a callee
} AlgolWriter;

#define TEXT(writer, ...) ((const char *)arena_printf((writer)->program->arena, __VA_ARGS__))

// expression.c
const char *algol_c_type(AlgolType type);
const char *algol_c_kind(const AlgolWriter *writer, AlgolForm form, AlgolType type);
const char *algol_c_string(const AlgolWriter *writer, const char *text);
const char *algol_c_record(const AlgolWriter *writer, const AlgolEntity *owner);
const char *algol_c_lvalue(const AlgolWriter *writer, const AlgolEntity *entity);
const char *algol_c_convert(const AlgolWriter *writer, const char *value, AlgolType from,
                            AlgolType to);
const char *algol_c_value(AlgolWriter *writer, AlgolNode *node, AlgolType type);
const char *algol_c_operator(const AlgolWriter *writer, const char *symbol, AlgolType type,
                             const char *left, const char *right);
// Wraps a call to propagate a non-local goto.
const char *algol_c_guard(const AlgolWriter *writer, const char *call, bool has_value);
const char *algol_c_evaluate(const AlgolWriter *writer, const char *argument, AlgolType type);
const char *algol_c_assign(AlgolWriter *writer, AlgolNode *const *targets, guint count,
                           const char *value);
const char *algol_c_element(AlgolWriter *writer, AlgolNode *node);

// ranges.c: how many iterations of `loop`, with its counter set, need no bounds checks; nullptr
// if that is unknown. `direction` receives what each iteration adds to the counter.
const char *algol_c_safe_iterations(AlgolWriter *writer, AlgolNode *loop, int *direction);

// call.c
const char *algol_c_call(AlgolWriter *writer, AlgolNode *node, bool needs_value);

// write.c
const char *algol_c_goto(AlgolWriter *writer, AlgolNode *designator);
void algol_add_function(const AlgolWriter *writer, const char *name, int line, const char *heading,
                        const char *body);
