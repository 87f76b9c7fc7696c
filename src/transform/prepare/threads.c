// LLVM takes the address of errno or of a thread-local to be constant within a function. It is not
// in a task, which may resume on another thread. While the optimizer runs, these addresses come
// from calls that a suspension can change.
#include "ir/build.h"
#include "transform/prepare/prepare.h"

#define INTRINSIC "llvm.threadlocal.address.p0"
#define HIDDEN "ns.threadlocal.address"

static const char *const per_thread[] = {
    "__errno_location",    "__h_errno_location", "__ctype_b_loc", "__ctype_tolower_loc",
    "__ctype_toupper_loc", "__cxa_get_globals",  "pthread_self",  "thrd_current",
};

static void make_changeable(IrValue function) {
    ir_add_attribute(function, IR_FUNCTION, "memory", IR_MEMORY_READS_HIDDEN);
    ir_add_attribute(function, IR_FUNCTION, "willreturn", 0);
}

void prepare_hide_thread_addresses(Ir *ir) {
    for (size_t i = 0; i < G_N_ELEMENTS(per_thread); i++) {
        g_autoptr(GPtrArray) calls = ir_list_calls_to(ir, per_thread[i]);
        EACH (IrValue, call, calls) {
            ir_remove_attribute(call, IR_FUNCTION, "memory");
            make_changeable(ir_get_callee(call));
        }
    }
    g_autoptr(GPtrArray) calls = ir_list_calls_to(ir, INTRINSIC);
    EACH (IrValue, call, calls) {
        ir_position_before(ir, call);
        IrValue hidden =
            ir_build_named_call(ir, HIDDEN, ir->pointer, VALUES(LLVMGetOperand(call, 0)));
        make_changeable(ir_get_callee(hidden));
        // The intrinsic's operand must stay a global, so two calls must never be merged into one.
        ir_add_attribute(hidden, IR_FUNCTION, "nomerge", 0);
        ir_replace(call, hidden);
    }
}

void prepare_reveal_thread_addresses(Ir *ir) {
    g_autoptr(GPtrArray) calls = ir_list_calls_to(ir, HIDDEN);
    EACH (IrValue, call, calls) {
        ir_position_before(ir, call);
        IrValue variable = LLVMGetOperand(call, 0);
        ir_replace(call, LLVMIsAGlobalValue(variable)
                             ? ir_build_intrinsic_call(ir, "llvm.threadlocal.address", ir->pointer,
                                                       VALUES(variable))
                             : variable);
    }
}
