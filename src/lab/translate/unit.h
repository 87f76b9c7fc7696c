// A program after translation, and before a convention is chosen: the machine's instructions, with
// variables in place of addresses and with each call left whole.
#pragma once

#include "lab/assembly/assembly.h"
#include "support/array.h"

typedef struct LabFunction LabFunction;

typedef struct {
    const char *name;
    AsmRegionKind kind;
    const SourceType *type; // nullptr if the source does not name it
    int cells;
    int index;          // among its function's variables, or the globals
    int offset;         // of an argument, among the cells of all the arguments
    bool is_block;      // a struct passed by value
    bool address_taken; // it is used other than by loading and storing all of it
    bool escapes;       // its address may be kept where the translator cannot see
    bool used;
    GArray *initial; // of a global: an LabOperand for each of its first cells
    const char *comment;
    const char *pointee_name; // as in AsmRegion
} LabVariable;

typedef enum {
    OPERAND_NUMBER,
    OPERAND_VARIABLE, // the address of a variable, plus `number`
    OPERAND_REGISTER, // the address of register `number`
    OPERAND_LABEL,    // label `number` of the function
    OPERAND_FUNCTION, // a function pointer
    OPERAND_SERVICE,
} LabOperandKind;

typedef struct {
    LabOperandKind kind;
    IsaMode mode;
    int64_t number;
    LabVariable *variable;
    const LabFunction *function;
    const char *service;
} LabOperand;

typedef struct {
    GArray *code; // of LabStep: leaves the value in ACC, and changes nothing but temporaries
    IsaWidth width;
    LabOperand block; // if there is no code: the first cell of a struct
    int cells;
} LabArgument;

typedef struct {
    SourceLine source;
    const LabFunction *caller;
    const LabFunction *callee; // nullptr for a call through a pointer
    GArray *pointer;           // of LabStep, like an argument's code
    GPtrArray *targets;        // every LabFunction that it can reach
    GArray *arguments;
    int argument_cells;
    IsaWidth result;
    int result_cells;
    bool result_used;
} LabCallSite;

typedef enum {
    STEP_INSTRUCTION,
    STEP_LABEL,
    STEP_CALL, // leaves the result in ACC
} LabStepKind;

typedef struct {
    LabStepKind kind;
    IsaOperation operation;
    IsaWidth width;
    LabOperand operand;
    unsigned marks;
    SourceLine source;
    LabCallSite *call;
} LabStep;

struct LabFunction {
    const char *name;
    int index;
    SourceLine source, end;
    GPtrArray *variables; // the arguments come first
    int argument_count, argument_cells;
    IsaWidth result;
    int result_cells;
    GArray *code;                            // of LabStep; it ends with the result in ACC
    GPtrArray *label_names;                  // nullptr for a label that nothing jumps to
    GPtrArray *calls;                        // LabCallSite
    GPtrArray *cycle;                        // the Functions of its recursion, or nullptr
    const LabVariable *live_after_recursion; // one that it reads after a call within its cycle
    bool address_taken;
};

typedef struct {
    const char *path;
    GPtrArray *functions;  // those that the program can use, in the order of the source
    GPtrArray *components; // lists of LabFunction: a cycle, or one function. Callees come first.
    GPtrArray *globals;
    LabFunction *start; // calls main; the last of `functions`
} LabUnit;

// Prints an error and exits if the program is rejected.
LabUnit *unit_compile(const char *path, char **compiler_options);

// liveness.c
const LabVariable *function_find_live_after_recursion(const LabFunction *function);
