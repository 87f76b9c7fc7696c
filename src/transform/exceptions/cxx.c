// C++ keeps its own runtime, which makes, matches and destroys exceptions. Only the unwinding is
// nostack's. The functions named ns_exception_... are in runtime/core/linux/exceptions.c.
#include "ir/debug.h"
#include "support/diag.h"
#include "transform/exceptions/internal.h"

// What the C++ runtime keeps for each thread: the list of caught exceptions, and a count.
constexpr int THREAD_STATE_WORDS = 2;

bool cxx_is_supported(const ExceptionContext *context) {
    const Ir *ir = context->ir;
    g_autoptr(GPtrArray) throws = ir_list_calls_to(ir, "__cxa_throw");
    if (throws->len && !context->settings->hosted) {
        diag_error(debug_get_location(ir, throws->pdata[0]),
                   "a board has no runtime for the exceptions of C++; compile with "
                   "-fno-exceptions, or throw from C with <nostack/control.h>");
        return false;
    }
    EACH_FUNCTION (function, ir)
        if (context->settings->hosted && g_str_has_prefix(ir_get_name(function), "_ZNSt3__1")) {
            diag_error(nullptr,
                       "the exceptions of libc++ are not supported; use -stdlib=libstdc++");
            return false;
        }
    return true;
}

static IrValue get_buffer_or_null(const ExceptionContext *context) {
    return context->exception_buffer ? context->exception_buffer
                                     : LLVMConstNull(context->ir->pointer);
}

// A task's cancellation or a throw from C is only a small number, and `catch (...)` needs an
// object.
static void adopt_exception(const ExceptionContext *context, IrValue call, SavedException current) {
    Ir *ir = context->ir;
    if (current.thrown)
        exception_buffer_store(context, current.thrown, context->exception_buffer_bytes);
    LLVMSetOperand(call, 0,
                   ir_build_named_call(ir, "ns_exception_adopt", ir->pointer,
                                       VALUES(LLVMGetOperand(call, 0), get_buffer_or_null(context),
                                              ir_const_word(ir, context->exception_buffer_bytes))));
}

void cxx_rewrite(const ExceptionContext *context, IrValue function, const GraphNode *node,
                 SavedException current) {
    Ir *ir = context->ir;
    bool is_planned = context->settings->stack_mode != STACK_SHARED ||
                      (node && (node->suspends || node->is_task || node->needs_frames));
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
    EACH (IrValue, call, instructions) {
        if (!ir_calls_prefix(call, "__cxa_"))
            continue;
        const char *name = ir_get_name(ir_get_callee(call));
        ir_position_before(ir, call);
        IrValue thrown = nullptr;
        if (g_str_equal(name, "__cxa_throw") && is_planned)
            thrown = ir_build_named_call(
                ir, "ns_exception_start", ir->pointer,
                VALUES(LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)));
        else if (g_str_equal(name, "__cxa_rethrow") && is_planned)
            thrown =
                ir_build_named_call(ir, "ns_exception_again", ir->pointer,
                                    VALUES(get_buffer_or_null(context),
                                           ir_const_word(ir, context->exception_buffer_bytes)));
        else if (node && g_str_equal(name, "__cxa_begin_catch"))
            adopt_exception(context, call, current);
        else if (g_str_equal(name, "__cxa_call_unexpected")) // which would read an unwind table
            ir_build_named_call(ir, "ns_exception_terminate", ir->void_type,
                                VALUES(LLVMGetOperand(call, 0)));
        if (thrown)
            exceptions_replace_with_unwind(ir, call, thrown);
    }
}

static bool may_suspend(const GraphCall *call) {
    EACH (GraphNode *, target, call->targets)
        if (target->suspends)
            return true;
    return false;
}

bool cxx_suspends_in_handlers(const CallGraph *graph) {
    EACH (GraphNode *, node, graph->nodes) {
        if (!node->suspends)
            continue;
        g_autoptr(GHashTable) exceptional = exceptions_find_unwind_blocks(node->function);
        EACH (GraphCall *, call, node->calls)
            if (may_suspend(call) &&
                g_hash_table_contains(exceptional, LLVMGetInstructionParent(call->instruction)))
                return true;
        EACH_BLOCK (block, node->function)
            EACH_INSTRUCTION (instruction, block)
                if (ir_calls_prefix(instruction, "ns_suspend") &&
                    g_hash_table_contains(exceptional, block))
                    return true;
    }
    return false;
}

static void swap_state(Ir *ir, IrValue state) {
    ir_set_never_captures(
        ir_get_callee(ir_build_named_call(ir, "ns_exception_swap", ir->void_type, VALUES(state))),
        1);
}

// Both sides of a switch put their state aside for as long as the other side runs.
static void wrap_switch(Ir *ir, const char *name) {
    IrValue function = LLVMGetNamedFunction(ir->module, name);
    if (!function)
        return;
    IrType type = LLVMGlobalGetValueType(function);
    IrValue wrapper = ir_new_function(ir, arena_printf(ir->arena, "%s.aside", name), type);
    ir_inherit_processor(ir, wrapper);
    ir_add_attribute(wrapper, IR_FUNCTION, "alwaysinline", 0);
    ir_copy_attributes(wrapper, 0, function, 0);
    LLVMSetPersonalityFn(wrapper, LLVMGetNamedFunction(ir->module, "__gxx_personality_v0"));
    LLVMReplaceAllUsesWith(function, wrapper);
    IrType state_type = LLVMArrayType2(ir->word, THREAD_STATE_WORDS);
    IrValue state = ir_new_alloca(ir, state_type, 0), task = LLVMGetFirstParam(wrapper);
    ir_build_store(ir, LLVMConstNull(state_type), state);
    swap_state(ir, state);
    IrBlock next = ir_new_block(ir), pad = ir_new_block(ir);
    IrValue result =
        LLVMBuildInvoke2(ir->builder, type, function, &task, task != nullptr, next, pad, "");
    ir_position_at_end(ir, next);
    swap_state(ir, state);
    LLVMBuildRet(ir->builder, task ? result : nullptr);
    ir_position_at_end(ir, pad);
    IrValue exception = LLVMBuildLandingPad(ir->builder, ir_get_exception_type(ir), nullptr, 0, "");
    LLVMSetCleanup(exception, true);
    swap_state(ir, state);
    LLVMBuildResume(ir->builder, exception);
}

void cxx_separate_tasks(Ir *ir) {
    wrap_switch(ir, "ns_suspend");
    wrap_switch(ir, "ns_resume");
    wrap_switch(ir, "ns_cancel");
}
