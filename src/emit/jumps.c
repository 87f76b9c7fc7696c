// Portable C has setjmp and nothing else that returns twice. sigsetjmp becomes setjmp, with the
// signal mask kept in the program's buffer:
//
//     [landing] [kept value] [whether there is a mask] [mask]
#include "emit/internal.h"
#include "ir/build.h"
#include "ir/debug.h"
#include "support/diag.h"

#include <signal.h>
#include <string.h>

enum {
    HAS_MASK_WORD = 2,
    MASK_WORD,
};

static const char *const setjmps[] = {"setjmp", "_setjmp", "__sigsetjmp", nullptr};

bool jumps_are_portable(const Ir *ir) {
    bool portable = true;
    EACH_FUNCTION (function, ir)
        EACH_BLOCK (block, function)
            EACH_INSTRUCTION (call, block) {
                if (!ir_is_call(call) || !ir_has_attribute(call, "returns_twice"))
                    continue;
                const char *name =
                    ir_get_callee(call) ? ir_get_name(ir_get_callee(call)) : "a pointer";
                if (g_strv_contains(setjmps, name))
                    continue;
                diag_error(debug_get_location(ir, call),
                           "a call of '%s', in '%s', has no form in portable C", name,
                           debug_get_source_function_name(ir, call));
                portable = false;
            }
    return portable;
}

static IrValue get_word_address(Ir *ir, IrValue buffer, int64_t word) {
    return ir_build_offset(ir, buffer, word * ir->word_bytes);
}

static void set_mask(Ir *ir, IrValue mask, IrValue old) {
    ir_build_named_call(ir, "sigprocmask", ir->int32,
                        VALUES(ir_const_int32(ir, SIG_SETMASK), mask, old));
}

static void save_mask(Ir *ir, IrValue call) {
    IrValue buffer = LLVMGetOperand(call, 0);
    IrValue requested =
        LLVMGetNumArgOperands(call) > 1 ? LLVMGetOperand(call, 1) : ir_const_int32(ir, 0);
    ir_position_before(ir, call);
    ir_build_store(ir, requested, get_word_address(ir, buffer, HAS_MASK_WORD));
    if (!LLVMIsNull(requested))
        set_mask(ir, LLVMConstNull(ir->pointer), get_word_address(ir, buffer, MASK_WORD));
}

static void restore_mask(Ir *ir, IrValue jump) {
    IrValue wrapper = ir_new_function(ir, "ns.jump_with_mask", LLVMGlobalGetValueType(jump));
    IrValue buffer = LLVMGetParam(wrapper, 0);
    ir_add_attribute(wrapper, IR_FUNCTION, "noreturn", 0);
    LLVMReplaceAllUsesWith(jump, wrapper);
    IrValue has_mask = ir_build_load(ir, ir->int32, get_word_address(ir, buffer, HAS_MASK_WORD));
    IrBlock next = ir_build_if(ir, LLVMBuildIsNotNull(ir->builder, has_mask, ""));
    set_mask(ir, get_word_address(ir, buffer, MASK_WORD), LLVMConstNull(ir->pointer));
    ir_build_join(ir, next);
    ir_build_call(ir, jump, VALUES(buffer, LLVMGetParam(wrapper, 1)));
    LLVMBuildUnreachable(ir->builder);
}

void jumps_keep_masks(Ir *ir) {
    if (!ir_uses_function(ir, "__sigsetjmp"))
        return;
    for (const char *const *name = setjmps; *name; name++) {
        g_autoptr(GPtrArray) calls = ir_list_calls_to(ir, *name);
        EACH (IrValue, call, calls)
            save_mask(ir, call);
    }
    EACH_FUNCTION (function, ir)
        if (LLVMIsDeclaration(function) &&
            !g_strcmp0(call_get_library_helper(function), "long_jump"))
            restore_mask(ir, function);
}
