// Removes the intrinsics that are only optimiser hints, and turns those that C has as operators or
// library functions into these. The rest are in helpers.txt, or are rejected.
#include "emit/internal.h"
#include "ir/build.h"

#include <string.h>

static bool calls_any(IrValue instruction, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (ir_calls_prefix(instruction, *prefixes))
            return true;
    return false;
}

#define CALLS_ANY(instruction, ...) calls_any(instruction, (const char *[]){__VA_ARGS__, nullptr})

void intrinsics_drop_hints(Ir *ir, IrValue call) {
    if (CALLS_ANY(call, "llvm.lifetime.", "llvm.assume", "llvm.prefetch", "llvm.va_end",
                  "llvm.sideeffect", "llvm.donothing", "llvm.experimental.noalias",
                  "llvm.var.annotation", "llvm.invariant."))
        ir_replace(call, LLVMGetPoison(ir->pointer));
    else if (CALLS_ANY(call, "llvm.expect.", "llvm.annotation", "llvm.ptr.annotation",
                       "llvm.threadlocal.address", "llvm.launder.", "llvm.strip.",
                       "llvm.arithmetic.fence"))
        ir_replace(call, LLVMGetOperand(call, 0));
}

static void call_library(Ir *ir, IrValue old, const char *stem, unsigned count) {
    IrValue arguments[3] = {nullptr};
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(old, i);
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(arguments[0]));
    const char *name = arena_printf(ir->arena, "%s%s", stem,
                                    kind == LLVMFloatTypeKind    ? "f"
                                    : kind == LLVMDoubleTypeKind ? ""
                                                                 : "l");
    ir_replace(old, ir_build_named_call(ir, name, LLVMTypeOf(old), arguments, count));
}

static const char *get_library_function(IrValue call) {
    static const char *const same[] = {
        "fabs",  "copysign", "sqrt",    "floor", "ceil",   "trunc", "rint",  "nearbyint",
        "round", "lround",   "llround", "lrint", "llrint", "fma",   "sin",   "cos",
        "tan",   "asin",     "acos",    "atan",  "sinh",   "cosh",  "tanh",  "pow",
        "exp",   "exp2",     "exp10",   "log",   "log2",   "log10", "ldexp", "roundeven"};
    const char *name = ir_get_name(ir_get_callee(call)) + strlen("llvm.");
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++)
        if (g_str_has_prefix(name, same[i]) && name[strlen(same[i])] == '.')
            return same[i];
    return ir_calls_prefix(call, "llvm.minnum.")   ? "fmin"
           : ir_calls_prefix(call, "llvm.maxnum.") ? "fmax"
                                                   : nullptr;
}

static IrValue expand_three_way(Ir *ir, IrValue call, bool is_signed) {
    LLVMBuilderRef builder = ir->builder;
    IrValue a = LLVMGetOperand(call, 0), b = LLVMGetOperand(call, 1);
    IrValue above = LLVMBuildICmp(builder, is_signed ? LLVMIntSGT : LLVMIntUGT, a, b, "");
    IrValue below = LLVMBuildICmp(builder, is_signed ? LLVMIntSLT : LLVMIntULT, a, b, "");
    above = LLVMBuildZExt(builder, above, LLVMTypeOf(call), "");
    return LLVMBuildSub(builder, above, LLVMBuildZExt(builder, below, LLVMTypeOf(call), ""), "");
}

// The absolute value is the greater of a number and its negation.
static IrValue expand_min_max(Ir *ir, IrValue call) {
    IrValue a = LLVMGetOperand(call, 0);
    IrValue b = ir_calls_prefix(call, "llvm.abs.") ? LLVMBuildNeg(ir->builder, a, "")
                                                   : LLVMGetOperand(call, 1);
    LLVMIntPredicate wins = ir_calls_prefix(call, "llvm.umax.")   ? LLVMIntUGT
                            : ir_calls_prefix(call, "llvm.umin.") ? LLVMIntULT
                            : ir_calls_prefix(call, "llvm.smin.") ? LLVMIntSLT
                                                                  : LLVMIntSGT;
    return LLVMBuildSelect(ir->builder, LLVMBuildICmp(ir->builder, wins, a, b, ""), a, b, "");
}

// Empty assembly that gives nothing back only stops the compiler from moving accesses past it.
static bool is_barrier(IrValue instruction) {
    IrValue assembly = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : nullptr;
    size_t length = 1;
    if (LLVMIsAInlineAsm(assembly))
        LLVMGetInlineAsmAsmString(assembly, &length);
    return !length && !LLVMGetNumArgOperands(instruction) && ir_is_void(LLVMTypeOf(instruction));
}

void intrinsics_expand(Ir *ir, IrValue instruction) {
    LLVMBuilderRef builder = ir->builder;
    if (LLVMGetInstructionOpcode(instruction) != LLVMFRem &&
        !ir_calls_prefix(instruction, "llvm.") && !is_barrier(instruction))
        return;
    ir_position_before(ir, instruction);
    if (!ir_is_call(instruction)) {
        call_library(ir, instruction, "fmod", 2);
    } else if (is_barrier(instruction)) {
        LLVMBuildFence(builder, LLVMAtomicOrderingSequentiallyConsistent, true, "");
        ir_replace(instruction, nullptr);
    } else if (get_library_function(instruction)) {
        call_library(ir, instruction, get_library_function(instruction),
                     LLVMGetNumArgOperands(instruction));
    } else if (ir_calls_prefix(instruction, "llvm.powi.")) {
        IrValue base = LLVMGetOperand(instruction, 0);
        IrValue power =
            LLVMBuildSIToFP(builder, LLVMGetOperand(instruction, 1), LLVMTypeOf(base), "");
        LLVMSetOperand(instruction, 1, power);
        call_library(ir, instruction, "pow", 2);
    } else if (ir_calls_prefix(instruction, "llvm.fmuladd.")) {
        IrValue product = LLVMBuildFMul(builder, LLVMGetOperand(instruction, 0),
                                        LLVMGetOperand(instruction, 1), "");
        ir_replace(instruction,
                   LLVMBuildFAdd(builder, product, LLVMGetOperand(instruction, 2), ""));
    } else if (type_is_wide(LLVMTypeOf(instruction)) &&
               CALLS_ANY(instruction, "llvm.smax.", "llvm.smin.", "llvm.umax.", "llvm.umin.",
                         "llvm.abs.")) {
        ir_replace(instruction, expand_min_max(ir, instruction));
    } else if (ir_calls_prefix(instruction, "llvm.ptrmask.")) {
        IrValue address = LLVMBuildPtrToInt(builder, LLVMGetOperand(instruction, 0), ir->word, "");
        address = LLVMBuildAnd(builder, address, LLVMGetOperand(instruction, 1), "");
        ir_replace(instruction, LLVMBuildIntToPtr(builder, address, ir->pointer, ""));
    } else if (CALLS_ANY(instruction, "llvm.scmp.", "llvm.ucmp.")) {
        ir_replace(instruction,
                   expand_three_way(ir, instruction, ir_calls_prefix(instruction, "llvm.s")));
    } else if (CALLS_ANY(instruction, "llvm.trap", "llvm.ubsantrap", "llvm.debugtrap")) {
        ir_add_attribute(ir_get_callee(ir_build_named_call(ir, "abort", ir->void_type, nullptr, 0)),
                         IR_FUNCTION, "noreturn", 0);
        ir_replace(instruction, nullptr);
    }
}
