// Sends list-directed output to runtime/language/fortran/list.c, which has a function for each of
// flang's with one more argument: a byte that holds the statement's state.
#include "frontend/fortran/internal.h"
#include "ir/build.h"

#include <string.h>

#define FLANG_IO "_FortranAio"

static bool matches(IrValue call, const char *pattern) {
    return ir_calls_prefix(call, FLANG_IO) &&
           g_regex_match_simple(pattern, ir_get_name(ir_get_callee(call)) + strlen(FLANG_IO),
                                G_REGEX_ANCHORED, 0);
}

static bool is_item(IrValue call) {
    return matches(call, "Output(Integer(8|16|32|64)|Real|Complex|Logical|Ascii|Descriptor)");
}

static void redirect(Ir *ir, IrValue call, IrValue state) {
    unsigned count = LLVMGetNumArgOperands(call);
    IrValue *arguments = ARENA_NEW(ir->arena, IrValue, count + 1);
    arguments[0] = state;
    for (unsigned i = 0; i < count; i++)
        arguments[i + 1] = LLVMGetOperand(call, i);
    IrValue old = ir_get_callee(call);
    ir_position_before(ir, call);
    IrValue own = ir_build_named_call(
        ir, arena_printf(ir->arena, "nostack_list_%s", ir_get_name(old) + strlen(FLANG_IO)),
        LLVMTypeOf(call), arguments, count + 1);
    for (unsigned i = 1; i <= count; i++)
        ir_copy_attributes(own, i + 1, old, i);
    ir_replace(call, own);
}

// A statement with a derived type, or with modes of its own, is left to flang.
static void redirect_statement(Ir *ir, IrValue begin) {
    g_autoptr(GPtrArray) parts = ir_list_users(begin);
    EACH (IrValue, part, parts)
        if (!is_item(part) && !matches(part, "EndIoStatement|EnableHandlers|GetIoMsg"))
            return;
    ir_position_before(ir, begin);
    IrValue state = ir_new_alloca(ir, ir->byte, 1);
    EACH (IrValue, part, parts)
        if (is_item(part))
            redirect(ir, part, state);
    redirect(ir, begin, state);
}

void lists_follow_gfortran(Ir *ir) {
    static const char *const starts[] = {FLANG_IO "BeginExternalListOutput",
                                         FLANG_IO "BeginInternalListOutput"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        g_autoptr(GPtrArray) statements = ir_list_calls_to(ir, starts[i]);
        EACH (IrValue, begin, statements)
            redirect_statement(ir, begin);
    }
}
