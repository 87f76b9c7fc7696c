// A traced program can read its own frames: for a backtrace, or to find the pointers that they
// hold.
#include "transform/canonicalize/internal.h"

void trace_choose(IrProgram *program) {
    const Ir *ir = program->ir;
    const Settings *settings = program->settings;
    IrValue main = LLVMGetNamedFunction(ir->module, "main");
    bool can_report = settings->hosted && !settings->no_crash_report && !settings->is_part &&
                      !settings->portable && main && !LLVMIsDeclaration(main);
    program->walks_pointers =
        ir_uses_function(ir, "ns_walk_pointers") || ir_uses_function(ir, "ns_task_walk_pointers");
    program->is_traced =
        settings->backtrace ||
        (can_report && (settings->debug ||
                        (settings->sanitizes_addresses && ir_uses_function(ir, "ns_task_init")))) ||
        program->walks_pointers || ir_uses_function(ir, "ns_backtrace") ||
        ir_uses_function(ir, "ns_backtrace_print") || ir_uses_function(ir, "ns_task_backtrace") ||
        ir_uses_function(ir, "ns_task_backtrace_print");
    program->reports_crashes = can_report && program->is_traced;
    program->walks_thread = ir_uses_function(ir, "ns_walk_pointers");
}

// The placeholder captures the variable's address, so the plan keeps it live throughout.
void trace_keep_return_address(const IrProgram *program, PlannedFunction *function) {
    Ir *ir = program->ir;
    function->return_address = ir_new_alloca(ir, LLVMTypeOf(function->return_index), 0);
    canonicalize_build_placeholder(ir, function->return_address);
    LLVMSetVolatile(ir_build_store(ir, function->return_index, function->return_address), true);
}

bool trace_may_walk_pointers(const Canonicalizer *canonicalizer, IrValue call) {
    IrValue callee = ir_get_callee(call);
    return canonicalizer->program->walks_thread && callee &&
           !graph_find_node(canonicalizer->graph, callee) &&
           !g_hash_table_contains(canonicalizer->by_function, callee) &&
           !LLVMGetIntrinsicID(callee) && !ir_has_attribute(call, "willreturn") &&
           !ir_has_attribute(call, "returns_twice") && !ir_calls_prefix(call, "ns.") &&
           !ir_calls_prefix(call, "ns_suspend") && !ir_calls_prefix(call, "ns_task_init");
}
