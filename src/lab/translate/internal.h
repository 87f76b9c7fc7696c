// The state that the parts of the translator share.
#pragma once

#include "analysis/call_graph.h"
#include "lab/translate/unit.h"

typedef struct {
    Ir *ir;
    CallGraph *graph;
    LabUnit *unit;
    GHashTable *functions;            // LLVM function -> LabFunction
    GHashTable *variables_by_pointer; // alloca, global or struct parameter -> LabVariable
    GHashTable *types;                // debug metadata -> SourceType
    GHashTable *constants;            // wide or real constant -> the LabVariable that holds it

    // Of the current function.
    LabFunction *function;
    GArray *code;            // where steps go
    SourceLine source;       // of the next step
    GHashTable *graph_calls; // instruction -> GraphCall
    GHashTable *folded;      // instructions that are computed where their one user needs them
    GHashTable *skipped;     // instructions that need no code
    GHashTable *temporaries; // other values -> the LabVariable that holds them
    GHashTable *uses_left;   // value -> count, if its temporary can be used again afterwards
    GHashTable *labels;      // block -> number
    GPtrArray *free_list;    // free temporaries
    GPtrArray *finished;     // temporaries that are free after the current statement
    IrValue in_acc;          // the value that the last step stored from ACC, or nullptr
} Translator;

// An address: a constant number of bytes from a variable, or else from the pointer `base`.
typedef struct {
    LabVariable *variable;
    IrValue base;
    int64_t bytes;
} LabAddress;

// frontend.c
Ir *lab_compile_source(const char *path, char **options);

// adapt.c
void adapt_module(Ir *ir);
bool adapt_is_only_called(IrValue function);

// debug_info.c: what the debug information says.
SourceLine describe_line(IrValue value);
void describe_local(Translator *translator, LLVMDbgRecordRef record);
void describe_global(Translator *translator, IrValue global, LabVariable *variable);

// data.c
[[noreturn]] void translator_reject(const Translator *translator, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
// Rejects a type that the machine has no width for.
IsaWidth data_get_width(const Translator *translator, IrType type);
int data_count_cells(const Translator *translator, IrType type);
LLVMOpcode
data_get_opcode(IrValue value); // of an instruction or a constant expression; otherwise 0
LabVariable *data_new_variable(GPtrArray *list, const char *name, AsmRegionKind kind, int cells);
// Adds up the constant indices of a getelementptr. The others go to `variable_indices`, if given,
// as ElementIndex; without it, the result says whether there were none.
typedef struct {
    IrValue value;
    int64_t stride;
} ElementIndex;
bool data_accumulate_offset(const Translator *translator, IrValue address, int64_t *bytes,
                            GArray *variable_indices);
LabAddress data_locate(const Translator *translator, IrValue pointer);
// Whether the value is known before the program runs, and fits in one operand.
bool data_get_immediate(const Translator *translator, IrValue value, LabOperand *operand);
LabVariable *data_intern_constant(Translator *translator, IrValue constant);
void data_declare_globals(Translator *translator);
void data_initialise_globals(Translator *translator);

// fold.c
bool fold_is_private(IrValue pointer);
bool fold_escapes(IrValue pointer);
bool fold_is_free(const Translator *translator, IrValue instruction);
void fold_block(Translator *translator, IrBlock block);

// expression.c
LabStep *emit_instruction(Translator *translator, IsaOperation operation, IsaWidth width,
                          LabOperand operand);
int emit_new_label(Translator *translator);
void emit_label(Translator *translator, int label);
void emit_jump(Translator *translator, IsaOperation operation, int label, const char *name);
LabVariable *expression_new_temporary(Translator *translator, int cells);
LabVariable *expression_get_temporary(Translator *translator, IrValue value);
// Each of these uses the value up once.
void expression_evaluate(Translator *translator, IrValue value);          // into ACC
LabOperand expression_get_operand(Translator *translator, IrValue value); // may change ACC
// Computes an instruction that is not folded.
void expression_compute(Translator *translator, IrValue instruction);
void expression_store(Translator *translator, IrValue store);

// function.c
LabFunction *function_new(const char *name, SourceLine source);
void function_translate(Translator *translator, IrValue function);
// calls.c
void call_translate(Translator *translator, IrValue instruction);
LabCallSite *call_new(Translator *translator, const LabFunction *callee);

static inline LabOperand operand_number(IsaMode mode, int64_t number) {
    return (LabOperand){.kind = OPERAND_NUMBER, .mode = mode, .number = number};
}

static inline LabOperand operand_variable(LabVariable *variable, int64_t cell) {
    return (LabOperand){.kind = OPERAND_VARIABLE, .variable = variable, .number = cell};
}

static inline LabOperand operand_register(int which) {
    return (LabOperand){.kind = OPERAND_REGISTER, .number = which};
}

static inline LabOperand operand_service(const char *name) {
    return (LabOperand){.kind = OPERAND_SERVICE, .service = name};
}
