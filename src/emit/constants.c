// Literals, and the other constants that code uses.
#include "emit/internal.h"
#include "ir/build.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// A literal has at least the rank of its type, so that it can stand wherever a variable can.
const char *constant_format_integer(EmitWriter *writer, IrType type, uint64_t number, bool in_hex) {
    unsigned bits = type_get_container_bits(type), long_bits = MAX(8 * writer->ir->word_bytes, 32);
    const char *suffix = bits < writer->int_bits    ? ""
                         : bits == writer->int_bits ? "u"
                         : bits == long_bits        ? "ul"
                                                    : "ull";
    return in_hex && number > 9 ? TEXT(writer, "0x%" PRIx64 "%s", number, suffix)
                                : TEXT(writer, "%" PRIu64 "%s", number, suffix);
}

const char *constant_format_mask(EmitWriter *writer, IrType type) {
    return constant_format_integer(writer, type, UINT64_MAX >> (64 - type_get_bits(type)), true);
}

// An octal escape is padded only before a digit, and no two question marks start a trigraph.
const char *constant_format_string(EmitWriter *writer, const char *bytes, size_t length) {
    static const char plain[] = "\n\t\r\"\\", escaped[] = "ntr\"\\";
    GString *text = g_string_new("\"");
    for (size_t i = 0; i < length; i++) {
        const char *special = bytes[i] ? strchr(plain, bytes[i]) : nullptr;
        if (special)
            g_string_append_printf(text, "\\%c", escaped[special - plain]);
        else if (bytes[i] == '?' && i && bytes[i - 1] == '?')
            g_string_append(text, "\\?");
        else if (g_ascii_isprint(bytes[i]))
            g_string_append_c(text, bytes[i]);
        else
            g_string_append_printf(text, "\\%0*o",
                                   i + 1 < length && g_ascii_isdigit(bytes[i + 1]) ? 3 : 1,
                                   (guchar)bytes[i]);
    }
    return arena_adopt(writer->ir->arena, g_string_free(g_string_append_c(text, '"'), FALSE),
                       g_free);
}

// The fewest digits that give the number back.
static const char *format_real(EmitWriter *writer, IrValue constant) {
    LLVMBool is_rounded;
    double number = LLVMConstRealGetDouble(constant, &is_rounded);
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(constant));
    if (is_rounded || !isfinite(number))
        return nullptr;
    const char *type = type_get_name(writer, LLVMTypeOf(constant)), *digits = nullptr;
    for (int precision = 6; !digits; precision++) {
        const char *tried = TEXT(writer, "%.*g", precision, number);
        if ((kind == LLVMFloatTypeKind ? strtof(tried, nullptr) : strtod(tried, nullptr)) == number)
            digits = TEXT(writer, "%s%s", tried, strpbrk(tried, ".e") ? "" : ".0");
    }
    return kind == LLVMFloatTypeKind    ? TEXT(writer, "%sf", digits)
           : kind == LLVMDoubleTypeKind ? digits
                                        : TEXT(writer, "(%s)%s", type, digits);
}

const char *constant_format_literal(EmitWriter *writer, IrValue constant) {
    IrType type = LLVMTypeOf(constant);
    if (LLVMIsAConstantFP(constant))
        return format_real(writer, constant);
    if (!LLVMIsAConstantInt(constant) || type_get_bits(type) > 64)
        return nullptr;
    uint64_t number = LLVMConstIntGetZExtValue(constant);
    return type_get_bits(type) == 1
               ? number ? "true" : "false"
               : constant_format_integer(writer, type, number,
                                         type_get_bits(type) > 8 &&
                                             LLVMConstIntGetSExtValue(constant) < 0);
}

// The builder adds nothing to the module here, since it folds constants.
void constant_append_bytes(EmitWriter *writer, IrValue scalar, GString *bytes) {
    Ir *ir = writer->ir;
    unsigned bits = LLVMSizeOfTypeInBits(ir->layout, LLVMTypeOf(scalar));
    IrType type = LLVMIntTypeInContext(ir->context, MAX(bits, 8));
    IrValue number = LLVMBuildZExtOrBitCast(ir->builder, scalar, type, "");
    for (unsigned shift = 0; shift < bits; shift += 8) {
        IrValue rest = LLVMBuildLShr(ir->builder, number, LLVMConstInt(type, shift, false), "");
        g_string_append_c(
            bytes, (char)LLVMConstIntGetZExtValue(LLVMBuildTrunc(ir->builder, rest, ir->byte, "")));
    }
}

static const char *format_from_bytes(EmitWriter *writer, IrValue scalar) {
    g_autoptr(GString) bytes = g_string_new("");
    constant_append_bytes(writer, scalar, bytes);
    IrType type = LLVMTypeOf(scalar);
    while (bytes->len < ir_get_size(writer->ir, type))
        g_string_append_c(bytes, 0);
    return TEXT(writer, "%s(%s)",
                type_is_wide(type) ? helper_require(writer, "wide_load", type)
                                   : helper_require_access(writer, "load", type, 1),
                constant_format_string(writer, bytes->str, bytes->len));
}

static const char *format_aggregate(EmitWriter *writer, IrValue constant) {
    IrType type = LLVMTypeOf(constant);
    g_autoptr(GString) members = g_string_new("");
    for (unsigned i = 0; i < type_count_members(type); i++)
        if (ir_get_size(writer->ir, type_get_member(type, i)))
            g_string_append_printf(members, "%s%s", members->len ? ", " : "",
                                   constant_format(writer, LLVMGetAggregateElement(constant, i)));
    return TEXT(writer, "(%s){%s}", type_get_name(writer, type), members->len ? members->str : "0");
}

const char *constant_format(EmitWriter *writer, IrValue constant) {
    IrType type = LLVMTypeOf(constant);
    if (LLVMIsUndef(constant))
        constant = LLVMConstNull(type);
    if (LLVMIsAConstantExpr(constant))
        return express_compute(writer, constant);
    if (LLVMIsAGlobalValue(constant))
        return data_format_address(writer, constant);
    if (LLVMIsAConstantPointerNull(constant))
        return "NULL";
    if (type_is_aggregate(type))
        return format_aggregate(writer, constant);
    if (!LLVMIsAConstantInt(constant) && !LLVMIsAConstantFP(constant))
        return emit_reject(writer, "the address of a label");
    const char *literal = constant_format_literal(writer, constant);
    return literal ? literal : format_from_bytes(writer, constant);
}
