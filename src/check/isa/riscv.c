// Decodes the 32-bit instructions of RV32IMAFD, with Zba, Zbb, Zbs and Zicond.
#include "check/isa/riscv_internal.h"

static bool decode_with_constant(IsaInstruction *in, uint32_t code) {
    enum {
        ADD,
        LEFT,
        XOR = 4,
        RIGHT,
        OR,
        AND
    };
    unsigned to = get_destination(get_bits(code, 7, 5)), from = get_bits(code, 15, 5),
             form = get_bits(code, 12, 3);
    constexpr uint32_t BSETI = 0x280;
    constexpr uint32_t BCLRI = 0x480;
    constexpr uint32_t SEXT_B = 0x604;
    constexpr uint32_t SEXT_H = 0x605;
    uint32_t value = sign_extend(code >> 20, 12), bit = 1U << value % 32;
    in->is_padding = code == 0x13;
    if (form == ADD)
        emit_move(in, to, read_register(from, value));
    else if (form == LEFT && value < 32)
        emit(in, UOP_MULTIPLY, to, read_register(from, 0), constant(bit));
    else if (form == LEFT && (value & ~31U) == BSETI)
        emit(in, UOP_OR, to, read_register(from, 0), constant(bit));
    else if (form == LEFT && (value & ~31U) == BCLRI)
        emit(in, UOP_AND, to, read_register(from, 0), constant(~bit));
    else if (form == LEFT && (value == SEXT_B || value == SEXT_H))
        emit_extend(in, to, read_register(from, 0), value == SEXT_B ? 1 : 2);
    else if (form == RIGHT && value < 32)
        emit(in, UOP_SHIFT_RIGHT, to, read_register(from, 0), constant(value));
    else if (form == OR || form == AND || form == XOR)
        emit(in,
             form == OR    ? UOP_OR
             : form == AND ? UOP_AND
                           : UOP_XOR,
             to, read_register(from, 0), constant(value));
    else
        emit(in, UOP_OTHER, to, read_register(from, 0), constant(value));
    return true;
}

static bool decode_with_register(IsaInstruction *in, uint32_t code) {
    // funct7, then funct3.
    enum {
        ADD,
        XOR = 4,
        OR = 6,
        AND,
        MUL,
        PACK = 0x04 << 3 | 4,
        MIN = 0x05 << 3 | 4,
        CZERO_EQZ = 0x07 << 3 | 5,
        SCALED_ADD = 0x10 << 3,
        SUB = 0x20 << 3,
    };
    unsigned form = get_bits(code, 25, 7) << 3 | get_bits(code, 12, 3);
    unsigned to = get_destination(get_bits(code, 7, 5));
    IsaOperand left = read_register(get_bits(code, 15, 5), 0);
    IsaOperand right = read_register(get_bits(code, 20, 5), 0);
    if (form == PACK && right.reg == NO_REGISTER) { // ZEXT.H
        emit_extend(in, to, left, 2);
    } else if ((form & ~2U) == CZERO_EQZ) {
        emit(in, UOP_SELECT, to, left, constant(0));
    } else if ((form & ~6U) == SCALED_ADD) {
        emit(in, UOP_MULTIPLY, TEMPORARY, left, constant(1U << form % 8 / 2));
        emit(in, UOP_ADD, to, reg(TEMPORARY), right);
    } else {
        MicroOpKind kind = form == ADD           ? UOP_ADD
                           : form == SUB         ? UOP_SUBTRACT
                           : form == MUL         ? UOP_MULTIPLY
                           : form == XOR         ? UOP_XOR
                           : form == OR          ? UOP_OR
                           : form == AND         ? UOP_AND
                           : (form & ~3U) == MIN ? UOP_SELECT
                                                 : UOP_OTHER;
        emit(in, kind, to, left, right);
    }
    return true;
}

static bool decode_atomic(IsaInstruction *in, uint32_t code) {
    enum {
        ADD,
        SWAP,
        LOAD_RESERVED,
        STORE_CONDITIONAL
    };
    unsigned form = code >> 27, to = get_destination(get_bits(code, 7, 5));
    IsaOperand at = read_register(get_bits(code, 15, 5), 0),
               value = read_register(get_bits(code, 20, 5), 0);
    emit_load(in, UOP_LOAD, TEMPORARY, at, 4);
    if (form != SWAP && form != STORE_CONDITIONAL) {
        emit(in, form == ADD ? UOP_ADD : UOP_OTHER, TEMPORARY_3, reg(TEMPORARY), value);
        value = reg(TEMPORARY_3);
    }
    if (form != LOAD_RESERVED)
        emit_store(in, at, value, 4);
    if (form == STORE_CONDITIONAL)
        emit_clobber(in, to);
    else
        emit_move(in, to, reg(TEMPORARY));
    return get_bits(code, 12, 3) == 2 && (form < 4 || form % 4 == 0);
}

static bool decode_system(IsaInstruction *in, uint32_t code) {
    constexpr int WRITE = 1;
    constexpr int MEPC = 0x341;
    constexpr int SEPC = 0x141;
    constexpr int EBREAK = 1;
    constexpr int SRET = 0x102;
    constexpr int WFI = 0x105;
    constexpr int MRET = 0x302;
    constexpr int CYCLE = 0xc00;
    unsigned form = get_bits(code, 12, 3), special = code >> 20, from = get_bits(code, 15, 5);
    if (form == 0) {
        if (get_bits(code, 7, 13))
            return false;
        if (special == MRET || special == SRET)
            return set_flow(in, FLOW_TRAP_RETURN, reg(TRAP_RETURN_ADDRESS));
        in->raises_exception = special <= EBREAK;
        return in->raises_exception || special == WFI;
    }
    if (special == CYCLE && form == WRITE) // `unimp`
        return set_flow(in, FLOW_TRAP, constant(0));
    IsaOperand value = form > 4 ? constant(from) : read_register(from, 0);
    if (form == 4)
        return false;
    emit(in, UOP_READ_SYSTEM, TEMPORARY, constant(0), constant(special));
    if (form % 4 == WRITE || from != 0)
        emit(in, UOP_WRITE_SYSTEM + form % 4 - WRITE, NO_REGISTER, value, constant(special));
    if ((special == MEPC || special == SEPC) && form % 4 == WRITE)
        emit_move(in, TRAP_RETURN_ADDRESS, value);
    else if ((special == MEPC || special == SEPC) && from != 0)
        emit_update(in, TRAP_RETURN_ADDRESS, value);
    emit_move(in, get_destination(get_bits(code, 7, 5)), reg(TEMPORARY));
    return true;
}

static bool decode_float_operation(IsaInstruction *in, uint32_t code) {
    constexpr int COMPARE = 0x14;
    constexpr int TO_INTEGER = 0x18;
    constexpr int FROM_INTEGER = 0x1a;
    constexpr int MOVE_PAIR_IN = 0x16;
    constexpr int MOVE_OUT = 0x1c;
    constexpr int MOVE_IN = 0x1e;
    unsigned form = code >> 27, to = get_destination(get_bits(code, 7, 5));
    if (form == COMPARE || (form == MOVE_OUT && get_bits(code, 12, 3))) // or FCLASS
        emit_clobber(in, to);
    else if (form == TO_INTEGER)
        emit(in, UOP_OTHER, to, reg(FLOAT_POOL), constant(0));
    else if (form == MOVE_OUT)
        emit_move(in, to, reg(FLOAT_POOL));
    else if (form == MOVE_IN || form == FROM_INTEGER)
        emit_pool_write(in, FLOAT_POOL, read_register(get_bits(code, 15, 5), 0));
    return form != MOVE_PAIR_IN;
}

static bool decode_conditional_branch(IsaInstruction *in, uint32_t code) {
    static const IsaCondition conditions[] = {IF_EQUAL, IF_OTHER, IF_LESS, IF_BELOW};
    unsigned form = get_bits(code, 12, 3);
    uint32_t offset = get_bits(code, 31, 1) << 12 | get_bits(code, 7, 1) << 11 |
                      get_bits(code, 25, 6) << 5 | get_bits(code, 8, 4) << 1;
    return form / 2 != 1 && set_compare_and_branch(in, read_register(get_bits(code, 15, 5), 0),
                                                   conditions[form / 2] ^ form % 2,
                                                   read_register(get_bits(code, 20, 5), 0),
                                                   in->address + sign_extend(offset, 13));
}

static bool decode_full(IsaInstruction *in, uint32_t code) {
    enum {
        LOAD,
        LOAD_FP,
        FENCE = 3,
        OP_IMM,
        AUIPC,
        STORE = 8,
        STORE_FP,
        AMO = 11,
        OP,
        LUI
    };
    enum {
        FMADD = 16,
        FMSUB,
        FNMSUB,
        FNMADD,
        OP_FP,
        BRANCH = 24,
        JALR,
        JAL = 27,
        SYSTEM
    };
    unsigned to = get_bits(code, 7, 5), form = get_bits(code, 12, 3), opcode = get_bits(code, 2, 5);
    IsaOperand loaded = read_register(get_bits(code, 15, 5), sign_extend(code >> 20, 12));
    IsaOperand stored =
        read_register(get_bits(code, 15, 5), sign_extend(get_bits(code, 25, 7) << 5 | to, 12));
    switch (opcode) {
    case LOAD:
        emit_load(in, form < 2 ? UOP_LOAD_SIGNED : UOP_LOAD, get_destination(to), loaded,
                  1U << form % 4);
        return form != 3 && form < 6;
    case STORE:
        emit_store(in, stored, read_register(get_bits(code, 20, 5), 0), 1U << form % 4);
        return form < 3;
    case LOAD_FP:
    case STORE_FP:
        return form / 2 == 1 &&
               emit_float_transfer(in, opcode == LOAD_FP, opcode == LOAD_FP ? loaded : stored,
                                   1U << form);
    case OP_IMM:
        return decode_with_constant(in, code);
    case OP:
        return decode_with_register(in, code);
    case LUI:
    case AUIPC:
        emit_address(in, get_destination(to),
                     constant((code & ~0xfffU) + (opcode == LUI ? 0 : in->address)));
        return true;
    case AMO:
        return decode_atomic(in, code);
    case OP_FP:
        return decode_float_operation(in, code);
    case BRANCH:
        return decode_conditional_branch(in, code);
    case JALR:
        return form == 0 && set_jump_and_link(in, to, loaded);
    case JAL: {
        uint32_t offset = get_bits(code, 31, 1) << 20 | get_bits(code, 12, 8) << 12 |
                          get_bits(code, 20, 1) << 11 | get_bits(code, 21, 10) << 1;
        return set_jump_and_link(in, to, constant(in->address + sign_extend(offset, 21)));
    }
    case SYSTEM:
        return decode_system(in, code);
    default:
        return (opcode == FENCE && form < 2) || (opcode >= FMADD && opcode <= FNMADD);
    }
}

static bool decode_one(const Isa *isa, const uint8_t *bytes, size_t available, IsaInstruction *in) {
    if (available < 2 || in->address % 2)
        return false;
    uint32_t code = read_halfword(bytes);
    in->size = code % 4 == 3 ? 4 : 2;
    if (in->size == 2)
        return riscv_decode_compressed(isa, in, code);
    return available >= 4 && decode_full(in, code | read_halfword(bytes + 2) << 16);
}

// Giving SP an address takes two instructions, and the value in between means nothing.
static void fuse_stack_address(const Isa *isa, const uint8_t *bytes, size_t available,
                               IsaInstruction *in) {
    IsaInstruction next = {.address = in->address + in->size};
    const MicroOp *second = &next.ops[0];
    if (decode_one(isa, bytes + in->size, available - in->size, &next) && next.op_count == 1 &&
        second->kind == UOP_MOVE && second->to == SP && second->a.reg == SP) {
        in->ops[0].a.addend += second->a.addend;
        in->size += next.size;
    }
}

static bool decode(const Isa *isa, const uint8_t *bytes, size_t available, IsaInstruction *in) {
    if (!decode_one(isa, bytes, available, in))
        return false;
    if (in->op_count == 1 && in->ops[0].kind == UOP_ADDRESS && in->ops[0].to == SP)
        fuse_stack_address(isa, bytes, available, in);
    return true;
}

#define RISCV(compressed_extension)                                                                \
    {.name = "RV32",                                                                               \
     .architecture = ISA_RISCV,                                                                    \
     .extension = (compressed_extension),                                                          \
     .decode = decode,                                                                             \
     .pointer_size = 4,                                                                            \
     .register_count = FLOAT_POOL + 1,                                                             \
     .sp = SP,                                                                                     \
     .link = RA,                                                                                   \
     .alignment = 16,                                                                              \
     .callee_saved = 0x0ffc0319 | 1ULL << FLOAT_POOL,                                              \
     .result_count = 2,                                                                            \
     .results = {10, 11},                                                                          \
     .argument_count = 13,                                                                         \
     .arguments = {10, 11, 12, 13, 14, 15, 16, 17, 7, 28, 29, 30, 31}}

const Isa isa_riscv = RISCV(RISCV_NO_EXTENSION);
const Isa isa_riscv_zcd = RISCV(RISCV_ZCD);
const Isa isa_riscv_zcmp = RISCV(RISCV_ZCMP);
