#include "transform/prepare/prepare.h"

#include "ir/build.h"
#include "ir/debug.h"
#include "support/diag.h"
#include "transform/exceptions/exceptions.h"
#include "transform/prepare/markers.h"

static bool has_cleanups(const Ir *ir) {
    EACH_FUNCTION (function, ir)
        if (LLVMHasPersonalityFn(function))
            return true;
    return false;
}

static bool forbid_recursion(const Ir *ir, const CallGraph *graph) {
    bool is_acyclic = true;
    EACH (const GPtrArray *, component, graph->components) {
        const GraphNode *first = component->pdata[0];
        if (!first->cycle)
            continue;
        diag_error(debug_get_location(ir, first->function),
                   "'%s' is recursive, which --recursion=forbid does not allow", first->name);
        graph_note_shortest_cycle(ir, first);
        is_acyclic = false;
    }
    return is_acyclic;
}

// A function that never returns need not save its caller's registers.
static void exit_from_main(Ir *ir) {
    IrValue main = LLVMGetNamedFunction(ir->module, "main");
    if (!main || LLVMIsDeclaration(main) || LLVMGetFirstUse(main) ||
        ir_has_attribute(main, "naked"))
        return;
    EACH_BLOCK (block, main) {
        IrValue exit = LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block));
        if (!exit)
            continue;
        ir_position_before(ir, exit);
        IrValue status = LLVMGetNumOperands(exit)
                             ? ir_build_coercion(ir, LLVMGetOperand(exit, 0), ir->integer, true)
                             : LLVMConstNull(ir->integer);
        ir_add_attribute(ir_build_named_call(ir, "exit", ir->void_type, VALUES(status)),
                         IR_FUNCTION, "noreturn", 0);
        LLVMBuildUnreachable(ir->builder);
        LLVMInstructionEraseFromParent(exit);
    }
    ir_add_attribute(main, IR_FUNCTION, "noreturn", 0);
}

bool prepare_and_optimize(Ir *ir, const Settings *settings) {
    bool has_tasks = ir_uses_function(ir, "ns_task_init");
    bool unwinds = has_tasks || exceptions_are_used(ir);
    bool threads_change = settings->hosted && ir_uses_function(ir, "ns_suspend");
    prepare_symbols(ir, settings);
    prepare_undefined(ir);
    prepare_jumps(ir, settings);
    if (!markers_prepare(ir, settings))
        return false;
    if (settings->facts && !settings->hosted)
        prepare_apply_facts(ir, settings->facts);

    if (unwinds)
        prepare_contain_handlers(ir);
    if (has_tasks && threads_change && !settings->portable)
        prepare_borrow_stacks(ir, settings);
    if (!exceptions_prepare(ir, settings))
        return false;
    if (!settings->hosted && !settings->is_part && !settings->portable)
        prepare_devirtualize(ir);
    if (!settings->native_unwinding)
        prepare_mark_what_cannot_unwind(ir, unwinds);

    bool tasks_can_fail = settings->hosted && has_tasks && has_cleanups(ir);
    if (settings->forbid_recursion || tasks_can_fail) {
        // The rule is about the source, and the optimizer turns some recursion into loops.
        CallGraph *graph = graph_build(ir);
        if (settings->forbid_recursion && !forbid_recursion(ir, graph))
            return false;
        if (tasks_can_fail)
            prepare_mark_what_can_fail(ir, graph);
    }

    if (threads_change)
        prepare_hide_thread_addresses(ir);
    prepare_optimize(ir, settings);
    exceptions_finish(ir);
    if (threads_change)
        prepare_reveal_thread_addresses(ir);
    prepare_drop_failure_marks(ir);
    // Earlier, the optimizer would take every path of main for an unlikely one.
    if (settings->main_exits)
        exit_from_main(ir);
    return true;
}
