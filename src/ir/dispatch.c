#include "ir/dispatch.h"

#include "ir/build.h"
#include "ir/debug.h"
#include "nostack/fault.h"

static const char *const abi_attributes[] = {"signext", "zeroext",    "inreg", "sret",
                                             "byval",   "alignstack", "align", "nest"};

IrValue dispatch_new_function(Ir *ir, IrValue call) {
    unsigned count = LLVMGetNumArgOperands(call);
    g_autofree IrType *types = g_new(IrType, count + 1);
    types[0] = LLVMTypeOf(LLVMGetCalledValue(call));
    for (unsigned i = 0; i < count; i++)
        types[i + 1] = LLVMTypeOf(LLVMGetOperand(call, i));
    IrValue dispatcher = ir_new_function(
        ir, "ns.select", LLVMFunctionType(LLVMTypeOf(call), types, count + 1, false));
    ir_inherit_attributes(dispatcher, ir_get_parent_function(call));
    return dispatcher;
}

void dispatch_forward(Ir *ir, IrValue call, IrValue callee) {
    IrValue dispatcher = LLVMGetBasicBlockParent(ir_get_insert_block(ir));
    unsigned count = LLVMGetNumArgOperands(call);
    g_autofree IrValue *arguments = g_new(IrValue, count + 1);
    LLVMGetParams(dispatcher, arguments);
    IrValue forwarded = LLVMBuildCall2(ir->builder, LLVMGetCalledFunctionType(call), callee,
                                       arguments + 1, count, "");
    LLVMSetInstructionCallConv(forwarded, LLVMGetInstructionCallConv(call));
    LLVMSetTailCall(forwarded, true);
    for (unsigned index = 0; index <= count; index++)
        for (size_t i = 0; i < G_N_ELEMENTS(abi_attributes); i++) {
            LLVMAttributeRef attribute = ir_get_attribute(call, index, abi_attributes[i]);
            if (attribute)
                LLVMAddCallSiteAttribute(forwarded, index, attribute);
        }
    LLVMBuildRet(ir->builder, ir_is_void(LLVMTypeOf(forwarded)) ? nullptr : forwarded);
}

void dispatch_add_target(Ir *ir, IrValue call, IrValue target) {
    IrValue callee = LLVMGetFirstParam(LLVMGetBasicBlockParent(ir_get_insert_block(ir)));
    IrBlock next = ir_build_if(ir, LLVMBuildICmp(ir->builder, LLVMIntEQ, callee, target, ""));
    dispatch_forward(ir, call, target);
    ir_position_at_end(ir, next);
}

void dispatch_add_fault(Ir *ir, IrValue call) {
    ir_build_fault(ir, NS_FAULT_BAD_POINTER, debug_get_source_function_name(ir, call));
}

void dispatch_replace_call(Ir *ir, IrValue call, IrValue dispatcher) {
    unsigned count = LLVMGetNumArgOperands(call);
    g_autofree IrValue *arguments = g_new(IrValue, count + 1);
    arguments[0] = LLVMGetCalledValue(call);
    bool copies_argument = false;
    for (unsigned i = 0; i < count; i++) {
        arguments[i + 1] = LLVMGetOperand(call, i);
        copies_argument |= ir_get_byval_type(call, i) != nullptr;
    }
    IrValue direct = ir_build_call_like(ir, call, LLVMGlobalGetValueType(dispatcher), dispatcher,
                                        arguments, count + 1);
    if (LLVMIsACallInst(direct) && !copies_argument)
        LLVMSetTailCallKind(direct, LLVMGetTailCallKind(call));
    ir_replace(call, direct);
}

void dispatch_describe_signature(IrValue call, GString *text) {
    g_string_append_printf(text, " %p %u", (void *)LLVMGetCalledFunctionType(call),
                           LLVMGetInstructionCallConv(call));
    for (unsigned index = 0; index <= LLVMGetNumArgOperands(call); index++) {
        g_string_append_printf(text, " %p", (void *)LLVMTypeOf(LLVMGetOperand(call, index)));
        for (size_t i = 0; i < G_N_ELEMENTS(abi_attributes); i++)
            g_string_append_printf(text, "%p",
                                   (void *)ir_get_attribute(call, index, abi_attributes[i]));
    }
}

// A musttail call must keep its signature, so it stays as it is.
void dispatch_restrict_call(Ir *ir, IrValue call, const GPtrArray *targets, bool is_open) {
    if (LLVMIsACallInst(call) && LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail)
        return;
    IrValue dispatcher = dispatch_new_function(ir, call);
    ir_remove_attribute(dispatcher, IR_FUNCTION, "optnone");
    ir_remove_attribute(dispatcher, IR_FUNCTION, "noinline");
    ir_add_attribute(dispatcher, IR_FUNCTION, "alwaysinline", 0);
    EACH (IrValue, target, targets)
        dispatch_add_target(ir, call, target);
    if (is_open)
        dispatch_forward(ir, call, LLVMGetFirstParam(dispatcher));
    else
        dispatch_add_fault(ir, call);
    dispatch_replace_call(ir, call, dispatcher);
}
