// The linker has chosen between weak definitions, so a call means the definition that the module
// holds. The exception is --wrap, which the linker applies only to machine code.
#include "ir/build.h"
#include "ir/unit.h"
#include "transform/prepare/prepare.h"

static IrValue get_or_declare(Ir *ir, const char *name, IrValue like) {
    IrValue function = LLVMGetNamedFunction(ir->module, name);
    return function ? function : LLVMAddFunction(ir->module, name, LLVMGlobalGetValueType(like));
}

// The final link would wrap a call of the bare name again, so the body gets a name of its own.
static void wrap_symbol(Ir *ir, const char *name) {
    IrValue function = LLVMGetNamedFunction(ir->module, name);
    if (!function || ir_is_local(function))
        return;
    const char *real_name = arena_printf(ir->arena, "__real_%s", name);
    LLVMReplaceAllUsesWith(
        function, get_or_declare(ir, arena_printf(ir->arena, "__wrap_%s", name), function));
    if (LLVMIsDeclaration(function))
        return;
    IrValue real = LLVMGetNamedFunction(ir->module, real_name);
    if (real && LLVMIsDeclaration(real))
        LLVMReplaceAllUsesWith(real, function);
    const char *body_name = arena_printf(ir->arena, "%s.real", name);
    ir_set_name(function, body_name);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMAddAlias2(ir->module, LLVMGlobalGetValueType(function),
                  LLVMGetPointerAddressSpace(LLVMTypeOf(function)), function, name);
}

// The library is compiled once for all programs, and here takes this one's size attributes.
static void adopt_library(Ir *ir, const Settings *settings) {
    EACH_FUNCTION (function, ir) {
        if (LLVMIsDeclaration(function) || unit_get_options(ir, function).level != UNIT_LIBRARY)
            continue;
        if (settings->level == 's' || settings->level == 'z')
            ir_add_attribute(function, IR_FUNCTION, "optsize", 0);
        if (settings->level == 'z')
            ir_add_attribute(function, IR_FUNCTION, "minsize", 0);
    }
}

// The rest of a board's link may call these, or replace them.
static const char *const board_hooks[] = {
    "ns_clock_now", "ns_clock_set_alarm", "ns_clock_alarm", "ns_clock_start", "ns_tick",
    "ns_idle",      "ns_poll_is_due",     nullptr,
};

static void hide_library_symbol(const Settings *settings, IrValue global) {
    if (LLVMIsDeclaration(global) || !g_str_has_prefix(ir_get_name(global), "ns_") ||
        g_str_has_prefix(ir_get_name(global), "ns_fault"))
        return;
    bool is_hook = !settings->hosted && g_strv_contains(board_hooks, ir_get_name(global));
    LLVMSetLinkage(global, is_hook ? LLVMWeakAnyLinkage : LLVMInternalLinkage);
}

// Only a direct call of ns_suspend is a suspend point, so its address is replaced by a wrapper's.
static void wrap_suspend(Ir *ir) {
    g_autoptr(GPtrArray) calls = ir_list_calls_to(ir, "ns_suspend");
    IrValue suspend = LLVMGetNamedFunction(ir->module, "ns_suspend");
    g_autoptr(GPtrArray) users = suspend ? ir_list_users(suspend) : nullptr;
    if (!users || users->len == calls->len)
        return;
    IrValue wrapper = ir_new_function(ir, "ns.suspend", LLVMGlobalGetValueType(suspend));
    ir_inherit_processor(ir, wrapper);
    LLVMReplaceAllUsesWith(suspend, wrapper);
    EACH (IrValue, call, calls)
        ir_set_callee(call, suspend);
    ir_build_call(ir, suspend, nullptr, 0);
    LLVMBuildRetVoid(ir->builder);
}

void prepare_symbols(Ir *ir, const Settings *settings) {
    adopt_library(ir, settings);
    wrap_suspend(ir);
    if (settings->is_part && !settings->portable) {
        EACH_FUNCTION (function, ir)
            hide_library_symbol(settings, function);
        EACH_GLOBAL (global, ir)
            hide_library_symbol(settings, global);
    }
    if (settings->wrapped)
        EACH (const char *, name, settings->wrapped)
            wrap_symbol(ir, name);
}
