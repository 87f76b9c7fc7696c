// Decodes x86-64 and i386 instructions, as far as they touch the general registers, memory
// and the flow of control. Values are followed in 32 bits, which holds every address in the file.
#include "check/isa/x86_internal.h"

#include <string.h>

typedef struct {
    X86Fields fields;
    IsaInstruction *in;
    unsigned pointer_size; // 4 or 8
    unsigned size;         // of this instruction's operands
} X86Decoder;

#define ONE_OF(value, list) (memchr(list, (int)(value), sizeof(list) - 1) != nullptr)

static IsaOperand get_operand_address(X86Decoder *d) {
    const X86Fields *fields = &d->fields;
    IsaInstruction *in = d->in;
    if (fields->is_thread_local) {
        emit_clobber(in, TEMPORARY);
    } else if (fields->index != NO_REGISTER) {
        emit(in, UOP_MULTIPLY, TEMPORARY, reg(fields->index), constant(fields->scale));
        if (fields->base != NO_REGISTER)
            emit(in, UOP_ADD, TEMPORARY, reg(fields->base), reg(TEMPORARY));
    } else if (fields->base == NO_REGISTER) {
        emit_address(in, TEMPORARY, constant(fields->is_rip_relative ? in->address + in->size : 0));
    } else {
        return register_plus(fields->base, fields->displacement);
    }
    return register_plus(TEMPORARY, fields->displacement);
}

// Without a REX prefix, the byte registers 4 to 7 are the second bytes of registers 0 to 3.
static bool is_second_byte(const X86Decoder *d, unsigned number) {
    return d->size == 1 && !d->fields.has_rex && number >= 4;
}

static IsaOperand read_register(X86Decoder *d, unsigned number) {
    if (!is_second_byte(d, number))
        return reg(number);
    emit(d->in, UOP_OTHER, TEMPORARY_3, reg(number - 4), constant(0));
    return reg(TEMPORARY_3);
}

static bool write_register(X86Decoder *d, unsigned number, IsaOperand value) {
    if (is_second_byte(d, number))
        emit_update(d->in, number - 4, value);
    else if (d->size < 4)
        emit_extend(d->in, number, value, d->size);
    else
        emit_move(d->in, number, value);
    return true;
}

static IsaOperand read_operand(X86Decoder *d, MicroOpKind kind) {
    if (!d->fields.in_memory)
        return read_register(d, d->fields.rm);
    emit_load(d->in, kind, TEMPORARY_2, get_operand_address(d), d->size);
    return reg(TEMPORARY_2);
}

static bool write_operand(X86Decoder *d, IsaOperand value) {
    if (!d->fields.in_memory)
        return write_register(d, d->fields.rm, value);
    emit_store(d->in, get_operand_address(d), value, d->size);
    return true;
}

static IsaOperand emit_computed(X86Decoder *d, MicroOpKind kind, IsaOperand a, IsaOperand b) {
    emit(d->in, kind, TEMPORARY_2, a, b);
    return reg(TEMPORARY_2);
}

static IsaOperand emit_unknown(X86Decoder *d) {
    return emit_computed(d, UOP_OTHER, constant(0), constant(0));
}

// A value computed from the r/m operand and `other`.
static IsaOperand emit_derived(X86Decoder *d, IsaOperand other) {
    return emit_computed(d, UOP_OTHER, read_operand(d, UOP_LOAD), other);
}

static IsaOperand get_immediate(X86Decoder *d) {
    return d->fields.huge_immediate ? emit_unknown(d) : constant(d->fields.immediate);
}

static bool emit_push(X86Decoder *d, IsaOperand value) {
    unsigned size = d->fields.operand_size == 2 ? 2 : d->pointer_size;
    emit_store(d->in, register_plus(SP, -size), value, size);
    emit_move(d->in, SP, register_plus(SP, -size));
    return d->in->preserves_flags = true;
}

static IsaOperand emit_pop(X86Decoder *d) {
    d->size = d->fields.operand_size == 2 ? 2 : d->pointer_size;
    emit_load(d->in, UOP_LOAD, TEMPORARY_2, reg(SP), d->size);
    emit_move(d->in, SP, register_plus(SP, d->size));
    return reg(TEMPORARY_2);
}

static IsaCondition decode_condition(unsigned code) {
    static const IsaCondition even[] = {IF_OTHER, IF_BELOW, IF_EQUAL, IF_NOT_ABOVE,
                                        IF_OTHER, IF_OTHER, IF_LESS,  IF_NOT_GREATER};
    return even[code % 16 / 2] ^ code % 2;
}

static uint32_t get_relative_target(const X86Decoder *d) {
    return d->in->address + d->in->size + d->fields.immediate;
}

// ADD, OR, ADC, SBB, AND, SUB, XOR and CMP. Returns false if there is no result to write.
static bool emit_arithmetic(X86Decoder *d, unsigned operation, IsaOperand left, IsaOperand right) {
    enum {
        SUB = 5,
        XOR,
        CMP
    };
    static const MicroOpKind kinds[] = {UOP_ADD, UOP_OR,       UOP_OTHER, UOP_OTHER,
                                        UOP_AND, UOP_SUBTRACT, UOP_OTHER};
    if (operation == CMP)
        emit_compare(d->in, left, right);
    else if (operation >= SUB && left.reg == right.reg)
        emit_move(d->in, TEMPORARY_2, constant(0));
    else
        emit_computed(d, kinds[operation], left, right);
    return operation != CMP;
}

static bool decode_first_rows(X86Decoder *d) {
    unsigned opcode = d->fields.opcode, operation = opcode / 8, number = d->fields.reg;
    IsaOperand result = reg(TEMPORARY_2);
    if (opcode % 8 >= 6)
        return false;
    if (opcode % 8 >= 4)
        return !emit_arithmetic(d, operation, reg(AX), get_immediate(d)) ||
               write_register(d, AX, result);
    IsaOperand other = read_operand(d, UOP_LOAD), own = read_register(d, number);
    if (opcode % 8 >= 2)
        return !emit_arithmetic(d, operation, own, other) || write_register(d, number, result);
    return !emit_arithmetic(d, operation, other, own) || write_operand(d, result);
}

static bool decode_exchange(X86Decoder *d) {
    emit_move(d->in, TEMPORARY_3, read_operand(d, UOP_LOAD));
    write_operand(d, read_register(d, d->fields.reg));
    return write_register(d, d->fields.reg, reg(TEMPORARY_3));
}

static bool decode_string_operation(X86Decoder *d) {
    constexpr int MOVS = 0xa4;
    constexpr int STOS = 0xaa;
    constexpr int LODS = 0xac;
    unsigned opcode = d->fields.opcode & ~1U;
    IsaInstruction *in = d->in;
    emit(in, UOP_MULTIPLY, TEMPORARY, emit_unknown(d), constant(d->size));
    emit(in, UOP_ADD, SI, reg(SI), opcode == STOS ? constant(0) : reg(TEMPORARY));
    emit(in, UOP_ADD, DI, reg(DI), opcode == LODS ? constant(0) : reg(TEMPORARY));
    if (opcode == MOVS || opcode == LODS)
        emit_load(in, UOP_LOAD, opcode == MOVS ? TEMPORARY_2 : AX, reg(SI), d->size);
    if (opcode == MOVS || opcode == STOS)
        emit_store(in, reg(DI), reg(opcode == MOVS ? TEMPORARY_2 : AX), d->size);
    if (d->fields.prefix > 0x66)
        emit_clobber(in, CX);
    return true;
}

static bool decode_shift(X86Decoder *d) {
    constexpr int LEFT = 4;
    unsigned amount = d->fields.opcode < 0xd0 ? d->fields.immediate % 64 : 1;
    IsaOperand value = read_operand(d, UOP_LOAD);
    if (d->fields.reg % 8 == LEFT && d->fields.opcode < 0xd2 && amount < 16)
        return write_operand(d, emit_computed(d, UOP_MULTIPLY, value, constant(1U << amount)));
    return write_operand(d, emit_computed(d, UOP_OTHER, value, constant(0)));
}

static bool decode_unary_group(X86Decoder *d) {
    enum {
        NOT = 2,
        NEG,
        DIV = 6
    };
    unsigned operation = d->fields.reg % 8;
    if (operation == NOT || operation == NEG)
        return write_operand(d, emit_computed(d, UOP_SUBTRACT, constant(operation == NOT ? ~0U : 0),
                                              read_operand(d, UOP_LOAD)));
    if (operation < NOT) // TEST
        return true;
    IsaOperand result = emit_derived(d, reg(AX));
    if (operation >= DIV && d->size > 1)
        emit_update(d->in, result.reg, reg(DX));
    emit(d->in, UOP_OTHER, AX, result, constant(0));
    if (d->size > 1)
        emit(d->in, UOP_OTHER, DX, result, constant(0));
    return true;
}

static bool decode_last_group(X86Decoder *d) {
    enum {
        INC,
        DEC,
        CALL,
        JMP = 4,
        PUSH = 6
    };
    unsigned operation = d->fields.reg % 8;
    if (operation <= DEC)
        return write_operand(d, displace(read_operand(d, UOP_LOAD), operation == INC ? 1 : -1U));
    d->size = d->pointer_size;
    IsaOperand value = read_operand(d, UOP_LOAD);
    if (d->fields.opcode != 0xff || operation % 2)
        return false;
    return operation == PUSH ? emit_push(d, value)
                             : set_flow(d->in, operation == CALL ? FLOW_CALL : FLOW_JUMP, value);
}

static bool decode_moves(X86Decoder *d) {
    unsigned opcode = d->fields.opcode;
    d->in->preserves_flags = true;
    if (opcode >= 0xb0 && opcode < 0xc0) {
        d->size = opcode < 0xb8 ? 1 : d->fields.operand_size;
        return write_register(d, d->fields.reg, get_immediate(d));
    }
    if (opcode >= 0xc6)
        return d->fields.reg % 8 == 0 && write_operand(d, get_immediate(d));
    if (opcode >= 0xa0) { // to or from an absolute address
        d->fields.in_memory = true;
        d->fields.displacement = d->fields.immediate;
        d->fields.reg = AX;
        opcode ^= 2;
    }
    if (opcode & 2)
        return write_register(d, d->fields.reg, read_operand(d, UOP_LOAD));
    return write_operand(d, read_register(d, d->fields.reg));
}

static bool decode_control(X86Decoder *d) {
    IsaInstruction *in = d->in;
    switch (d->fields.opcode) {
    case 0xc2:
    case 0xc3:
        in->popped_argument_bytes = d->fields.immediate;
        set_flow(in, FLOW_RETURN, emit_pop(d));
        emit_move(in, SP, register_plus(SP, in->popped_argument_bytes));
        return true;
    case 0xc8: // ENTER
        emit_push(d, reg(BP));
        emit_move(in, BP, reg(SP));
        emit_move(in, SP, register_plus(SP, -get_bits(d->fields.immediate, 0, 16)));
        return d->fields.immediate >> 16 == 0;
    case 0xc9: // LEAVE
        emit_move(in, SP, reg(BP));
        return write_register(d, BP, emit_pop(d));
    case 0xe8:
        if (d->fields.immediate)
            return set_flow(in, FLOW_CALL, constant(get_relative_target(d)));
        emit_address(in, TEMPORARY, constant(get_relative_target(d)));
        return emit_push(d, reg(TEMPORARY));
    case 0xe9:
    case 0xeb:
        in->preserves_flags = true;
        return set_flow(in, FLOW_JUMP, constant(get_relative_target(d)));
    case 0xcf:
        return set_flow(in, FLOW_TRAP_RETURN, constant(0));
    default: // LOOP and JCXZ
        emit_clobber(in, CX);
        return set_branch(in, IF_OTHER, get_relative_target(d));
    }
}

// i386 compilers copy 8 bytes through the x87 registers, so those belong to the vector pool too.
static bool decode_x87(X86Decoder *d) {
    // For the odd opcodes, by ModRM's register field. The even ones are arithmetic.
    static const uint8_t sizes[4][8] = {{4, 0, 4, 4, 28, 2, 28, 2},
                                        {4, 4, 4, 4, 0, 10, 0, 10},
                                        {8, 8, 8, 8, 108, 0, 108, 2},
                                        {2, 2, 2, 2, 10, 8, 10, 8}};
    unsigned opcode = d->fields.opcode, operation = d->fields.reg % 8;
    bool loads = operation == 0 || operation == 4 || operation == 5;
    if (!d->fields.in_memory && opcode == 0xdf && operation == 4) // FNSTSW
        emit_clobber(d->in, AX);
    if (d->fields.in_memory && opcode % 2)
        emit_pool_transfer(d->in, loads, VECTOR_POOL, get_operand_address(d),
                           sizes[opcode % 8 / 2][operation], d->pointer_size);
    return true;
}

static bool decode_other_one_byte(X86Decoder *d) {
    unsigned opcode = d->fields.opcode, number = d->fields.reg;
    IsaInstruction *in = d->in;
    switch (opcode) {
    case 0x63: // MOVSXD
        d->size = 4;
        in->preserves_flags = true;
        return d->pointer_size == 8 && write_register(d, number, read_operand(d, UOP_LOAD_SIGNED));
    case 0x68:
    case 0x6a:
        return emit_push(d, get_immediate(d));
    case 0x69:
    case 0x6b:
        return write_register(
            d, number, emit_computed(d, UOP_MULTIPLY, read_operand(d, UOP_LOAD), get_immediate(d)));
    case 0x8c:
        return write_operand(d, emit_unknown(d));
    case 0x8d: // LEA
        in->preserves_flags = true;
        in->is_padding = d->fields.base == number && d->fields.index == NO_REGISTER &&
                         d->fields.displacement == 0;
        return d->fields.in_memory && write_register(d, number, get_operand_address(d));
    case 0x8f:
        return write_operand(d, emit_pop(d));
    case 0x99:
        emit_clobber(in, DX);
        return true;
    case 0x9c:
        return emit_push(d, emit_unknown(d));
    case 0x9d:
        emit_pop(d);
        return true;
    default:
        if (ONE_OF(opcode, "\x9f\xcd\xd4\xd5\xd7\xe4\xe5\xec\xed"))
            emit_clobber(in, AX);
        // HLT and INT3 follow calls that cannot return, but a program goes on after either.
        in->is_padding = opcode == 0xf4 || opcode == 0xcc;
        return !ONE_OF(opcode, "\x60\x61\x6c\x6d\x6e\x6f");
    }
}

static bool decode_one_byte(X86Decoder *d) {
    unsigned opcode = d->fields.opcode, number = d->fields.reg;
    bool has_byte_form = opcode < 0x40 || (opcode >= 0x80 && opcode < 0x8c) || opcode >= 0xa0;
    d->size = has_byte_form && opcode % 2 == 0 ? 1 : d->fields.operand_size;
    if (opcode < 0x40)
        return decode_first_rows(d);
    if (d->pointer_size == 8 && (opcode < 0x50 || opcode == 0xd5)) // a second REX, or APX's REX2
        return false;
    if (opcode < 0x50)
        return write_register(d, number, register_plus(number, opcode < 0x48 ? 1 : -1U));
    if (opcode < 0x60)
        return opcode < 0x58 ? emit_push(d, reg(number)) : write_register(d, number, emit_pop(d));
    if (opcode / 16 == 7)
        return set_branch(d->in, decode_condition(opcode), get_relative_target(d));
    if (opcode / 4 == 0x80 / 4)
        return !emit_arithmetic(d, number % 8, read_operand(d, UOP_LOAD), get_immediate(d)) ||
               write_operand(d, reg(TEMPORARY_2));
    if (opcode / 8 == 0x90 / 8 && number == AX)
        return d->in->is_padding = d->in->preserves_flags = true;
    if (opcode / 8 == 0x90 / 8 || opcode / 2 == 0x86 / 2)
        return decode_exchange(d);
    if (opcode / 16 == 0xb || ONE_OF(opcode, "\x88\x89\x8a\x8b\xa0\xa1\xa2\xa3\xc6\xc7"))
        return decode_moves(d);
    if (ONE_OF(opcode, "\xa4\xa5\xa6\xa7\xaa\xab\xac\xad\xae\xaf"))
        return decode_string_operation(d);
    if (ONE_OF(opcode, "\xc0\xc1\xd0\xd1\xd2\xd3"))
        return decode_shift(d);
    if (ONE_OF(opcode, "\xc2\xc3\xc8\xc9\xcf\xe0\xe1\xe2\xe3\xe8\xe9\xeb"))
        return decode_control(d);
    if (opcode / 8 == 0xd8 / 8)
        return decode_x87(d);
    if (opcode / 2 == 0xf6 / 2)
        return decode_unary_group(d);
    return opcode >= 0xfe ? decode_last_group(d) : decode_other_one_byte(d);
}

static bool move_vector(X86Decoder *d, bool stores) {
    const X86Fields *fields = &d->fields;
    bool is_scalar = fields->opcode < 0x12 && fields->prefix > 0x66;
    unsigned size = is_scalar && fields->prefix == 0xf3 ? 4
                    : is_scalar || ONE_OF(fields->opcode, "\x12\x13\x16\x17\x7e\xd6")
                        ? 8
                        : fields->vector_size;
    emit_pool_transfer(d->in, !stores, VECTOR_POOL, get_operand_address(d), size, d->pointer_size);
    return true;
}

static bool emit_into_pool(X86Decoder *d) {
    emit_pool_write(d->in, VECTOR_POOL, read_operand(d, UOP_LOAD));
    return true;
}

static bool decode_widening_move(X86Decoder *d) {
    d->size = 1 + d->fields.opcode % 2;
    IsaOperand value = read_operand(d, d->fields.opcode & 8 ? UOP_LOAD_SIGNED : UOP_LOAD);
    emit(d->in, d->fields.in_memory ? UOP_MOVE : UOP_EXTEND, d->fields.reg, value, constant(0));
    d->in->ops[d->in->op_count - 1].size = d->size;
    return d->in->preserves_flags = true;
}

static bool decode_two_byte_vector(X86Decoder *d) {
    unsigned opcode = d->fields.opcode;
    d->size = MAX(d->size, 4);
    if (ONE_OF(opcode, "\x2a\x6e\xc4"))
        return emit_into_pool(d);
    if (opcode == 0x7e && d->fields.prefix != 0xf3)
        return write_operand(d, reg(VECTOR_POOL));
    if (ONE_OF(opcode, "\x50\xc5\xd7\x93") || (opcode / 2 == 0x2c / 2 && d->fields.prefix > 0x66))
        return write_register(d, d->fields.reg, emit_unknown(d));
    if (d->fields.in_memory && ONE_OF(opcode, "\x11\x13\x17\x29\x2b\x7f\xd6\xe7"))
        return move_vector(d, true);
    bool is_integer_arithmetic =
        (opcode > 0x70 && opcode < 0x74) || (opcode > 0xd0 && !ONE_OF(opcode, "\xd6\xef\xf0"));
    if (d->fields.in_memory &&
        (opcode >= 0x60 ? opcode != 0xae : opcode / 8 == 0x10 / 8 || opcode == 0x28))
        move_vector(d, false);
    // PXOR of a register with itself is the usual way to make zeros.
    if (is_integer_arithmetic || (opcode == 0xef && d->fields.rm != d->fields.reg))
        emit_pool_arithmetic(d->in, VECTOR_POOL, constant(0));
    return true;
}

// CMPXCHG8B and CMPXCHG16B.
static bool decode_double_compare_exchange(X86Decoder *d) {
    emit_move(d->in, TEMPORARY, get_operand_address(d));
    for (unsigned half = 0; half < 2; half++) {
        IsaOperand at = register_plus(TEMPORARY, half * d->size);
        emit_load(d->in, UOP_LOAD, half ? DX : AX, at, d->size);
        emit_store(d->in, at,
                   emit_computed(d, UOP_SELECT, reg(half ? DX : AX), reg(half ? CX : BX)), d->size);
    }
    return true;
}

static bool decode_two_byte(X86Decoder *d) {
    unsigned opcode = d->fields.opcode, number = d->fields.reg;
    IsaInstruction *in = d->in;
    if (d->fields.has_vex)
        return decode_two_byte_vector(d);
    if (opcode / 16 == 8)
        return set_branch(in, decode_condition(opcode), get_relative_target(d));
    if (opcode / 16 == 4 || opcode == 0xaf)
        return write_register(d, number,
                              emit_computed(d, opcode == 0xaf ? UOP_MULTIPLY : UOP_SELECT,
                                            reg(number), read_operand(d, UOP_LOAD)));
    if (ONE_OF(opcode, "\xb6\xb7\xbe\xbf"))
        return decode_widening_move(d);
    if (opcode / 16 == 9 || opcode == 0xb0 || opcode == 0xc0)
        d->size = 1;
    if (ONE_OF(opcode, "\xb0\xb1\xc0\xc1")) { // CMPXCHG and XADD
        emit_move(in, TEMPORARY_3, read_operand(d, UOP_LOAD));
        write_operand(d, emit_computed(d, opcode < 0xc0 ? UOP_SELECT : UOP_ADD, reg(number),
                                       reg(TEMPORARY_3)));
        return write_register(d, opcode < 0xc0 ? AX : number, reg(TEMPORARY_3));
    }
    if (opcode == 0xc7 && d->fields.in_memory && number % 8 == 1)
        return decode_double_compare_exchange(d);
    // SETcc, and reads of control registers, segment bases, the shadow stack and random numbers.
    bool reads_state = opcode == 0xc7 ||
                       (d->fields.prefix == 0xf3 && number % 8 < 2 && ONE_OF(opcode, "\x1e\xae"));
    if (opcode / 16 == 9 || opcode / 2 == 0x20 / 2 || (reads_state && !d->fields.in_memory))
        return write_operand(d, emit_unknown(d));
    if (ONE_OF(opcode, "\xa4\xa5\xab\xac\xad\xb3\xbb")) // double shifts, and writes of a bit
        return write_operand(d, emit_derived(d, reg(number)));
    if (opcode == 0xba && number % 8 != 4)
        return write_operand(d, emit_derived(d, constant(0)));
    if (opcode / 8 == 0xc8 / 8) // BSWAP
        return write_register(d, number, emit_computed(d, UOP_OTHER, reg(number), constant(0)));
    if (ONE_OF(opcode, "\x02\x03\xb8\xbc\xbd"))
        return write_register(d, number, emit_unknown(d));
    if (ONE_OF(opcode, "\x01\x05\x31\x32\x33\x34\xa2")) {
        emit_clobber(in, AX);
        for (unsigned other = CX; other <= (opcode == 0xa2 ? BX : DX); other++)
            emit(in, UOP_SELECT, other, reg(other), reg(AX));
    }
    if (opcode == 0xc3)
        return write_operand(d, reg(number));
    if (ONE_OF(opcode, "\x0b\xb9\xff"))
        return set_flow(in, FLOW_TRAP, constant(0));
    in->is_padding = in->preserves_flags = opcode == 0x1f;
    return !ONE_OF(opcode, "\x07\x35\xa0\xa1\xa8\xa9\xb2") && decode_two_byte_vector(d);
}

// MOVBE, CRC32, ADX and BMI.
static bool decode_bit_manipulation(X86Decoder *d) {
    const X86Fields *fields = &d->fields;
    if (fields->opcode == 0xf1 && !fields->has_vex && fields->prefix != 0xf2)
        return write_operand(d, emit_computed(d, UOP_OTHER, reg(fields->reg), constant(0)));
    bool is_mulx = fields->has_vex && fields->opcode == 0xf6;
    IsaOperand result = emit_derived(d, reg(is_mulx           ? DX
                                            : fields->has_vex ? fields->vex_reg
                                                              : fields->reg));
    if (!fields->has_vex || fields->opcode != 0xf3)
        emit(d->in, UOP_OTHER, fields->reg, result, constant(0));
    if (is_mulx || (fields->has_vex && fields->opcode == 0xf3))
        emit(d->in, UOP_OTHER, fields->vex_reg, result, constant(0));
    return true;
}

static bool decode_three_byte(X86Decoder *d) {
    unsigned opcode = d->fields.opcode;
    bool has_immediate = d->fields.map == 3;
    d->size = MAX(d->size, 4);
    if (opcode >= 0xf0)
        return decode_bit_manipulation(d);
    if (has_immediate && opcode / 4 == 0x14 / 4)
        return write_operand(d, reg(VECTOR_POOL));
    if (has_immediate ? ONE_OF(opcode, "\x20\x22") : ONE_OF(opcode, "\x7a\x7b\x7c"))
        return emit_into_pool(d);
    if (has_immediate && opcode / 4 == 0x60 / 4)
        emit_clobber(d->in, CX);
    if (!has_immediate && ONE_OF(opcode, "\x90\x91\x92\x93\xa0\xa1\xa2\xa3"))
        return false; // gather and scatter
    if (!d->fields.in_memory)
        return true;
    // Masked stores and extractions keep part of what the memory held.
    bool stores = has_immediate ? ONE_OF(opcode, "\x19\x1b\x1d\x39\x3b")
                                : ONE_OF(opcode, "\x2e\x2f\x63\x8a\x8b\x8e");
    if (has_immediate && stores)
        d->fields.vector_size = opcode % 16 == 0xb ? 32 : 16;
    return move_vector(d, false) && (!stores || move_vector(d, true));
}

static bool decode(const Isa *isa, const uint8_t *bytes, size_t available, IsaInstruction *in) {
    X86Decoder d = {.in = in, .pointer_size = isa->pointer_size};
    if (!x86_parse_fields(bytes, available, isa->pointer_size == 8, &d.fields))
        return false;
    in->size = d.fields.length;
    in->link = NO_REGISTER;
    d.size = d.fields.operand_size;
    return d.fields.map == 0   ? decode_one_byte(&d)
           : d.fields.map == 1 ? decode_two_byte(&d)
                               : decode_three_byte(&d);
}

#define X86                                                                                        \
    .architecture = ISA_X86, .decode = decode, .register_count = VECTOR_POOL + 1, .sp = SP,        \
    .link = NO_REGISTER, .alignment = 16, .result_count = 2, .results = {AX, DX}

const Isa isa_i386 = {
    X86,
    .name = "i386",
    .pointer_size = 4,
    .return_address_size = 4,
    .callee_saved = 1 << BX | 1 << BP | 1 << SI | 1 << DI | 1 << VECTOR_POOL,
    .argument_count = 3,
    .arguments = {AX, DX, CX},
};

const Isa isa_x86_64 = {
    X86,
    .name = "x86-64",
    .pointer_size = 8,
    .return_address_size = 8,
    .red_zone = 128,
    .callee_saved = 1 << BX | 1 << BP | 0xf000 | 1 << VECTOR_POOL,
    .argument_count = 7,
    .arguments = {DI, SI, DX, CX, 8, 9, 10},
};
