// The C type of each type of LLVM's, and the signatures of functions.
#include "emit/internal.h"

#include <inttypes.h>
#include <string.h>

// x86-64 passes a struct of up to this many bytes in registers, unless they have run out.
constexpr int REGISTER_PAIR_BYTES = 16;

unsigned type_get_bits(IrType type) {
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

unsigned type_get_container_bits(IrType type) {
    return MAX(8U, 1U << g_bit_storage(type_get_bits(type) - 1));
}

bool type_has_spare_bits(IrType type) {
    return type_get_bits(type) > 1 && !type_is_wide(type) &&
           type_get_bits(type) != type_get_container_bits(type);
}

bool type_is_real(IrType type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind ||
           kind == LLVMX86_FP80TypeKind || kind == LLVMFP128TypeKind;
}

bool type_is_aggregate(IrType type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind;
}

static bool is_struct(IrType type) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind;
}

unsigned type_count_members(IrType type) {
    return is_struct(type)                              ? LLVMCountStructElementTypes(type)
           : LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetArrayLength2(type)
                                                        : LLVMGetVectorSize(type);
}

IrType type_get_member(IrType type, unsigned number) {
    return is_struct(type) ? LLVMStructGetTypeAtIndex(type, number) : LLVMGetElementType(type);
}

static bool is_processor(const EmitWriter *writer, const char *prefix) {
    return g_str_has_prefix(writer->settings->target->prefix, prefix);
}

const char *type_declare(EmitWriter *writer, const char *type, const char *name) {
    return TEXT(writer, "%s%s%s", type, g_str_has_suffix(type, "*") || !*name ? "" : " ", name);
}

static const char *new_struct(EmitWriter *writer, const char *hint, const char *members) {
    const char *name = g_hash_table_lookup(writer->made, members);
    if (!name) {
        name = TEXT(writer, "struct %s", names_new_global(writer, hint));
        g_string_append_printf(writer->parts[PART_TYPES], "%s {%s };\n", name, members);
        g_hash_table_insert(writer->made, TEXT(writer, "%s", members), (char *)name);
    }
    return name;
}

// Every array is a struct too, so that it can be assigned.
static const char *get_aggregate_name(EmitWriter *writer, IrType type) {
    g_autoptr(GString) members = g_string_new("");
    for (unsigned i = 0; i < type_count_members(type); i++) {
        IrType member = type_get_member(type, i);
        if (!ir_get_size(writer->ir, member))
            continue;
        if (is_struct(type) && LLVMOffsetOfElement(writer->ir->layout, type, i) %
                                   LLVMABIAlignmentOfType(writer->ir->layout, member))
            return emit_reject(writer, "a packed struct as a value");
        g_string_append_printf(
            members, " %s;",
            type_declare(writer, type_get_name(writer, member), TEXT(writer, "m%u", i)));
    }
    return new_struct(writer, "parts", members->len ? members->str : " char unused;");
}

const char *type_get_byte_struct(EmitWriter *writer, uint64_t size, unsigned alignment) {
    return new_struct(
        writer, "bytes",
        TEXT(writer, " _Alignas(%u) char bytes[%" PRIu64 "];", alignment, MAX(size, 1)));
}

static const char *get_integer_name(EmitWriter *writer, IrType type, const char *sign) {
    if (!type_is_wide(type))
        return TEXT(writer, "%sint%u_t", sign, type_get_container_bits(type));
    return new_struct(writer, "wide",
                      TEXT(writer, " _Alignas(%u) uint32_t limb[%u];",
                           LLVMABIAlignmentOfType(writer->ir->layout, type),
                           (type_get_bits(type) + 31) / 32));
}

const char *type_get_signed_name(EmitWriter *writer, IrType type) {
    return get_integer_name(writer, type, "");
}

static const char *get_long_double_name(EmitWriter *writer, IrType type) {
    if (LLVMGetTypeKind(type) == LLVMFP128TypeKind && !is_processor(writer, "aarch64") &&
        !is_processor(writer, "riscv"))
        return emit_reject(writer, "__float128");
    helper_require(writer, "long_double", type);
    return "long double";
}

const char *type_get_name(EmitWriter *writer, IrType type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
        return "void";
    case LLVMPointerTypeKind:
        return "char *";
    case LLVMIntegerTypeKind:
        return type_get_bits(type) == 1 ? "bool" : get_integer_name(writer, type, "u");
    case LLVMFloatTypeKind:
        helper_require(writer, "float", nullptr);
        return "float";
    case LLVMDoubleTypeKind:
        helper_require(writer, "double", nullptr);
        return "double";
    case LLVMX86_FP80TypeKind:
    case LLVMFP128TypeKind:
        return get_long_double_name(writer, type);
    default:
        if (!type_is_aggregate(type))
            return emit_reject(writer, "a floating-point type of 16 bits");
        if (!names_get(writer, type))
            g_hash_table_insert(writer->names, type, (char *)get_aggregate_name(writer, type));
        return names_get(writer, type);
    }
}

IrType type_get_sret(IrValue holder) {
    LLVMAttributeRef attribute = ir_get_attribute(holder, 1, "sret");
    return attribute ? LLVMGetTypeAttributeValue(attribute) : nullptr;
}

// Whether other code has a say in how the values are passed.
static bool is_external(IrValue holder) {
    IrValue function = LLVMIsAFunction(holder) ? holder : ir_get_callee(holder);
    return function && !ir_is_local(function);
}

static const char *get_memory_type(EmitWriter *writer, IrValue holder, IrType type,
                                   unsigned alignment) {
    uint64_t size = ir_get_size(writer->ir, type);
    if (is_processor(writer, "x86_64") && size <= REGISTER_PAIR_BYTES && is_external(holder))
        emit_reject(writer, "a small struct that goes to or from native code in memory");
    return type_get_byte_struct(writer, size, alignment);
}

// The library's functions are declared with int, as their headers do.
static const char *get_passed_type(EmitWriter *writer, IrValue holder, unsigned index,
                                   IrType type) {
    bool is_foreign = LLVMIsAFunction(holder) && LLVMIsDeclaration(holder);
    if (is_external(holder) && ir_get_attribute(holder, index, "inreg"))
        emit_reject(writer, "a calling convention of its own");
    if (is_external(holder) && LLVMGetTypeKind(type) == LLVMVectorTypeKind &&
        !(is_processor(writer, "x86_64") && ir_get_size(writer->ir, type) == 8 &&
          type_is_real(type_get_member(type, 0))))
        emit_reject(writer, "a vector that goes to or from native code");
    if (is_foreign && is_struct(type) && type_count_members(type) &&
        LLVMGetTypeKind(type_get_member(type, 0)) == LLVMX86_FP80TypeKind)
        emit_reject(writer, "a complex long double that comes from native code");
    if (is_foreign && type_get_bits(type) == writer->int_bits)
        return "int";
    return type_get_bits(type) > 1 && ir_get_attribute(holder, index, "signext")
               ? type_get_signed_name(writer, type)
               : type_get_name(writer, type);
}

const char *type_format_signature(EmitWriter *writer, IrValue holder, IrType type,
                                  const char *declarator, const char *const *parameters) {
    unsigned count = LLVMCountParamTypes(type);
    IrType *types = ARENA_NEW(writer->ir->arena, IrType, count + 1);
    LLVMGetParamTypes(type, types);
    IrType result = type_get_sret(holder);
    g_autoptr(GString) list = g_string_new("");
    for (unsigned i = result != nullptr; i < count; i++) {
        IrType copied = ir_get_byval_type(holder, i);
        const char *name = copied ? get_memory_type(writer, holder, copied,
                                                    ir_get_byval_alignment(writer->ir, holder, i))
                                  : get_passed_type(writer, holder, i + 1, types[i]);
        g_string_append_printf(list, "%s%s", list->len ? ", " : "",
                               type_declare(writer, name, parameters ? parameters[i] : ""));
    }
    if (!list->len || LLVMIsFunctionVarArg(type))
        g_string_append(list, list->len ? ", ..." : "void");
    return type_declare(writer,
                        result ? get_memory_type(writer, holder, result,
                                                 LLVMABIAlignmentOfType(writer->ir->layout, result))
                               : get_passed_type(writer, holder, 0, LLVMGetReturnType(type)),
                        TEXT(writer, "%s(%s)", declarator, list->str));
}
