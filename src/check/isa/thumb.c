// Decodes the 16-bit Thumb instructions of Cortex-M.
#include "check/isa/thumb_internal.h"

IsaCondition thumb_decode_condition(unsigned code) {
    static const IsaCondition even[] = {IF_EQUAL, IF_NOT_BELOW, IF_OTHER,   IF_OTHER,
                                        IF_ABOVE, IF_NOT_LESS,  IF_GREATER, IF_OTHER};
    return even[code >> 1] ^ (code & 1);
}

bool thumb_decode_multiple(IsaInstruction *in, unsigned base, unsigned list, bool loads,
                           bool downward, bool writes_back) {
    if (list == 0 || base == PC || list & 1U << SP || (!loads && list & 1U << PC))
        return false;
    uint32_t size = 4 * __builtin_popcount(list), at = downward ? -size : 0;
    // Stores name the base itself, so that the analysis can tell a push from any other store.
    unsigned from = loads ? TEMPORARY : base;
    if (loads)
        emit_move(in, TEMPORARY, reg(base));
    for (unsigned number = 0; number <= PC; number++) {
        if (!(list >> number & 1))
            continue;
        if (loads)
            emit_load(in, UOP_LOAD, number == PC ? TEMPORARY_2 : number, register_plus(from, at),
                      4);
        else
            emit_store(in, register_plus(from, at), reg(number), 4);
        at += 4;
    }
    if (writes_back && !(loads && list >> base & 1))
        emit_move(in, base, register_plus(from, downward ? -size : size));
    in->preserves_flags = true;
    return list >> PC ? set_flow(in, base == SP ? FLOW_RETURN : FLOW_JUMP, reg(TEMPORARY_2)) : true;
}

static bool decode_shift_add_or_move(IsaInstruction *in, uint32_t code) {
    unsigned low = get_bits(code, 0, 3), middle = get_bits(code, 3, 3), high = get_bits(code, 8, 3);
    uint32_t shift = get_bits(code, 6, 5), byte = get_bits(code, 0, 8),
             third = get_bits(code, 6, 3);
    bool subtracts = get_bits(code, 9, 1);
    in->preserves_flags = in->in_it_block;
    switch (code >> 11) {
    case 0:
        emit(in, UOP_MULTIPLY, low, reg(middle), constant(1U << shift));
        break;
    case 1:
        emit(in, UOP_SHIFT_RIGHT, low, reg(middle), constant(shift ? shift : 32));
        break;
    case 2:
        emit(in, UOP_OTHER, low, reg(middle), constant(shift));
        break;
    case 3:
        if (get_bits(code, 10, 1))
            emit_move(in, low, register_plus(middle, subtracts ? -third : third));
        else
            emit(in, subtracts ? UOP_SUBTRACT : UOP_ADD, low, reg(middle), reg(third));
        break;
    case 4:
        emit_move(in, high, constant(byte));
        break;
    case 5:
        in->preserves_flags = false;
        emit_compare(in, reg(high), constant(byte));
        break;
    default:
        emit_move(in, high, register_plus(high, code >> 11 == 6 ? byte : -byte));
    }
    return true;
}

static bool decode_two_registers(IsaInstruction *in, uint32_t code) {
    enum {
        AND,
        TST = 8,
        RSB,
        CMP,
        CMN,
        ORR,
        MUL,
        BIC,
        MVN
    };
    unsigned to = get_bits(code, 0, 3), operation = get_bits(code, 6, 4);
    IsaOperand other = reg(get_bits(code, 3, 3));
    in->preserves_flags =
        in->in_it_block && operation != TST && operation != CMP && operation != CMN;
    if (operation == BIC || operation == MVN)
        emit(in, UOP_SUBTRACT, operation == BIC ? TEMPORARY : to, constant(~0U), other);
    if (operation == CMP)
        emit_compare(in, reg(to), other);
    else if (operation == RSB)
        emit(in, UOP_SUBTRACT, to, constant(0), other);
    else if (operation == AND || operation == BIC)
        emit(in, UOP_AND, to, reg(to), operation == BIC ? reg(TEMPORARY) : other);
    else if (operation == ORR || operation == MUL)
        emit(in, operation == ORR ? UOP_OR : UOP_MULTIPLY, to, reg(to), other);
    else if (operation != TST && operation != CMN && operation != MVN)
        emit(in, UOP_OTHER, to, reg(to), other);
    return true;
}

static bool decode_high_registers(IsaInstruction *in, uint32_t code) {
    enum {
        ADD,
        CMP,
        MOV,
        BX
    };
    unsigned to = get_bits(code, 0, 3) | get_bits(code, 7, 1) << 3, from = get_bits(code, 3, 4);
    unsigned operation = get_bits(code, 8, 2);
    in->preserves_flags = operation != CMP;
    if (operation == CMP) {
        emit_compare(in, reg(to), reg(from));
        return to != PC && from != PC;
    }
    if (operation == BX) {
        in->link = LR;
        in->changes_security_state = get_bits(code, 2, 1);
        ControlFlow jump = from == LR ? FLOW_RETURN : FLOW_JUMP;
        return from != PC && !get_bits(code, 0, 2) &&
               set_flow(in, to & 8 ? FLOW_CALL : jump, reg(from));
    }
    in->is_padding = operation == MOV && to == from && to != PC;
    if (operation == ADD)
        emit(in, UOP_ADD, to == PC ? TEMPORARY : to, thumb_read_register(in, to),
             thumb_read_register(in, from));
    else
        emit_move(in, to == PC ? TEMPORARY : to, thumb_read_register(in, from));
    return to != PC || set_flow(in, from == LR ? FLOW_RETURN : FLOW_JUMP, reg(TEMPORARY));
}

static bool decode_indexed_transfer(IsaInstruction *in, uint32_t code) {
    static const uint8_t sizes[] = {4, 2, 1, 1, 4, 2, 1, 2};
    unsigned operation = get_bits(code, 9, 3), number = get_bits(code, 0, 3);
    emit(in, UOP_ADD, TEMPORARY, reg(get_bits(code, 3, 3)), reg(get_bits(code, 6, 3)));
    if (operation % 4 != 3)
        return emit_transfer(in, operation > 3, number, reg(TEMPORARY), sizes[operation]);
    emit_load(in, UOP_LOAD_SIGNED, number, reg(TEMPORARY), sizes[operation]);
    return true;
}

static bool decode_miscellaneous(IsaInstruction *in, uint32_t code) {
    enum {
        PRIMASK = 16,
        FAULTMASK = 19
    };
    unsigned low = get_bits(code, 0, 3), middle = get_bits(code, 3, 3), list = get_bits(code, 0, 8);
    switch (get_bits(code, 8, 4)) {
    case 0:
        emit_move(in, SP,
                  register_plus(SP, get_bits(code, 0, 7) * (get_bits(code, 7, 1) ? -4U : 4U)));
        return true;
    case 1:
    case 3:
    case 9:
    case 11:
        return set_compare_and_branch(
            in, reg(low), get_bits(code, 11, 1) ? IF_NOT_EQUAL : IF_EQUAL, constant(0),
            in->address + 4 + (get_bits(code, 3, 5) << 1 | get_bits(code, 9, 1) << 6));
    case 2:
        emit_extend(in, low, reg(middle), get_bits(code, 6, 1) ? 1 : 2);
        return true;
    case 4:
    case 5:
        return thumb_decode_multiple(in, SP, list | get_bits(code, 8, 1) << LR, false, true, true);
    case 6: // CPS
        for (unsigned mask = 0; mask < 2; mask++)
            if (get_bits(code, mask, 1))
                emit(in, UOP_WRITE_SYSTEM, NO_REGISTER, constant(get_bits(code, 4, 1)),
                     constant(mask ? PRIMASK : FAULTMASK));
        return get_bits(code, 5, 3) == 3;
    case 10: // REV, REV16 and REVSH
        emit(in, UOP_OTHER, low, reg(middle), constant(0));
        return get_bits(code, 6, 2) != 2;
    case 12:
    case 13:
        return thumb_decode_multiple(in, SP, list | get_bits(code, 8, 1) << PC, true, false, true);
    case 14: // BKPT
        in->raises_exception = true;
        return true;
    case 15:
        in->it_state = get_bits(code, 0, 4) ? list : 0;
        in->is_padding = list == 0;
        return true;
    default:
        return false;
    }
}

static bool decode_conditional_branch(IsaInstruction *in, uint32_t code) {
    enum {
        UDF = 14,
        SVC
    };
    unsigned condition = get_bits(code, 8, 4);
    if (condition == UDF)
        return set_flow(in, FLOW_TRAP, constant(0));
    if (condition != SVC)
        return set_branch(in, thumb_decode_condition(condition),
                          in->address + 4 + 2 * sign_extend(get_bits(code, 0, 8), 8));
    in->raises_exception = true;
    in->preserves_flags = false;
    return true;
}

static bool decode_narrow(IsaInstruction *in, uint32_t code) {
    unsigned low = get_bits(code, 0, 3), middle = get_bits(code, 3, 3), high = get_bits(code, 8, 3);
    uint32_t offset = get_bits(code, 6, 5), words = 4 * get_bits(code, 0, 8);
    bool flag = get_bits(code, 11, 1);
    in->preserves_flags = true;
    switch (code >> 12) {
    case 4:
        if (!flag)
            return get_bits(code, 10, 1) ? decode_high_registers(in, code)
                                         : decode_two_registers(in, code);
        emit_load(in, UOP_LOAD_LITERAL, high, constant(thumb_get_literal_base(in) + words), 4);
        return true;
    case 5:
        return decode_indexed_transfer(in, code);
    case 6:
        return emit_transfer(in, flag, low, register_plus(middle, 4 * offset), 4);
    case 7:
        return emit_transfer(in, flag, low, register_plus(middle, offset), 1);
    case 8:
        return emit_transfer(in, flag, low, register_plus(middle, 2 * offset), 2);
    case 9:
        return emit_transfer(in, flag, high, register_plus(SP, words), 4);
    case 10:
        emit_address(in, high,
                     flag ? register_plus(SP, words)
                          : constant(thumb_get_literal_base(in) + words));
        return true;
    case 11:
        return decode_miscellaneous(in, code);
    case 12:
        return thumb_decode_multiple(in, high, get_bits(code, 0, 8), flag, false, true);
    case 13:
        return decode_conditional_branch(in, code);
    case 14:
        return set_flow(in, FLOW_JUMP,
                        constant(in->address + 4 + 2 * sign_extend(get_bits(code, 0, 11), 11)));
    default:
        return decode_shift_add_or_move(in, code);
    }
}

static bool decode(const Isa *, const uint8_t *bytes, size_t available, IsaInstruction *in) {
    if (available < 2 || in->address % 2)
        return false;
    uint32_t first = read_halfword(bytes);
    in->size = first < 0xe800 ? 2 : 4;
    if (in->size == 2)
        return decode_narrow(in, first);
    return available >= 4 && thumb_decode_wide(in, first, read_halfword(bytes + 2));
}

const Isa isa_thumb = {
    .name = "Thumb",
    .architecture = ISA_THUMB,
    .decode = decode,
    .pointer_size = 4,
    .register_count = FLOAT_POOL + 1,
    .sp = SP,
    .link = LR,
    .alignment = 8,
    .code_tag = 1,
    .callee_saved = 0x0ff0 | 1 << FLOAT_POOL,
    .result_count = 2,
    .results = {0, 1},
    .argument_count = 5,
    .arguments = {0, 1, 2, 3, 12},
};
