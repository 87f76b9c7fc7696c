// The names and the valid forms of the machine's instructions.
#include "lab/assembly/isa.h"

#include <stddef.h>

constexpr int PLAIN = 1 << AS_WORD;
constexpr int INTEGERS = PLAIN | 1 << AS_UNSIGNED | 1 << AS_LONG | 1 << AS_UNSIGNED_LONG;
constexpr int NUMBERS = INTEGERS | 1 << AS_DOUBLE | 1 << AS_FLOAT;
constexpr int ORDERED = NUMBERS | 1 << AS_POINTER;
constexpr int STORED = NUMBERS | 1 << AS_BYTE | 1 << AS_HALF;

static const struct {
    const char *mnemonic;
    IsaOperandUse use;
    unsigned widths;
} operations[OP_COUNT] = {
    [OP_CELL] = {"cell", TAKES_NUMBER, PLAIN},
    [OP_PRINT] = {"print", TAKES_VALUE, PLAIN},
    [OP_READ] = {"read", TAKES_CELL, PLAIN},
    [OP_ADD] = {"add", TAKES_VALUE, NUMBERS},
    [OP_STORE] = {"store", TAKES_CELL, STORED},
    [OP_SUBTRACT] = {"subtract", TAKES_VALUE, NUMBERS},
    [OP_JUMP] = {"jump", TAKES_NUMBER, PLAIN},
    [OP_HALT] = {"halt", TAKES_NOTHING, PLAIN},
    [OP_LOAD] = {"load", TAKES_NUMBER, PLAIN},
    [OP_FETCH] = {"fetch", TAKES_VALUE, STORED},
    [OP_ADDRESS] = {"address", TAKES_CELL, PLAIN},
    [OP_MULTIPLY] = {"multiply", TAKES_VALUE, NUMBERS},
    [OP_DIVIDE] = {"divide", TAKES_VALUE, NUMBERS},
    [OP_REMAINDER] = {"remainder", TAKES_VALUE, INTEGERS},
    [OP_AND] = {"and", TAKES_VALUE, INTEGERS},
    [OP_OR] = {"or", TAKES_VALUE, INTEGERS},
    [OP_XOR] = {"xor", TAKES_VALUE, INTEGERS},
    [OP_SHIFT_LEFT] = {"shiftleft", TAKES_VALUE, INTEGERS},
    [OP_SHIFT_RIGHT] = {"shiftright", TAKES_VALUE, INTEGERS},
    [OP_EQUAL] = {"equal", TAKES_VALUE, ORDERED},
    [OP_UNEQUAL] = {"unequal", TAKES_VALUE, ORDERED},
    [OP_LESS] = {"less", TAKES_VALUE, ORDERED},
    [OP_AT_MOST] = {"atmost", TAKES_VALUE, ORDERED},
    [OP_GREATER] = {"greater", TAKES_VALUE, ORDERED},
    [OP_AT_LEAST] = {"atleast", TAKES_VALUE, ORDERED},
    [OP_ADVANCE] = {"advance", TAKES_VALUE, PLAIN},
    [OP_SIGNED] = {"signed", TAKES_NUMBER, PLAIN},
    [OP_UNSIGNED] = {"unsigned", TAKES_NUMBER, PLAIN},
    [OP_ROTATE] = {"rotate", TAKES_NUMBER, PLAIN},
    [OP_TO_DOUBLE] = {"todouble", TAKES_NOTHING, NUMBERS},
    [OP_TO_FLOAT] = {"tofloat", TAKES_NOTHING, NUMBERS},
    [OP_TRUNCATE] = {"truncate", TAKES_NOTHING, INTEGERS},
    [OP_GOTO] = {"goto", TAKES_NUMBER, PLAIN},
    [OP_JUMP_ZERO] = {"jumpzero", TAKES_NUMBER, PLAIN},
    [OP_JUMP_NONZERO] = {"jumpnonzero", TAKES_NUMBER, PLAIN},
    [OP_LINK] = {"link", TAKES_NUMBER, (1 << LINK_REGISTERS) - 1},
    [OP_ENTER] = {"enter", TAKES_NUMBER, PLAIN},
    [OP_ENTER_AT] = {"enterat", TAKES_NUMBER, PLAIN},
    [OP_ALLOCATE] = {"allocate", TAKES_NUMBER, PLAIN},
    [OP_RELEASE] = {"release", TAKES_VALUE, PLAIN},
    [OP_SERVICE] = {"service", TAKES_NUMBER, PLAIN},
};

// The names of the link registers, each as the suffix of `link`.
static const char *const links[LINK_REGISTERS] = {".LR",  ".L1",  ".L2",  ".L3", ".L4",  ".L5",
                                                  ".L6",  ".L7",  ".L8",  ".L9", ".L10", ".L11",
                                                  ".L12", ".L13", ".L14", ".L15"};

const char *isa_get_mnemonic(IsaOperation operation) {
    return operations[operation].mnemonic;
}

IsaOperandUse isa_get_operand_use(IsaOperation operation) {
    return operations[operation].use;
}

const char *isa_get_suffix(IsaOperation operation, int width) {
    static const char *const suffixes[] = {"", ".u", ".l", ".ul", ".d", ".f", ".b", ".h", ".p"};
    if (!(operations[operation].widths >> width & 1))
        return nullptr;
    return operation == OP_LINK && width > 0 ? links[width] : suffixes[width];
}

const char *isa_get_base_name(IsaMode mode) {
    return mode == MODE_ACC ? "ACC" : isa_get_register_name(REGISTER_SP + (int)(mode - MODE_SP));
}

const char *isa_get_register_name(IsaRegister which) {
    static const char *const names[] = {"SP",    "FP", "AREA",  "X",  "Y",    "RV",
                                        nullptr, "R1", nullptr, "R2", nullptr};
    if (which < REGISTER_LR)
        return names[which - REGISTER_SP];
    if (which < REGISTER_A)
        return links[which - REGISTER_LR] + 1;
    return which == REGISTER_A ? "A" : nullptr;
}

int64_t isa_encode(IsaOperation operation, IsaMode mode, int width) {
    return operation + 100 * mode + 1000 * width;
}

IsaOpcode isa_decode(int64_t number) {
    if (number <= 0 || number >= OPCODE_LIMIT)
        return (IsaOpcode){};
    int operation = number % 100, mode = number / 100 % 10, width = number / 1000;
    if (operation >= OP_COUNT || mode >= MODE_COUNT || !isa_get_suffix(operation, width))
        return (IsaOpcode){};
    IsaOperandUse use = operations[operation].use;
    if ((mode == MODE_IMMEDIATE && use != TAKES_VALUE) || (mode && use == TAKES_NOTHING))
        return (IsaOpcode){};
    return (IsaOpcode){operation, mode, width, use};
}
