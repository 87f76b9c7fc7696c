// An integer of more than 64 bits is a struct of 32-bit limbs. Besides __int128, such integers come
// from packed bit-fields, and from small structs that the optimiser has kept in one piece.
#include "emit/internal.h"

// Each opcode's helper, its argument between the operands, and its trailing arguments.
static const struct {
    const char *helper_name, *sign, *rest;
} operators[] = {
    [LLVMAdd] = {"wide_sum", "'+', ", ""},
    [LLVMSub] = {"wide_sum", "'-', ", ""},
    [LLVMMul] = {"wide_product", "", ""},
    [LLVMUDiv] = {"wide_divide", "'/', ", ", false"},
    [LLVMSDiv] = {"wide_divide", "'/', ", ", true"},
    [LLVMURem] = {"wide_divide", "'%', ", ", false"},
    [LLVMSRem] = {"wide_divide", "'%', ", ", true"},
    [LLVMShl] = {"wide_left", "", ""},
    [LLVMLShr] = {"wide_right", "", ", false"},
    [LLVMAShr] = {"wide_right", "", ", true"},
    [LLVMAnd] = {"wide_bitwise", "'&', ", ""},
    [LLVMOr] = {"wide_bitwise", "'|', ", ""},
    [LLVMXor] = {"wide_bitwise", "'^', ", ""},
};

bool type_is_wide(IrType type) {
    return type_get_bits(type) > 64;
}

static const char *resize(EmitWriter *writer, IrValue value, IrType type, bool is_signed) {
    IrType from = LLVMTypeOf(value);
    const char *sign = is_signed ? "true" : "false";
    const char *text =
        (is_signed && !type_is_wide(from) ? express_signed : express_operand)(writer, value);
    if (!type_is_wide(type))
        return express_converted(
            writer, type, TEXT(writer, "%s(%s)", helper_require(writer, "wide_low", from), text));
    if (!type_is_wide(from))
        return TEXT(writer, "%s(%s, %s)", helper_require(writer, "wide_from", type), text, sign);
    return TEXT(writer, "%s(%s.limb, %u, %s)", helper_require(writer, "wide_resize", type), text,
                type_get_bits(from), sign);
}

const char *wide_format_comparison(EmitWriter *writer, IrValue left, const char *sign,
                                   IrValue right, bool is_signed) {
    const char *name = helper_require(writer, "wide_compare", LLVMTypeOf(left)),
               *first = express(writer, left);
    return TEXT(writer, "%s(%s, %s, %s) %s 0", name, first, express(writer, right),
                is_signed ? "true" : "false", sign);
}

const char *wide_format_operation(EmitWriter *writer, LLVMOpcode opcode, IrValue operation) {
    IrValue left = LLVMGetOperand(operation, 0);
    if (opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt)
        return resize(writer, left, LLVMTypeOf(operation), opcode == LLVMSExt);
    if (opcode >= G_N_ELEMENTS(operators) || !operators[opcode].helper_name)
        return emit_reject(writer, "this operation on an integer of more than 64 bits");
    const char *name = helper_require(writer, operators[opcode].helper_name, LLVMTypeOf(left)),
               *first = express(writer, left);
    return TEXT(writer, "%s(%s, %s%s%s)", name, first, operators[opcode].sign,
                express(writer, LLVMGetOperand(operation, 1)), operators[opcode].rest);
}
