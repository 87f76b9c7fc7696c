// One LLVM module, and queries on its values.
#pragma once

#include "support/arena.h"
#include "support/array.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <stdio.h>

typedef LLVMValueRef IrValue;
typedef LLVMBasicBlockRef IrBlock;
typedef LLVMTypeRef IrType;

typedef struct {
    Arena *arena; // for whatever lives as long as the module
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    LLVMTargetMachineRef machine;
    LLVMBuilderRef builder;
    LLVMDIBuilderRef debug_builder;
    IrType void_type, bit, byte, int32, word, pointer;
    IrType integer; // C's int
    unsigned word_bytes;
} Ir;

// These loops let their body erase the current item. Items added right after it are skipped.
#define IR_EACH(type, name, first, next)                                                           \
    for (type name = (first), name##_next; name && (name##_next = next(name), true);               \
         name = name##_next)
#define EACH_FUNCTION(name, ir)                                                                    \
    IR_EACH(IrValue, name, LLVMGetFirstFunction((ir)->module), LLVMGetNextFunction)
#define EACH_GLOBAL(name, ir)                                                                      \
    IR_EACH(IrValue, name, LLVMGetFirstGlobal((ir)->module), LLVMGetNextGlobal)
#define EACH_ALIAS(name, ir)                                                                       \
    IR_EACH(IrValue, name, LLVMGetFirstGlobalAlias((ir)->module), LLVMGetNextGlobalAlias)
#define EACH_BLOCK(name, function)                                                                 \
    IR_EACH(IrBlock, name, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define EACH_INSTRUCTION(name, block)                                                              \
    IR_EACH(IrValue, name, LLVMGetFirstInstruction(block), LLVMGetNextInstruction)
#define EACH_USE(name, value) IR_EACH(LLVMUseRef, name, LLVMGetFirstUse(value), LLVMGetNextUse)

Ir *ir_read(const char *path);
void ir_write(Ir *ir, const char *path, bool as_text);
void ir_print(const Ir *ir, FILE *stream);
void ir_free(Ir *ir);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ir, ir_free)

void ir_run_passes(Ir *ir, const char *pipeline, bool vectorizes);

// A broken module is an internal fault of the stage that is named.
void ir_verify(Ir *ir, const char *stage);

const char *ir_get_name(IrValue value);
void ir_set_name(IrValue value, const char *name);
bool ir_is_local(IrValue global);
bool ir_is_void(IrType type);
bool ir_is_pointer(IrValue value);
uint64_t ir_get_size(const Ir *ir, IrType type);
// The id of a metadata kind, such as "prof".
unsigned ir_get_metadata_kind(const Ir *ir, const char *name);

// A snapshot, which the caller frees, for passes that change the function as they go.
GPtrArray *ir_list_instructions(IrValue function);
// The distinct users of a value, likewise.
GPtrArray *ir_list_users(IrValue value);
IrValue ir_get_parent_function(IrValue instruction);

bool ir_is_call(IrValue value); // a call, an invoke or an asm goto
// The function that a constant names, through any aliases; otherwise nullptr.
IrValue ir_as_function(IrValue value);
// The function that an instruction calls directly; otherwise nullptr.
IrValue ir_get_callee(IrValue instruction);
// Whether the instruction directly calls a function whose name starts so.
bool ir_calls_prefix(IrValue instruction, const char *prefix);
// The calls of the function with this name, as a list that the caller frees.
GPtrArray *ir_list_calls_to(const Ir *ir, const char *name);
// Whether the module uses a function of this name.
bool ir_uses_function(const Ir *ir, const char *name);
bool ir_is_exit(IrValue instruction); // a return, or a resume of unwinding
// The base of a chain of getelementptr instructions.
IrValue ir_strip_offsets(IrValue address);
IrValue ir_get_lifetime_object(IrValue marker);
bool ir_is_fixed_alloca(IrValue value);
bool ir_is_dynamic_alloca(IrValue value);
uint64_t ir_get_alloca_size(const Ir *ir, IrValue alloca);

// Attributes of a function or a call, at IR_FUNCTION or at 1 + a parameter's index.
#define IR_FUNCTION ((unsigned)LLVMAttributeFunctionIndex)
LLVMAttributeRef ir_get_attribute(IrValue holder, unsigned index, const char *name);
// For a call, looks at its callee too.
bool ir_has_attribute(IrValue holder, const char *name);
void ir_add_attribute(IrValue holder, unsigned index, const char *name, uint64_t value);
void ir_remove_attribute(IrValue holder, unsigned index, const char *name);
void ir_copy_attributes(IrValue to, unsigned to_index, IrValue from, unsigned from_index);
// The value of a function's "key"="value" attribute, or nullptr.
const char *ir_get_string_attribute(const Ir *ir, IrValue function, const char *key);
void ir_set_string_attribute(IrValue function, const char *key, const char *value);
// Whether the pointer at this attribute index is known not to be captured.
bool ir_never_captures(IrValue holder, unsigned index);
void ir_set_never_captures(IrValue holder, unsigned index);
// The type that a parameter or argument passes by value, or nullptr.
IrType ir_get_byval_type(IrValue holder, unsigned index);
unsigned ir_get_byval_alignment(const Ir *ir, IrValue holder, unsigned index);

// Values of the attribute "memory": only memory that the program cannot address is read, or is
// read and written.
constexpr int IR_MEMORY_READS_HIDDEN = 1 << 2;
constexpr int IR_MEMORY_HIDDEN = 3 << 2;
