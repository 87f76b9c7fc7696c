// The trampoline's bytes become a closure: its code, then its access link.
//
// Each site that makes one has a stub, an ordinary function that anyone can call, and a cell that
// says which closure the stub stands for. An activation holds the cell until it returns. One that
// finds it taken, by recursion or another thread, passes the closure's own address with the top bit
// set, and every call through a pointer in Fortran looks at that bit.
#include "frontend/fortran/internal.h"

#include "ir/build.h"
#include "ir/debug.h"
#include "support/diag.h"

enum {
    CLOSURE_CODE,
    CLOSURE_LINK,
};

static IrValue get_field_address(Ir *ir, IrValue closure, int which) {
    return ir_build_offset(ir, closure, which * ir->word_bytes);
}

static IrValue flip_top_bit(Ir *ir, IrValue pointer) {
    IrValue top_bit = ir_const_word(ir, UINT64_C(1) << (8 * ir->word_bytes - 1));
    return LLVMBuildGEP2(ir->builder, ir->byte, pointer, &top_bit, 1, "");
}

static unsigned find_link_parameter(IrValue procedure) {
    unsigned position = 0;
    while (position < LLVMCountParams(procedure) &&
           !ir_get_attribute(procedure, position + 1, "nest"))
        position++;
    return position;
}

// Adds a function with the procedure's parameters but for the link, which it finds in a closure:
// the one in the cell, or else one that it takes as its last parameter.
static IrValue add_forwarder(Ir *ir, IrValue procedure, IrValue cell) {
    unsigned count = LLVMCountParams(procedure), link = find_link_parameter(procedure);
    IrType *types = ARENA_NEW(ir->arena, IrType, count);
    for (unsigned i = 0; i + 1 < count; i++)
        types[i] = LLVMTypeOf(LLVMGetParam(procedure, i + (i >= link)));
    types[count - 1] = ir->pointer;
    IrType result = LLVMGetReturnType(LLVMGlobalGetValueType(procedure));
    const char *name = arena_printf(ir->arena, "%s.%s", debug_get_function_name(ir, procedure),
                                    cell ? "stub" : "code");
    IrValue forwarder =
        ir_new_function(ir, name, LLVMFunctionType(result, types, count - !!cell, false));
    ir_inherit_attributes(forwarder, procedure);

    IrValue closure = cell ? ir_build_load(ir, ir->pointer, cell) : LLVMGetLastParam(forwarder);
    if (cell)
        LLVMSetOrdering(closure, LLVMAtomicOrderingMonotonic);
    IrValue *arguments = ARENA_NEW(ir->arena, IrValue, count);
    arguments[link] = ir_build_load(ir, ir->pointer, get_field_address(ir, closure, CLOSURE_LINK));
    for (unsigned i = 0; i + 1 < count; i++) {
        arguments[i + (i >= link)] = LLVMGetParam(forwarder, i);
        ir_copy_attributes(forwarder, i + 1, procedure, i + 1 + (i >= link));
    }
    IrValue call = ir_build_call(ir, procedure, arguments, count);
    for (unsigned i = 1; i <= count; i++)
        ir_copy_attributes(call, i, procedure, i);
    LLVMBuildRet(ir->builder, ir_is_void(result) ? nullptr : call);
    return forwarder;
}

// Returns what the cell held.
static IrValue exchange_if(Ir *ir, IrValue cell, IrValue expected, IrValue replacement) {
    IrValue outcome =
        LLVMBuildAtomicCmpXchg(ir->builder, cell, expected, replacement,
                               LLVMAtomicOrderingAcquireRelease, LLVMAtomicOrderingAcquire, false);
    return LLVMBuildExtractValue(ir->builder, outcome, 0, "");
}

// The variable for the pointer that represents a closure. It lies apart from the closure so that
// the call graph, which loses track of offsets at the top bit, does not take the code for it.
static IrValue get_pointer_variable(Ir *ir, GHashTable *pointers, IrValue closure) {
    if (!g_hash_table_contains(pointers, closure))
        g_hash_table_insert(pointers, closure, ir_new_alloca(ir, ir->pointer, ir->word_bytes));
    return g_hash_table_lookup(pointers, closure);
}

static void make_closure(Ir *ir, IrValue initialisation, GHashTable *pointers) {
    IrValue closure = LLVMGetOperand(initialisation, 0), none = LLVMConstNull(ir->pointer);
    IrValue procedure = LLVMGetOperand(initialisation, 1);
    if (!ir_is_fixed_alloca(closure))
        diag_internal("a trampoline of '%s' is not a local variable", ir_get_name(procedure));
    LLVMSetAlignment(closure, ir->word_bytes);
    IrValue cell = LLVMAddGlobal(
        ir->module, ir->pointer,
        arena_printf(ir->arena, "%s.closure", debug_get_function_name(ir, procedure)));
    LLVMSetLinkage(cell, LLVMInternalLinkage);
    LLVMSetInitializer(cell, none);
    IrValue stub = add_forwarder(ir, procedure, cell), code = add_forwarder(ir, procedure, nullptr);

    ir_position_before(ir, initialisation);
    ir_build_store(ir, code, get_field_address(ir, closure, CLOSURE_CODE));
    ir_build_store(ir, LLVMGetOperand(initialisation, 2),
                   get_field_address(ir, closure, CLOSURE_LINK));
    IrValue holder = exchange_if(ir, cell, none, closure);
    IrValue is_free = LLVMBuildIsNull(ir->builder, holder, "");
    IrValue is_own = LLVMBuildICmp(ir->builder, LLVMIntEQ, holder, closure, "");
    IrValue holds = LLVMBuildOr(ir->builder, is_free, is_own, "");
    IrValue pointer = LLVMBuildSelect(ir->builder, holds, stub, flip_top_bit(ir, closure), "");
    ir_build_store(ir, pointer, get_pointer_variable(ir, pointers, closure));
    EACH_BLOCK (block, ir_get_parent_function(initialisation))
        if (ir_is_exit(LLVMGetBasicBlockTerminator(block))) {
            ir_position_before(ir, LLVMGetBasicBlockTerminator(block));
            exchange_if(ir, cell, closure, none);
        }
    LLVMInstructionEraseFromParent(initialisation);
}

static IrValue call_closure(Ir *ir, IrValue like, IrValue closure) {
    unsigned count = LLVMGetNumArgOperands(like);
    IrValue *arguments = ARENA_NEW(ir->arena, IrValue, count + 1);
    IrType *types = ARENA_NEW(ir->arena, IrType, count + 1);
    for (unsigned i = 0; i <= count; i++) {
        arguments[i] = i < count ? LLVMGetOperand(like, i) : closure;
        types[i] = LLVMTypeOf(arguments[i]);
    }
    IrType type = LLVMFunctionType(LLVMTypeOf(like), types, count + 1, false);
    IrValue code = ir_build_load(ir, ir->pointer, get_field_address(ir, closure, CLOSURE_CODE));
    IrValue call = LLVMBuildCall2(ir->builder, type, code, arguments, count + 1, "");
    for (unsigned i = 1; i <= count; i++)
        ir_copy_attributes(call, i, like, i);
    return call;
}

static void allow_closure(Ir *ir, IrValue call) {
    IrValue pointer = LLVMGetCalledValue(call);
    IrBlock rest = LLVMGetInstructionParent(call);
    ir_split_before(ir, call);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(call));
    IrBlock plain = ir_build_if(
        ir, LLVMBuildICmp(ir->builder, LLVMIntSLT, pointer, LLVMConstNull(ir->pointer), ""));
    IrValue results[] = {call_closure(ir, call, flip_top_bit(ir, pointer)), call};
    IrBlock arms[] = {ir_get_insert_block(ir), plain};
    LLVMBuildBr(ir->builder, rest);
    if (!ir_is_void(LLVMTypeOf(call))) {
        ir_position_at_start(ir, rest);
        IrValue result = LLVMBuildPhi(ir->builder, LLVMTypeOf(call), "");
        LLVMReplaceAllUsesWith(call, result);
        LLVMAddIncoming(result, results, arms, 2);
    }
    ir_position_at_end(ir, plain);
    ir_move_to_builder(ir, call);
    LLVMBuildBr(ir->builder, rest);
}

// Without the attribute, the link is passed like any other argument, and not in its own register.
static void pass_link_plainly(IrValue procedure) {
    unsigned link = find_link_parameter(procedure);
    if (link == LLVMCountParams(procedure))
        return;
    ir_remove_attribute(procedure, link + 1, "nest");
    EACH_USE (use, procedure)
        if (ir_get_callee(LLVMGetUser(use)) == procedure)
            ir_remove_attribute(LLVMGetUser(use), link + 1, "nest");
}

void closures_replace_trampolines(Ir *ir) {
    GHashTable *pointers = arena_new_table(ir->arena);
    EACH_FUNCTION (function, ir) {
        g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
        EACH (IrValue, call, instructions)
            if (ir_calls_prefix(call, "llvm.init.trampoline")) {
                make_closure(ir, call, pointers);
            } else if (ir_calls_prefix(call, "llvm.adjust.trampoline")) {
                ir_position_before(ir, call);
                IrValue closure = LLVMGetOperand(call, 0);
                ir_replace(call, ir_build_load(ir, ir->pointer,
                                               get_pointer_variable(ir, pointers, closure)));
            } else if (LLVMIsACallInst(call) && !ir_get_callee(call)) {
                allow_closure(ir, call);
            }
    }
    EACH_FUNCTION (function, ir)
        pass_link_plainly(function);
}
