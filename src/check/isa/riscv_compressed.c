// Decodes the 16-bit instructions of RV32: C, Zcb, Zcmp and Zcmt.
#include "check/isa/riscv_internal.h"

constexpr unsigned A0 = 10;

// `form` is the top three bits of a compressed load or store.
static bool emit_compressed_transfer(IsaInstruction *in, unsigned form, unsigned number,
                                     IsaOperand at) {
    if (form % 4 != 2)
        return emit_float_transfer(in, form < 4, at, form % 4 == 1 ? 8 : 4);
    if (form < 4)
        emit_load(in, UOP_LOAD, get_destination(number), at, 4);
    else
        emit_store(in, at, read_register(number, 0), 4);
    return true;
}

// Zcb's loads and stores of bytes and halfwords.
static bool decode_narrow_transfer(IsaInstruction *in, uint32_t code) {
    unsigned size = 1 + get_bits(code, 10, 1), number = 8 + get_bits(code, 2, 3);
    bool loads = !get_bits(code, 11, 1), is_signed = size == 2 && get_bits(code, 6, 1);
    IsaOperand at = register_plus(8 + get_bits(code, 7, 3),
                                  get_bits(code, 5, 1) << 1 | (size == 1 && get_bits(code, 6, 1)));
    if (is_signed)
        emit_load(in, UOP_LOAD_SIGNED, number, at, size);
    else
        emit_transfer(in, loads, number, at, size);
    return !get_bits(code, 12, 1) && (loads || !is_signed);
}

static bool decode_quadrant_0(IsaInstruction *in, uint32_t code) {
    unsigned form = code >> 13, number = 8 + get_bits(code, 2, 3);
    if (code == 0)
        return set_flow(in, FLOW_TRAP, constant(0));
    if (form == 0) {
        emit_move(in, number,
                  register_plus(SP, get_bits(code, 11, 2) << 4 | get_bits(code, 7, 4) << 6 |
                                        get_bits(code, 6, 1) << 2 | get_bits(code, 5, 1) << 3));
        return get_bits(code, 5, 8) != 0;
    }
    if (form == 4)
        return decode_narrow_transfer(in, code);
    uint32_t offset = get_bits(code, 10, 3) << 3;
    offset |= form % 4 == 1 ? get_bits(code, 5, 2) << 6
                            : get_bits(code, 6, 1) << 2 | get_bits(code, 5, 1) << 6;
    return emit_compressed_transfer(in, form, number,
                                    register_plus(8 + get_bits(code, 7, 3), offset));
}

// Zcb's multiplication and unary operations.
static bool decode_extended_arithmetic(IsaInstruction *in, uint32_t code, unsigned to) {
    constexpr unsigned MUL = 2;
    constexpr unsigned UNARY = 3;
    constexpr unsigned NOT = 5;
    unsigned form = get_bits(code, 5, 2), operation = get_bits(code, 2, 3);
    if (form == MUL)
        emit(in, UOP_MULTIPLY, to, reg(to), reg(8 + operation));
    else if (operation == NOT)
        emit(in, UOP_SUBTRACT, to, constant(~0U), reg(to));
    else if (operation == 0) // as `andi`, of which it is the short form
        emit(in, UOP_AND, to, reg(to), constant(0xff));
    else
        emit_extend(in, to, reg(to), 1 + operation / 2);
    return form == MUL || (form == UNARY && (operation < 4 || operation == NOT));
}

static bool decode_compressed_arithmetic(IsaInstruction *in, uint32_t code, uint32_t small) {
    static const MicroOpKind with_constant[] = {UOP_SHIFT_RIGHT, UOP_OTHER, UOP_AND};
    static const MicroOpKind with_register[] = {UOP_SUBTRACT, UOP_XOR, UOP_OR, UOP_AND};
    unsigned to = 8 + get_bits(code, 7, 3), form = get_bits(code, 10, 2);
    if (form == 3 && get_bits(code, 12, 1))
        return decode_extended_arithmetic(in, code, to);
    if (form < 3)
        emit(in, with_constant[form], to, reg(to), constant(small));
    else
        emit(in, with_register[get_bits(code, 5, 2)], to, reg(to), reg(8 + get_bits(code, 2, 3)));
    return form == 2 || !get_bits(code, 12, 1);
}

static uint32_t get_compressed_jump_offset(uint32_t code) {
    return sign_extend(get_bits(code, 12, 1) << 11 | get_bits(code, 11, 1) << 4 |
                           get_bits(code, 9, 2) << 8 | get_bits(code, 8, 1) << 10 |
                           get_bits(code, 7, 1) << 6 | get_bits(code, 6, 1) << 7 |
                           get_bits(code, 3, 3) << 1 | get_bits(code, 2, 1) << 5,
                       12);
}

static bool decode_quadrant_1(IsaInstruction *in, uint32_t code) {
    unsigned to = get_bits(code, 7, 5), form = code >> 13;
    uint32_t sign = get_bits(code, 12, 1), small = sign_extend(sign << 5 | get_bits(code, 2, 5), 6);
    switch (form) {
    case 0:
    case 2:
        in->is_padding = to == 0;
        emit_move(in, get_destination(to), read_register(form == 0 ? to : 0, small));
        return true;
    case 1:
    case 5:
        return set_jump_and_link(in, form == 1,
                                 constant(in->address + get_compressed_jump_offset(code)));
    case 3: {
        uint32_t sixteens = sign << 5 | get_bits(code, 3, 2) << 3 | get_bits(code, 5, 1) << 2 |
                            get_bits(code, 2, 1) << 1 | get_bits(code, 6, 1);
        emit_move(in, get_destination(to),
                  to == SP ? register_plus(SP, 16 * sign_extend(sixteens, 6))
                           : constant(small << 12));
        return small != 0;
    }
    case 4:
        return decode_compressed_arithmetic(in, code, small);
    default: {
        uint32_t offset = sign << 8 | get_bits(code, 10, 2) << 3 | get_bits(code, 5, 2) << 6 |
                          get_bits(code, 3, 2) << 1 | get_bits(code, 2, 1) << 5;
        return set_compare_and_branch(in, reg(8 + to % 8), form == 6 ? IF_EQUAL : IF_NOT_EQUAL,
                                      constant(0), in->address + sign_extend(offset, 9));
    }
    }
}

static bool decode_quadrant_2(IsaInstruction *in, uint32_t code) {
    unsigned form = code >> 13, first = get_bits(code, 7, 5), second = get_bits(code, 2, 5);
    unsigned flag = get_bits(code, 12, 1), wrapped = form % 4 == 1 ? 3 : 2;
    if (form == 0) {
        emit(in, UOP_MULTIPLY, get_destination(first), read_register(first, 0),
             constant(1U << second));
        return !flag;
    }
    if (form < 4) {
        uint32_t offset =
            flag << 5 | second >> wrapped << wrapped | get_bits(second, 0, wrapped) << 6;
        return emit_compressed_transfer(in, form, first, register_plus(SP, offset));
    }
    if (form > 4) {
        uint32_t field = get_bits(code, 7, 6);
        uint32_t offset = field >> wrapped << wrapped | get_bits(field, 0, wrapped) << 6;
        return emit_compressed_transfer(in, form, second, register_plus(SP, offset));
    }
    if (second == 0)
        return first ? set_jump_and_link(in, flag, reg(first)) : (in->raises_exception = flag);
    emit(in, flag ? UOP_ADD : UOP_MOVE, get_destination(first), reg(second),
         read_register(first, 0));
    return true;
}

// The number of register s0 to s11.
static unsigned get_saved_register(unsigned index) {
    return index < 2 ? 8 + index : 16 + index;
}

static bool decode_push_or_pop(IsaInstruction *in, uint32_t code) {
    enum {
        PUSH,
        POP,
        POP_RETURN_ZERO,
        POP_RETURN
    };
    unsigned form = get_bits(code, 9, 2), list = get_bits(code, 4, 4);
    if (list < 4 || get_bits(code, 8, 1))
        return false;
    unsigned count = list == 15 ? 13 : list - 3; // ra, then s0 onward; s10 comes only with s11
    uint32_t size = 16 * ((count + 3) / 4 + get_bits(code, 2, 2));
    IsaOperand lowest = register_plus(SP, (form == PUSH ? 0 : size) - 4 * count);
    for (unsigned i = 0; i < count; i++)
        emit_transfer(in, form != PUSH, i ? get_saved_register(i - 1) : RA, displace(lowest, 4 * i),
                      4);
    emit_move(in, SP, register_plus(SP, form == PUSH ? -size : size));
    if (form == POP_RETURN_ZERO)
        emit_move(in, A0, constant(0));
    return form <= POP || set_flow(in, FLOW_RETURN, reg(RA));
}

// CM.MVSA01 and CM.MVA01S.
static bool decode_double_move(IsaInstruction *in, uint32_t code) {
    for (unsigned i = 0; i < 2; i++) {
        unsigned saved = get_saved_register(get_bits(code, i ? 2 : 7, 3));
        if (get_bits(code, 6, 1))
            emit_move(in, A0 + i, reg(saved));
        else
            emit_move(in, saved, reg(A0 + i));
    }
    return get_bits(code, 5, 1);
}

// CM.JT and CM.JALT.
static bool decode_table_jump(IsaInstruction *in, uint32_t code) {
    constexpr unsigned JVT = 0x17;
    constexpr unsigned FIRST_CALL_INDEX = 32;
    unsigned index = get_bits(code, 2, 8);
    emit(in, UOP_READ_SYSTEM, TEMPORARY, constant(0), constant(JVT));
    emit_load(in, UOP_LOAD, TEMPORARY, register_plus(TEMPORARY, 4 * index), 4);
    return set_jump_and_link(in, index < FIRST_CALL_INDEX ? 0 : RA, reg(TEMPORARY));
}

static bool decode_zcmp_or_zcmt(IsaInstruction *in, uint32_t code) {
    switch (get_bits(code, 10, 3)) {
    case 0:
        return decode_table_jump(in, code);
    case 3:
        return decode_double_move(in, code);
    case 6:
    case 7:
        return decode_push_or_pop(in, code);
    default:
        return false;
    }
}

bool riscv_decode_compressed(const Isa *isa, IsaInstruction *in, uint32_t code) {
    unsigned quadrant = code % 4, form = code >> 13;
    if (quadrant == 1)
        return decode_quadrant_1(in, code);
    if (form % 4 == 1 && isa->extension != RISCV_ZCD)
        return isa->extension == RISCV_ZCMP && quadrant == 2 && form == 5 &&
               decode_zcmp_or_zcmt(in, code);
    return quadrant == 0 ? decode_quadrant_0(in, code) : decode_quadrant_2(in, code);
}
