// The instructions that compute. ACC has 64 bits: it holds a narrower integer with its sign
// extended, and a real number as its IEEE bits.
#include "lab/machine/internal.h"

static float single_from_bits(int64_t bits) {
    uint32_t low = bits;
    float single;
    memcpy(&single, &low, sizeof single);
    return single;
}

static int64_t single_to_bits(float single) {
    int32_t bits;
    memcpy(&bits, &single, sizeof bits);
    return bits;
}

// `order` is below, at or above zero.
static bool satisfies(IsaOperation operation, int order) {
    switch (operation) {
    case OP_EQUAL:
        return order == 0;
    case OP_UNEQUAL:
        return order != 0;
    case OP_LESS:
        return order < 0;
    case OP_AT_MOST:
        return order <= 0;
    case OP_GREATER:
        return order > 0;
    default:
        return order >= 0;
    }
}

// A float result is the double result rounded once more, which is exact for these four operations.
static int64_t apply_real(IsaOpcode opcode, int64_t acc, int64_t operand) {
    bool single = opcode.width == AS_FLOAT;
    double left = single ? single_from_bits(acc) : real_from_bits(acc);
    double right = single ? single_from_bits(operand) : real_from_bits(operand);
    double result;
    switch (opcode.operation) {
    case OP_ADD:
        result = left + right;
        break;
    case OP_SUBTRACT:
        result = left - right;
        break;
    case OP_MULTIPLY:
        result = left * right;
        break;
    case OP_DIVIDE:
        result = left / right;
        break;
    case OP_TO_DOUBLE:
        return real_to_bits(left);
    case OP_TO_FLOAT:
        return single_to_bits(left);
    default:
        if (__builtin_isunordered(left, right))
            return opcode.operation == OP_UNEQUAL;
        return satisfies(opcode.operation, (left > right) - (left < right));
    }
    return single ? single_to_bits(result) : real_to_bits(result);
}

// The integer type that an instruction works in.
typedef struct {
    int bits;
    bool is_signed;
} IntegerType;

static int64_t widen(IntegerType type, int64_t value) {
    return type.bits == 64 ? value : type.is_signed ? (int32_t)value : (int64_t)(uint32_t)value;
}

static int64_t add_or_multiply(LabMachine *machine, IsaOpcode opcode, IntegerType type,
                               int64_t left, int64_t right) {
    int64_t result;
    bool overflow = opcode.operation == OP_ADD ? __builtin_add_overflow(left, right, &result)
                    : opcode.operation == OP_SUBTRACT
                        ? __builtin_sub_overflow(left, right, &result)
                        : __builtin_mul_overflow(left, right, &result);
    if (!overflow && result == widen(type, result))
        return result;
    // The course's numbers have no limit, so wraparound would be a wrong answer.
    if (opcode.width == AS_WORD && type.bits == 64)
        machine_fault(machine, "overflow: the result does not fit in a cell of 64 bits");
    if (machine->statement && machine->statement->marks & MARK_SIGNED)
        machine_warn(machine, "signed overflow: the result does not fit in %d bits, and wraps%s",
                     type.bits,
                     type.bits == 32 ? " (a long has 32 bits here, a long long 64)" : "");
    return result;
}

static int64_t divide(LabMachine *machine, bool remainder, IntegerType type, int64_t left,
                      int64_t right) {
    if (right == 0)
        machine_fault(machine, "division by zero");
    if (!type.is_signed)
        return (int64_t)(remainder ? (uint64_t)left % right : (uint64_t)left / right);
    if (right == -1 && left == (type.bits == 32 ? INT32_MIN : INT64_MIN))
        machine_fault(machine, "overflow: %" PRId64 " / -1 does not fit in %d bits", left,
                      type.bits);
    return remainder ? left % right : left / right;
}

static int64_t truncate_real(LabMachine *machine, IntegerType type, double real) {
    double span = type.bits == 32 ? 0x1p32 : 0x1p64, whole = __builtin_trunc(real);
    if (!(type.is_signed ? whole >= -span / 2 && whole < span / 2 : whole >= 0 && whole < span))
        machine_fault(machine, "overflow: %g does not fit in %s integer of %d bits", real,
                      type.is_signed ? "an" : "an unsigned", type.bits);
    return type.is_signed ? (int64_t)whole : (int64_t)(uint64_t)whole;
}

static int64_t apply_integer(LabMachine *machine, IsaOpcode opcode, IntegerType type,
                             int64_t operand) {
    int64_t left = widen(type, machine->acc), right = widen(type, operand);
    int count = right & (type.bits - 1);
    switch (opcode.operation) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
        return add_or_multiply(machine, opcode, type, left, right);
    case OP_DIVIDE:
    case OP_REMAINDER:
        return divide(machine, opcode.operation == OP_REMAINDER, type, left, right);
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_SHIFT_LEFT:
        return (int64_t)((uint64_t)left << count);
    case OP_SHIFT_RIGHT:
        return type.is_signed ? left >> count : (int64_t)((uint64_t)left >> count);
    case OP_ADVANCE:
        return isa_bytes_to_pointer(isa_pointer_to_bytes(left) + right);
    case OP_ROTATE:
        return (int32_t)((uint32_t)left << (count & 31) | (uint32_t)left >> (-count & 31));
    case OP_TRUNCATE:
        return truncate_real(machine, type, real_from_bits(machine->acc));
    default:
        if (opcode.width == AS_POINTER) {
            left = isa_pointer_to_bytes(left);
            right = isa_pointer_to_bytes(right);
        }
        bool less = type.is_signed ? left < right : (uint64_t)left < (uint64_t)right;
        return satisfies(opcode.operation, less ? -1 : left != right);
    }
}

int64_t arithmetic_apply(LabMachine *machine, IsaOpcode opcode, int64_t operand) {
    IsaWidth width = opcode.width;
    if (width == AS_DOUBLE || width == AS_FLOAT)
        return apply_real(opcode, machine->acc, operand);
    IntegerType type = {isa_count_cells(width) == 2 ? 64 : machine->assembly->bits,
                        width == AS_WORD || width == AS_LONG};
    int64_t whole = widen(type, machine->acc);
    int dropped = -(uint64_t)operand & 63;
    switch (opcode.operation) {
    case OP_SIGNED:
        return (int64_t)((uint64_t)machine->acc << dropped) >> dropped;
    case OP_UNSIGNED:
        return (int64_t)((uint64_t)machine->acc << dropped >> dropped);
    case OP_TO_DOUBLE:
        return real_to_bits(type.is_signed ? (double)whole : (double)(uint64_t)whole);
    case OP_TO_FLOAT:
        return single_to_bits(type.is_signed ? (float)whole : (float)(uint64_t)whole);
    default:
        return widen((IntegerType){type.bits, true}, apply_integer(machine, opcode, type, operand));
    }
}
