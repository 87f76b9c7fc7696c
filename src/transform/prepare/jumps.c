// Rewrites the two kinds of jump that hold the address of code, which would point into a function
// that no longer exists: computed goto, and __builtin_longjmp.
#include "ir/build.h"
#include "transform/prepare/prepare.h"

// Larger than any C library's jmp_buf.
constexpr int JUMP_BUFFER_WORDS = 48;

// A label's address becomes a small number, and the jump a switch.
static void replace_label_addresses(Ir *ir, IrValue function) {
    g_autoptr(GPtrArray) jumps = g_ptr_array_new();
    EACH_BLOCK (block, function)
        if (LLVMIsAIndirectBrInst(LLVMGetBasicBlockTerminator(block)))
            g_ptr_array_add(jumps, LLVMGetBasicBlockTerminator(block));
    g_autoptr(GHashTable) numbers = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) users = g_ptr_array_new();
    EACH_BLOCK (block, function)
        g_ptr_array_extend_and_steal(users, ir_list_users(LLVMBasicBlockAsValue(block)));
    EACH (IrValue, address, users) {
        if (!LLVMIsABlockAddress(address))
            continue;
        guint number = g_hash_table_size(numbers) + 1;
        g_hash_table_insert(numbers, LLVMGetBlockAddressBasicBlock(address),
                            GUINT_TO_POINTER(number));
        LLVMReplaceAllUsesWith(address,
                               LLVMConstIntToPtr(ir_const_word(ir, number), LLVMTypeOf(address)));
    }
    guint unused = g_hash_table_size(numbers);
    EACH (IrValue, jump, jumps) {
        ir_position_before(ir, jump);
        IrValue choice = ir_build_exhaustive_switch(
            ir, LLVMBuildPtrToInt(ir->builder, LLVMGetOperand(jump, 0), ir->word, ""));
        // A label that is listed twice keeps both of its edges, for the sake of its phis.
        g_autoptr(GHashTable) listed = g_hash_table_new(nullptr, nullptr);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++) {
            IrBlock label = LLVMGetSuccessor(jump, i);
            guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, label));
            LLVMAddCase(
                choice,
                ir_const_word(ir, number && g_hash_table_add(listed, label) ? number : ++unused),
                label);
        }
        LLVMInstructionEraseFromParent(jump);
    }
}

// The builtin's buffer is too small for a jmp_buf, so its second word points to one.
// On a host, the forms with an underscore leave the signal mask alone.
static void replace_builtin_setjmp(Ir *ir, bool hosted) {
    g_autoptr(GPtrArray) saves = ir_list_calls_to(ir, "llvm.eh.sjlj.setjmp");
    EACH (IrValue, save, saves) {
        ir_position_before(ir, save);
        IrValue buffer = ir_new_bytes(ir, JUMP_BUFFER_WORDS * ir->word_bytes, 16);
        ir_build_store(ir, buffer, ir_build_offset(ir, LLVMGetOperand(save, 0), ir->word_bytes));
        IrValue call =
            ir_build_named_call(ir, hosted ? "_setjmp" : "setjmp", ir->int32, VALUES(buffer));
        ir_add_attribute(call, IR_FUNCTION, "returns_twice", 0);
        ir_replace(save, call);
    }
    g_autoptr(GPtrArray) jumps = ir_list_calls_to(ir, "llvm.eh.sjlj.longjmp");
    EACH (IrValue, jump, jumps) {
        ir_position_before(ir, jump);
        IrValue buffer = ir_build_load(
            ir, ir->pointer, ir_build_offset(ir, LLVMGetOperand(jump, 0), ir->word_bytes));
        ir_build_named_call(ir, hosted ? "_longjmp" : "longjmp", ir->void_type,
                            VALUES(buffer, ir_const_int32(ir, 1)));
        ir_replace(jump, nullptr);
    }
}

void prepare_jumps(Ir *ir, const Settings *settings) {
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            replace_label_addresses(ir, function);
    replace_builtin_setjmp(ir, settings->hosted);
}
