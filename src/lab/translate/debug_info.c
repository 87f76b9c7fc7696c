// Reads the source's names, types and lines from the debug information.
#include "ir/debug.h"
#include "lab/translate/internal.h"

#include <dwarf.h>

// LabOperand indices of the type nodes in LLVM's DebugInfoMetadata.h.
constexpr int IR_TYPE_BASE = 5;
constexpr int IR_TYPE_ELEMENTS = 6;

// LabOperand numbers in LLVM's DebugInfoMetadata.h.
constexpr int VARIABLE_NAME = 1;
constexpr int VARIABLE_TYPE = 3;
constexpr int SUBRANGE_COUNT = 0;

SourceLine describe_line(IrValue value) {
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(value, &length);
    g_autofree char *name = g_strndup(file, length);
    return (SourceLine){g_intern_string(name), length ? LLVMGetDebugLocLine(value) : 0};
}

static GPtrArray *list_operands(IrValue node) {
    GPtrArray *operands = g_ptr_array_new();
    g_ptr_array_set_size(operands, node ? LLVMGetMDNodeNumOperands(node) : 0);
    if (operands->len)
        LLVMGetMDNodeOperands(node, (IrValue *)operands->pdata);
    return operands;
}

static IrValue get_operand(IrValue node, unsigned number) {
    g_autoptr(GPtrArray) operands = list_operands(node);
    return number < operands->len ? operands->pdata[number] : nullptr;
}

static char *get_type_name(IrValue node) {
    size_t length;
    const char *name = LLVMDITypeGetName(LLVMValueAsMetadata(node), &length);
    return g_strndup(length ? name : "", length);
}

static const SourceType *describe_type(Translator *translator, IrValue node);

static SourceTypeKind get_basic_kind(IrValue node) {
    g_autofree char *name = get_type_name(node);
    if (strstr(name, "double") || strstr(name, "float"))
        return TYPE_REAL;
    if (g_str_equal(name, "char"))
        return TYPE_CHARACTER;
    return strstr(name, "unsigned") || strstr(name, "_Bool") ? TYPE_UNSIGNED : TYPE_SIGNED;
}

static void describe_members(Translator *translator, IrValue node, SourceType *type) {
    g_autoptr(GPtrArray) elements = list_operands(get_operand(node, IR_TYPE_ELEMENTS));
    type->kind = TYPE_RECORD;
    type->members = ARRAY_OF(SourceMember);
    EACH (IrValue, element, elements) {
        LLVMMetadataRef metadata = LLVMValueAsMetadata(element);
        const SourceType *own = describe_type(translator, get_operand(element, IR_TYPE_BASE));
        if (LLVMGetDINodeTag(metadata) != DW_TAG_member || !own)
            continue;
        bool bit_field = LLVMDITypeGetFlags(metadata) & LLVMDIFlagBitField;
        ARRAY_ADD(type->members, SourceMember, get_type_name(element), own,
                  LLVMDITypeGetOffsetInBits(metadata),
                  bit_field ? LLVMDITypeGetSizeInBits(metadata) : 0);
        type->has_bit_fields |= bit_field || own->has_bit_fields;
    }
}

// An array of several dimensions is one node, with a range for each.
static void describe_array(Translator *translator, IrValue node, SourceType *type) {
    g_autoptr(GPtrArray) ranges = list_operands(get_operand(node, IR_TYPE_ELEMENTS));
    const SourceType *element = describe_type(translator, get_operand(node, IR_TYPE_BASE));
    for (guint i = ranges->len; i-- > 1;) {
        IrValue count = get_operand(ranges->pdata[i], SUBRANGE_COUNT);
        if (!count || !LLVMIsAConstantInt(count))
            continue;
        SourceType row = {TYPE_ARRAY, element->bytes * LLVMConstIntGetSExtValue(count), element,
                          nullptr, element->has_bit_fields};
        element = g_memdup2(&row, sizeof row);
    }
    type->kind = TYPE_ARRAY;
    type->element = element;
    type->has_bit_fields = element->has_bit_fields;
}

// nullptr for void.
static const SourceType *describe_type(Translator *translator, IrValue node) {
    if (!node || g_hash_table_contains(translator->types, node))
        return g_hash_table_lookup(translator->types, node);
    LLVMMetadataRef metadata = LLVMValueAsMetadata(node);
    unsigned tag = LLVMGetDINodeTag(metadata);
    if (LLVMGetMetadataKind(metadata) == LLVMDIDerivedTypeMetadataKind &&
        tag != DW_TAG_pointer_type)
        return describe_type(translator, get_operand(node, IR_TYPE_BASE));
    SourceType *type = g_new0(SourceType, 1);
    type->bytes = LLVMDITypeGetSizeInBits(metadata) / 8;
    g_hash_table_insert(translator->types, node, type);
    if (tag == DW_TAG_base_type) {
        type->kind = get_basic_kind(node);
    } else if (tag == DW_TAG_array_type) {
        describe_array(translator, node, type);
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type) {
        describe_members(translator, node, type);
    } else if (tag == DW_TAG_subroutine_type) {
        type->kind = TYPE_FUNCTION_POINTER; // with no bytes: the function itself
    } else if (tag == DW_TAG_pointer_type) {
        const SourceType *target = describe_type(translator, get_operand(node, IR_TYPE_BASE));
        bool to_function = target && target->kind == TYPE_FUNCTION_POINTER && !target->bytes;
        type->kind = to_function ? TYPE_FUNCTION_POINTER : TYPE_POINTER;
        type->element = to_function ? nullptr : target;
    }
    return type;
}

static void describe_variable(Translator *translator, IrValue node, LabVariable *variable) {
    IrValue name = get_operand(node, VARIABLE_NAME);
    unsigned length = 0;
    const char *text = name ? LLVMGetMDString(name, &length) : nullptr;
    if (length)
        variable->name = g_strndup(text, length);
    variable->type = describe_type(translator, get_operand(node, VARIABLE_TYPE));
}

// The frame holds only the address of a variable-length array, or of a struct that is returned.
static void describe_indirect(Translator *translator, IrValue node, IrValue address) {
    LabVariable *storage = expression_get_temporary(translator, address), described = {};
    describe_variable(translator, node, &described);
    SourceType pointer = {.kind = TYPE_POINTER, .bytes = CELL_BYTES};
    if (LLVMIsAArgument(address)) {
        pointer.element = described.type;
        storage->pointee_name = described.name;
    } else {
        pointer.element = described.type->element;
        storage->name = described.name;
        storage->kind = REGION_LOCAL;
    }
    storage->type = g_memdup2(&pointer, sizeof pointer);
}

void describe_local(Translator *translator, LLVMDbgRecordRef record) {
    DebugBinding binding = debug_read_binding(translator->ir, record);
    // clang declares a variable for the length of a variable-length array.
    if (!binding.value || g_str_has_prefix(ir_get_name(binding.value), "__vla_expr"))
        return;
    IrValue node = LLVMMetadataAsValue(translator->ir->context, binding.variable);
    LabVariable *variable = g_hash_table_lookup(translator->variables_by_pointer, binding.value);
    if (variable) {
        describe_variable(translator, node, variable);
        if (variable->kind == REGION_TEMPORARY)
            variable->kind = REGION_LOCAL;
    } else if (LLVMIsAAllocaInst(binding.value) || LLVMIsAArgument(binding.value)) {
        describe_indirect(translator, node, binding.value);
    }
}

void describe_global(Translator *translator, IrValue global, LabVariable *variable) {
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    for (unsigned i = 0; i < count; i++) {
        LLVMMetadataRef node = LLVMValueMetadataEntriesGetMetadata(entries, i);
        if (LLVMGetMetadataKind(node) != LLVMDIGlobalVariableExpressionMetadataKind)
            continue;
        node = LLVMDIGlobalVariableExpressionGetVariable(node);
        // The name stays LLVM's, which tells a function's static variable from a global one.
        const char *name = variable->name;
        describe_variable(translator, LLVMMetadataAsValue(translator->ir->context, node), variable);
        variable->name = name;
    }
    LLVMDisposeValueMetadataEntries(entries);
}
