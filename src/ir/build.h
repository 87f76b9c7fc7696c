// Helpers that add instructions at the builder's position, and the edits that LLVM's C API lacks.
#pragma once

#include "ir/ir.h"

// Expands to the two arguments `array, count`.
#define VALUES(...) (IrValue[]){__VA_ARGS__}, sizeof((IrValue[]){__VA_ARGS__}) / sizeof(IrValue)
#define TYPES(...) (IrType[]){__VA_ARGS__}, sizeof((IrType[]){__VA_ARGS__}) / sizeof(IrType)

// New instructions take the debug location of the one that they precede; at a block's end, none.
void ir_position_before(Ir *ir, IrValue instruction);
void ir_position_after(Ir *ir, IrValue instruction); // past any phis and landing pad
void ir_position_at_start(Ir *ir, IrBlock block);    // likewise
void ir_position_at_end(Ir *ir, IrBlock block);

IrBlock ir_get_insert_block(const Ir *ir);
IrBlock ir_new_block(Ir *ir); // at the end of the builder's function
// Continues in a new block if the condition holds, and returns the block for when it does not.
IrBlock ir_build_if(Ir *ir, IrValue condition);
// The same, for an unlikely condition.
IrBlock ir_build_if_unlikely(Ir *ir, IrValue condition);
// Ends the current block with a branch to `next`, and continues there.
void ir_build_join(Ir *ir, IrBlock next);
// A switch whose cases cover every value that occurs.
IrValue ir_build_exhaustive_switch(Ir *ir, IrValue selector);
// Adds a case that leads to a new block, and continues there.
void ir_add_case(Ir *ir, IrValue switch_instruction, uint64_t number);
// Only the ratios of the weights matter.
void ir_set_weights(Ir *ir, IrValue terminator, const double *weights, unsigned count);

IrValue ir_const_word(const Ir *ir, uint64_t number);
IrValue ir_const_int32(const Ir *ir, uint64_t number);
IrValue ir_add_constant(Ir *ir, const char *name, IrValue contents); // a global
IrValue ir_add_table(Ir *ir, const char *name, IrValue *rows, unsigned count);
IrValue ir_build_lookup(Ir *ir, IrValue table, IrValue number);
IrValue ir_add_string(Ir *ir, const char *text);
IrValue ir_build_offset(Ir *ir, IrValue base, int64_t offset);
IrValue ir_build_load(Ir *ir, IrType type, IrValue address);
IrValue ir_build_store(Ir *ir, IrValue value, IrValue address);
IrValue ir_build_equals(Ir *ir, IrValue value, uint64_t number);
// Reinterprets a value as another type, as a mismatched call would.
IrValue ir_build_coercion(Ir *ir, IrValue value, IrType type, bool is_signed);

// Adds an internal function, and puts the builder in its first block.
IrValue ir_new_function(Ir *ir, const char *name, IrType type);
IrValue ir_build_call(Ir *ir, IrValue function, IrValue *arguments, unsigned count);
// Calls a function by name, declaring it if need be. It must not unwind.
IrValue ir_build_named_call(Ir *ir, const char *name, IrType result, IrValue *arguments,
                            unsigned count);
IrValue ir_build_intrinsic_call(Ir *ir, const char *name, IrType overload, IrValue *arguments,
                                unsigned count);
// Adds an alloca to the builder's function, without moving the builder.
IrValue ir_new_alloca(Ir *ir, IrType type, unsigned alignment);
IrValue ir_new_bytes(Ir *ir, uint64_t size, unsigned alignment);

// `intrinsic` is "llvm.lifetime.start" or "llvm.lifetime.end".
void ir_mark_lifetime(Ir *ir, const char *intrinsic, IrValue memory);

void ir_replace(IrValue instruction, IrValue replacement);
// Makes a value at the builder's position.
typedef IrValue IrValueBuilder(Ir *ir, void *data);
// Gives each use outside `spared`, which may be nullptr, a value of its own, made just before it.
void ir_rematerialize_at_uses(Ir *ir, IrValue value, IrBlock excluded_block, IrValueBuilder *make,
                              void *data);
// Inserts a copy of the instruction `data`.
IrValueBuilder ir_build_copy;
// Loads the alloca `data`.
IrValueBuilder ir_load_variable;
// Moves an instruction to the builder's position, keeping its source position.
void ir_move_to_builder(Ir *ir, IrValue instruction);
// Moves the fixed allocas to the start of the entry block, so that they stay fixed if it is split.
void ir_hoist_allocas(Ir *ir, IrValue function);
// Moves all that precedes the instruction to a new block, which is returned with no terminator.
// The instruction stays in its block, so the phis of its successors stay right.
IrBlock ir_split_before(Ir *ir, IrValue instruction);
// Builds a call or invoke like `old`, just before it. The caller erases `old`.
IrValue ir_build_call_like(Ir *ir, IrValue old, IrType type, IrValue callee, IrValue *arguments,
                           unsigned count);
// Turns an invoke into a call, and returns the call. If `unwound` is not nullptr, it receives a new
// block with no predecessor that leads where the invoke unwound to.
IrValue ir_lower_invoke(Ir *ir, IrValue invoke, IrBlock *unwound);
// Erases a call or an invoke whose result is not used.
void ir_erase_call(Ir *ir, IrValue call);
void ir_set_callee(IrValue call, IrValue callee);
// Turns the call that ends a block, which has no terminator yet, into an invoke.
IrValue ir_convert_to_invoke(Ir *ir, IrValue call, IrBlock next, IrBlock pad);
void ir_move_blocks(IrValue to, IrValue from);
// Copies the blocks of one function into an empty one with the same parameters.
void ir_clone_blocks(Ir *ir, IrValue to, IrValue from);
void ir_delete_blocks(IrValue function);

// Gives the function C++'s personality if the program has it, and otherwise C's.
void ir_set_personality(Ir *ir, IrValue function);
// What a landing pad gives: the exception and its selector.
IrType ir_get_exception_type(const Ir *ir);
// The narrowest integer with this many values.
IrType ir_get_counter_type(const Ir *ir, uint64_t count);
// Calls ns_fault, and ends the block.
void ir_build_fault(Ir *ir, int fault, const char *where);
void ir_build_fault_at(Ir *ir, int fault, IrValue where);
// Copies the attributes that control code generation and placement: processor, features,
// floating-point mode, optimization and section. Attributes that describe behavior are not copied.
void ir_inherit_attributes(IrValue function, IrValue from);
// Gives a small function the processor that main, or else any function, is compiled for.
void ir_inherit_processor(Ir *ir, IrValue function);
// Puts the builder after the fixed allocas that start a function, with no source position.
void ir_position_after_allocas(Ir *ir, IrValue function);
