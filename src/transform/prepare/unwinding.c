// Tells the optimizer what can be unwound, which for a task is not what clang assumes.
#include "ir/build.h"
#include "transform/prepare/prepare.h"

#define MAY_FAIL "ns.may_fail"

// Every file is compiled with exceptions, since a task can be unwound. Where nothing can unwind,
// this restores the nounwind attributes.
void prepare_mark_what_cannot_unwind(Ir *ir, bool unwinds) {
    EACH_FUNCTION (function, ir) {
        if (!unwinds ||
            (LLVMIsDeclaration(function) && !g_str_equal(ir_get_name(function), "ns_suspend") &&
             !g_str_equal(ir_get_name(function), UNWIND_MARKER)))
            ir_add_attribute(function, IR_FUNCTION, "nounwind", 0);
        if (unwinds)
            continue;
        EACH_BLOCK (block, function)
            EACH_INSTRUCTION (instruction, block)
                if (ir_is_call(instruction) && !ir_get_callee(instruction))
                    ir_add_attribute(instruction, IR_FUNCTION, "nounwind", 0);
    }
}

// clang aborts if a cleanup handler of C is itself unwound. In a task, which may be cancelled twice
// or fill its pool again, that ends the one handler and the others still run.
static void contain_handlers(Ir *ir, IrValue function) {
    EACH_BLOCK (block, function) {
        IrValue call = LLVMIsAInvokeInst(LLVMGetBasicBlockTerminator(block));
        IrValue pad = call ? LLVMGetFirstInstruction(LLVMGetUnwindDest(call)) : nullptr;
        if (!LLVMIsALandingPadInst(pad) || !ir_calls_prefix(LLVMGetNextInstruction(pad), "abort") ||
            LLVMGetFirstUse(call) ||
            LLVMIsAPHINode(LLVMGetFirstInstruction(LLVMGetNormalDest(call))))
            continue;
        LLVMSetUnwindDest(call, LLVMAppendBasicBlockInContext(ir->context, function, ""));
        ir_position_at_end(ir, LLVMGetUnwindDest(call));
        LLVMSetCleanup(LLVMBuildLandingPad(ir->builder, LLVMTypeOf(pad), nullptr, 0, ""), true);
        LLVMBuildBr(ir->builder, LLVMGetNormalDest(call));
    }
}

void prepare_contain_handlers(Ir *ir) {
    EACH_FUNCTION (function, ir)
        if (LLVMHasPersonalityFn(function))
            contain_handlers(ir, function);
}

// A task that runs out of pool is unwound, so the cleanups above its recursion must survive.
void prepare_mark_what_can_fail(Ir *ir, const CallGraph *graph) {
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    EACH (GraphNode *, node, graph->nodes)
        if (node->is_task)
            g_ptr_array_add(reached, node);
    graph_close_over_calls(graph, reached);
    EACH (const GraphNode *, node, reached) {
        if (!node->cycle)
            continue;
        ir_position_before(ir, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(node->function)));
        IrValue marker =
            ir_get_callee(ir_build_named_call(ir, MAY_FAIL, ir->void_type, nullptr, 0));
        ir_remove_attribute(marker, IR_FUNCTION, "nounwind");
        ir_add_attribute(marker, IR_FUNCTION, "memory", IR_MEMORY_HIDDEN);
    }
}

void prepare_drop_failure_marks(Ir *ir) {
    g_autoptr(GPtrArray) markers = ir_list_calls_to(ir, MAY_FAIL);
    EACH (IrValue, marker, markers)
        ir_erase_call(ir, marker);
}
