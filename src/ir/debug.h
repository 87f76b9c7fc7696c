// Source names and positions. Whatever depends on the form of LLVM's debug information is here.
#pragma once

#include "ir/debug_records.h"

#include <llvm-c/DebugInfo.h>

const char *debug_get_variable_name(const Ir *ir, const DebugBinding *binding);
const char *debug_get_variable_location(const Ir *ir, const DebugBinding *binding);

// "file:line" of an instruction, a function or a global variable, or nullptr.
const char *debug_get_location(const Ir *ir, IrValue value);
// The same, for the first occurrence of this text in the source files.
const char *debug_find_text(const Ir *ir, const char *needle);
const char *debug_get_function_name(const Ir *ir, IrValue function);
bool debug_returns_void_pointer(const Ir *ir, IrValue function);
// The source function that an instruction came from.
const char *debug_get_source_function_name(const Ir *ir, IrValue instruction);
// Changes the name that the above gives for a function that has debug information.
void debug_set_function_name(Ir *ir, IrValue function, const char *name);
typedef struct {
    const char *function, *file;
    unsigned line;
} SourcePosition;
// Of a location, or of the start of a subprogram.
SourcePosition debug_get_position(const Ir *ir, LLVMMetadataRef node);
// Appends "function (file:line)" for an instruction and the calls inlined around it, outermost
// first.
void debug_append_inline_chain(const Ir *ir, IrValue instruction, GPtrArray *chain);

// Describes a function that nostack made, in the compilation unit of the subprogram `beside`.
void debug_add_subprogram(Ir *ir, IrValue function, LLVMMetadataRef beside, const char *name);
// Marks the code of `from` as inlined into `into`, so that debuggers still name its function. The
// line of that call passes `index`, which starts at 1, to the gdb extension.
void debug_mark_inlined(Ir *ir, IrValue into, IrValue from, unsigned index);
// Gives each instruction with no position that of its neighbour, or one in the file <nostack>.
void debug_fill_locations(Ir *ir, IrValue function);
