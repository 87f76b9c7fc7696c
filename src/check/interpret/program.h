// The result of abstract interpretation: for each function of the machine code, its frame size and
// its calls, stores and writes to system registers, in terms of abstract values.
#pragma once

#include "check/interpret/value.h"

typedef struct CodeFunction CodeFunction;

typedef struct {
    int32_t offset; // from SP on entry
    uint8_t size;
    bool is_saved;  // a register that the prologue saved; nothing points to it
    uint32_t epoch; // the state's when the slot was written
    AbstractValue value;
} StackSlot;

typedef enum {
    CALL_PLAIN,
    CALL_TAIL,          // a jump after which the callee returns to the caller's caller
    CALL_JUMP_IN_FRAME, // an indirect jump with the frame still on the stack
    CALL_NEW_STACK,     // SP is set to a constant, and the callee is the code after that
} CallKind;

// Each record below starts with the id of the block visit that made it.
typedef struct {
    uint32_t visit, address;
    uint32_t instruction; // differs from `address` if a helper makes the call for its caller
    CallKind kind;
    int32_t depth;         // the caller's bytes on the stack when the callee starts
    int32_t process_depth; // of those, the bytes on Cortex-M's process stack
    uint32_t stack_top;    // CALL_NEW_STACK
    bool on_process_stack;
    bool by_pointer;
    bool may_return;    // the pointer may be the function's return address
    bool is_external;   // the pointer is a constant outside the file's code
    bool is_unresolved; // `targets` may lack some
    AbstractValue pointer;
    CodeFunction *callee; // if not by pointer
    GPtrArray *targets;   // CodeFunction, once the pointer is resolved
    AbstractValue arguments[MAX_ARGUMENTS];
    AbstractValue results[MAX_RESULTS];
    uint32_t first_slot, slot_count; // in `call_slots`: the stack's contents at the call
} CodeCall;

static inline size_t call_count_callees(const CodeCall *call) {
    return !call->by_pointer ? 1 : call->targets ? call->targets->len : 0;
}

static inline CodeFunction *call_get_callee(const CodeCall *call, size_t index) {
    return call->by_pointer ? call->targets->pdata[index] : call->callee;
}

// On AVR each store has one byte, and `value` is the word that starts with that byte.
typedef struct {
    uint32_t visit, address;
    AbstractValue at, value;
    uint8_t size;
} CodeStore;

// Arguments and results of SVC and ECALL pass through this pseudo register.
constexpr uint32_t SYSTEM_TRAP_ARGUMENTS = 0x1000;
constexpr uint32_t ARM_MSP = 8;
constexpr uint32_t ARM_PSP = 9;
constexpr uint32_t ARM_CONTROL = 20;
constexpr uint32_t AVR_SREG = 0x3f;
constexpr uint32_t RISCV_JVT = 0x17;
constexpr uint32_t RISCV_SSTATUS = 0x100;
constexpr uint32_t RISCV_SIE = 0x104;
constexpr uint32_t RISCV_STVEC = 0x105;
constexpr uint32_t RISCV_SEPC = 0x141;
constexpr uint32_t RISCV_MSTATUS = 0x300;
constexpr uint32_t RISCV_MIE = 0x304;
constexpr uint32_t RISCV_MTVEC = 0x305;
constexpr uint32_t RISCV_MTVT = 0x307;
constexpr uint32_t RISCV_MEPC = 0x341;

typedef struct {
    uint32_t visit, address;
    uint32_t number;
    AbstractValue value; // the register's new value
} SystemWrite;

// An indirect jump or call whose target the interpreter found.
typedef struct {
    uint32_t visit, address, target;
} CodeTransfer;

typedef struct {
    uint32_t previous; // 1 + the index of the same term's previous input, or 0
    AbstractValue value;
} PhiInput;

typedef enum {
    UNRESOLVED_RECURSION,
    UNRESOLVED_ALLOCATION,
    UNRESOLVED_CALL,
    UNRESOLVED_JUMP,
    UNRESOLVED_UNDECODABLE,
    UNRESOLVED_OUTSIDE,
    UNRESOLVED_IMPORT,
    UNRESOLVED_STACK_POINTER,
    UNRESOLVED_CONTEXT_SWITCH,
    UNRESOLVED_SYSTEM_REGISTER,
    UNRESOLVED_NON_SECURE,
    UNRESOLVED_UNBALANCED,
    UNRESOLVED_TOO_COMPLEX,
    UNRESOLVED_NESTING,
    UNRESOLVED_VECTORS,
    UNRESOLVED_FACT,
} UnresolvedKind;

// An instruction whose effect on the stack the analysis cannot bound.
typedef struct {
    uint32_t visit, address;
    UnresolvedKind kind;
    // UNRESOLVED_UNBALANCED: bytes left on the stack. UNRESOLVED_OUTSIDE: the target address.
    // UNRESOLVED_SYSTEM_REGISTER: its number or address.
    int64_t detail;
} Unresolved;

// What a function may do to the processor's state, as bits.
typedef enum {
    EFFECT_USES_FLOAT = 1 << 0,
    EFFECT_ENABLES_FLOAT = 1 << 1,     // writes CPACR
    EFFECT_CONFIGURES_FLOAT = 1 << 2,  // writes FPCCR
    EFFECT_ENTERS_NON_SECURE = 1 << 3, // or routes an exception to the Non-secure state
    EFFECT_SETS_PRIORITY = 1 << 4,     // of a Cortex-M exception
    EFFECT_WRITES_PSP = 1 << 5,        //
    EFFECT_RAISES_EXCEPTION = 1 << 6,  // SVC or ECALL
    EFFECT_RETURNS_ENABLED = 1 << 7,   // AVR: returns with RETI
    EFFECT_SELECTS_PROCESS_STACK = 1 << 8,
    EFFECT_CHANGES_CALLER_STACK = 1 << 9, // may return on another stack than it was called on
} CodeEffect;

struct CodeFunction {
    uint32_t address, index;
    char *name;
    const ImageSymbol *symbol; // the function symbol that contains `address`, or nullptr
    uint32_t start, end;       // of that symbol
    enum {
        FUNCTION_NEW,
        FUNCTION_IN_PROGRESS,
        FUNCTION_DONE
    } progress;
    bool is_import, is_handler, on_new_stack;

    // The summary that callers use.
    bool returns;
    bool is_helper; // breaks the calling convention, so it is interpreted as part of each caller
    uint16_t popped_argument_bytes;
    uint64_t preserved; // a bit for each register

    uint32_t frame;           // the most bytes that it has on the stack itself
    uint32_t process_frame;   // the same after it has selected the process stack
    int32_t lowest_escape;    // the lowest frame offset whose address is taken, or INT32_MAX
    int32_t arguments_offset; // above the return address: arguments, variable ones included
    unsigned effects;         // CodeEffect
    bool has_indirect_jump;
    bool follows_trap_return; // the interpreter followed its MRET to an address that it set
    GArray *calls, *stores, *system_writes, *transfers, *unresolved;
    GArray *call_slots; // StackSlot
    GArray *phi_inputs; // PhiInput
    GArray *returned;   // AbstractValue, one for each result register at each return
    GArray *labels;     // uint32_t: targets of its indirect jumps that points-to analysis found
    TermTable terms;
};

#define EACH_PHI_INPUT(input, function, term)                                                      \
    for (const PhiInput *input = function_get_phi_input(function, (term)->last_input); input;      \
         input = function_get_phi_input(function, input->previous))

static inline const PhiInput *function_get_phi_input(const CodeFunction *function, uint32_t link) {
    return link ? &g_array_index(function->phi_inputs, PhiInput, link - 1) : nullptr;
}

// Whether a pointer into the frame may reach the slot at `offset`.
static inline bool function_may_alias_slot(const CodeFunction *function, int32_t offset) {
    return offset >= function->lowest_escape;
}

// Discards the result of interpretation, so that the function is interpreted again.
void function_reset(CodeFunction *function);
void function_add_unresolved(CodeFunction *function, uint32_t address, UnresolvedKind kind,
                             int64_t detail);

typedef struct {
    Image *image;
    const Isa *isa;
    GPtrArray *functions;
    GHashTable *function_at;
    GHashTable *table_starts;
    uint8_t **leaders;       // for each section, whether a basic block starts at each byte
    uint32_t global_pointer; // RISC-V's, once start-up code has set it
    uint64_t steps_left;
} CodeProgram;

CodeProgram *program_new(Image *image, const Isa *isa);
void program_free(CodeProgram *program);

// The function that starts at an address. It may not have been interpreted yet.
CodeFunction *program_get_function(CodeProgram *program, uint32_t address);
CodeFunction *program_get_import(CodeProgram *program, uint32_t slot, const char *name);

// Whether compilers give this name to shared fragments of functions.
bool program_is_helper_name(const char *name);

// Interprets a function, after all that it calls directly.
void program_interpret(CodeProgram *program, CodeFunction *function);

// Whether instructions could be at an address.
bool program_is_code(const CodeProgram *program, uint32_t address);
bool program_decode(const CodeProgram *program, uint32_t address, bool in_it_block,
                    IsaInstruction *into);

// The address that a code pointer refers to, past any trampoline that the AVR linker added.
uint32_t program_get_code_address(const CodeProgram *program, uint32_t pointer);
