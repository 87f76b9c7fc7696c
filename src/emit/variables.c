// Gives values the names of the source's variables, in the form "function variable.".
#include "emit/internal.h"
#include "ir/debug.h"
#include "lower/lower.h"

#include <string.h>

// The dot keeps any digits of the variable's apart from those that LLVM may add.
void variables_name(Ir *ir, IrValue instruction) {
    EACH_DEBUG_RECORD (record, instruction) {
        DebugBinding binding = debug_read_binding(ir, record);
        IrValue value = binding.value;
        const char *variable = value ? debug_get_variable_name(ir, &binding) : nullptr;
        if ((LLVMIsAInstruction(value) || LLVMIsAArgument(value)) && variable &&
            debug_binds_whole_variable(ir, &binding) &&
            (!strchr(ir_get_name(value), ' ') || strstr(ir_get_name(value), " result")))
            ir_set_name(value,
                        arena_printf(ir->arena, "%s %s.",
                                     debug_get_position(ir, binding.location).function, variable));
    }
}

// A value that comes back from a slot, or that a phi passes on, is still the same variable.
void variables_inherit_name(Ir *ir, IrValue value) {
    if (strchr(ir_get_name(value), ' '))
        return;
    IrValue address = LLVMIsALoadInst(value) ? LLVMGetOperand(value, 0) : nullptr;
    IrValue slot = address && memory_is_element(address)
                       ? memory_get_slot(LLVMGetOperand(address, LLVMGetNumOperands(address) - 1))
                       : nullptr;
    if (slot)
        ir_set_name(value, arena_printf(ir->arena, "%s.",
                                        strchr(ir_get_name(slot) + strlen(SLOT_SYMBOL), ' ')));
    for (unsigned i = 0; LLVMIsAPHINode(value) && i < LLVMCountIncoming(value); i++) {
        IrValue source = LLVMGetIncomingValue(value, i);
        const char *name = LLVMIsAConstant(source) ? nullptr : names_get_stem(ir->arena, source);
        if (name) {
            ir_set_name(value, name);
            return;
        }
    }
}

// Those of the functions that the lowering makes. The space marks a name as nostack's own.
void variables_name_parameters(IrValue function) {
    static const struct {
        const char *pattern, *names[4];
    } table[] = {
        {"^ns\\.(island|dispatch)",
         {[ISLAND_WORK] = " work", [ISLAND_TASK] = " task", [ISLAND_LABEL] = " label"}},
        {"^ns(\\.resume|_resume$|_cancel$|_task_status$)", {" task", " state"}},
        {"^ns_task_size$", {" function"}},
        {"^ns_task_init$", {" memory", " size", " function", " argument"}},
        {"^main$", {" argc", " argv", " environment"}},
    };
    for (size_t row = 0; row < G_N_ELEMENTS(table); row++)
        if (!LLVMIsDeclaration(function) &&
            g_regex_match_simple(table[row].pattern, ir_get_name(function), 0, 0))
            for (unsigned i = 0; i < MIN(LLVMCountParams(function), 4) && table[row].names[i]; i++)
                ir_set_name(LLVMGetParam(function, i), table[row].names[i]);
}
