// The state that the parts of the code generator share.
#pragma once

#include "lab/generate/convention.h"

// An operand that names a cell.
typedef struct {
    IsaMode mode;
    AsmTerm term;
} LabCell;

// A save area:     back link, forward link, LR, R1, R2, the arguments, the locals
// A stack frame:   the locals, saved FP (at FP), return address, the arguments, the result
enum {
    AREA_BACK,
    AREA_FORWARD,
    AREA_LR,
    AREA_R1,
    AREA_R2,
    AREA_HEADER
};
enum {
    FRAME_SAVED_FP,
    FRAME_RETURN,
    FRAME_ARGUMENTS
};
enum {
    DESCRIPTOR_CODE,
    DESCRIPTOR_RETURN,
    DESCRIPTOR_ARGUMENTS,
    DESCRIPTOR_AREA = 1
};

// The code of one FunctionInstance, with a cell for each of its variables.
typedef struct {
    const LabFunction *function;
    FunctionInstance *instance;
    const char *prefix; // of its symbols
    LabCell *variables;
    AsmSymbol **labels;
    LabCell copies; // the first cell for the inline copies that it makes
} LabBody;

// What callers need to know of a function.
typedef struct {
    const Convention *chosen;     // perhaps inline
    const Convention *convention; // of its own code
    bool has_code;                // that is not a copy
    int level;                    // the longest chain of calls below it
    int variable_cells;
    int copy_cells;     // the most that its inline copies use at once
    int64_t step_count; // with those copies
    int overlay_offset;
    LabBody body;
    AsmSymbol *entry, *descriptor;
    AsmSymbol *exit;   // the jump to patch
    AsmSymbol *area;   // if it is static
    LabCell link;      // where the return address is while it runs
    LabCell arguments; // where a caller puts them, if they are static
} Linkage;

typedef struct {
    const LabUnit *unit;
    const ConventionChoice *choice;
    Assembly *assembly;
    Linkage *linkages; // by function
    AsmSymbol **globals;
    GHashTable *scratch; // cells of the conventions' own, by name
    int serial;          // makes labels distinct
    // For the next statement.
    LabBody *body;
    SourceLine source;
    unsigned marks;
    const char *comment;
} Generator;

static inline Linkage *get_linkage(const Generator *generator, const LabFunction *function) {
    return &generator->linkages[function->index];
}

static inline LabCell cell_add_offset(LabCell cell, int64_t offset) {
    cell.term.offset += offset;
    return cell;
}

static inline LabCell cell_from_symbol(AsmSymbol *symbol, int64_t offset) {
    return (LabCell){MODE_DIRECT, {symbol, offset}};
}

static inline LabCell cell_from_base(IsaMode base, int64_t offset) {
    return (LabCell){base, {nullptr, offset}};
}

static inline LabCell cell_from_register(const Generator *generator, int which) {
    int first = MIN(which, REGISTER_A);
    return cell_from_symbol(assembly_get_register(generator->assembly, first), which - first);
}

// choose.c. Fills in the conventions and sizes of the linkages; returns nullptr, or why it cannot.
char *choose_conventions(Generator *generator);
// The convention that the caller assumes; LINK_NONE if the callee is copied in.
const Convention *choose_for_call(const Generator *generator, const LabCallSite *site);

// frames.c
void frames_allocate(Generator *generator);
LabBody frames_allocate_copy(Generator *generator, const LabCallSite *site);
bool frames_is_in_register(const Convention *convention, int number, bool is_block);
int frames_count_area_cells(const Linkage *linkage);
// At least `cells` cells with this name, for the conventions' own use.
LabCell frames_reserve_scratch(Generator *generator, const char *name, int cells);

// generate.c. `put` adds an instruction that is spent on calling.
AsmStatement *put(Generator *generator, IsaOperation operation, IsaWidth width, LabCell cell);
void put_immediate(Generator *generator, IsaOperation operation, int64_t number);
void put_push(Generator *generator, IsaWidth width);
void put_move_stack(Generator *generator, int cells);
// A jump to the address that a cell holds.
AsmStatement *put_jump_through(Generator *generator, IsaOperation operation, int width,
                               LabCell cell);
AsmSymbol *generate_label(Generator *generator, const char *purpose);
LabCell generate_cell(Generator *generator, LabOperand operand);
void generate_code(Generator *generator, const GArray *code);

// caller.c and callee.c
void caller_call(Generator *generator, const LabCallSite *site);
void callee_begin(Generator *generator, const Linkage *linkage);
void callee_end(Generator *generator, const Linkage *linkage);
