// A program for the lab's machine, with its names. The assembler's parser and the code generator
// both build one; the machine loads it, and listings, backtraces and the page describe it.
#pragma once

#include "lab/assembly/isa.h"
#include "lab/assembly/types.h"

#include <stdio.h>

typedef struct AsmSymbol AsmSymbol;

// A number, or an address plus a number.
typedef struct {
    AsmSymbol *symbol;
    int64_t offset;
} AsmTerm;

struct AsmSymbol {
    char *name;
    int64_t address;
    AsmTerm alias; // if alias.symbol is set, the symbol names cells of that one
    AsmSymbol *next_label;
    bool defined;
};

typedef enum {
    REGION_ARGUMENT,
    REGION_LOCAL,
    REGION_TEMPORARY,
    REGION_RETURN_ADDRESS,
    REGION_SAVED_FP,
    REGION_BACK_LINK,
    REGION_FORWARD_LINK,
    REGION_SAVED_REGISTER,
    REGION_RESULT,
    REGION_GLOBAL,
    REGION_CONSTANT,
    REGION_DESCRIPTOR,
} AsmRegionKind;

// Named cells. Without a symbol, `where` counts from the base of an activation.
typedef struct {
    const char *name;
    AsmRegionKind kind;
    const SourceType *type; // may be nullptr
    AsmTerm where;
    int cells;
    const char
        *pointee_name; // of a local that is built in the caller's result, to which this points
} AsmRegion;

// One instance of a function's code: its out-of-line body, or an inline copy.
typedef struct FunctionInstance FunctionInstance;
struct FunctionInstance {
    int index;
    const char *name;
    SourceLine source;
    const char *convention; // nullptr for the start-up code
    GArray *regions;        // of AsmRegion
    // Holds the base of an activation as the call jumps; MODE_DIRECT if its cells are static.
    IsaMode base;
    int frame_cells;                // below the base, on the stack
    bool shares_cells;              // between all its activations
    const char *live_variable_name; // a variable that it reads after a recursive call
    FunctionInstance *copied_into;
    SourceLine copied_at;
};

typedef enum {
    ROLE_WORK,    // the function's own: the same instructions run under every convention
    ROLE_CALLING, // what the convention adds
    ROLE_SPILL,   // moves a wide value between ACC and cells that basic instructions can copy
} AsmRole;

constexpr int MARK_ENTER = 1; // the jump of a call
constexpr int MARK_LEAVE = 2; // the jump of a return
constexpr int MARK_AFTER_CALL =
    4; // the first instruction after a call, whose cells must be off the stack by now
constexpr int MARK_SIGNED = 8;      // C does not define what overflow does here
constexpr int MARK_DESCRIPTOR = 16; // ACC must point to a descriptor

typedef struct {
    IsaOperation operation;
    IsaMode mode;
    int width;
    AsmTerm operand;
    AsmSymbol *labels;
    int address;
    AsmRole role;
    unsigned marks;
    int pushed; // with MARK_ENTER: the cells that the caller has put on the stack
    SourceLine source;
    const char *comment;
    FunctionInstance *instance;
} AsmStatement;

typedef struct {
    AsmSymbol *symbol;
    int cells;      // 0 for an alias
    GArray *values; // of AsmTerm: one for all the cells, or the first cells with zeros after
    const char *comment;
} AsmDatum;

typedef struct {
    GArray *code;    // of AsmStatement
    GArray *data;    // of AsmDatum
    GArray *globals; // of AsmRegion
    GPtrArray *instances;
    GHashTable *symbols;
    AsmSymbol registers[REGISTER_END - REGISTER_SP];
    AsmSymbol *pending_labels;
    bool course;   // uses nothing beyond the course's emulator, and so gets exactly its behaviour
    bool compiled; // from C: pointers are checked, and calls are marked
    bool has_copies;
    int bits;   // in a cell: 32 or 64
    int memory; // cells
    int code_cells, data_cells;
} Assembly;

constexpr int COURSE_MEMORY = 1000;
constexpr int MEMORY_LIMIT = 1 << 26;

Assembly *assembly_new(void);
// Finds or makes the symbol with this name.
AsmSymbol *assembly_intern_symbol(Assembly *assembly, const char *name);
// Makes a symbol with a name like this one, which nothing else has.
AsmSymbol *assembly_new_symbol(Assembly *assembly, const char *format, ...) G_GNUC_PRINTF(2, 3);
AsmSymbol *assembly_get_register(Assembly *assembly, IsaRegister which);
AsmSymbol *assembly_find_register(Assembly *assembly, const char *name);

// Labels the next statement.
void assembly_add_label(Assembly *assembly, AsmSymbol *label);
// The result is valid until the next statement is added.
AsmStatement *assembly_add(Assembly *assembly, AsmStatement statement);
AsmDatum *assembly_reserve(Assembly *assembly, AsmSymbol *symbol, int cells);
void assembly_add_alias(Assembly *assembly, AsmSymbol *symbol, AsmTerm cells);
// The course's sequences. SP is the first free cell. Both build on `model`, and change ACC.
void assembly_push(Assembly *assembly, AsmStatement model, IsaWidth width);
void assembly_move_stack(Assembly *assembly, AsmStatement model, int cells);

// Gives every symbol its address. Returns the cells that code and data take.
int64_t assembly_assign_addresses(Assembly *assembly);

static inline int64_t assembly_evaluate_term(AsmTerm value) {
    return (int64_t)((uint64_t)(value.symbol ? value.symbol->address : 0) + value.offset);
}

// parse.c. Reports errors, and then returns nullptr. `find_service` gives -1 for an unknown name.
Assembly *assembly_parse(const char *path, const char *text, size_t length,
                         int (*find_service)(const char *name));

// listing.c
char *listing_format_instruction(IsaOperation operation, IsaMode mode, int width, AsmTerm operand);
// What two cells of memory say now, with names if they still hold `original`, which may be nullptr.
char *listing_disassemble(const Assembly *assembly, const AsmStatement *original, int64_t opcode,
                          int64_t operand);
// Writes text that assembly_parse turns into the same cells.
void listing_write(const Assembly *assembly, FILE *out);
