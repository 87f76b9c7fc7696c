// Questions about values, calls and attributes.
#include "ir/ir.h"
#include "support/diag.h"

#include <string.h>

const char *ir_get_name(IrValue value) {
    size_t length;
    return LLVMGetValueName2(value, &length);
}

void ir_set_name(IrValue value, const char *name) {
    LLVMSetValueName2(value, name, strlen(name));
}

bool ir_is_local(IrValue global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

bool ir_is_void(IrType type) {
    return LLVMGetTypeKind(type) == LLVMVoidTypeKind;
}

bool ir_is_pointer(IrValue value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

uint64_t ir_get_size(const Ir *ir, IrType type) {
    return LLVMABISizeOfType(ir->layout, type);
}

unsigned ir_get_metadata_kind(const Ir *ir, const char *name) {
    return LLVMGetMDKindIDInContext(ir->context, name, (unsigned)strlen(name));
}

GPtrArray *ir_list_instructions(IrValue function) {
    GPtrArray *instructions = g_ptr_array_new();
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (instruction, block)
            g_ptr_array_add(instructions, instruction);
    return instructions;
}

GPtrArray *ir_list_users(IrValue value) {
    GPtrArray *users = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    EACH_USE (use, value)
        if (g_hash_table_add(seen, LLVMGetUser(use)))
            g_ptr_array_add(users, LLVMGetUser(use));
    return users;
}

IrValue ir_get_parent_function(IrValue instruction) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

bool ir_is_call(IrValue value) {
    return LLVMIsACallInst(value) || LLVMIsAInvokeInst(value) || LLVMIsACallBrInst(value);
}

IrValue ir_as_function(IrValue value) {
    while (LLVMIsAGlobalAlias(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAddrSpaceCast))
        value = LLVMGetOperand(value, 0);
    return LLVMIsAFunction(value);
}

IrValue ir_get_callee(IrValue instruction) {
    return ir_is_call(instruction) ? ir_as_function(LLVMGetCalledValue(instruction)) : nullptr;
}

bool ir_calls_prefix(IrValue instruction, const char *prefix) {
    IrValue callee = ir_get_callee(instruction);
    return callee && strncmp(ir_get_name(callee), prefix, strlen(prefix)) == 0;
}

GPtrArray *ir_list_calls_to(const Ir *ir, const char *name) {
    IrValue function = LLVMGetNamedFunction(ir->module, name);
    GPtrArray *calls = g_ptr_array_new();
    if (!function)
        return calls;
    g_autoptr(GPtrArray) users = ir_list_users(function);
    EACH (IrValue, user, users)
        if (ir_get_callee(user) == function)
            g_ptr_array_add(calls, user);
    return calls;
}

bool ir_uses_function(const Ir *ir, const char *name) {
    IrValue function = LLVMGetNamedFunction(ir->module, name);
    return function && LLVMGetFirstUse(function);
}

bool ir_is_exit(IrValue instruction) {
    return LLVMIsAReturnInst(instruction) || LLVMIsAResumeInst(instruction);
}

bool ir_is_fixed_alloca(IrValue value) {
    return LLVMIsAAllocaInst(value) && LLVMIsAConstantInt(LLVMGetOperand(value, 0)) &&
           !LLVMGetPreviousBasicBlock(LLVMGetInstructionParent(value));
}

bool ir_is_dynamic_alloca(IrValue value) {
    return LLVMIsAAllocaInst(value) && !ir_is_fixed_alloca(value);
}

uint64_t ir_get_alloca_size(const Ir *ir, IrValue alloca) {
    return ir_get_size(ir, LLVMGetAllocatedType(alloca)) *
           LLVMConstIntGetZExtValue(LLVMGetOperand(alloca, 0));
}

static unsigned get_attribute_kind(const char *name) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    if (!kind)
        diag_internal("this LLVM has no attribute '%s'", name);
    return kind;
}

static LLVMContextRef get_context(IrValue value) {
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

LLVMAttributeRef ir_get_attribute(IrValue holder, unsigned index, const char *name) {
    return LLVMIsAFunction(holder)
               ? LLVMGetEnumAttributeAtIndex(holder, index, get_attribute_kind(name))
               : LLVMGetCallSiteEnumAttribute(holder, index, get_attribute_kind(name));
}

bool ir_has_attribute(IrValue holder, const char *name) {
    IrValue callee = ir_get_callee(holder);
    return ir_get_attribute(holder, IR_FUNCTION, name) ||
           (callee && ir_get_attribute(callee, IR_FUNCTION, name));
}

static void attach_attribute(IrValue holder, unsigned index, LLVMAttributeRef attribute) {
    if (LLVMIsAFunction(holder))
        LLVMAddAttributeAtIndex(holder, index, attribute);
    else
        LLVMAddCallSiteAttribute(holder, index, attribute);
}

void ir_add_attribute(IrValue holder, unsigned index, const char *name, uint64_t value) {
    attach_attribute(holder, index,
                     LLVMCreateEnumAttribute(get_context(holder), get_attribute_kind(name), value));
}

void ir_remove_attribute(IrValue holder, unsigned index, const char *name) {
    if (LLVMIsAFunction(holder))
        LLVMRemoveEnumAttributeAtIndex(holder, index, get_attribute_kind(name));
    else
        LLVMRemoveCallSiteEnumAttribute(holder, index, get_attribute_kind(name));
}

void ir_copy_attributes(IrValue to, unsigned to_index, IrValue from, unsigned from_index) {
    bool is_function = LLVMIsAFunction(from);
    unsigned count = is_function ? LLVMGetAttributeCountAtIndex(from, from_index)
                                 : LLVMGetCallSiteAttributeCount(from, from_index);
    g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count + 1);
    if (is_function)
        LLVMGetAttributesAtIndex(from, from_index, attributes);
    else
        LLVMGetCallSiteAttributes(from, from_index, attributes);
    for (unsigned i = 0; i < count; i++)
        attach_attribute(to, to_index, attributes[i]);
}

const char *ir_get_string_attribute(const Ir *ir, IrValue function, const char *key) {
    LLVMAttributeRef attribute =
        LLVMGetStringAttributeAtIndex(function, IR_FUNCTION, key, strlen(key));
    if (!attribute)
        return nullptr;
    unsigned length;
    const char *text = LLVMGetStringAttributeValue(attribute, &length);
    return arena_printf(ir->arena, "%.*s", (int)length, length ? text : "");
}

void ir_set_string_attribute(IrValue function, const char *key, const char *value) {
    attach_attribute(
        function, IR_FUNCTION,
        LLVMCreateStringAttribute(get_context(function), key, strlen(key), value, strlen(value)));
}

IrType ir_get_byval_type(IrValue holder, unsigned index) {
    LLVMAttributeRef attribute = ir_get_attribute(holder, index + 1, "byval");
    return attribute ? LLVMGetTypeAttributeValue(attribute) : nullptr;
}

unsigned ir_get_byval_alignment(const Ir *ir, IrValue holder, unsigned index) {
    LLVMAttributeRef attribute = ir_get_attribute(holder, index + 1, "align");
    return attribute ? LLVMGetEnumAttributeValue(attribute)
                     : LLVMABIAlignmentOfType(ir->layout, ir_get_byval_type(holder, index));
}

IrValue ir_get_lifetime_object(IrValue marker) {
    return LLVMGetOperand(marker, LLVMGetNumArgOperands(marker) - 1);
}

// The attribute's value has a bit for each part of the pointer that may be captured.
bool ir_never_captures(IrValue holder, unsigned index) {
    LLVMAttributeRef captures = ir_get_attribute(holder, index, "captures");
    return captures && !LLVMGetEnumAttributeValue(captures);
}

void ir_set_never_captures(IrValue holder, unsigned index) {
    ir_add_attribute(holder, index, "captures", 0);
}

IrValue ir_strip_offsets(IrValue address) {
    while (LLVMIsAGetElementPtrInst(address))
        address = LLVMGetOperand(address, 0);
    return address;
}
