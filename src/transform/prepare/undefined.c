// Two things that gcc defines and clang leaves undefined. Programs count on them, and LLVM would
// delete the code that does.
#include "ir/build.h"
#include "ir/unit.h"
#include "transform/prepare/prepare.h"

#include <llvm-c/DebugInfo.h>

static IrValue replace_undef(IrValue constant) {
    IrType type = LLVMTypeOf(constant);
    if (LLVMIsUndef(constant))
        return LLVMConstNull(type);
    if (!LLVMIsAConstantStruct(constant) && !LLVMIsAConstantArray(constant))
        return constant;
    unsigned count = LLVMGetNumOperands(constant);
    g_autofree IrValue *parts = g_new(IrValue, count);
    bool changed = false;
    for (unsigned i = 0; i < count; i++) {
        parts[i] = replace_undef(LLVMGetOperand(constant, i));
        changed |= parts[i] != LLVMGetOperand(constant, i);
    }
    if (!changed)
        return constant;
    return LLVMIsAConstantStruct(constant)
               ? LLVMConstNamedStruct(type, parts, count)
               : LLVMConstArray2(LLVMGetElementType(type), parts, count);
}

// The bytes of a union beyond the member that a constant initialiser names are zero.
static void complete_initializers(Ir *ir) {
    EACH_GLOBAL (global, ir)
        if (!LLVMIsDeclaration(global) && !LLVMIsUndef(LLVMGetInitializer(global)))
            LLVMSetInitializer(global, replace_undef(LLVMGetInitializer(global)));
}

// A floating constant that is too large for an integer gives the largest one. clang has no option
// for that alone, so it made every conversion saturate, and the others become plain again here.
// The processor's own intrinsics, which have no debug information, may mean to saturate.
static void restore_conversions(Ir *ir, IrValue intrinsic, LLVMOpcode plain) {
    g_autoptr(GPtrArray) calls = ir_list_users(intrinsic);
    EACH (IrValue, call, calls) {
        IrValue function = ir_get_parent_function(call), number = LLVMGetOperand(call, 0);
        if (!unit_get_options(ir, function).saturates_constants || !LLVMGetSubprogram(function) ||
            LLVMIsConstant(number))
            continue;
        ir_position_before(ir, call);
        ir_replace(call, LLVMBuildCast(ir->builder, plain, number, LLVMTypeOf(call), ""));
    }
}

void prepare_undefined(Ir *ir) {
    complete_initializers(ir);
    EACH_FUNCTION (function, ir) {
        if (g_str_has_prefix(ir_get_name(function), "llvm.fptosi.sat"))
            restore_conversions(ir, function, LLVMFPToSI);
        if (g_str_has_prefix(ir_get_name(function), "llvm.fptoui.sat"))
            restore_conversions(ir, function, LLVMFPToUI);
    }
}
