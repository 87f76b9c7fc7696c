// Decodes Thumb's coprocessor space: floating point, MVE and vendors' coprocessors. Only their
// effects on core registers and memory are modelled; all their own registers are FLOAT_POOL.
#include "check/isa/thumb_internal.h"

constexpr unsigned VECTOR_SIZE = 16;

static bool emit_exchange(IsaInstruction *in, unsigned number, bool to_core) {
    if (to_core)
        emit_move(in, number, reg(FLOAT_POOL));
    else
        emit_pool_write(in, FLOAT_POOL, reg(number));
    return number != PC;
}

// The addressing mode that the P, U and W bits of `first` select.
static IsaOperand get_indexed_address(uint32_t first, unsigned base, uint32_t offset) {
    return register_plus(base, !get_bits(first, 8, 1)  ? 0
                               : get_bits(first, 7, 1) ? offset
                                                       : -offset);
}

static bool emit_writeback(IsaInstruction *in, uint32_t first, unsigned base, uint32_t offset) {
    if (get_bits(first, 5, 1))
        emit_move(in, base, register_plus(base, get_bits(first, 7, 1) ? offset : -offset));
    return base != PC;
}

// A predicate may disable any lane, so a store may also leave what the memory held.
static void emit_vector_transfer(IsaInstruction *in, bool loads, IsaOperand at, unsigned size) {
    emit_pool_transfer(in, true, FLOAT_POOL, at, size, 4);
    if (!loads)
        emit_pool_transfer(in, false, FLOAT_POOL, at, size, 4);
}

static bool decode_vector_transfer(IsaInstruction *in, uint32_t first, uint32_t second) {
    unsigned base = get_bits(first, 0, 4), log_lane_size = get_bits(second, 7, 2);
    unsigned size = VECTOR_SIZE, scale = 1U << log_lane_size;
    bool loads = get_bits(first, 4, 1), is_full_width = get_bits(second, 12, 1);
    bool is_indexed = get_bits(first, 8, 1) || get_bits(first, 5, 1);
    if (is_full_width && first >> 8 == 0xfc) { // a part of VLD2, VLD4, VST2 or VST4
        size = VECTOR_SIZE * (second % 2 ? 4 : 2);
        emit_vector_transfer(in, loads, reg(base), size);
        return emit_writeback(in, first, base, size);
    }
    if (is_full_width && first >> 8 == 0xfd) { // gather or scatter, with a vector of addresses
        emit_pool_arithmetic(in, FLOAT_POOL, constant(0));
        emit_move(in, TEMPORARY, reg(FLOAT_POOL));
        emit_vector_transfer(in, loads, reg(TEMPORARY), 4U << get_bits(second, 8, 1));
        return true;
    }
    if (!is_indexed && !get_bits(first, 7, 1)) { // VMOV of two lanes
        bool to_core = !loads;
        return emit_exchange(in, base, to_core) &&
               emit_exchange(in, get_bits(second, 0, 4), to_core);
    }
    if (!is_indexed) { // gather or scatter, with a vector of offsets
        emit(in, UOP_OTHER, TEMPORARY, reg(FLOAT_POOL), constant(0));
        emit(in, UOP_ADD, TEMPORARY, reg(base), reg(TEMPORARY));
        emit_vector_transfer(in, loads, reg(TEMPORARY),
                             1U << (get_bits(second, 6, 1) << 1 | get_bits(second, 4, 1)));
        return base != PC;
    }
    if (!is_full_width && log_lane_size == 3) { // a system register
        size = scale = 4;
    } else if (!is_full_width) { // widens from, or narrows to, bytes or halfwords
        scale = 1 + get_bits(first, 3, 1);
        size = (VECTOR_SIZE >> log_lane_size) * scale;
        base %= 8;
    }
    uint32_t offset = get_bits(second, 0, 7) * scale;
    emit_vector_transfer(in, loads, get_indexed_address(first, base, offset), size);
    return emit_writeback(in, first, base, offset);
}

// Sums, products, minima and maxima across the lanes.
static bool decode_reduction(IsaInstruction *in, uint32_t first, uint32_t second) {
    constexpr unsigned MIN_OR_MAX = SP;
    constexpr unsigned SINGLE_RESULT = PC; // in place of the high register
    unsigned low = get_bits(second, 12, 4), high = get_bits(first, 4, 3) << 1 | 1;
    bool is_vabav = (second & 0x0101) == 0x0101;
    if (!is_vabav && high != MIN_OR_MAX)
        low &= ~1U;
    bool accumulates = is_vabav || high == MIN_OR_MAX || get_bits(second, 5, 1);
    emit(in, UOP_OTHER, low, reg(FLOAT_POOL), accumulates ? reg(low) : constant(0));
    if (!is_vabav && high != MIN_OR_MAX && high != SINGLE_RESULT)
        emit(in, UOP_OTHER, high, reg(low), accumulates ? reg(high) : constant(0));
    return low != PC;
}

static bool decode_vector_arithmetic(IsaInstruction *in, uint32_t first, uint32_t second) {
    uint32_t code = first << 16 | second;
    unsigned scalar = get_bits(second, 0, 4);
    if ((code & 0xef800e50) == 0xee800e00)
        return decode_reduction(in, first, second);
    bool is_vshlc = (code & 0xffa01ff0) == 0xeea00fc0;
    // VIDUP, VDDUP, VIWDUP and VDWDUP.
    bool is_sequence = (code & 0xff810f70) == 0xee010f60 && get_bits(first, 4, 2) != 3;
    if (is_vshlc || is_sequence) {
        unsigned updated = is_vshlc ? scalar : first & 0xe;
        emit_pool_arithmetic(in, FLOAT_POOL, reg(updated));
        emit(in, UOP_OTHER, updated, reg(FLOAT_POOL),
             is_sequence && (scalar | 1) != PC ? reg(scalar | 1) : constant(0));
        return updated != PC;
    }
    bool has_scalar = (code & 0xef800e50) == 0xee000e40 && scalar != SP && scalar != PC;
    emit_pool_arithmetic(in, FLOAT_POOL, has_scalar ? reg(scalar) : constant(0));
    return true;
}

static bool decode_float_transfer(IsaInstruction *in, uint32_t first, uint32_t second) {
    constexpr unsigned HALF_PRECISION = 9;
    constexpr unsigned MAX_SIZE = 136; // 32 registers, FPSCR and VPR
    unsigned base = get_bits(first, 0, 4), unit = get_bits(second, 8, 4);
    bool loads = get_bits(first, 4, 1), writes_back = get_bits(first, 5, 1);
    if ((first & 0xffe0) == 0xec20) { // VLLDM and VLSTM
        emit_pool_transfer(in, loads, FLOAT_POOL, reg(base), MAX_SIZE, 4);
        return base != PC;
    }
    bool is_single = get_bits(first, 8, 1) && !writes_back;
    uint32_t offset = get_bits(second, 0, 8) * (unit == HALF_PRECISION ? 2 : 4);
    unsigned size = is_single ? 2U << (unit - HALF_PRECISION) : offset;
    IsaOperand at = get_indexed_address(first, base, offset);
    if (base == PC) { // VLDR of a literal, or VSCCLRM
        for (unsigned done = 0; is_single && done + 4 <= size; done += 4) {
            emit_load(in, UOP_LOAD_LITERAL, TEMPORARY,
                      constant(thumb_get_literal_base(in) + at.addend + done), 4);
            emit_pool_write(in, FLOAT_POOL, reg(TEMPORARY));
        }
        return loads && !writes_back;
    }
    if (size > MAX_SIZE)
        return false;
    if (base != SP || !writes_back) // VPUSH and VPOP leave the pool as it is
        emit_pool_transfer(in, loads, FLOAT_POOL, at, size, 4);
    return emit_writeback(in, first, base, offset);
}

// MCR and MRC, which include VMOV, VDUP, VMSR and VMRS.
static bool decode_register_exchange(IsaInstruction *in, uint32_t first, uint32_t second) {
    unsigned number = get_bits(second, 12, 4);
    bool to_core = get_bits(first, 4, 1);
    if (to_core && number == PC) {
        in->preserves_flags = false;
        return true;
    }
    bool is_status = (first & 0xffe0) == 0xeee0 && get_bits(second, 8, 4) == 10;
    if (!is_status)
        return emit_exchange(in, number, to_core);
    if (to_core)
        emit_clobber(in, number);
    return true;
}

bool thumb_decode_coprocessor(IsaInstruction *in, uint32_t first, uint32_t second) {
    unsigned unit = get_bits(second, 8, 4);
    bool is_transfer = !get_bits(first, 9, 1), is_simd = get_bits(first, 8, 2) == 3;
    in->uses_float = is_simd || (unit >= 8 && unit != 12 && unit != 13);
    if (is_transfer && unit >= 14)
        return decode_vector_transfer(in, first, second);
    if (is_simd && (second & 0x1040) != 0x0040) // MVE has only the forms with Q registers
        return false;
    if (is_simd || unit == 8 || unit >= 14)
        return decode_vector_arithmetic(in, first, second);

    if (!is_transfer)
        return !get_bits(second, 4, 1) || decode_register_exchange(in, first, second);
    if (get_bits(first, 5, 5) == 2) // MCRR and MRRC
        return emit_exchange(in, get_bits(second, 12, 4), get_bits(first, 4, 1)) &&
               emit_exchange(in, get_bits(first, 0, 4), get_bits(first, 4, 1));
    // The length of a vendor's LDC or STC is not in the instruction.
    return in->uses_float && decode_float_transfer(in, first, second);
}
