// Decodes classic AVR. Arithmetic on a pointer takes two instructions, one for each byte; they are
// decoded as one, so that the analysis sees the sum of two words.
#include "check/isa/builder_internal.h"

constexpr int X = 26;
constexpr int Y = 28;
constexpr int Z = 30;
enum {
    PORT_EIND = 0x3c, // on cores with a 3-byte program counter
    PORT_SP_LOW,
    PORT_SP_HIGH,
    PORT_STATUS,
    PORTS_IN_MEMORY = 0x20
};
constexpr int PORT_SPM_CONTROL = 0x37;
constexpr int INTERRUPT_ENABLE = 0x80;
enum {
    SBC = 2,
    ADD,
    CPSE,
    CP,
    SUB,
    ADC,
    AND,
    EOR,
    OR,
    MOV
}; // the top six bits
enum {
    CPI = 3,
    SBCI,
    SUBI,
    ORI,
    ANDI,
    LDI = 14
}; // the top four bits

static unsigned get_first_register(uint32_t code) {
    return get_bits(code, 4, 5);
}

static unsigned get_second_register(uint32_t code) {
    return get_bits(code, 9, 1) << 4 | get_bits(code, 0, 4);
}

static unsigned get_upper_register(uint32_t code) {
    return 16 + get_bits(code, 4, 4);
}

static uint32_t get_byte_constant(uint32_t code) {
    return get_bits(code, 8, 4) << 4 | get_bits(code, 0, 4);
}

static unsigned get_length(uint32_t code) {
    return (code & 0xfc0f) == 0x9000 || (code & 0xfe0c) == 0x940c ? 4 : 2;
}

static IsaOperand read_pair(IsaInstruction *in, unsigned low) {
    emit(in, UOP_CONCATENATE, TEMPORARY, reg(low), reg(low + 1));
    return reg(TEMPORARY);
}

static void write_pair(IsaInstruction *in, unsigned low, IsaOperand word) {
    emit(in, UOP_SPLIT, low, word, constant(0));
}

// One byte of an addition or subtraction.
typedef struct {
    MicroOpKind kind;
    bool with_carry;
    unsigned to;
    IsaOperand other;
} HalfSum;

static bool read_half_sum(uint32_t code, HalfSum *half) {
    unsigned six = code >> 10, four = code >> 12;
    if (four == SUBI || four == SBCI)
        *half = (HalfSum){UOP_SUBTRACT, four == SBCI, get_upper_register(code),
                          constant(get_byte_constant(code))};
    else if (six == ADD || six == ADC || six == SUB || six == SBC)
        *half =
            (HalfSum){six == ADD || six == ADC ? UOP_ADD : UOP_SUBTRACT, six == ADC || six == SBC,
                      get_first_register(code), reg(get_second_register(code))};
    else
        return false;
    return true;
}

static bool decode_sum(IsaInstruction *in, const HalfSum *low, uint32_t next) {
    HalfSum high;
    if (!low->with_carry && read_half_sum(next, &high) && high.with_carry &&
        high.kind == low->kind && high.to == low->to + 1 && high.other.reg != low->to) {
        in->size = 4;
        emit(in, UOP_CONCATENATE, TEMPORARY_2, low->other, high.other);
        emit(in, low->kind, TEMPORARY, read_pair(in, low->to), reg(TEMPORARY_2));
        write_pair(in, low->to, reg(TEMPORARY));
    } else if (!low->with_carry && low->other.reg == NO_REGISTER) {
        emit(in, UOP_ADD_BYTE, low->to, reg(low->to), constant(-low->other.addend));
    } else if (low->kind == UOP_SUBTRACT && low->other.reg == low->to) {
        emit_clobber(in, low->to); // only the carry is left
    } else {
        emit_update(in, low->to, low->other);
    }
    return true;
}

static bool set_skip(IsaInstruction *in, uint32_t next) {
    return set_branch(in, IF_OTHER, in->address + 2 + get_length(next));
}

static bool emit_io_access(const Isa *isa, IsaInstruction *in, bool writes, unsigned port,
                           unsigned number) {
    bool is_stack = port == PORT_SP_LOW || port == PORT_SP_HIGH;
    bool is_system = port == PORT_STATUS || (port == PORT_EIND && isa->return_address_size == 3);
    if (writes && is_stack) {
        emit_sized(in, UOP_WRITE_SP_BYTE, NO_REGISTER, reg(number), constant(0),
                   port - PORT_SP_LOW);
    } else if (writes && is_system) {
        emit(in, UOP_WRITE_SYSTEM, NO_REGISTER, reg(number), constant(port));
    } else if (is_system) {
        emit(in, UOP_READ_SYSTEM, number, constant(0), constant(port));
    } else if (is_stack) {
        write_pair(in, TEMPORARY, reg(AVR_SP));
        emit_move(in, number, reg(TEMPORARY + port - PORT_SP_LOW));
    } else { // a general-purpose I/O register can hold a variable
        emit_transfer(in, !writes, number, constant(PORTS_IN_MEMORY + port), 1);
    }
    return true;
}

static bool emit_flash_load(IsaInstruction *in, unsigned number, bool post_increments) {
    emit_load(in, UOP_LOAD_FLASH, number, read_pair(in, Z), 1);
    if (post_increments)
        write_pair(in, Z, register_plus(TEMPORARY, 1));
    return true;
}

static bool decode_load_or_store(const Isa *isa, IsaInstruction *in, uint32_t code, uint32_t next) {
    enum {
        DIRECT,
        STACK = 15,
        AFTER = 1,
        BEFORE = 2
    };
    unsigned number = get_first_register(code), form = get_bits(code, 0, 4);
    bool writes = get_bits(code, 9, 1);
    if (form == DIRECT && next < PORTS_IN_MEMORY + 0x40)
        return next >= PORTS_IN_MEMORY &&
               emit_io_access(isa, in, writes, next - PORTS_IN_MEMORY, number);
    if (form == DIRECT)
        return emit_transfer(in, !writes, number, constant(next), 1);
    if (form == STACK) {
        emit_transfer(in, !writes, number, register_plus(AVR_SP, !writes), 1);
        emit_move(in, AVR_SP, register_plus(AVR_SP, writes ? -1U : 1));
        return true;
    }
    if (form / 4 == 1)
        return !writes && emit_flash_load(in, number, form % 2);
    unsigned pointer = form < 4 ? Z : form < 12 ? Y : X;
    emit_transfer(in, !writes, number,
                  displace(read_pair(in, pointer), form % 4 == BEFORE ? -1U : 0), 1);
    if (form % 4)
        write_pair(in, pointer, register_plus(TEMPORARY, form % 4 == AFTER ? 1 : -1U));
    return form % 4 != 3 && form != 8;
}

static bool emit_return(const Isa *isa, IsaInstruction *in) {
    emit_load(in, UOP_LOAD, TEMPORARY, register_plus(AVR_SP, isa->return_address_size), 1);
    emit_load(in, UOP_LOAD, TEMPORARY_2, register_plus(AVR_SP, isa->return_address_size - 1), 1);
    emit(in, UOP_CONCATENATE, TEMPORARY, reg(TEMPORARY), reg(TEMPORARY_2));
    emit_move(in, AVR_SP, register_plus(AVR_SP, isa->return_address_size));
    return set_flow(in, FLOW_RETURN, reg(TEMPORARY));
}

static bool decode_no_operands(const Isa *isa, IsaInstruction *in, uint32_t code) {
    constexpr int SEI = 0x9478;
    constexpr int CLI = 0x94f8;
    constexpr int RET = 0x9508;
    constexpr int RETI = 0x9518;
    constexpr int LPM = 0x95c8;
    constexpr int ELPM = 0x95d8;
    constexpr int SPM = 0x95e8;
    constexpr int SLEEP = 0x9588;
    constexpr int BREAK = 0x9598;
    constexpr int WDR = 0x95a8;
    if (code == RET || code == RETI)
        return emit_return(isa, in);
    if (code == LPM || code == ELPM)
        return emit_flash_load(in, 0, false);
    if (code == SEI || code == CLI)
        emit(in, code == SEI ? UOP_SET_SYSTEM : UOP_CLEAR_SYSTEM, NO_REGISTER,
             constant(INTERRUPT_ENABLE), constant(PORT_STATUS));
    if (code == SPM)
        emit(in, UOP_WRITE_SYSTEM, NO_REGISTER, reg(0), constant(PORT_SPM_CONTROL));
    bool writes_flag = !get_bits(code, 8, 1);
    return writes_flag || code == SPM || code == SLEEP || code == BREAK || code == WDR;
}

static bool decode_one_operand(const Isa *isa, IsaInstruction *in, uint32_t code, uint32_t next) {
    enum {
        COM,
        INC = 3,
        RESERVED,
        NONE = 8,
        INDIRECT,
        DEC,
        DES,
        JMP,
        CALL = 14
    };
    unsigned number = get_first_register(code), form = get_bits(code, 0, 4);
    if (form >= JMP) {
        uint32_t words = (number << 1 | form % 2) << 16 | next;
        return set_flow(in, form >= CALL ? FLOW_CALL : FLOW_JUMP, constant(2 * words));
    }
    if (form == NONE)
        return decode_no_operands(isa, in, code);
    if (form == INDIRECT)
        return !get_bits(code, 5, 3) &&
               set_flow(in, get_bits(code, 8, 1) ? FLOW_CALL : FLOW_JUMP, read_pair(in, Z));
    if (form == INC || form == DEC)
        emit(in, UOP_ADD_BYTE, number, reg(number), constant(form == INC ? 1 : -1U));
    else if (form == COM)
        emit(in, UOP_XOR, number, reg(number), constant(0xff));
    else
        emit_update(in, number, constant(0));
    return form != RESERVED && form != DES;
}

static bool emit_multiply(IsaInstruction *in, unsigned left, unsigned right) {
    emit(in, UOP_OTHER, TEMPORARY, reg(left), reg(right));
    for (unsigned number = 0; number < 2; number++)
        emit(in, UOP_OTHER, number, reg(TEMPORARY), constant(0));
    return true;
}

static bool decode_group_nine(const Isa *isa, IsaInstruction *in, uint32_t code, uint32_t next) {
    unsigned form = get_bits(code, 8, 4);
    if (form < 4)
        return decode_load_or_store(isa, in, code, next);
    if (form < 6)
        return decode_one_operand(isa, in, code, next);
    if (form < 8) { // ADIW and SBIW
        unsigned low = 24 + 2 * get_bits(code, 4, 2);
        uint32_t amount = get_bits(code, 6, 2) << 4 | get_bits(code, 0, 4);
        write_pair(in, low, displace(read_pair(in, low), form == 6 ? amount : -amount));
        return true;
    }
    if (form >= 12)
        return emit_multiply(in, get_first_register(code), get_second_register(code));
    return form % 2 == 0 || set_skip(in, next);
}

static bool decode_two_registers(IsaInstruction *in, uint32_t code, uint32_t next) {
    unsigned to = get_first_register(code), from = get_second_register(code), form = code >> 10;
    if (code >> 8 == 1) { // MOVW
        emit_move(in, 2 * get_bits(code, 4, 4), reg(2 * get_bits(code, 0, 4)));
        emit_move(in, 2 * get_bits(code, 4, 4) + 1, reg(2 * get_bits(code, 0, 4) + 1));
    } else if (code >> 8 == 0) {
        return in->is_padding = code == 0;
    } else if (form == 0) { // MULS, or with 3-bit register numbers MULSU and the fractional ones
        unsigned width = code >> 8 == 2 ? 4 : 3;
        return emit_multiply(in, 16 + get_bits(code, 4, width), 16 + get_bits(code, 0, width));
    } else if (form == CPSE) {
        return set_skip(in, next);
    } else if (form == MOV) {
        emit_move(in, to, reg(from));
    } else if (form == EOR && to == from) {
        emit_move(in, to, constant(0));
    } else if (form >= AND && to != from) {
        emit(in, form == AND ? UOP_AND : form == OR ? UOP_OR : UOP_XOR, to, reg(to), reg(from));
    }
    return true;
}

static bool decode_relative(const Isa *isa, IsaInstruction *in, uint32_t code) {
    constexpr uint32_t CALL_NEXT = 0xd000; // `rcall .`, with which compilers allocate stack
    uint32_t target = in->address + 2 + 2 * sign_extend(get_bits(code, 0, 12), 12);
    if (code != CALL_NEXT)
        return set_flow(in, get_bits(code, 12, 1) ? FLOW_CALL : FLOW_JUMP,
                        constant(target % isa->flash_size));
    emit_move(in, AVR_SP, register_plus(AVR_SP, -(uint32_t)isa->return_address_size));
    return true;
}

static bool decode_bit_test(const Isa *isa, IsaInstruction *in, uint32_t code, uint32_t next) {
    uint32_t target = in->address + 2 + 2 * sign_extend(get_bits(code, 3, 7), 7);
    if (!get_bits(code, 11, 1))
        return set_branch(in, IF_OTHER, target % isa->flash_size);
    if (get_bits(code, 9, 2) == 0) // BLD
        emit_update(in, get_first_register(code), constant(0));
    return !get_bits(code, 3, 1) && (!get_bits(code, 10, 1) || set_skip(in, next));
}

static bool decode_one(const Isa *isa, const uint8_t *bytes, size_t available, IsaInstruction *in) {
    if (available < 2 || in->address % 2 || available < get_length(read_halfword(bytes)))
        return false;
    uint32_t code = read_halfword(bytes), next = available >= 4 ? read_halfword(bytes + 2) : 0;
    in->size = get_length(code);
    in->link = NO_REGISTER;
    HalfSum low;
    if (read_half_sum(code, &low))
        return decode_sum(in, &low, next);
    switch (code >> 12) {
    case CPI:
        return true;
    case ORI:
    case ANDI:
        emit(in, code >> 12 == ORI ? UOP_OR : UOP_AND, get_upper_register(code),
             reg(get_upper_register(code)), constant(get_byte_constant(code)));
        return true;
    case 8:
    case 10: {
        uint32_t offset =
            get_bits(code, 13, 1) << 5 | get_bits(code, 10, 2) << 3 | get_bits(code, 0, 3);
        return emit_transfer(in, !get_bits(code, 9, 1), get_first_register(code),
                             displace(read_pair(in, get_bits(code, 3, 1) ? Y : Z), offset), 1);
    }
    case 9:
        return decode_group_nine(isa, in, code, next);
    case 11:
        return emit_io_access(isa, in, get_bits(code, 11, 1),
                              get_bits(code, 9, 2) << 4 | get_bits(code, 0, 4),
                              get_first_register(code));
    case 12:
    case 13:
        return decode_relative(isa, in, code);
    case LDI:
        emit_move(in, get_upper_register(code), constant(get_byte_constant(code)));
        return true;
    case 15:
        return decode_bit_test(isa, in, code, next);
    default:
        return decode_two_registers(in, code, next);
    }
}

static bool sets_stack_half(const IsaInstruction *in) {
    return in->op_count == 1 && in->ops[0].kind == UOP_WRITE_SP_BYTE;
}

static bool other_half_follows(const Isa *isa, const uint8_t *bytes, size_t available,
                               const IsaInstruction *in) {
    constexpr int MAX_DISTANCE = 16;
    for (size_t at = in->size; at < MAX_DISTANCE;) {
        IsaInstruction next = {.address = in->address + at};
        if (!decode_one(isa, bytes + at, available - at, &next) || next.flow != FLOW_NEXT)
            return false;
        if (sets_stack_half(&next))
            return next.ops[0].size != in->ops[0].size;
        at += next.size;
    }
    return false;
}

static bool decode(const Isa *isa, const uint8_t *bytes, size_t available, IsaInstruction *in) {
    if (!decode_one(isa, bytes, available, in))
        return false;
    if (sets_stack_half(in))
        in->ops[0].b = constant(other_half_follows(isa, bytes, available, in));
    return true;
}

#define AVR(pc_size, address_bits)                                                                 \
    {.name = "AVR",                                                                                \
     .architecture = ISA_AVR,                                                                      \
     .flash_size = 1 << (address_bits),                                                            \
     .decode = decode,                                                                             \
     .pointer_size = 2,                                                                            \
     .register_count = AVR_NEW_SP_HIGH + 1,                                                        \
     .sp = AVR_SP,                                                                                 \
     .link = NO_REGISTER,                                                                          \
     .return_address_size = pc_size,                                                               \
     .alignment = 1,                                                                               \
     .code_shift = 1,                                                                              \
     .has_byte_registers = true,                                                                   \
     .callee_saved = 0x3003fffcULL | 3ULL << AVR_NEW_SP_LOW,                                       \
     .result_count = 4,                                                                            \
     .results = {24, 22, 20, 18},                                                                  \
     .argument_count = 9,                                                                          \
     .arguments = {24, 22, 20, 18, 16, 14, 12, 10, 8}}

const Isa isa_avr_large = AVR(3, 18);

const Isa *isa_get_avr(uint32_t flash_size) {
    static const Isa variants[] = {AVR(2, 10), AVR(2, 11), AVR(2, 12), AVR(2, 13),
                                   AVR(2, 14), AVR(2, 15), AVR(2, 16), AVR(2, 17)};
    size_t index = 0;
    while (index + 1 < G_N_ELEMENTS(variants) && variants[index].flash_size < flash_size)
        index++;
    return &variants[index];
}
