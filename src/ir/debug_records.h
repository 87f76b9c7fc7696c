// Debug records: each binds a source variable to a value, and is attached to the instruction that
// follows it. They are immutable in LLVM's C API, so an edit erases a record and inserts another.
#pragma once

#include "ir/ir.h"

#include <llvm-c/DebugInfo.h>

#define EACH_DEBUG_RECORD(name, instruction)                                                       \
    IR_EACH(LLVMDbgRecordRef, name, LLVMGetFirstDbgRecord(instruction), LLVMGetNextDbgRecord)

// The contents of a record. All are null for a label's.
typedef struct {
    IrValue value; // null if it has been deleted, or the variable is computed from several
    LLVMMetadataRef variable, expression, location;
    bool is_declaration; // `value` is the variable's address
} DebugBinding;

DebugBinding debug_read_binding(const Ir *ir, LLVMDbgRecordRef record);
// Whether the value is the whole variable, not a fragment or an input of an expression.
bool debug_binds_whole_variable(const Ir *ir, const DebugBinding *binding);
void debug_insert_binding(const Ir *ir, DebugBinding binding, IrValue instruction);
// Erases an instruction's records. Returns their DebugBindings, which the caller frees, or nullptr.
GArray *debug_take_bindings(const Ir *ir, IrValue instruction);
// Redeclares the record's variable at an offset from the pointer that is stored in `base_cell`.
void debug_relocate_variable(const Ir *ir, LLVMDbgRecordRef record, IrValue instruction,
                             IrValue base_cell, uint64_t offset);
