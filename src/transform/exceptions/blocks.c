// The runtime of blocks is runtime/language/blocks/blocks.c.
#include "transform/exceptions/internal.h"

// clang refers to the runtime from every block that has a __block variable. If no block is ever
// copied those calls do nothing, and without them the program needs no malloc and has no cycle.
static void remove_unused_runtime_calls(Ir *ir) {
    static const char *const names[] = {"_Block_object_assign", "_Block_object_dispose"};
    IrValue copy = LLVMGetNamedFunction(ir->module, "_Block_copy");
    if (copy && (LLVMGetFirstUse(copy) || !ir_is_local(copy)))
        return;
    bool has_erased = false;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GPtrArray) calls = ir_list_calls_to(ir, names[i]);
        EACH (IrValue, call, calls)
            ir_erase_call(ir, call);
        has_erased |= calls->len > 0;
    }
    if (has_erased)
        ir_run_passes(ir, "globaldce", false);
}

// On AVR, clang calls a block through a pointer to data, which no function compares equal to.
static void call_through_code_pointers(Ir *ir, IrValue function) {
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (call, block) {
            IrValue callee = ir_is_call(call) ? LLVMGetCalledValue(call) : nullptr;
            if (!callee || LLVMIsAInlineAsm(callee) || LLVMTypeOf(callee) == LLVMTypeOf(function))
                continue;
            ir_position_before(ir, call);
            ir_set_callee(call,
                          LLVMBuildAddrSpaceCast(ir->builder, callee, LLVMTypeOf(function), ""));
        }
}

void blocks_prepare_for_board(Ir *ir) {
    remove_unused_runtime_calls(ir);
    EACH_FUNCTION (function, ir)
        if (LLVMTypeOf(function) != ir->pointer)
            call_through_code_pointers(ir, function);
}
