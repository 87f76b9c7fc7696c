// Rewrites the few things in a module that the translator has no direct way to express.
#include "ir/build.h"
#include "ir/debug.h"
#include "lab/machine/machine.h"
#include "lab/translate/internal.h"

bool adapt_is_only_called(IrValue function) {
    EACH_USE (use, function) {
        IrValue user = LLVMGetUser(use);
        if (!LLVMIsACallInst(user) || use != LLVMGetOperandUse(user, LLVMGetNumArgOperands(user)))
            return false;
    }
    return true;
}

// A service has no address, so a pointer to `sqrt` leads to a function that calls it.
static void wrap_service(Ir *ir, IrValue service) {
    IrType type = LLVMGlobalGetValueType(service);
    g_autofree char *name = g_strconcat(ir_get_name(service), ".function", nullptr);
    IrValue wrapper = LLVMAddFunction(ir->module, name, type);
    LLVMSetLinkage(wrapper, LLVMInternalLinkage);
    LLVMReplaceAllUsesWith(service, wrapper);
    g_autoptr(GPtrArray) users = ir_list_users(wrapper);
    EACH (IrValue, user, users)
        if (LLVMIsACallInst(user) && LLVMGetCalledValue(user) == wrapper)
            LLVMSetOperand(user, LLVMGetNumArgOperands(user), service);

    IrValue *parameters = ARENA_NEW(ir->arena, IrValue, LLVMCountParams(wrapper) + 1);
    LLVMGetParams(wrapper, parameters);
    ir_position_at_end(ir, LLVMAppendBasicBlockInContext(ir->context, wrapper, ""));
    IrValue result =
        LLVMBuildCall2(ir->builder, type, service, parameters, LLVMCountParams(wrapper), "");
    LLVMBuildRet(ir->builder, ir_is_void(LLVMTypeOf(result)) ? nullptr : result);
}

static void wrap_services(Ir *ir) {
    EACH_FUNCTION (function, ir)
        if (LLVMIsDeclaration(function) && library_find(ir_get_name(function)) >= 0 &&
            !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) &&
            !adapt_is_only_called(function))
            wrap_service(ir, function);
}

// No other code will be linked in, which the call graph can only know from the linkage.
static void close_module(Ir *ir) {
    // This target gives main a second name, which would look like a pointer to it.
    EACH_ALIAS (alias, ir)
        if (!LLVMGetFirstUse(alias))
            LLVMAliasSetAliasee(alias, LLVMConstNull(ir->pointer));
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function) &&
            !g_str_equal(debug_get_function_name(ir, function), "main"))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    EACH_GLOBAL (global, ir)
        if (!LLVMIsDeclaration(global) && !ir_is_local(global))
            LLVMSetLinkage(global, LLVMInternalLinkage);
}

// Members of packed structs, and some bit-fields, do not lie as the machine's loads and stores
// need. Their bytes go through an aligned variable.
static void align_access(Ir *ir, IrValue access) {
    bool is_store = LLVMIsAStoreInst(access);
    IrValue address = LLVMGetOperand(access, is_store);
    IrType type = LLVMTypeOf(is_store ? LLVMGetOperand(access, 0) : access);
    uint64_t bytes = LLVMStoreSizeOfType(ir->layout, type), whole = ir_get_size(ir, type);
    if (bytes == whole && LLVMGetAlignment(access) >= MIN(bytes, CELL_BYTES))
        return;
    IrType wide = bytes == whole ? type : LLVMIntTypeInContext(ir->context, 8 * whole);
    ir_position_before(ir, access);
    IrValue aligned = ir_new_alloca(ir, wide, CELL_BYTES), size = ir_const_int32(ir, bytes);
    if (is_store) {
        ir_build_store(ir, LLVMBuildZExtOrBitCast(ir->builder, LLVMGetOperand(access, 0), wide, ""),
                       aligned);
        LLVMBuildMemCpy(ir->builder, address, 1, aligned, 1, size);
    } else {
        LLVMBuildMemCpy(ir->builder, aligned, 1, address, 1, size);
        LLVMReplaceAllUsesWith(
            access,
            LLVMBuildTruncOrBitCast(ir->builder, ir_build_load(ir, wide, aligned), type, ""));
    }
    LLVMInstructionEraseFromParent(access);
}

void adapt_module(Ir *ir) {
    close_module(ir);
    EACH_FUNCTION (function, ir) {
        g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
        EACH (IrValue, instruction, instructions)
            if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction))
                align_access(ir, instruction);
            else if (ir_calls_prefix(instruction, "llvm.experimental.noalias."))
                LLVMInstructionEraseFromParent(instruction); // a hint that inlining leaves
    }
    wrap_services(ir);
}
