// Indirect call promotion. A call spills every live value, so a pointer that may be a tiny function
// is compared with it, and the function is inlined. The optimizer did not know the targets.
#include "ir/debug.h"
#include "transform/canonicalize/internal.h"

constexpr int MAX_TARGETS = 3;
// In instructions.
constexpr int TINY_FOR_SIZE = 8;
constexpr int TINY_FOR_SPEED = 30;

static bool is_tiny_leaf(const GraphNode *node, unsigned limit) {
    if (node->calls->len || node->suspends || ir_has_attribute(node->function, "noinline") ||
        LLVMHasPersonalityFn(node->function) || LLVMGetSection(node->function))
        return false;
    unsigned size = 0;
    EACH_BLOCK (block, node->function)
        EACH_INSTRUCTION (instruction, block) {
            size++;
            if (size > limit || LLVMIsAAllocaInst(instruction) ||
                (ir_is_call(instruction) && ir_has_attribute(instruction, "returns_twice")))
                return false;
        }
    return true;
}

static bool can_inline(const Ir *ir, const GraphNode *caller, IrValue call,
                       const GraphNode *target) {
    return LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(target->function) &&
           LLVMGetInstructionCallConv(call) == LLVMGetFunctionCallConv(target->function) &&
           is_tiny_leaf(target, ir_has_attribute(caller->function, "optsize") ? TINY_FOR_SIZE
                                                                              : TINY_FOR_SPEED) &&
           !g_strcmp0(ir_get_string_attribute(ir, caller->function, "target-features"),
                      ir_get_string_attribute(ir, target->function, "target-features"));
}

static void add_direct_call(Ir *ir, IrValue call, IrValue target) {
    IrBlock rest = LLVMGetInstructionParent(call);
    IrBlock other = ir_split_before(ir, LLVMGetNextInstruction(call));
    LLVMBuildBr(ir->builder, rest);
    ir_split_before(ir, call);
    IrBlock direct = ir_new_block(ir);
    LLVMBuildCondBr(ir->builder,
                    LLVMBuildICmp(ir->builder, LLVMIntEQ, LLVMGetCalledValue(call), target, ""),
                    direct, other);
    ir_position_at_end(ir, direct);
    IrValue copy = ir_build_copy(ir, call);
    ir_set_callee(copy, target);
    ir_add_attribute(copy, IR_FUNCTION, "alwaysinline", 0);
    LLVMBuildBr(ir->builder, rest);
    if (ir_is_void(LLVMTypeOf(call)))
        return;
    ir_position_at_start(ir, rest);
    IrValue result = LLVMBuildPhi(ir->builder, LLVMTypeOf(call), "");
    LLVMReplaceAllUsesWith(call, result);
    LLVMAddIncoming(result, (IrValue[]){copy, call}, (IrBlock[]){direct, other}, 2);
}

// A tail call within a cycle must stay one.
static bool promote_call(const IrProgram *program, IndirectCall *call) {
    const GraphNode *caller = call->caller;
    Ir *ir = program->ir;
    if (call->targets->len > MAX_TARGETS || !LLVMIsACallInst(call->instruction) ||
        LLVMGetTailCallKind(call->instruction) == LLVMTailCallKindMustTail ||
        (caller->cycle && LLVMIsTailCall(call->instruction) &&
         LLVMIsATerminatorInst(LLVMGetNextInstruction(call->instruction))))
        return false;
    guint count = call->targets->len;
    for (guint i = count; i-- > 0;) {
        const GraphNode *target = call->targets->pdata[i];
        if (can_inline(ir, caller, call->instruction, target) &&
            !canonicalize_is_replaceable(program, target->function, target)) {
            add_direct_call(ir, call->instruction, target->function);
            g_ptr_array_remove_index(call->targets, i);
        }
    }
    return call->targets->len < count;
}

void promote_indirect_calls(const Canonicalizer *canonicalizer) {
    bool has_promoted = false;
    EACH (IndirectCall *, call, canonicalizer->indirect_calls)
        if (canonicalize_get_symbol(canonicalizer, call->caller)->is_planned &&
            !ir_has_attribute(call->caller->function, "optnone") &&
            promote_call(canonicalizer->program, call))
            has_promoted = call->was_promoted = true;
    if (!has_promoted)
        return;
    // The inliner would also act on these, and delete functions that the graph still names.
    EACH (const GraphNode *, node, canonicalizer->graph->nodes)
        ir_remove_attribute(node->function, IR_FUNCTION, "alwaysinline");
    ir_run_passes(canonicalizer->ir, "always-inline", false);
}
