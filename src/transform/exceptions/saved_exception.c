// A thrown value needs no heap because it moves from frame to frame: a landing pad copies it from
// the exception buffer, and puts it back once its cleanups have run. They may meanwhile suspend, or
// throw and catch other values.
#include "transform/exceptions/internal.h"

// An opaque memcpy, which the optimizer cannot move away from its landing pad or its resume.
#define EXCEPTION_BUFFER_COPY "ns.exception.copy"

constexpr int MEMORY_OF_ARGUMENTS = 3;

static void copy_opaquely(Ir *ir, IrValue to, IrValue from, uint64_t bytes) {
    IrValue copy = ir_get_callee(ir_build_named_call(ir, EXCEPTION_BUFFER_COPY, ir->void_type,
                                                     VALUES(to, from, ir_const_word(ir, bytes))));
    ir_add_attribute(copy, IR_FUNCTION, "memory", MEMORY_OF_ARGUMENTS);
    ir_add_attribute(copy, IR_FUNCTION, "willreturn", 0);
    ir_add_attribute(copy, IR_FUNCTION, "nomerge", 0);
    ir_set_never_captures(copy, 1);
    ir_set_never_captures(copy, 2);
}

static void copy_plainly(Ir *ir, IrValue to, IrValue from, IrValue bytes) {
    unsigned alignment = LLVMABIAlignmentOfType(ir->layout, ir->pointer);
    LLVMBuildMemCpy(ir->builder, to, alignment, from, alignment, bytes);
}

void exceptions_finish(Ir *ir) {
    g_autoptr(GPtrArray) copies = ir_list_calls_to(ir, EXCEPTION_BUFFER_COPY);
    EACH (IrValue, copy, copies) {
        ir_position_before(ir, copy);
        copy_plainly(ir, LLVMGetOperand(copy, 0), LLVMGetOperand(copy, 1), LLVMGetOperand(copy, 2));
        ir_replace(copy, nullptr);
    }
}

SavedException saved_exception_new(const ExceptionContext *context) {
    Ir *ir = context->ir;
    return (SavedException){ir_new_alloca(ir, ir_get_exception_type(ir), 0),
                            ir_new_bytes(ir, context->exception_buffer_bytes, ir->word_bytes)};
}

void saved_exception_copy(const ExceptionContext *context, SavedException to, SavedException from) {
    Ir *ir = context->ir;
    ir_build_store(ir, ir_build_load(ir, ir_get_exception_type(ir), from.pair), to.pair);
    if (context->exception_buffer)
        copy_plainly(ir, to.thrown, from.thrown,
                     ir_const_word(ir, context->exception_buffer_bytes));
}

IrValue saved_exception_load(const ExceptionContext *context, SavedException saved) {
    return ir_build_load(context->ir, context->ir->pointer, saved.pair);
}

void exception_buffer_store(const ExceptionContext *context, IrValue thrown, uint64_t bytes) {
    if (context->exception_buffer)
        copy_opaquely(context->ir, context->exception_buffer, thrown, bytes);
}

// A landing pad within another's cleanups overwrites its exception, so the later one propagates.
SavedException saved_exception_track(const ExceptionContext *context, IrValue function) {
    Ir *ir = context->ir;
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
    ir_position_after_allocas(ir, function);
    SavedException current = saved_exception_new(context);
    EACH (IrValue, instruction, instructions) {
        if (LLVMIsALandingPadInst(instruction)) {
            ir_position_after(ir, instruction);
            ir_build_store(ir, instruction, current.pair);
            if (context->exception_buffer)
                copy_opaquely(ir, current.thrown, context->exception_buffer,
                              context->exception_buffer_bytes);
        } else if (LLVMIsAResumeInst(instruction)) {
            ir_position_before(ir, instruction);
            exception_buffer_store(context, current.thrown, context->exception_buffer_bytes);
            LLVMSetOperand(instruction, 0,
                           ir_build_load(ir, ir_get_exception_type(ir), current.pair));
        }
    }
    return current;
}

void exceptions_replace_with_unwind(Ir *ir, IrValue call, IrValue exception) {
    IrType type = LLVMFunctionType(ir->void_type, &ir->pointer, 1, false);
    IrValue marker = LLVMGetNamedFunction(ir->module, UNWIND_MARKER);
    if (!marker) {
        marker = LLVMAddFunction(ir->module, UNWIND_MARKER, type);
        ir_add_attribute(marker, IR_FUNCTION, "noreturn", 0);
    }
    ir_build_call_like(ir, call, type, marker, &exception, 1);
    ir_replace(call, nullptr);
}

// Adds to the set what the blocks reach without unwinding, and without entering `avoided`.
static void add_reachable_blocks(GPtrArray *blocks, GHashTable *set, GHashTable *avoided) {
    EACH (IrBlock, block, blocks) {
        if ((avoided && g_hash_table_contains(avoided, block)) || !g_hash_table_add(set, block))
            continue;
        IrValue terminator = LLVMGetBasicBlockTerminator(block);
        unsigned count = LLVMIsAInvokeInst(terminator) ? 1 : LLVMGetNumSuccessors(terminator);
        for (unsigned i = 0; i < count; i++)
            g_ptr_array_add(blocks, LLVMGetSuccessor(terminator, i));
    }
}

GHashTable *exceptions_find_unwind_blocks(IrValue function) {
    g_autoptr(GPtrArray) entry = g_ptr_array_new();
    g_autoptr(GPtrArray) pads = g_ptr_array_new();
    g_ptr_array_add(entry, LLVMGetEntryBasicBlock(function));
    EACH_BLOCK (block, function)
        if (LLVMIsAInvokeInst(LLVMGetBasicBlockTerminator(block)))
            g_ptr_array_add(pads, LLVMGetUnwindDest(LLVMGetBasicBlockTerminator(block)));
    g_autoptr(GHashTable) normal = g_hash_table_new(nullptr, nullptr);
    GHashTable *exceptional = g_hash_table_new(nullptr, nullptr);
    add_reachable_blocks(entry, normal, nullptr);
    add_reachable_blocks(pads, exceptional, normal);
    return exceptional;
}
