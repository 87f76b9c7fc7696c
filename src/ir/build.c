#include "ir/build.h"

#include <string.h>

void ir_position_before(Ir *ir, IrValue instruction) {
    LLVMPositionBuilderBefore(ir->builder, instruction);
}

static void position_after_phis(Ir *ir, IrBlock block, IrValue instruction) {
    while (instruction && (LLVMIsAPHINode(instruction) || LLVMIsALandingPadInst(instruction)))
        instruction = LLVMGetNextInstruction(instruction);
    // A phi or landing pad that is added here must precede the debug records.
    if (instruction)
        LLVMPositionBuilderBeforeInstrAndDbgRecords(ir->builder, instruction);
    else
        ir_position_at_end(ir, block);
}

void ir_position_after(Ir *ir, IrValue instruction) {
    position_after_phis(ir, LLVMGetInstructionParent(instruction),
                        LLVMGetNextInstruction(instruction));
}

void ir_position_at_start(Ir *ir, IrBlock block) {
    position_after_phis(ir, block, LLVMGetFirstInstruction(block));
}

void ir_position_at_end(Ir *ir, IrBlock block) {
    LLVMPositionBuilderAtEnd(ir->builder, block);
    LLVMSetCurrentDebugLocation2(ir->builder, nullptr);
}

IrBlock ir_get_insert_block(const Ir *ir) {
    return LLVMGetInsertBlock(ir->builder);
}

IrBlock ir_new_block(Ir *ir) {
    return LLVMAppendBasicBlockInContext(ir->context,
                                         LLVMGetBasicBlockParent(ir_get_insert_block(ir)), "");
}

IrBlock ir_build_if(Ir *ir, IrValue condition) {
    IrBlock then = ir_new_block(ir), otherwise = ir_new_block(ir);
    LLVMBuildCondBr(ir->builder, condition, then, otherwise);
    LLVMPositionBuilderAtEnd(ir->builder, then);
    return otherwise;
}

IrBlock ir_build_if_unlikely(Ir *ir, IrValue condition) {
    IrBlock test = ir_get_insert_block(ir), otherwise = ir_build_if(ir, condition);
    ir_set_weights(ir, LLVMGetBasicBlockTerminator(test), (double[]){1, 1 << 16}, 2);
    return otherwise;
}

void ir_build_join(Ir *ir, IrBlock next) {
    LLVMBuildBr(ir->builder, next);
    LLVMPositionBuilderAtEnd(ir->builder, next);
}

IrValue ir_build_exhaustive_switch(Ir *ir, IrValue selector) {
    IrBlock default_block = ir_new_block(ir);
    IrValue choice = LLVMBuildSwitch(ir->builder, selector, default_block, 0);
    LLVMPositionBuilderAtEnd(ir->builder, default_block);
    LLVMBuildUnreachable(ir->builder);
    return choice;
}

void ir_add_case(Ir *ir, IrValue choice, uint64_t number) {
    IrBlock block = LLVMAppendBasicBlockInContext(ir->context, ir_get_parent_function(choice), "");
    LLVMAddCase(choice, LLVMConstInt(LLVMTypeOf(LLVMGetOperand(choice, 0)), number, false), block);
    ir_position_at_end(ir, block);
}

void ir_set_weights(Ir *ir, IrValue terminator, const double *weights, unsigned count) {
    double total = 1e-30;
    for (unsigned i = 0; i < count; i++)
        total += weights[i];
    g_autofree LLVMMetadataRef *operands = g_new(LLVMMetadataRef, count + 1);
    operands[0] = LLVMMDStringInContext2(ir->context, "branch_weights", strlen("branch_weights"));
    for (unsigned i = 0; i < count; i++)
        operands[i + 1] =
            LLVMValueAsMetadata(ir_const_int32(ir, 1 + (uint32_t)(weights[i] / total * (1 << 20))));
    LLVMMetadataRef node = LLVMMDNodeInContext2(ir->context, operands, count + 1);
    LLVMSetMetadata(terminator, ir_get_metadata_kind(ir, "prof"),
                    LLVMMetadataAsValue(ir->context, node));
}

IrValue ir_const_word(const Ir *ir, uint64_t number) {
    return LLVMConstInt(ir->word, number, false);
}

IrValue ir_const_int32(const Ir *ir, uint64_t number) {
    return LLVMConstInt(ir->int32, number, false);
}

IrValue ir_add_constant(Ir *ir, const char *name, IrValue contents) {
    IrValue global = LLVMAddGlobal(ir->module, LLVMTypeOf(contents), name);
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    return global;
}

IrValue ir_add_table(Ir *ir, const char *name, IrValue *rows, unsigned count) {
    return ir_add_constant(ir, name, LLVMConstArray2(LLVMTypeOf(rows[0]), rows, count));
}

IrValue ir_build_lookup(Ir *ir, IrValue table, IrValue number) {
    IrType row = LLVMGetElementType(LLVMGlobalGetValueType(table));
    IrValue index = LLVMBuildZExt(ir->builder, number, ir->word, "");
    return ir_build_load(ir, row, LLVMBuildGEP2(ir->builder, row, table, &index, 1, ""));
}

IrValue ir_add_string(Ir *ir, const char *text) {
    IrValue global = ir_add_constant(
        ir, "ns.text", LLVMConstStringInContext2(ir->context, text, strlen(text), false));
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, 1);
    return global;
}

IrValue ir_build_offset(Ir *ir, IrValue base, int64_t offset) {
    if (offset == 0)
        return base;
    IrValue index = LLVMConstInt(ir->word, offset, true);
    return LLVMBuildGEP2(ir->builder, ir->byte, base, &index, 1, "");
}

// What nostack itself stores is never aligned to more than a word, which saves padding.
static unsigned get_packed_alignment(const Ir *ir, IrType type) {
    return MIN(LLVMABIAlignmentOfType(ir->layout, type), ir->word_bytes);
}

IrValue ir_build_load(Ir *ir, IrType type, IrValue address) {
    IrValue load = LLVMBuildLoad2(ir->builder, type, address, "");
    LLVMSetAlignment(load, get_packed_alignment(ir, type));
    return load;
}

IrValue ir_build_store(Ir *ir, IrValue value, IrValue address) {
    IrValue store = LLVMBuildStore(ir->builder, value, address);
    LLVMSetAlignment(store, get_packed_alignment(ir, LLVMTypeOf(value)));
    return store;
}

IrValue ir_build_equals(Ir *ir, IrValue value, uint64_t number) {
    IrType type = LLVMTypeOf(value);
    IrValue constant = ir_is_pointer(value) ? LLVMConstIntToPtr(ir_const_word(ir, number), type)
                                            : LLVMConstInt(type, number, false);
    return LLVMBuildICmp(ir->builder, LLVMIntEQ, value, constant, "");
}

// The integer type with the same bits as a scalar; nullptr for any other type.
static IrType get_bits_type(const Ir *ir, IrType type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind != LLVMIntegerTypeKind && kind != LLVMPointerTypeKind && kind != LLVMFloatTypeKind &&
        kind != LLVMDoubleTypeKind)
        return nullptr;
    return LLVMIntTypeInContext(ir->context, LLVMSizeOfTypeInBits(ir->layout, type));
}

IrValue ir_build_coercion(Ir *ir, IrValue value, IrType type, bool is_signed) {
    IrType from = LLVMTypeOf(value);
    if (from == type)
        return value;
    if (ir_is_void(from))
        return LLVMConstNull(type);
    IrType from_bits = get_bits_type(ir, from), to_bits = get_bits_type(ir, type);
    if (!from_bits || !to_bits) {
        IrValue memory =
            ir_new_bytes(ir, MAX(ir_get_size(ir, from), ir_get_size(ir, type)), ir->word_bytes);
        ir_build_store(ir, value, memory);
        return ir_build_load(ir, type, memory);
    }
    value = ir_is_pointer(value) ? LLVMBuildPtrToInt(ir->builder, value, from_bits, "")
                                 : LLVMBuildBitCast(ir->builder, value, from_bits, "");
    value = LLVMBuildIntCast2(ir->builder, value, to_bits, is_signed, "");
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind
               ? LLVMBuildIntToPtr(ir->builder, value, type, "")
               : LLVMBuildBitCast(ir->builder, value, type, "");
}

IrValue ir_new_function(Ir *ir, const char *name, IrType type) {
    IrValue function = LLVMAddFunction(ir->module, name, type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_position_at_end(ir, LLVMAppendBasicBlockInContext(ir->context, function, ""));
    return function;
}

IrValue ir_build_call(Ir *ir, IrValue function, IrValue *arguments, unsigned count) {
    IrValue call = LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(function), function,
                                  arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

IrValue ir_build_named_call(Ir *ir, const char *name, IrType result, IrValue *arguments,
                            unsigned count) {
    g_autofree IrType *types = g_new(IrType, count + 1);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    IrType type = LLVMFunctionType(result, types, count, false);
    IrValue function = LLVMGetNamedFunction(ir->module, name);
    if (!function) {
        function = LLVMAddFunction(ir->module, name, type);
        ir_add_attribute(function, IR_FUNCTION, "nounwind", 0);
    }
    return LLVMBuildCall2(ir->builder, type, function, arguments, count, "");
}

IrValue ir_build_intrinsic_call(Ir *ir, const char *name, IrType overload, IrValue *arguments,
                                unsigned count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return ir_build_call(
        ir, LLVMGetIntrinsicDeclaration(ir->module, id, &overload, overload != nullptr), arguments,
        count);
}

IrValue ir_new_alloca(Ir *ir, IrType type, unsigned alignment) {
    IrBlock entry = LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(ir_get_insert_block(ir)));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(ir->context);
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    IrValue alloca = LLVMBuildAlloca(builder, type, "");
    LLVMSetAlignment(alloca, alignment ? alignment : get_packed_alignment(ir, type));
    LLVMDisposeBuilder(builder);
    return alloca;
}

IrValue ir_new_bytes(Ir *ir, uint64_t size, unsigned alignment) {
    return ir_new_alloca(ir, LLVMArrayType2(ir->byte, size), alignment);
}

IrType ir_get_exception_type(const Ir *ir) {
    return LLVMStructTypeInContext(ir->context, TYPES(ir->pointer, ir->int32), false);
}

IrType ir_get_counter_type(const Ir *ir, uint64_t count) {
    return LLVMIntTypeInContext(ir->context, count <= 1 << 8 ? 8 : count <= 1 << 16 ? 16 : 32);
}

void ir_build_fault(Ir *ir, int fault, const char *where) {
    ir_build_fault_at(ir, fault, ir_add_string(ir, where));
}

void ir_build_fault_at(Ir *ir, int fault, IrValue where) {
    IrValue number = LLVMConstInt(ir->integer, fault, false);
    IrValue call = ir_build_named_call(ir, "ns_fault", ir->void_type, VALUES(number, where));
    ir_add_attribute(call, IR_FUNCTION, "noreturn", 0);
    ir_add_attribute(call, IR_FUNCTION, "cold", 0);
    LLVMBuildUnreachable(ir->builder);
}

void ir_position_after_allocas(Ir *ir, IrValue function) {
    IrValue instruction = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (ir_is_fixed_alloca(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    ir_position_before(ir, instruction);
    LLVMSetCurrentDebugLocation2(ir->builder, nullptr);
}

void ir_mark_lifetime(Ir *ir, const char *intrinsic, IrValue memory) {
    ir_build_intrinsic_call(ir, intrinsic, ir->pointer, VALUES(memory));
}

void ir_set_personality(Ir *ir, IrValue function) {
    IrValue personality = LLVMGetNamedFunction(ir->module, "__gxx_personality_v0");
    if (!personality)
        personality = LLVMGetNamedFunction(ir->module, "__gcc_personality_v0");
    if (!personality)
        personality = LLVMAddFunction(ir->module, "__gcc_personality_v0",
                                      LLVMFunctionType(ir->int32, nullptr, 0, true));
    LLVMSetPersonalityFn(function, personality);
}
