#include "ir/debug_records.h"

#include <dwarf.h>
#include <string.h>

// llvm::DbgRecord::eraseFromParent, which the C API does not wrap.
extern void erase_record(LLVMDbgRecordRef record) __asm__("_ZN4llvm9DbgRecord15eraseFromParentEv");

bool debug_binds_whole_variable(const Ir *ir, const DebugBinding *binding) {
    return binding->expression == LLVMDIBuilderCreateExpression(ir->debug_builder, nullptr, 0);
}

// The C API can read an expression only as text.
static bool uses_argument_list(const Ir *ir, const DebugBinding *binding) {
    if (debug_binds_whole_variable(ir, binding))
        return false;
    char *text = LLVMPrintValueToString(LLVMMetadataAsValue(ir->context, binding->expression));
    bool is_found = strstr(text, "DW_OP_LLVM_arg");
    LLVMDisposeMessage(text);
    return is_found;
}

DebugBinding debug_read_binding(const Ir *ir, LLVMDbgRecordRef record) {
    LLVMDbgRecordKind kind = LLVMDbgRecordGetKind(record);
    if (kind == LLVMDbgRecordLabel)
        return (DebugBinding){};
    DebugBinding binding = {.variable = LLVMDbgVariableRecordGetVariable(record),
                            .expression = LLVMDbgVariableRecordGetExpression(record),
                            .location = LLVMDbgRecordGetDebugLoc(record),
                            .is_declaration = kind == LLVMDbgRecordDeclare};
    if (!uses_argument_list(ir, &binding))
        binding.value = LLVMDbgVariableRecordGetValue(record, 0);
    return binding;
}

// Poison ends the range of the variable's previous value.
void debug_insert_binding(const Ir *ir, DebugBinding binding, IrValue instruction) {
    if (binding.variable && !binding.is_declaration)
        LLVMDIBuilderInsertDbgValueRecordBefore(
            ir->debug_builder, binding.value ? binding.value : LLVMGetPoison(ir->bit),
            binding.variable, binding.expression, binding.location, instruction);
    else if (binding.value)
        LLVMDIBuilderInsertDeclareRecordBefore(ir->debug_builder, binding.value, binding.variable,
                                               binding.expression, binding.location, instruction);
}

GArray *debug_take_bindings(const Ir *ir, IrValue instruction) {
    GArray *bindings = LLVMGetFirstDbgRecord(instruction) ? ARRAY_OF(DebugBinding) : nullptr;
    EACH_DEBUG_RECORD (record, instruction) {
        DebugBinding binding = debug_read_binding(ir, record);
        g_array_append_val(bindings, binding);
        erase_record(record);
    }
    return bindings;
}

// An expression that is not empty cannot be read, and so cannot be extended.
void debug_relocate_variable(const Ir *ir, LLVMDbgRecordRef record, IrValue instruction,
                             IrValue base_cell, uint64_t offset) {
    DebugBinding binding = debug_read_binding(ir, record);
    if (!binding.is_declaration || !debug_binds_whole_variable(ir, &binding))
        return;
    uint64_t operations[] = {DW_OP_deref, DW_OP_plus_uconst, offset};
    binding.value = base_cell;
    binding.expression =
        LLVMDIBuilderCreateExpression(ir->debug_builder, operations, G_N_ELEMENTS(operations));
    erase_record(record);
    debug_insert_binding(ir, binding, instruction);
}
