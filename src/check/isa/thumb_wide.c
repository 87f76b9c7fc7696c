// Decodes the 32-bit Thumb instructions of Armv7-M to Armv8.1-M that use core registers only.
// `first` and `second` are the two halfwords, in the order of the architecture manual.
#include "check/isa/thumb_internal.h"

static bool decode_table_branch(IsaInstruction *in, unsigned base, unsigned index, unsigned size) {
    emit(in, UOP_MULTIPLY, TEMPORARY, reg(index), constant(size));
    emit(in, UOP_ADD, TEMPORARY, reg(TEMPORARY), thumb_read_register(in, base));
    emit_load(in, UOP_LOAD, TEMPORARY, reg(TEMPORARY), size);
    emit(in, UOP_MULTIPLY, TEMPORARY, reg(TEMPORARY), constant(2));
    emit(in, UOP_ADD, TEMPORARY, reg(TEMPORARY), thumb_read_register(in, PC));
    return set_flow(in, FLOW_JUMP, reg(TEMPORARY));
}

static bool decode_exclusive(IsaInstruction *in, uint32_t first, uint32_t second) {
    unsigned base = get_bits(first, 0, 4), number = get_bits(second, 12, 4),
             form = get_bits(second, 4, 4);
    bool loads = get_bits(first, 4, 1), is_word_form = !get_bits(first, 7, 1);
    if (loads && !is_word_form && form < 2)
        return decode_table_branch(in, base, get_bits(second, 0, 4), form + 1);
    if (base == PC || (!is_word_form && (form < 4 || form % 4 == 3)))
        return false;
    IsaOperand at = register_plus(base, is_word_form ? 4 * get_bits(second, 0, 8) : 0);
    unsigned size = is_word_form ? 4 : 1U << MIN(form % 4, 2);
    if (loads) {
        emit_load(in, UOP_LOAD, number, at, size);
        return number != PC;
    }
    if (number != PC) // otherwise TT, which only writes a register
        emit_store(in, at, reg(number), size);
    if (!is_word_form && !(form & 4)) // STL
        return number != PC;
    unsigned status = get_bits(second, is_word_form ? 8 : 0, 4);
    emit_clobber(in, status);
    return status != PC && (is_word_form || number != PC);
}

static bool decode_dual(IsaInstruction *in, uint32_t first, uint32_t second) {
    unsigned base = get_bits(first, 0, 4),
             numbers[] = {get_bits(second, 12, 4), get_bits(second, 8, 4)};
    bool before = get_bits(first, 8, 1), writes_back = get_bits(first, 5, 1),
         loads = get_bits(first, 4, 1);
    uint32_t offset = get_bits(second, 0, 8) * (get_bits(first, 7, 1) ? 4U : -4U);
    if (!before && !writes_back)
        return decode_exclusive(in, first, second);
    if (first == 0xe97f && second == 0xe97f) // SG
        return true;
    emit_move(in, TEMPORARY, base == PC ? constant(thumb_get_literal_base(in)) : reg(base));
    for (unsigned i = 0; i < 2; i++) {
        uint32_t at = (before ? offset : 0) + 4 * i;
        if (loads)
            emit_load(in, base == PC ? UOP_LOAD_LITERAL : UOP_LOAD, numbers[i],
                      register_plus(TEMPORARY, at), 4);
        else
            emit_store(in, register_plus(base, at), reg(numbers[i]), 4);
    }
    if (writes_back)
        emit_move(in, base, register_plus(TEMPORARY, offset));
    return numbers[0] != PC && numbers[1] != PC && !(base == PC && (writes_back || !loads));
}

static IsaOperand read_register_or_zero(unsigned number) {
    return number == PC ? constant(0) : reg(number);
}

static IsaOperand emit_inversion(IsaInstruction *in, IsaOperand operand) {
    emit(in, UOP_SUBTRACT, TEMPORARY, constant(~0U), operand);
    return reg(TEMPORARY);
}

// The operations that take either a shifted register or a constant.
static bool decode_arithmetic(IsaInstruction *in, uint32_t first, uint32_t second,
                              IsaOperand right) {
    enum {
        AND,
        BIC,
        ORR,
        ORN,
        EOR,
        PKH = 6,
        ADD = 8,
        ADC = 10,
        SBC,
        SUB = 13,
        RSB
    };
    unsigned operation = get_bits(first, 5, 4), from = get_bits(first, 0, 4),
             to = get_bits(second, 8, 4);
    in->preserves_flags = !get_bits(first, 4, 1);
    if (to == PC) {
        if (operation == SUB)
            emit_compare(in, reg(from), right);
        return !in->preserves_flags;
    }
    if (from == PC && operation != ORR && operation != ORN)
        return false;
    if (operation == BIC || operation == ORN)
        right = emit_inversion(in, right);
    switch (operation) {
    case AND:
    case BIC:
        emit(in, UOP_AND, to, reg(from), right);
        return true;
    case ORR:
    case ORN:
        emit(in, from == PC ? UOP_MOVE : UOP_OR, to, right, read_register_or_zero(from));
        return true;
    case ADD:
    case SUB:
        emit(in, operation == ADD ? UOP_ADD : UOP_SUBTRACT, to, reg(from), right);
        return true;
    case RSB:
        emit(in, UOP_SUBTRACT, to, right, reg(from));
        return true;
    default:
        emit(in, UOP_OTHER, to, reg(from), right);
        return operation == EOR || operation == PKH || operation == ADC || operation == SBC;
    }
}

// CSEL, CSINC, CSINV and CSNEG, in which register 15 reads as zero.
static bool decode_select(IsaInstruction *in, uint32_t first, uint32_t second) {
    enum {
        CSEL,
        CSINC,
        CSINV
    };
    unsigned operation = get_bits(second, 12, 3), to = get_bits(second, 8, 4);
    IsaOperand if_true = read_register_or_zero(get_bits(first, 0, 4));
    IsaOperand if_false = read_register_or_zero(get_bits(second, 0, 4));
    if (operation <= CSINC)
        emit_move(in, TEMPORARY, displace(if_false, operation == CSINC));
    else
        emit(in, UOP_SUBTRACT, TEMPORARY, constant(operation == CSINV ? ~0U : 0), if_false);
    emit(in, UOP_SELECT, to, if_true, reg(TEMPORARY));
    return operation < 4 && to != PC;
}

// MVE's scalar shifts: of a register pair, or with saturation or rounding of one register.
static bool decode_long_shift(IsaInstruction *in, uint32_t first, uint32_t second) {
    unsigned low = get_bits(first, 0, 4), high = get_bits(second, 8, 4);
    IsaOperand amount = get_bits(second, 0, 4) == SP ? reg(get_bits(second, 12, 4)) : constant(0);
    if (high != PC)
        low &= ~1U;
    emit(in, UOP_OTHER, TEMPORARY, reg(low), amount);
    emit(in, UOP_OTHER, low, reg(TEMPORARY), read_register_or_zero(high));
    if (high != PC)
        emit_update(in, high, reg(TEMPORARY));
    return low != PC && high % 2 && amount.reg != PC;
}

static bool decode_shifted_register(IsaInstruction *in, uint32_t first, uint32_t second) {
    enum {
        LEFT,
        RIGHT
    };
    unsigned amount = get_bits(second, 12, 3) << 2 | get_bits(second, 6, 2),
             kind = get_bits(second, 4, 2);
    IsaOperand source = reg(get_bits(second, 0, 4));
    // Armv8.1-M uses the encodings of ORRS that were reserved or unpredictable.
    if (first >> 4 == 0xea5 && get_bits(second, 15, 1) && source.reg != SP)
        return decode_select(in, first, second);
    if (first >> 4 == 0xea5 && (source.reg == SP || source.reg == PC))
        return decode_long_shift(in, first, second);
    if (kind == LEFT)
        emit(in, UOP_MULTIPLY, TEMPORARY, source, constant(1U << amount));
    else
        emit(in, kind == RIGHT ? UOP_SHIFT_RIGHT : UOP_OTHER, TEMPORARY, source,
             constant(amount ? amount : 32));

    return !get_bits(second, 15, 1) && source.reg != PC &&
           decode_arithmetic(in, first, second, reg(TEMPORARY));
}

static uint32_t get_imm12(uint32_t first, uint32_t second) {
    return get_bits(first, 10, 1) << 11 | get_bits(second, 12, 3) << 8 | get_bits(second, 0, 8);
}

static uint32_t expand_constant(uint32_t code) {
    static const uint32_t repeats[] = {1, 0x00010001, 0x01000100, 0x01010101};
    if (code < 0x400)
        return get_bits(code, 0, 8) * repeats[code >> 8];
    return (0x80 | get_bits(code, 0, 7)) << (32 - (code >> 7));
}

static bool decode_plain_constant(IsaInstruction *in, uint32_t first, uint32_t second) {
    constexpr int ADDW = 0;
    constexpr int MOVW = 4;
    constexpr int SUBW = 10;
    constexpr int MOVT = 12;
    constexpr int BFI = 22;
    unsigned operation = get_bits(first, 4, 5), from = get_bits(first, 0, 4),
             to = get_bits(second, 8, 4);
    uint32_t value = get_imm12(first, second);
    if (operation == ADDW || operation == SUBW) {
        value = operation == ADDW ? value : -value;
        if (from == PC)
            emit_address(in, to, constant(thumb_get_literal_base(in) + value));
        else
            emit_move(in, to, register_plus(from, value));
    } else if (operation == MOVW) {
        emit_move(in, to, constant(from << 12 | value));
    } else if (operation == MOVT) {
        emit(in, UOP_AND, to, reg(to), constant(0xffff));
        emit_address(in, to, register_plus(to, (from << 12 | value) << 16));
    } else if (operation == BFI && from == PC) { // BFC
        uint32_t lowest = get_bits(second, 12, 3) << 2 | get_bits(second, 6, 2);
        emit(in, UOP_AND, to, reg(to),
             constant(~((2U << get_bits(second, 0, 5)) - (1U << lowest))));
    } else {
        emit(in, UOP_OTHER, to, reg(from), operation == BFI ? reg(to) : constant(0));
        return operation >= 16 && operation % 2 == 0 && to != PC && from != PC;
    }
    return to != PC;
}

static bool decode_control(IsaInstruction *in, uint32_t first, uint32_t second) {
    enum {
        MSR = 0x38,
        HINT = 0x3a,
        BARRIER,
        MRS = 0x3e,
        UDF = 0x7f
    };
    constexpr unsigned PACBTI = 0x0d;
    constexpr unsigned PAC = 0x1d;
    constexpr unsigned IP = 12;
    unsigned operation = get_bits(first, 4, 7), special = get_bits(second, 0, 8);
    if (operation == MSR) {
        in->preserves_flags = false;
        emit(in, UOP_WRITE_SYSTEM, NO_REGISTER, reg(get_bits(first, 0, 4)), constant(special));
    } else if (operation == MRS) {
        emit(in, UOP_READ_SYSTEM, get_bits(second, 8, 4), constant(0), constant(special));
    } else if (operation == HINT && (special == PAC || special == PACBTI)) {
        emit_clobber(in, IP); // with an authentication code
    } else if (operation == UDF) {
        return set_flow(in, FLOW_TRAP, constant(0));
    }
    in->is_padding = operation == HINT && special == 0;
    return (operation == MSR && get_bits(first, 0, 4) != PC) ||
           (operation == MRS && get_bits(second, 8, 4) != PC) || operation == HINT ||
           operation == BARRIER;
}

// Low-overhead loops, which count in LR, and their tail-predicated forms.
static bool decode_loop(IsaInstruction *in, uint32_t first, uint32_t second) {
    enum {
        LE,
        LETP,
        LE_FOREVER,
        PLAIN_START = 4
    };
    constexpr uint32_t DLS = 0xe001;
    constexpr uint32_t VCTP = 0xe801;
    unsigned count = get_bits(first, 0, 4), form = get_bits(first, 4, 7);
    uint32_t offset = get_bits(second, 1, 10) << 2 | get_bits(second, 11, 1) << 1;
    bool branches = !get_bits(second, 13, 1);
    // BLX to Arm code, and the branch future hints, are not decoded.
    if (second % 2 == 0 || form > PLAIN_START || (!branches && second != DLS && second != VCTP))
        return false;
    if (count == PC && branches) {
        in->uses_float = form == LETP;
        if (form == LE_FOREVER)
            return set_flow(in, FLOW_JUMP, constant(in->address + 4 - offset));
        emit_update(in, LR, constant(0));
        return form <= LETP && set_branch(in, IF_OTHER, in->address + 4 - offset);
    }
    in->uses_float = form != PLAIN_START;
    if (count == PC || second == VCTP) // or LCTP
        return in->uses_float;
    if (!branches) {
        emit_move(in, LR, reg(count));
        return true;
    }
    emit(in, UOP_SELECT, LR, reg(LR), reg(count)); // WLS leaves LR alone if it skips the loop
    return set_branch(in, IF_OTHER, in->address + 4 + offset);
}

static bool decode_branch_or_control(IsaInstruction *in, uint32_t first, uint32_t second) {
    uint32_t sign = get_bits(first, 10, 1), j1 = get_bits(second, 13, 1),
             j2 = get_bits(second, 11, 1);
    uint32_t low = get_bits(second, 0, 11) << 1, next = in->address + 4;
    if (get_bits(second, 12, 1)) {
        uint32_t offset = sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 |
                          get_bits(first, 0, 10) << 12 | low;
        in->link = LR;
        return set_flow(in, get_bits(second, 14, 1) ? FLOW_CALL : FLOW_JUMP,
                        constant(next + sign_extend(offset, 25)));
    }
    if (get_bits(second, 14, 1))
        return decode_loop(in, first, second);
    if (get_bits(first, 7, 3) == 7)
        return decode_control(in, first, second);
    uint32_t offset = sign << 20 | j2 << 19 | j1 << 18 | get_bits(first, 0, 6) << 12 | low;
    return set_branch(in, thumb_decode_condition(get_bits(first, 6, 4)),
                      next + sign_extend(offset, 21));
}

static bool decode_single_transfer(IsaInstruction *in, uint32_t first, uint32_t second) {
    unsigned base = get_bits(first, 0, 4), number = get_bits(second, 12, 4),
             size = 1U << get_bits(first, 5, 2);
    bool loads = get_bits(first, 4, 1), wide_offset = get_bits(first, 7, 1), writes_back = false;
    MicroOpKind kind = get_bits(first, 8, 1) ? UOP_LOAD_SIGNED : UOP_LOAD;
    uint32_t offset = get_bits(second, 0, 12);
    IsaOperand at = register_plus(base, offset);
    if (size == 8 || (!loads && (kind != UOP_LOAD || base == PC || number == PC)))
        return false;
    if (base == PC) {
        at = constant(thumb_get_literal_base(in) + (wide_offset ? offset : -offset));
        kind = size == 4 ? UOP_LOAD_LITERAL : kind;
    } else if (!wide_offset && get_bits(second, 11, 1)) {
        offset = get_bits(second, 9, 1) ? get_bits(second, 0, 8) : -get_bits(second, 0, 8);
        at = register_plus(base, get_bits(second, 10, 1) ? offset : 0);
        writes_back = get_bits(second, 8, 1);
    } else if (!wide_offset) {
        if (get_bits(second, 6, 5) || get_bits(second, 0, 4) == PC)
            return false;
        emit(in, UOP_MULTIPLY, TEMPORARY, reg(get_bits(second, 0, 4)),
             constant(1U << get_bits(second, 4, 2)));
        emit(in, UOP_ADD, TEMPORARY, reg(base), reg(TEMPORARY));
        at = reg(TEMPORARY);
    }
    if (loads)
        emit_load(in, kind, number == PC ? TEMPORARY_2 : number, at, size);
    else
        emit_store(in, at, reg(number), size);
    if (writes_back)
        emit_move(in, base, register_plus(base, offset));
    if (number == PC && size != 4) // a hint to the cache
        return !writes_back;
    return number != PC || set_flow(in, base == SP ? FLOW_RETURN : FLOW_JUMP, reg(TEMPORARY_2));
}

static bool decode_register_operation(IsaInstruction *in, uint32_t first, uint32_t second) {
    unsigned to = get_bits(second, 8, 4), from = get_bits(first, 0, 4);
    IsaOperand other = reg(get_bits(second, 0, 4));
    bool extends = !get_bits(first, 7, 1) && get_bits(second, 4, 4) == 8 && !get_bits(first, 5, 1);
    if (extends) {
        emit_extend(in, TEMPORARY, other, get_bits(first, 6, 1) ? 1 : 2);
        emit(in, UOP_ADD, to, reg(TEMPORARY), read_register_or_zero(from));
    } else {
        in->preserves_flags = !get_bits(first, 4, 1);
        emit(in, UOP_OTHER, to, read_register_or_zero(from), other);
    }
    return get_bits(second, 12, 4) == 15 && to != PC && other.reg != PC;
}

// Divisions, and multiplications with a 64-bit result.
static bool decode_long_multiply(IsaInstruction *in, uint32_t first, uint32_t second) {
    unsigned high = get_bits(second, 8, 4), low = get_bits(second, 12, 4);
    bool accumulates = get_bits(first, 6, 1);
    emit(in, UOP_OTHER, TEMPORARY, reg(get_bits(first, 0, 4)), reg(get_bits(second, 0, 4)));
    if (low != PC)
        emit(in, UOP_OTHER, low, reg(TEMPORARY), accumulates ? reg(low) : constant(0));
    emit(in, UOP_OTHER, high, reg(TEMPORARY), accumulates ? reg(high) : constant(0));
    bool divides = !accumulates && get_bits(first, 4, 1);
    return high != PC && (low == PC) == divides;
}

static bool decode_multiply(IsaInstruction *in, uint32_t first, uint32_t second) {
    constexpr unsigned AUTG = 5;
    constexpr unsigned PACG = 6;
    unsigned to = get_bits(second, 8, 4), third = get_bits(second, 12, 4);
    unsigned operation = get_bits(first, 4, 4), form = get_bits(second, 4, 4);
    IsaOperand left = reg(get_bits(first, 0, 4)), right = reg(get_bits(second, 0, 4));
    if (left.reg == PC || right.reg == PC)
        return false;
    if (operation >= 8)
        return decode_long_multiply(in, first, second);
    if (operation == AUTG && to == PC) // form 1 is BXAUT
        return form == 0 ||
               (form == 1 && set_flow(in, left.reg == LR ? FLOW_RETURN : FLOW_JUMP, left));
    if (operation == PACG && third == PC) {
        emit_clobber(in, to);
        return to != PC;
    }
    bool is_plain = operation == 0;
    emit(in, is_plain ? UOP_MULTIPLY : UOP_OTHER, TEMPORARY, left, right);
    emit(in,
         !is_plain   ? UOP_OTHER
         : form == 1 ? UOP_SUBTRACT
                     : UOP_ADD,
         to, read_register_or_zero(third), reg(TEMPORARY));
    return to != PC;
}

// CLRM, in whose list bit 15 stands for the flags.
static bool decode_clear_multiple(IsaInstruction *in, uint32_t list) {
    for (unsigned number = 0; number <= LR; number++)
        if (get_bits(list, number, 1))
            emit_move(in, number, constant(0));
    in->preserves_flags = !get_bits(list, PC, 1);
    return list != 0 && !get_bits(list, SP, 1);
}

bool thumb_decode_wide(IsaInstruction *in, uint32_t first, uint32_t second) {
    in->preserves_flags = true;
    if ((first & 0xec00) == 0xec00)
        return thumb_decode_coprocessor(in, first, second);
    if (first == 0xe89f)
        return decode_clear_multiple(in, second);
    if ((first & 0xfe40) == 0xe800) {
        unsigned direction = get_bits(first, 7, 2);
        return (direction == 1 || direction == 2) &&
               thumb_decode_multiple(in, get_bits(first, 0, 4), second, get_bits(first, 4, 1),
                                     direction == 2, get_bits(first, 5, 1));
    }
    if ((first & 0xfe40) == 0xe840)
        return decode_dual(in, first, second);
    if ((first & 0xfe00) == 0xea00)
        return decode_shifted_register(in, first, second);
    if ((first & 0xf800) == 0xf000) {
        if (get_bits(second, 15, 1))
            return decode_branch_or_control(in, first, second);
        if (get_bits(first, 9, 1))
            return decode_plain_constant(in, first, second);
        return decode_arithmetic(in, first, second,
                                 constant(expand_constant(get_imm12(first, second))));
    }
    if ((first & 0xfe00) == 0xf800)
        return decode_single_transfer(in, first, second);
    return get_bits(first, 8, 1) ? decode_multiply(in, first, second)
                                 : decode_register_operation(in, first, second);
}
