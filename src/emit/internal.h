// What the steps of writing C share.
//
// Every pointer is a `char *`. An integer is held in the narrowest unsigned type that can represent
// it, with any spare bits zero, and is converted to a signed type only for one operation.
#pragma once

#include "emit/emit.h"

typedef struct EmitBody EmitBody;

// The parts of the file, in order.
typedef enum {
    PART_HEADERS,
    PART_TYPES,
    PART_HELPERS,
    PART_SLOTS,
    PART_PROTOTYPES,
    PART_DATA,
    PART_CODE,
    PART_COUNT,
} EmitSection;

typedef struct {
    Ir *ir;
    const Settings *settings;
    bool keeps_assembly;
    bool is_for_speed; // so hints to the C compiler are worth their clutter
    unsigned int_bits;
    GString *parts[PART_COUNT];
    GHashTable *names;   // IrValue, IrBlock or IrType -> its name in C
    GHashTable *taken;   // the names of file scope
    GHashTable *made;    // description -> the name of a helper or a struct
    GHashTable *layouts; // global variable -> GlobalLayout
    GHashTable *errors;  // the messages so far
    IrValue subject;     // what is being written, for error locations
    EmitBody *body;      // nullptr outside a function
} EmitWriter;

// The function that is being written.
struct EmitBody {
    IrValue function;
    GHashTable *taken, *labels;
    GHashTable *folded; // the instructions that are written inside their one user
    GHashTable *copies; // block -> predecessor -> list of a phi and its value, by turns
    GPtrArray *locals;  // LocalGroup
    GPtrArray *objects; // the declarations of the other variables
    GString *text;
    unsigned depth;
    const char *location; // of the statement, for #line
    const char *last_parameter;
    const char *result; // the struct to return, if the IR fills it in through a pointer
    const char *kept; // stands for the register that setjmp saves; nullptr if nothing calls setjmp
};

#define TEXT(writer, ...) arena_printf((writer)->ir->arena, __VA_ARGS__)

// emit.c. Reports that the subject has no form in C. Returns placeholder text.
const char *emit_reject(EmitWriter *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Rejects the assembly that `what` describes, unless it is to be kept.
bool emit_allows_assembly(EmitWriter *writer, const char *what);

// simplify.c
void simplify_module(Ir *ir, const char *runtime);

// intrinsics.c
void intrinsics_drop_hints(Ir *ir, IrValue call);
void intrinsics_expand(Ir *ir, IrValue instruction);

// variables.c. The first does nothing unless it is given a binding.
void variables_name(Ir *ir, IrValue instruction);
void variables_inherit_name(Ir *ir, IrValue value);
void variables_name_parameters(IrValue function);

// jumps.c
bool jumps_are_portable(const Ir *ir); // if not, it has said why
void jumps_keep_masks(Ir *ir);

// names.c
void names_assign_globals(EmitWriter *writer);
// gcc knows these by another type than the file can write, so they go by another name.
bool names_is_complex_helper(IrValue global);
const char *names_new_global(EmitWriter *writer, const char *hint);
const char *names_new_local(EmitWriter *writer, const char *hint);
const char *names_new_label(EmitWriter *writer, const char *hint);
const char *names_get_label(EmitWriter *writer, IrBlock block);
// What the source calls a value of a function, or nullptr.
const char *names_get_stem(Arena *arena, IrValue value);
const char *names_get_hint(EmitWriter *writer, IrValue value);
const char *names_get(const EmitWriter *writer, gconstpointer thing);

// types.c
unsigned type_get_bits(IrType type); // 0 unless it is an integer
unsigned type_get_container_bits(IrType type);
bool type_has_spare_bits(IrType type); // in its container
bool type_is_real(IrType type);
bool type_is_aggregate(IrType type);
unsigned type_count_members(IrType type);
IrType type_get_member(IrType type, unsigned number);
const char *type_get_name(EmitWriter *writer, IrType type);
const char *type_get_signed_name(EmitWriter *writer, IrType type);
// A struct that is only passed or returned.
const char *type_get_byte_struct(EmitWriter *writer, uint64_t size, unsigned alignment);
const char *type_declare(EmitWriter *writer, const char *type, const char *name);
// `holder` is a function or a call, whose attributes count. `parameters` may be nullptr.
const char *type_format_signature(EmitWriter *writer, IrValue holder, IrType type,
                                  const char *declarator, const char *const *parameters);
// The type that a function or a call returns through its first parameter, or nullptr.
IrType type_get_sret(IrValue holder);

// helpers.c. These add a template of helpers.txt to the file, once, and give its name.
const char *helper_require(EmitWriter *writer, const char *helper_name, IrType type);
const char *helper_require_access(EmitWriter *writer, const char *helper_name, IrType type,
                                  unsigned alignment);
bool helper_exists(const char *helper_name);

// constants.c
const char *constant_format_integer(EmitWriter *writer, IrType type, uint64_t number, bool in_hex);
const char *constant_format_mask(EmitWriter *writer, IrType type);
const char *constant_format_string(EmitWriter *writer, const char *bytes, size_t length);
// nullptr if C has no literal for it.
const char *constant_format_literal(EmitWriter *writer, IrValue constant);
void constant_append_bytes(EmitWriter *writer, IrValue scalar, GString *bytes);
const char *constant_format(EmitWriter *writer, IrValue constant);

// data.c
void data_write(EmitWriter *writer);
const char *data_format_address(EmitWriter *writer, IrValue global);
// Whether the pointer is a variable that is declared with this very type.
bool data_is_plain(const EmitWriter *writer, IrValue pointer, IrType type);
// What precedes the declaration of a global: its linkage, its section and the like.
const char *data_format_qualifiers(EmitWriter *writer, IrValue global);

// expressions.c
const char *express(EmitWriter *writer, IrValue value);
// The same, in parentheses if it needs them.
const char *express_operand(EmitWriter *writer, IrValue value);
const char *express_group(EmitWriter *writer, const char *text);
const char *express_negated(EmitWriter *writer, IrValue condition);
const char *express_signed(EmitWriter *writer, IrValue value);
// Converts any integer of C to the type.
const char *express_converted(EmitWriter *writer, IrType type, const char *text);
// What an instruction or a constant expression computes.
const char *express_compute(EmitWriter *writer, IrValue operation);
const char *express_arithmetic(EmitWriter *writer, LLVMOpcode opcode, IrValue left, IrValue right);

// wide.c
bool type_is_wide(IrType type);
const char *wide_format_comparison(EmitWriter *writer, IrValue left, const char *sign,
                                   IrValue right, bool is_signed);
const char *wide_format_operation(EmitWriter *writer, LLVMOpcode opcode, IrValue operation);

// memory.c
bool memory_is_element(IrValue value); // a getelementptr, constant or not
// The symbol of the slot whose offset this is, or nullptr.
IrValue memory_get_slot(IrValue index);
const char *memory_format_address(EmitWriter *writer, IrValue element, bool is_accessed);
const char *memory_format_load(EmitWriter *writer, IrValue load);
// Writes a store or an atomic operation.
void memory_write(EmitWriter *writer, IrValue instruction);
int64_t memory_get_constant_offset(const EmitWriter *writer, IrValue element);

// calls.c. The pure ones are those that are written as an expression.
bool call_is_pure(IrValue call);
const char *call_format_pure(EmitWriter *writer, IrValue call);
// Whether the C compiler is told so.
bool call_never_returns(IrValue call);
void call_write(EmitWriter *writer, IrValue call);
void call_write_va_arg(EmitWriter *writer, IrValue instruction);
// Whether helpers.txt declares or defines this function of the C library.
const char *call_get_library_helper(IrValue function);
// The type with which a function is declared.
IrType call_get_declared_type(IrValue function);

// assembly.c
// `labels` lists those of an asm goto, and is otherwise nullptr.
void assembly_write(EmitWriter *writer, IrValue call, const char *labels);

// folding.c. Fills in the body's copies, and what is folded.
void folding_choose(EmitWriter *writer, Arena *arena);

// statements.c
void statement_printf(EmitWriter *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);
void statement_write(EmitWriter *writer, IrValue instruction);
const char *statement_new_local(EmitWriter *writer, const char *type, const char *hint);
// The variable that holds the value of an instruction.
const char *statement_get_variable(EmitWriter *writer, IrValue instruction);

// flow.c
void flow_write(EmitWriter *writer, Arena *arena);

// functions.c
void functions_declare(EmitWriter *writer);
void functions_define(EmitWriter *writer);

typedef struct {
    const char *type;
    GPtrArray *declarators;
} LocalGroup;

void functions_add_local(EmitWriter *writer, const char *type, const char *name);
// Appends `items` with commas between them, and starts a new line when one is full.
void functions_append_list(GString *text, const GPtrArray *items, unsigned indent);
