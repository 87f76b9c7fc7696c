// Operations as expressions. What LLVM leaves merely unspecified, such as an overflow or a shift
// that goes too far, must not become undefined in C.
#include "emit/internal.h"
#include "lower/lower.h"

#include <inttypes.h>
#include <math.h>

// A binary operator has spaces around it, and nothing else outside brackets has.
const char *express_group(EmitWriter *writer, const char *text) {
    int depth = 0;
    for (const char *at = text; *at && *text != '"'; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at == '"' || (*at == ' ' && !depth))
            return TEXT(writer, "(%s)", text);
    }
    return text;
}

const char *express(EmitWriter *writer, IrValue value) {
    if (LLVMIsAConstant(value))
        return constant_format(writer, value);
    return g_hash_table_contains(writer->body->folded, value)
               ? express_compute(writer, value)
               : statement_get_variable(writer, value);
}

const char *express_operand(EmitWriter *writer, IrValue value) {
    return express_group(writer, express(writer, value));
}

static bool is_small_constant(IrValue value) {
    return LLVMIsAConstantInt(value) && type_get_bits(LLVMTypeOf(value)) <= 64;
}

static const char *format_cast(EmitWriter *writer, const char *type, const char *text) {
    return TEXT(writer, "(%s)%s", type, express_group(writer, text));
}

static const char *format_signed(EmitWriter *writer, IrValue value) {
    IrType type = LLVMTypeOf(value);
    if (ir_is_pointer(value))
        return format_cast(writer, "intptr_t", express(writer, value));
    if (type_get_bits(type) == type_get_container_bits(type))
        return format_cast(writer, type_get_signed_name(writer, type), express(writer, value));
    return TEXT(writer, "%s(%s)", helper_require(writer, "signed", type), express(writer, value));
}

const char *express_signed(EmitWriter *writer, IrValue value) {
    int64_t number = is_small_constant(value) ? LLVMConstIntGetSExtValue(value) : INT64_MIN;
    return ABS(number / 2) < INT16_MAX / 2 ? TEXT(writer, "%" PRId64, number)
                                           : format_signed(writer, value);
}

const char *express_converted(EmitWriter *writer, IrType type, const char *text) {
    if (type_get_bits(type) == 1)
        return TEXT(writer, "(%s & 1) != 0", express_group(writer, text));
    text = format_cast(writer, type_get_name(writer, type), text);
    return type_get_bits(type) == type_get_container_bits(type)
               ? text
               : TEXT(writer, "%s & %s", text, constant_format_mask(writer, type));
}

// The same for the result of an operation on the type itself.
static const char *truncate_result(EmitWriter *writer, IrType type, const char *text) {
    return type_get_bits(type) == type_get_container_bits(type) &&
                   type_get_bits(type) >= writer->int_bits
               ? text
               : express_converted(writer, type, text);
}

static const char *format_infix(EmitWriter *writer, IrValue left, const char *sign, IrValue right) {
    const char *first = express_operand(writer, left);
    return TEXT(writer, "%s %s %s", first, sign, express_operand(writer, right));
}

static const char *format_signed_infix(EmitWriter *writer, IrValue left, const char *sign,
                                       IrValue right) {
    const char *first = format_signed(writer, left);
    return TEXT(writer, "%s %s %s", first, sign, express_signed(writer, right));
}

static const char *format_shift_count(EmitWriter *writer, IrValue count) {
    unsigned most = type_get_container_bits(LLVMTypeOf(count)) - 1;
    if (LLVMIsAConstantInt(count))
        return TEXT(writer, "%llu", LLVMConstIntGetZExtValue(count) & most);
    return TEXT(writer, "(%s & %u)", express_operand(writer, count), most);
}

static const char *format_bitwise(EmitWriter *writer, IrValue left, const char *sign,
                                  IrValue right) {
    IrType type = LLVMTypeOf(left);
    if (type_get_bits(type) == 1 && *sign == '^' && right == LLVMConstAllOnes(type))
        return TEXT(writer, "!%s", express_operand(writer, left));
    if (type_get_bits(type) == 1)
        return format_infix(writer, left, *sign == '&' ? "&&" : *sign == '|' ? "||" : "!=", right);
    if (!is_small_constant(right))
        return format_infix(writer, left, sign, right);
    return TEXT(writer, "%s %s %s", express_operand(writer, left), sign,
                constant_format_integer(writer, type, LLVMConstIntGetZExtValue(right), true));
}

const char *express_arithmetic(EmitWriter *writer, LLVMOpcode opcode, IrValue left, IrValue right) {
    IrType type = LLVMTypeOf(left);
    if (opcode == LLVMAdd && is_small_constant(right) && LLVMConstIntGetSExtValue(right) < 0)
        return truncate_result(writer, type, format_infix(writer, left, "-", LLVMConstNeg(right)));
    if (opcode != LLVMMul)
        return truncate_result(writer, type,
                               format_infix(writer, left, opcode == LLVMAdd ? "+" : "-", right));
    const char *product = format_infix(writer, left, "*", right);
    return truncate_result(writer, type,
                           type_get_container_bits(type) < writer->int_bits
                               ? TEXT(writer, "1u * %s", product)
                               : product);
}

static const char *compare_integers(EmitWriter *writer, LLVMIntPredicate predicate, IrValue left,
                                    IrValue right) {
    static const char *const signs[] = {"==", "!=", ">", ">=", "<", "<=", ">", ">=", "<", "<="};
    const char *sign = signs[predicate - LLVMIntEQ];
    if (type_is_wide(LLVMTypeOf(left)))
        return wide_format_comparison(writer, left, sign, right, predicate >= LLVMIntSGT);
    if (predicate >= LLVMIntSGT)
        return format_signed_infix(writer, left, sign, right);
    // C orders only pointers into one object, and compilers warn of testing a known address.
    if (!ir_is_pointer(left) ||
        (predicate <= LLVMIntNE && !LLVMIsAConstant(left) && !LLVMIsAGetElementPtrInst(left)))
        return format_infix(writer, left, sign, right);
    const char *first = format_cast(writer, "uintptr_t", express(writer, left));
    return TEXT(writer, "%s %s %s", first, sign,
                format_cast(writer, "uintptr_t", express(writer, right)));
}

const char *express_negated(EmitWriter *writer, IrValue condition) {
    static const LLVMIntPredicate opposites[] = {LLVMIntNE,  LLVMIntEQ,  LLVMIntULE, LLVMIntULT,
                                                 LLVMIntUGE, LLVMIntUGT, LLVMIntSLE, LLVMIntSLT,
                                                 LLVMIntSGE, LLVMIntSGT};
    if (!LLVMIsAICmpInst(condition) || !g_hash_table_contains(writer->body->folded, condition))
        return TEXT(writer, "!%s", express_operand(writer, condition));
    return compare_integers(writer, opposites[LLVMGetICmpPredicate(condition) - LLVMIntEQ],
                            LLVMGetOperand(condition, 0), LLVMGetOperand(condition, 1));
}

// A predicate is a set of outcomes, so one that holds for NaN is the negation of one that does not.
static const char *compare_reals(EmitWriter *writer, LLVMRealPredicate predicate, IrValue left,
                                 IrValue right) {
    static const char *const signs[] = {[LLVMRealOEQ] = "==", [LLVMRealOGT] = ">",
                                        [LLVMRealOGE] = ">=", [LLVMRealOLT] = "<",
                                        [LLVMRealOLE] = "<=", [LLVMRealUNE] = "!="};
    if (predicate == LLVMRealPredicateFalse)
        return "false";
    if (predicate == LLVMRealONE || predicate == LLVMRealUNO) {
        const char *name =
            helper_require(writer, predicate == LLVMRealONE ? "is_less_or_greater" : "is_unordered",
                           LLVMTypeOf(left));
        const char *first = express(writer, left);
        return TEXT(writer, "%s(%s, %s)", name, first, express(writer, right));
    }
    if (predicate < G_N_ELEMENTS(signs) && signs[predicate])
        return format_infix(writer, left, signs[predicate], right);
    return TEXT(writer, "!%s",
                express_group(
                    writer, compare_reals(writer, LLVMRealPredicateTrue - predicate, left, right)));
}

static const char *real_to_integer(EmitWriter *writer, IrValue real, IrType type, bool is_signed) {
    IrType from = LLVMTypeOf(real);
    double end = ldexp(1, (int)type_get_bits(type) - is_signed);
    const char *text = TEXT(writer, "%s(%s, %s, %s)", helper_require(writer, "within", from),
                            express(writer, real),
                            constant_format(writer, LLVMConstReal(from, is_signed ? -end : 0)),
                            constant_format(writer, LLVMConstReal(from, end)));
    return express_converted(
        writer, type,
        format_cast(writer,
                    is_signed ? type_get_signed_name(writer, type) : type_get_name(writer, type),
                    text));
}

static const char *pointer_to_integer(EmitWriter *writer, IrValue pointer, IrType type) {
    if (LLVMIsAGlobalVariable(pointer) && g_str_has_prefix(ir_get_name(pointer), SLOT_SYMBOL))
        return names_get(writer, pointer);
    const char *address = LLVMIsAFunction(pointer) && !call_get_library_helper(pointer)
                              ? names_get(writer, pointer)
                              : express(writer, pointer);
    return express_converted(writer, type, format_cast(writer, "uintptr_t", address));
}

static const char *format_conversion(EmitWriter *writer, LLVMOpcode opcode, IrValue value,
                                     IrType type) {
    switch (opcode) {
    case LLVMTrunc:
        return express_converted(writer, type, express(writer, value));
    case LLVMSExt:
        return express_converted(writer, type, format_signed(writer, value));
    case LLVMSIToFP:
        return format_cast(writer, type_get_name(writer, type), format_signed(writer, value));
    case LLVMFPToSI:
    case LLVMFPToUI:
        return real_to_integer(writer, value, type, opcode == LLVMFPToSI);
    case LLVMPtrToInt:
        return pointer_to_integer(writer, value, type);
    case LLVMIntToPtr:
        return format_cast(writer, "char *",
                           format_cast(writer, "uintptr_t", express(writer, value)));
    case LLVMAddrSpaceCast:
        return express(writer, value);
    case LLVMZExt:
    case LLVMUIToFP:
    case LLVMFPExt:
    case LLVMFPTrunc:
        return format_cast(writer, type_get_name(writer, type), express(writer, value));
    default:
        return emit_reject(writer, "this operation");
    }
}

static const char *format_member(EmitWriter *writer, IrValue extraction) {
    const char *text = express_operand(writer, LLVMGetOperand(extraction, 0));
    if (LLVMIsAExtractElementInst(extraction))
        text =
            TEXT(writer, "%s.m%llu", text, LLVMConstIntGetZExtValue(LLVMGetOperand(extraction, 1)));
    else
        for (unsigned i = 0; i < LLVMGetNumIndices(extraction); i++)
            text = TEXT(writer, "%s.m%u", text, LLVMGetIndices(extraction)[i]);
    IrType type = LLVMTypeOf(extraction);
    return type_has_spare_bits(type) ? express_converted(writer, type, text) : text;
}

static const char *format_select(EmitWriter *writer, IrValue condition, IrValue yes, IrValue no) {
    IrType bit = writer->ir->bit;
    if (no == LLVMConstNull(bit))
        return format_infix(writer, condition, "&&", yes);
    if (yes == LLVMConstAllOnes(bit))
        return format_infix(writer, condition, "||", no);
    const char *first = format_infix(writer, condition, "?", yes);
    return TEXT(writer, "%s : %s", first, express_operand(writer, no));
}

const char *express_compute(EmitWriter *writer, IrValue operation) {
    static const char *const signs[] = {
        [LLVMFAdd] = "+", [LLVMFSub] = "-", [LLVMFMul] = "*",  [LLVMFDiv] = "/", [LLVMUDiv] = "/",
        [LLVMURem] = "%", [LLVMSDiv] = "/", [LLVMSRem] = "%",  [LLVMAnd] = "&",  [LLVMOr] = "|",
        [LLVMXor] = "^",  [LLVMShl] = "<<", [LLVMLShr] = ">>", [LLVMAShr] = ">>"};
    LLVMOpcode opcode = LLVMIsAConstantExpr(operation) ? LLVMGetConstOpcode(operation)
                                                       : LLVMGetInstructionOpcode(operation);
    IrType type = LLVMTypeOf(operation);
    IrValue left = LLVMGetOperand(operation, 0);
    IrValue right = LLVMGetNumOperands(operation) > 1 ? LLVMGetOperand(operation, 1) : nullptr;
    bool only_moves = opcode == LLVMFreeze || opcode == LLVMSelect || opcode == LLVMLoad ||
                      opcode == LLVMExtractValue || opcode == LLVMExtractElement;
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind && !only_moves)
        return emit_reject(writer, "this operation on vectors");
    if ((type_is_wide(type) || type_is_wide(LLVMTypeOf(left))) && !only_moves && opcode != LLVMICmp)
        return wide_format_operation(writer, opcode, operation);
    switch (opcode) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
        return express_arithmetic(writer, opcode, left, right);
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMUDiv:
    case LLVMURem:
        return format_infix(writer, left, signs[opcode], right);
    case LLVMSDiv:
    case LLVMSRem:
        return express_converted(writer, type,
                                 format_signed_infix(writer, left, signs[opcode], right));
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        return format_bitwise(writer, left, signs[opcode], right);
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr: {
        const char *first = (opcode == LLVMAShr ? format_signed : express_operand)(writer, left);
        const char *text =
            TEXT(writer, "%s %s %s", first, signs[opcode], format_shift_count(writer, right));
        return opcode == LLVMLShr
                   ? text
                   : (opcode == LLVMShl ? truncate_result : express_converted)(writer, type, text);
    }
    case LLVMFNeg:
        return TEXT(writer, "-(%s)", express(writer, left));
    case LLVMICmp:
        return compare_integers(writer, LLVMGetICmpPredicate(operation), left, right);
    case LLVMFCmp:
        return compare_reals(writer, LLVMGetFCmpPredicate(operation), left, right);
    case LLVMSelect:
        return format_select(writer, left, right, LLVMGetOperand(operation, 2));
    case LLVMFreeze:
        return express(writer, left);
    case LLVMExtractValue:
    case LLVMExtractElement:
        return format_member(writer, operation);
    case LLVMGetElementPtr:
        return memory_format_address(writer, operation, false);
    case LLVMLoad:
        return memory_format_load(writer, operation);
    case LLVMCall:
        return call_format_pure(writer, operation);
    default:
        return format_conversion(writer, opcode, left, type);
    }
}
