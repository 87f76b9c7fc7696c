// gcc inlines a small recursive function into itself, but cannot once its calls are gotos. So for
// portable C that is done here, while they are still calls.
#include "ir/build.h"

#include "transform/prepare/prepare.h"

constexpr int MAX_UNROLLED = 400; // instructions
constexpr int MAX_UNROLL_LEVELS = 8;

// Gives 0 for a function that must stay as it is.
static unsigned count_instructions(IrValue function, unsigned *own_calls) {
    unsigned size = 0;
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (instruction, block) {
            if (LLVMIsAAllocaInst(instruction) || LLVMIsAIndirectBrInst(instruction) ||
                (ir_is_call(instruction) && ir_has_attribute(instruction, "returns_twice")))
                return 0;
            size++;
            *own_calls += ir_get_callee(instruction) == function;
        }
    return ir_has_attribute(function, "noinline") || LLVMHasPersonalityFn(function) ||
                   LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function))
               ? 0
               : size;
}

// Each level has `calls` times as many copies as the one above it.
static unsigned count_unroll_levels(IrValue function) {
    unsigned calls = 0, size = count_instructions(function, &calls), levels = 0;
    if (!size || !calls)
        return 0;
    uint64_t widest = calls, copies = 1 + widest;
    while (levels < MAX_UNROLL_LEVELS && copies * size <= MAX_UNROLLED) {
        levels++;
        widest *= calls;
        copies += widest;
    }
    return levels;
}

// Each call leads to a copy, whose calls lead to the next copy. The last one's lead back.
static void unroll_function(Ir *ir, IrValue function) {
    unsigned levels = count_unroll_levels(function);
    IrValue inner = function;
    for (unsigned level = 0; levels && level <= levels; level++) {
        IrValue outer = function;
        if (level < levels) {
            outer = LLVMAddFunction(ir->module, "", LLVMGlobalGetValueType(function));
            ir_inherit_attributes(outer, function);
            LLVMSetLinkage(outer, LLVMInternalLinkage);
            LLVMSetFunctionCallConv(outer, LLVMGetFunctionCallConv(function));
            ir_add_attribute(outer, IR_FUNCTION, "alwaysinline", 0);
            ir_clone_blocks(ir, outer, function);
        }
        EACH_BLOCK (block, outer)
            EACH_INSTRUCTION (call, block)
                if (ir_get_callee(call) == function)
                    ir_set_callee(call, inner);
        inner = outer;
    }
}

void prepare_unroll_recursion(Ir *ir) {
    EACH_FUNCTION (function, ir)
        if (*ir_get_name(function))
            unroll_function(ir, function);
    ir_run_passes(ir, "always-inline", false);
}
