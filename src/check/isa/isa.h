// An instruction set, as the stack analysis sees it. A decoder translates each instruction into
// micro-operations and a control-flow effect, so that one analysis serves every processor.
// Arithmetic that the analysis does not model is UOP_OTHER.
#pragma once

#include "support/elf/image.h"

enum {
    MAX_REGISTERS = 36,
    TEMPORARY = MAX_REGISTERS, // this and the next two are valid for one instruction
    TEMPORARY_2,
    TEMPORARY_3,
    ALL_REGISTERS,
    NO_REGISTER = 255,
    MAX_MICRO_OPS = 40,
    MAX_ARGUMENTS = 13,
    MAX_RESULTS = 4,
};

// A register plus a constant, or with NO_REGISTER just the constant.
typedef struct {
    uint8_t reg;
    uint32_t addend;
} IsaOperand;

typedef enum : uint8_t {
    UOP_MOVE,          // to = a
    UOP_ADDRESS,       // to = a, by an instruction that typically materializes an address
    UOP_ADD,           // to = a + b, and so on
    UOP_SUBTRACT,      //
    UOP_MULTIPLY,      //
    UOP_SHIFT_RIGHT,   //
    UOP_AND,           //
    UOP_OR,            //
    UOP_XOR,           //
    UOP_SELECT,        // to = either a or b
    UOP_OTHER,         // to = a value computed from a and b
    UOP_EXTEND,        // to = the low `size` bytes of a
    UOP_LOAD,          // to = the `size` bytes at a
    UOP_LOAD_SIGNED,   //
    UOP_LOAD_FLASH,    // the same from AVR's program memory
    UOP_LOAD_LITERAL,  // the same from a literal pool, which is constant
    UOP_STORE,         // the `size` bytes at a = b
    UOP_COMPARE,       // the flags compare a with b
    UOP_CONCATENATE,   // to = the 16-bit word with low byte a and high byte b
    UOP_SPLIT,         // to and the next register = the two bytes of a
    UOP_ADD_BYTE,      // to = the byte a + b
    UOP_WRITE_SP_BYTE, // AVR: byte `size` of SP = a; b is whether the other byte is written next
    // The constant b is an Arm SYSm value, a RISC-V CSR number or an AVR I/O address.
    UOP_READ_SYSTEM,  // to = system register b
    UOP_WRITE_SYSTEM, // system register b = a
    UOP_SET_SYSTEM,   // system register b |= a
    UOP_CLEAR_SYSTEM, // system register b &= ~a
} MicroOpKind;

typedef struct {
    MicroOpKind kind;
    uint8_t to, size;
    IsaOperand a, b;
} MicroOp;

typedef enum : uint8_t {
    FLOW_NEXT,
    FLOW_JUMP,
    FLOW_BRANCH, // to `target` if `condition` holds
    FLOW_CALL,
    FLOW_RETURN,      // a jump to `target` in the form that returns usually have
    FLOW_TRAP_RETURN, // on RISC-V, to `target`
    FLOW_TRAP,        // an instruction that always traps
} ControlFlow;

// Flipping bit 0 gives the negation.
typedef enum : uint8_t {
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_BELOW,
    IF_NOT_BELOW,
    IF_ABOVE,
    IF_NOT_ABOVE,
    IF_LESS,
    IF_NOT_LESS,
    IF_GREATER,
    IF_NOT_GREATER,
    IF_OTHER,
    IF_NOT_OTHER,
} IsaCondition;

typedef struct {
    uint32_t address;
    uint8_t size;
    ControlFlow flow;
    IsaCondition condition;
    uint8_t link;            // FLOW_CALL: the register that gets the return address, or NO_REGISTER
    uint8_t it_state;        // Thumb's IT: the condition and mask for the next instructions
    bool in_it_block;        // set before decoding
    bool preserves_flags;    // otherwise the last comparison is invalidated
    bool has_own_comparison; // FLOW_BRANCH compares `left` with `right`, and ignores the flags
    bool is_padding;         // a no-op
    bool uses_float;         // Thumb: floating point or MVE, which extends exception frames
    bool raises_exception;   // SVC, BKPT, ECALL or EBREAK: execution resumes after it
    bool changes_security_state;    // Armv8-M: BXNS or BLXNS
    uint16_t popped_argument_bytes; // x86: `ret N`
    IsaOperand target, left, right;
    unsigned op_count;
    MicroOp ops[MAX_MICRO_OPS];
} IsaInstruction;

typedef enum : uint8_t {
    ISA_THUMB,
    ISA_RISCV,
    ISA_AVR,
    ISA_X86,
} IsaArchitecture;

// Extensions that give different meanings to the same compressed RISC-V encodings.
typedef enum : uint8_t {
    RISCV_NO_EXTENSION,
    RISCV_ZCD,  // loads and stores of doubles
    RISCV_ZCMP, // with Zcmt: pushes, pops and table jumps
} RiscvExtension;

typedef struct Isa Isa;
struct Isa {
    const char *name;
    IsaArchitecture architecture;
    RiscvExtension extension;
    uint32_t flash_size; // AVR: a power of two, at which relative jumps wrap around
    // Returns false if the bytes are not a valid instruction.
    bool (*decode)(const Isa *isa, const uint8_t *bytes, size_t available, IsaInstruction *into);
    uint8_t pointer_size;
    uint8_t register_count;
    uint8_t sp, link;            // `link` is NO_REGISTER if calls push the return address
    uint8_t return_address_size; // bytes that a call pushes
    uint8_t alignment;           // of SP, by the ABI
    uint8_t red_zone;            // bytes below SP that a function may use
    uint8_t code_shift;          // a code pointer is an address shifted right by this,
    uint8_t code_tag;            // with these bits set
    bool has_byte_registers;     // a pointer takes an even register and the next
    uint64_t callee_saved;       // a bit for each register
    uint8_t result_count;
    uint8_t results[MAX_RESULTS]; // registers that carry a result
    uint8_t argument_count;
    uint8_t arguments[MAX_ARGUMENTS];
};

extern const Isa isa_thumb, isa_riscv, isa_riscv_zcd, isa_riscv_zcmp, isa_i386, isa_x86_64;
extern const Isa isa_avr_large; // with a 3-byte program counter

// The AVR with a 2-byte program counter and the least flash that holds `flash_size` bytes.
const Isa *isa_get_avr(uint32_t flash_size);

enum {
    AVR_ZERO = 1,
    AVR_SP = 32,
    AVR_NEW_SP_LOW,
    AVR_NEW_SP_HIGH
};
constexpr unsigned RISCV_GP = 3;
constexpr unsigned RISCV_TP = 4;

IsaCondition thumb_decode_condition(unsigned code);

// Returns nullptr and sets `error` if the file is for an unsupported processor.
const Isa *isa_select(const Image *image, GError **error);

// Whether a Cortex-M program is for a core with only four priority levels, such as the M0.
bool isa_is_baseline(const Image *image);

// Whether a Cortex-M program is for Armv8-M or later, whose cores may have a Secure state.
bool isa_has_security_extension(const Image *image);

// Whether a Cortex-M program was built with the M-profile Vector Extension.
bool isa_has_mve(const Image *image);
