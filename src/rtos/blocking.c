// Finds the functions that block, and copies them for the tasks that share a stack. A copy calls
// ns_suspend where its original switches contexts, so that its frame is planned.
#include "ir/debug.h"
#include "rtos/internal.h"

#define BLOCKS_ATTRIBUTE "nostack-rtos-blocks"
#define INCOMPLETE_ATTRIBUTE "nostack-rtos-incomplete"
#define COPY_SUFFIX ".shared"

// The kernel's two ways to switch, and their replacements.
static const char *const replacements[][2] = {
    {"ns_rtos_switch", "ns_rtos_suspend"},
    {"ns_rtos_yield", "ns_rtos_yield_stack"},
};

// The calls that never block if this argument is 0.
static const struct {
    const char *name;
    unsigned index;
} timeouts[] = {
    {"xQueueGenericSend", 2},
    {"xQueueReceive", 2},
    {"xQueuePeek", 2},
    {"xQueueSemaphoreTake", 1},
    {"xQueueSelectFromSet", 1},
    {"xQueueTakeMutexRecursive", 1},
    {"xStreamBufferSend", 3},
    {"xStreamBufferReceive", 3},
    {"xEventGroupWaitBits", 4},
    {"xEventGroupSync", 3},
    {"xTimerPendFunctionCall", 3},
    {"ns_rtos_send_timer_command", 3},
    {"ulTaskGenericNotifyTake", 2},
    {"xTaskGenericNotifyWait", 4},
};

bool blocking_is_marked(const Ir *ir, IrValue function) {
    return function && ir_get_string_attribute(ir, function, BLOCKS_ATTRIBUTE);
}

bool blocking_is_call(const Ir *ir, IrValue instruction) {
    IrValue callee = ir_get_callee(instruction);
    if (!blocking_is_marked(ir, callee))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(timeouts); i++)
        if (g_str_equal(ir_get_name(callee), timeouts[i].name))
            return !LLVMIsNull(LLVMGetOperand(instruction, timeouts[i].index));
    return true;
}

static void mark_with_callers(Ir *ir, IrValue function) {
    if (!function || blocking_is_marked(ir, function))
        return;
    ir_set_string_attribute(function, BLOCKS_ATTRIBUTE, "1");
    g_autoptr(GPtrArray) users = ir_list_users(function);
    EACH (IrValue, user, users)
        if (blocking_is_call(ir, user))
            mark_with_callers(ir, ir_get_parent_function(user));
}

void blocking_mark_functions(Ir *ir) {
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++)
        mark_with_callers(ir, LLVMGetNamedFunction(ir->module, replacements[i][0]));
}

// A copy starts as a call of its original. LLVM's inliner then copies the code, with its debug
// information.
IrValue blocking_get_copy(Ir *ir, IrValue function) {
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++)
        if (g_str_equal(ir_get_name(function), replacements[i][0]))
            return LLVMGetNamedFunction(ir->module, replacements[i][1]);
    const char *name = arena_printf(ir->arena, "%s" COPY_SUFFIX, ir_get_name(function));
    IrValue copy = LLVMGetNamedFunction(ir->module, name);
    if (copy)
        return copy;
    copy = ir_new_function(ir, name, LLVMGlobalGetValueType(function));
    ir_inherit_attributes(copy, function);
    LLVMRemoveStringAttributeAtIndex(copy, IR_FUNCTION, BLOCKS_ATTRIBUTE,
                                     sizeof BLOCKS_ATTRIBUTE - 1);
    if (ir_has_attribute(function, "noinline"))
        ir_add_attribute(copy, IR_FUNCTION, "noinline", 0);
    ir_set_string_attribute(copy, INCOMPLETE_ATTRIBUTE, "1");
    unsigned count = LLVMCountParams(copy);
    g_autofree IrValue *parameters = g_new(IrValue, count + 1);
    LLVMGetParams(copy, parameters);
    IrValue call = ir_build_call(ir, function, parameters, count);
    for (unsigned i = 0; i <= count; i++) {
        ir_copy_attributes(copy, i, function, i);
        ir_copy_attributes(call, i, function, i);
    }
    ir_add_attribute(call, IR_FUNCTION, "alwaysinline", 0);
    LLVMBuildRet(ir->builder, ir_is_void(LLVMTypeOf(call)) ? nullptr : call);
    if (LLVMGetSubprogram(function)) {
        debug_add_subprogram(ir, copy, LLVMGetSubprogram(function),
                             debug_get_function_name(ir, function));
        debug_fill_locations(ir, copy);
    }
    return copy;
}

static bool always_suspends(IrBlock block) {
    EACH_INSTRUCTION (call, block)
        if (ir_calls_prefix(call, "ns_rtos_yield_stack") ||
            ir_calls_prefix(call, "vTaskDelay" COPY_SUFFIX) ||
            ir_calls_prefix(call, "xTaskDelayUntil" COPY_SUFFIX))
            return true;
    return false;
}

static void complete_copy(Ir *ir, IrValue copy) {
    LLVMRemoveStringAttributeAtIndex(copy, IR_FUNCTION, INCOMPLETE_ATTRIBUTE,
                                     sizeof INCOMPLETE_ATTRIBUTE - 1);
    g_autoptr(GPtrArray) instructions = ir_list_instructions(copy);
    EACH (IrValue, instruction, instructions)
        if (blocking_is_call(ir, instruction))
            ir_set_callee(instruction, blocking_get_copy(ir, ir_get_callee(instruction)));
    if (rtos_is_kernel(ir, copy))
        return;
    const GPtrArray *latches = loops_list_long_latches(ir->arena, copy);
    EACH (IrValue, latch, latches) {
        if (always_suspends(LLVMGetInstructionParent(latch)))
            continue;
        ir_position_before(ir, latch);
        ir_build_call(ir, LLVMGetNamedFunction(ir->module, "ns_rtos_end_slice"), nullptr, 0);
    }
    if (LLVMGetSubprogram(copy))
        debug_fill_locations(ir, copy);
}

void blocking_define_copies(Ir *ir) {
    for (;;) {
        g_autoptr(GPtrArray) copies = g_ptr_array_new();
        EACH_FUNCTION (function, ir)
            if (ir_get_string_attribute(ir, function, INCOMPLETE_ATTRIBUTE))
                g_ptr_array_add(copies, function);
        if (!copies->len)
            return;
        ir_run_passes(ir, "always-inline", false);
        EACH (IrValue, copy, copies)
            complete_copy(ir, copy);
    }
}
