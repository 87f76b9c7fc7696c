// Works around the limits of GNU ld for AVR, and of its default scripts.
#include "ir/build.h"
#include "target/avr/avr.h"

constexpr int DEFAULT_PRIORITY = 65535;

static bool is_function_offset(IrValue value) {
    IrValue base = LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMAdd
                       ? LLVMGetOperand(value, 0)
                       : nullptr;
    return LLVMIsAConstantExpr(base) && LLVMGetConstOpcode(base) == LLVMPtrToInt &&
           ir_as_function(LLVMGetOperand(base, 0));
}

// A function's address is in words, but the linker would add the offset in bytes.
static void add_offsets_at_run_time(Ir *ir, IrValue instruction) {
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        IrValue sum = LLVMGetOperand(instruction, i);
        if (!is_function_offset(sum))
            continue;
        ir_position_before(ir,
                           LLVMIsAPHINode(instruction)
                               ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(instruction, i))
                               : instruction);
        IrValue opaque = ir_new_alloca(ir, LLVMTypeOf(sum), 0);
        LLVMSetVolatile(ir_build_store(ir, LLVMGetOperand(sum, 0), opaque), true);
        IrValue base = ir_build_load(ir, LLVMTypeOf(sum), opaque);
        LLVMSetVolatile(base, true);
        LLVMSetOperand(instruction, i, LLVMBuildAdd(ir->builder, base, LLVMGetOperand(sum, 1), ""));
    }
}

static int compare_priorities(const void *left, const void *right) {
    uint64_t a = LLVMConstIntGetZExtValue(LLVMGetOperand(*(const IrValue *)left, 0));
    uint64_t b = LLVMConstIntGetZExtValue(LLVMGetOperand(*(const IrValue *)right, 0));
    return (a > b) - (a < b);
}

// AVR's linker scripts leave out the sections of constructors with a priority, so one function
// calls them all in order. Destructors run in reverse order.
static void merge_prioritized_functions(Ir *ir, const char *name, bool is_reversed) {
    IrValue table = LLVMGetNamedGlobal(ir->module, name);
    IrValue list = table ? LLVMIsAConstantArray(LLVMGetInitializer(table)) : nullptr;
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (int i = 0; list && i < LLVMGetNumOperands(list); i++)
        g_ptr_array_add(entries, LLVMGetOperand(list, i));
    g_ptr_array_sort(entries, compare_priorities);
    if (!list || LLVMGetOperand(entries->pdata[0], 0) == ir_const_int32(ir, DEFAULT_PRIORITY))
        return;
    IrValue caller =
        ir_new_function(ir, "ns.in_order", LLVMFunctionType(ir->void_type, nullptr, 0, false));
    ir_inherit_processor(ir, caller);
    EACH_INDEXED (IrValue, entry, index, entries)
        ir_build_call(
            ir, LLVMGetOperand(is_reversed ? entries->pdata[entries->len - 1 - index] : entry, 1),
            nullptr, 0);
    LLVMBuildRetVoid(ir->builder);
    IrValue merged_entry = LLVMConstStructInContext(
        ir->context,
        VALUES(ir_const_int32(ir, DEFAULT_PRIORITY), caller, LLVMConstNull(ir->pointer)), false);
    LLVMDeleteGlobal(table);
    table = LLVMAddGlobal(ir->module, LLVMArrayType2(LLVMTypeOf(merged_entry), 1), name);
    LLVMSetLinkage(table, LLVMAppendingLinkage);
    LLVMSetInitializer(table, LLVMConstArray2(LLVMTypeOf(merged_entry), &merged_entry, 1));
}

void avr_prepare_for_linker(Ir *ir) {
    if (!g_str_has_prefix(LLVMGetTarget(ir->module), "avr"))
        return;
    merge_prioritized_functions(ir, "llvm.global_ctors", false);
    merge_prioritized_functions(ir, "llvm.global_dtors", true);
    EACH_FUNCTION (function, ir)
        EACH_BLOCK (block, function)
            EACH_INSTRUCTION (instruction, block)
                add_offsets_at_run_time(ir, instruction);
}
