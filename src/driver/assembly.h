// The inline assembly of a module.
#pragma once

#include "ir/ir.h"

// The calls of inline assembly, as a list that the caller frees.
GPtrArray *assembly_list_statements(const Ir *ir);
const char *assembly_get_template(const Ir *ir, IrValue statement);
// Whether there is any, in a function or at file scope.
bool assembly_is_used(const Ir *ir);

// The linker cannot see into the assembly inside a function, so it would hide or drop the symbols
// that only such assembly names. This adds to a set of strings each identifier in it that may be a
// symbol that the module does not export, and returns whether any was new.
bool assembly_add_names(const Ir *ir, GHashTable *names);

// Removes clang's source offsets, which the back end would take for positions in the bitcode.
void assembly_drop_offsets(Ir *ir);
// Returns the source locations of the statements that the back end's `errors` quote, as a list that
// the caller frees. `ir` must have debug information.
GPtrArray *assembly_locate_errors(const Ir *ir, const char *errors);
