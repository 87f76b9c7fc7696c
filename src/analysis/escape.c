#include "analysis/escape.h"

CallCapture escape_classify_call(IrValue call, IrValue pointer) {
    IrValue callee = ir_get_callee(call);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (LLVMGetOperand(call, i) == pointer && !ir_never_captures(call, i + 1) &&
            !ir_get_byval_type(call, i) && !(callee && ir_never_captures(callee, i + 1)))
            return CAPTURE_ANY;
    return CAPTURE_NONE;
}

// Returns whether the address can be recovered from the user's value.
static bool record_use(EscapeResult *result, IrValue user, IrValue pointer,
                       CallClassifier *classify) {
    if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == pointer) {
        result->is_captured = true;
        g_ptr_array_add(result->holders, ir_strip_offsets(LLVMGetOperand(user, 1)));
        return false;
    }
    if (LLVMIsAStoreInst(user) || LLVMIsALoadInst(user) || LLVMIsAICmpInst(user) ||
        ir_is_call(user)) {
        ARRAY_ADD(result->accesses, PointerAccess, user, pointer);
        CallCapture capture = ir_is_call(user) ? classify(user, pointer) : CAPTURE_NONE;
        result->is_captured |= capture == CAPTURE_ANY;
        return capture == CAPTURE_RESULT;
    }
    if (LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user))
        return true;
    result->is_captured = true;
    // The difference of two addresses does not depend on where the object is.
    return !(LLVMIsABinaryOperator(user) && LLVMGetInstructionOpcode(user) == LLVMSub &&
             LLVMIsAPtrToIntInst(LLVMGetOperand(user, 1)));
}

EscapeResult escape_analyze(Arena *arena, IrValue address, const Cfg *cfg,
                            CallClassifier *classify) {
    EscapeResult result = {.derived = arena_new_list(arena),
                           .accesses = arena_new_array(arena, sizeof(PointerAccess)),
                           .holders = arena_new_list(arena)};
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);
    g_ptr_array_add(result.derived, address);
    EACH (IrValue, pointer, result.derived)
        EACH_USE (use, pointer) {
            IrValue user = LLVMGetUser(use);
            if ((!cfg || cfg_find_parent_block(cfg, user)) &&
                record_use(&result, user, pointer, classify) && g_hash_table_add(seen, user))
                g_ptr_array_add(result.derived, user);
        }
    return result;
}
