// Makes the kernel's calls of callbacks direct, where the program only ever registers constants.
// The objects that hold them share one heap, in which no analysis of pointers can tell them apart.
#include "ir/debug.h"
#include "nostack/fault.h"
#include "rtos/internal.h"

// Each caller's first parameter is the callback, which is an argument of one of the `sources`.
static const struct {
    const char *caller;
    struct {
        const char *function;
        unsigned index;
    } sources[2];
} kinds[] = {
    {"ns_rtos_call_timer", {{"xTimerCreateStatic", 4}}},
    {"ns_rtos_call_pended", {{"xTimerPendFunctionCall", 0}, {"xTimerPendFunctionCallFromISR", 0}}},
    {"ns_rtos_call_completion",
     {{"xStreamBufferGenericCreateStatic", 5}, {"xStreamBufferGenericCreateStatic", 6}}},
    {"ns_rtos_call_tag", {{"vTaskSetApplicationTaskTag", 1}}},
};

// Adds to `values` all that `value` can be. Returns false if one is no constant or parameter.
static bool collect_values(IrValue value, GPtrArray *values) {
    if (LLVMIsNull(value) || g_ptr_array_find(values, value, nullptr))
        return true;
    g_ptr_array_add(values, value);
    if (!LLVMIsAArgument(value))
        return LLVMIsAFunction(value);
    IrValue function = LLVMGetParamParent(value);
    unsigned index = 0;
    while (LLVMGetParam(function, index) != value)
        index++;
    EACH_USE (use, function) {
        IrValue call = LLVMGetUser(use);
        if (!ir_is_call(call) || LLVMGetCalledValue(call) != function ||
            index >= LLVMGetNumArgOperands(call) ||
            !collect_values(LLVMGetOperand(call, index), values))
            return false;
    }
    return ir_is_local(function);
}

static void build_direct_calls(Ir *ir, IrValue caller, const GPtrArray *values) {
    g_autoptr(GPtrArray) instructions = ir_list_instructions(caller);
    EACH (IrValue, call, instructions) {
        if (!ir_is_call(call) || ir_get_callee(call))
            continue;
        IrValue pointer = LLVMGetCalledValue(call);
        IrBlock next = LLVMGetInstructionParent(call);
        ir_position_before(ir, call);
        IrValue result =
            ir_is_void(LLVMTypeOf(call)) ? nullptr : ir_new_alloca(ir, LLVMTypeOf(call), 0);
        ir_position_at_end(ir, ir_split_before(ir, call));
        EACH (IrValue, function, values) {
            if (!LLVMIsAFunction(function))
                continue;
            IrBlock other =
                ir_build_if(ir, LLVMBuildICmp(ir->builder, LLVMIntEQ, pointer, function, ""));
            IrValue direct = ir_build_copy(ir, call);
            ir_set_callee(direct, function);
            ir_add_attribute(direct, IR_FUNCTION, "noinline", 0);
            if (result)
                ir_build_store(ir, direct, result);
            LLVMBuildBr(ir->builder, next);
            ir_position_at_end(ir, other);
        }
        ir_build_fault(ir, NS_FAULT_BAD_POINTER, "a callback");
        ir_position_before(ir, call);
        if (result)
            LLVMReplaceAllUsesWith(call, ir_build_load(ir, LLVMTypeOf(call), result));
        LLVMInstructionEraseFromParent(call);
    }
    debug_fill_locations(ir, caller);
}

void callbacks_make_direct(Ir *ir) {
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        IrValue caller = LLVMGetNamedFunction(ir->module, kinds[i].caller);
        g_autoptr(GPtrArray) values = g_ptr_array_new();
        bool is_complete = caller;
        for (size_t j = 0; j < G_N_ELEMENTS(kinds[i].sources) && kinds[i].sources[j].function;
             j++) {
            IrValue source = LLVMGetNamedFunction(ir->module, kinds[i].sources[j].function);
            is_complete &=
                !source || collect_values(LLVMGetParam(source, kinds[i].sources[j].index), values);
        }
        if (is_complete)
            build_direct_calls(ir, caller, values);
    }
}
