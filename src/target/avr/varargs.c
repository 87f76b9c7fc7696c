// avr-gcc copies a structure into the variable arguments. clang's va_arg reads a pointer to it
// instead.
#include "ir/debug.h"
#include "target/avr/avr.h"

// The IR is the same for a pointer that is dereferenced at once, which gcc also compiles correctly.
static bool reads_structure(IrValue instruction) {
    if (!LLVMIsAVAArgInst(instruction))
        return false;
    EACH_USE (use, instruction) {
        IrValue user = LLVMGetUser(use);
        if (LLVMIsAMemCpyInst(user) || LLVMIsAGetElementPtrInst(user))
            return true;
    }
    return false;
}

const char *avr_find_divergence(const Ir *ir) {
    if (!g_str_has_prefix(LLVMGetTarget(ir->module), "avr"))
        return nullptr;
    EACH_FUNCTION (function, ir)
        EACH_BLOCK (block, function)
            EACH_INSTRUCTION (instruction, block)
                if (reads_structure(instruction))
                    return arena_printf(ir->arena, "the variable argument at %s may be a structure",
                                        debug_get_location(ir, instruction));
    return nullptr;
}
