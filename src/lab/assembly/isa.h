// The instruction set of the lab's machine. An instruction is two cells, opcode then operand, and
//     opcode = operation + 100 * mode + 1000 * width
// so that the course's eight instructions keep their numbers, and a dump can be read by eye.
#pragma once

#include <stdint.h>

typedef enum {
    OP_CELL, // no instruction: one cell of data in the code segment
    OP_PRINT,
    OP_READ,
    OP_ADD,
    OP_STORE,
    OP_SUBTRACT,
    OP_JUMP,
    OP_HALT,
    OP_LOAD, // the last of the course's own
    OP_FETCH,
    OP_ADDRESS,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_ADVANCE,
    OP_SIGNED,
    OP_UNSIGNED,
    OP_ROTATE,
    OP_TO_DOUBLE,
    OP_TO_FLOAT,
    OP_TRUNCATE,
    OP_GOTO,
    OP_JUMP_ZERO,
    OP_JUMP_NONZERO,
    OP_LINK,
    OP_ENTER,
    OP_ENTER_AT,
    OP_ALLOCATE,
    OP_RELEASE,
    OP_SERVICE,
    OP_COUNT,
} IsaOperation;

typedef enum {
    MODE_DIRECT,    // a
    MODE_IMMEDIATE, // #c
    MODE_INDIRECT,  // [a]
    MODE_SP,        // [SP+n], and so on
    MODE_FP,
    MODE_AREA,
    MODE_X,
    MODE_Y,
    MODE_ACC,
    MODE_COUNT,
} IsaMode;

// How an instruction reads its operand and ACC. For `link` the field names the link register.
typedef enum {
    AS_WORD,
    AS_UNSIGNED,
    AS_LONG,
    AS_UNSIGNED_LONG,
    AS_DOUBLE,
    AS_FLOAT,
    AS_BYTE,
    AS_HALF,
    AS_POINTER,
} IsaWidth;

typedef enum {
    TAKES_VALUE,   // the content of a cell, or an immediate
    TAKES_CELL,    // a cell itself
    TAKES_NUMBER,  // the operand as it stands; in brackets, the content of that cell
    TAKES_NOTHING, // the operand is ignored
} IsaOperandUse;

constexpr int LINK_REGISTERS = 16;
constexpr int SERVICE_CELLS = 128;
constexpr int OPCODE_LIMIT = 1000 * LINK_REGISTERS;

// Registers other than ACC have addresses, given here from the end of memory. SP and FP are its
// last two cells, and the rest lie beyond. RV, R1 and R2 are wide enough for a double.
typedef enum {
    REGISTER_SP = -2,
    REGISTER_FP,
    REGISTER_AREA,
    REGISTER_X,
    REGISTER_Y,
    REGISTER_RV,
    REGISTER_R1 = REGISTER_RV + 2,
    REGISTER_R2 = REGISTER_R1 + 2,
    REGISTER_LR = REGISTER_R2 + 2,
    REGISTER_A = REGISTER_LR + LINK_REGISTERS,
    REGISTER_END = REGISTER_A + SERVICE_CELLS,
} IsaRegister;

typedef struct {
    uint8_t operation, mode, width;
    uint8_t use; // an IsaOperandUse
} IsaOpcode;

const char *isa_get_mnemonic(IsaOperation operation);
IsaOperandUse isa_get_operand_use(IsaOperation operation);
// The suffix of a mnemonic, with its dot; nullptr if the operation has no such width.
const char *isa_get_suffix(IsaOperation operation, int width);
const char *isa_get_base_name(IsaMode mode);
// nullptr for the later cells of a wide register.
const char *isa_get_register_name(IsaRegister which);

int64_t isa_encode(IsaOperation operation, IsaMode mode, int width);
// The operation is OP_CELL if the number is no instruction.
IsaOpcode isa_decode(int64_t number);

static inline int isa_count_cells(IsaWidth width) {
    return width == AS_LONG || width == AS_UNSIGNED_LONG || width == AS_DOUBLE ? 2 : 1;
}

// C counts in bytes, four to a cell. A pointer is the address of a cell, with the number of the
// byte in its top two bits, so a pointer to an int is a plain address.
constexpr int CELL_BYTES = 4;

static inline uint32_t isa_pointer_to_bytes(int64_t pointer) {
    return (uint32_t)pointer << 2 | (uint32_t)pointer >> 30;
}

static inline int32_t isa_bytes_to_pointer(uint32_t bytes) {
    return (int32_t)(bytes >> 2 | bytes << 30);
}
