// Moves each function's code to a body that takes plain arguments, and leaves the function itself
// empty, to become the stub that native code calls. Callers copy what is passed by value, and build
// the va_list of a variadic body.
#include "ir/debug.h"
#include "transform/canonicalize/internal.h"

static void take_body(IrProgram *program, PlannedFunction *function) {
    Ir *ir = program->ir;
    IrValue llvm_function = function->body;
    IrType type = LLVMGlobalGetValueType(llvm_function);
    unsigned count = LLVMCountParams(llvm_function);
    g_autofree IrType *types = g_new(IrType, count + 1);
    LLVMGetParamTypes(type, types);
    types[count] = ir->pointer;
    IrValue body = LLVMAddFunction(
        ir->module, "",
        LLVMFunctionType(LLVMGetReturnType(type), types, count + LLVMIsFunctionVarArg(type), 0));
    ir_inherit_attributes(body, llvm_function);
    LLVMSetSubprogram(body, LLVMGetSubprogram(llvm_function));
    LLVMSetSubprogram(llvm_function, nullptr);
    if (LLVMHasPersonalityFn(llvm_function))
        LLVMSetPersonalityFn(llvm_function, nullptr);
    ir_move_blocks(body, llvm_function);
    for (unsigned i = 0; i < count; i++) {
        LLVMReplaceAllUsesWith(LLVMGetParam(llvm_function, i), LLVMGetParam(body, i));
        // The plan trusts this to tell whether a caller's variable outlives the call.
        if (ir_never_captures(llvm_function, i + 1))
            ir_set_never_captures(body, i + 1);
    }
    function->body = body;
    g_hash_table_insert(program->by_body, body, function);
}

static IrValue copy_argument(Ir *ir, IrValue source, IrType type, unsigned alignment) {
    IrValue copy =
        ir_new_alloca(ir, type, MAX(alignment, LLVMABIAlignmentOfType(ir->layout, type)));
    ir_mark_lifetime(ir, "llvm.lifetime.start", copy);
    LLVMBuildMemCpy(ir->builder, copy, alignment, source, 1,
                    ir_const_word(ir, ir_get_size(ir, type)));
    return copy;
}

static void end_lifetimes(Ir *ir, IrValue call, const GPtrArray *temporaries) {
    EACH (IrValue, memory, temporaries) {
        if (LLVMIsACallInst(call)) {
            ir_position_after(ir, call);
        } else {
            ir_position_at_start(ir, LLVMGetUnwindDest(call));
            ir_mark_lifetime(ir, "llvm.lifetime.end", memory);
            ir_position_at_start(ir, LLVMGetNormalDest(call));
        }
        ir_mark_lifetime(ir, "llvm.lifetime.end", memory);
    }
}

// A call may disagree with the definition, as old C and casts allow.
static void call_body(IrProgram *program, IrValue old, IrValue function, IrValue body) {
    Ir *ir = program->ir;
    IrType result = LLVMGetReturnType(LLVMGlobalGetValueType(body));
    bool converts = result != LLVMTypeOf(old) && LLVMGetFirstUse(old);
    if (converts && LLVMIsAInvokeInst(old))
        old = ir_lower_invoke(ir, old, nullptr);
    unsigned named = LLVMCountParams(function), given = LLVMGetNumArgOperands(old);
    g_autofree IrValue *arguments = g_new(IrValue, named + 1);
    g_autoptr(GPtrArray) temporaries = g_ptr_array_new();
    ir_position_before(ir, old);
    for (unsigned i = 0; i < named; i++) {
        IrType type = LLVMTypeOf(LLVMGetParam(body, i)), by_value = ir_get_byval_type(function, i);
        arguments[i] = i < given ? ir_build_coercion(ir, LLVMGetOperand(old, i), type,
                                                     ir_get_attribute(old, i + 1, "signext"))
                                 : LLVMConstNull(type);
        if (by_value && i < given) {
            arguments[i] =
                copy_argument(ir, arguments[i], by_value, ir_get_byval_alignment(ir, function, i));
            g_ptr_array_add(temporaries, arguments[i]);
        }
    }
    if (LLVMCountParams(body) > named) {
        arguments[named] = varargs_build_list(program, old, named);
        g_ptr_array_add(temporaries, arguments[named]);
    }
    IrValue call = ir_build_call_like(ir, old, LLVMGlobalGetValueType(body), body, arguments,
                                      LLVMCountParams(body));
    if (LLVMIsACallInst(call) && !temporaries->len)
        LLVMSetTailCallKind(call, LLVMGetTailCallKind(old));
    if (LLVMGetFirstUse(old))
        LLVMReplaceAllUsesWith(old, ir_build_coercion(ir, call, LLVMTypeOf(old),
                                                      ir_get_attribute(function, 0, "signext")));
    LLVMInstructionEraseFromParent(old);
    end_lifetimes(ir, call, temporaries);
}

static void rewrite_calls(const Canonicalizer *canonicalizer, PlannedFunction *function) {
    IrProgram *program = canonicalizer->program;
    const GraphNode *node = g_hash_table_lookup(canonicalizer->source_nodes, function);
    Ir *ir = program->ir;
    g_autoptr(GHashTable) listed = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function->body);
    EACH (IrValue, instruction, instructions) {
        function->size++;
        IrValue llvm_function = ir_get_callee(instruction);
        PlannedFunction *callee = g_hash_table_lookup(canonicalizer->by_function, llvm_function);
        if (callee && (callee->is_dispatcher ||
                       regions_is_jump(canonicalizer, node,
                                       g_hash_table_lookup(canonicalizer->source_nodes, callee)))) {
            call_body(program, instruction, llvm_function, callee->body);
            if (g_hash_table_add(listed, callee))
                g_ptr_array_add(function->callees, callee);
        } else if (ir_calls_prefix(instruction, "llvm.va_start")) {
            ir_position_before(ir, instruction);
            varargs_copy_list(program, LLVMGetOperand(instruction, 0),
                              LLVMGetLastParam(function->body));
            ir_replace(instruction, nullptr);
        }
    }
}

void extract_bodies(const Canonicalizer *canonicalizer) {
    IrProgram *program = canonicalizer->program;
    g_autoptr(GPtrArray) dispatchers = g_ptr_array_new();
    EACH (PlannedFunction *, function, program->functions) {
        if (function->is_dispatcher)
            g_ptr_array_add(dispatchers, function->body);
        take_body(program, function);
    }
    EACH (PlannedFunction *, function, program->functions)
        rewrite_calls(canonicalizer, function);
    EACH (IrValue, dispatcher, dispatchers) {
        g_hash_table_remove(canonicalizer->by_function, dispatcher);
        LLVMDeleteFunction(dispatcher);
    }
}
