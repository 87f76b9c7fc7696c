// On a board, recursion with no declared depth uses the native stack, and may take the RAM that is
// left. Each function of the cycle first checks that SP is not within the link's margin above the
// floor of the main stack. It cannot skip that band, and an RTOS task's stack is never inside it.

#include "nostack/fault.h"
#include "transform/canonicalize/internal.h"

#include <string.h>

static IrValue get_symbol_value(const Ir *ir, const char *name) {
    IrValue symbol = LLVMGetNamedGlobal(ir->module, name);
    if (!symbol) {
        symbol = LLVMAddGlobal(ir->module, LLVMArrayType2(ir->byte, 0), name);
        LLVMSetLinkage(symbol,
                       LLVMExternalWeakLinkage); // so that LLVM assumes nothing of its value
    }
    return LLVMConstPtrToInt(symbol, ir->word);
}

static IrValue make_string_node(const Ir *ir, const char *text) {
    LLVMMetadataRef string = LLVMMDStringInContext2(ir->context, text, strlen(text));
    return LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, &string, 1));
}

static void guard_function(Ir *ir, const FunctionSymbol *symbol, IrValue name) {
    ir_hoist_allocas(ir, symbol->function);
    IrValue first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(symbol->function));
    while (ir_is_fixed_alloca(first))
        first = LLVMGetNextInstruction(first);
    IrBlock body = LLVMGetInstructionParent(first);
    ir_split_before(ir, first);
    IrValue stack_pointer = ir_build_intrinsic_call(ir, "llvm.read_register", ir->word,
                                                    VALUES(make_string_node(ir, "sp")));
    IrValue height =
        LLVMBuildSub(ir->builder, stack_pointer, get_symbol_value(ir, STACK_FLOOR_SYMBOL), "");
    IrBlock fits =
        ir_build_if_unlikely(ir, LLVMBuildICmp(ir->builder, LLVMIntULT, height,
                                               get_symbol_value(ir, STACK_MARGIN_SYMBOL), ""));
    ir_build_fault_at(ir, NS_FAULT_RECURSION, name);
    ir_position_at_end(ir, fits);
    LLVMBuildBr(ir->builder, body);
    LLVMAddNamedMetadataOperand(ir->module, GUARDED_METADATA,
                                make_string_node(ir, ir_get_name(symbol->function)));
}

void guard_recursion(const Canonicalizer *canonicalizer) {
    EACH (const GPtrArray *, component, canonicalizer->graph->components) {
        const GraphNode *first = component->pdata[0];
        if (!canonicalize_get_symbol(canonicalizer, first)->is_guarded)
            continue;
        IrValue name = ir_add_string(canonicalizer->ir, first->name);
        EACH (const GraphNode *, node, component)
            if (!ir_has_attribute(node->function, "naked"))
                guard_function(canonicalizer->ir, canonicalize_get_symbol(canonicalizer, node),
                               name);
    }
}
