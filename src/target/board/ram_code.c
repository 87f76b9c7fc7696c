// Code often runs from RAM because flash is unreadable meanwhile, as during an erase. So it must
// gain no reference to flash that its source does not have.
#include "ir/build.h"
#include "target/board/internal.h"
#include "target/settings.h"

#include <string.h>

// Metadata on each variable that is writable in the source.
#define WRITABLE_METADATA "nostack.writable"
// clang's prefix for the initial value of a local array, which LLVM may use instead of the array.
#define INITIAL_VALUE_PREFIX "__const."

static void forbid_tables(IrValue function) {
    ir_set_string_attribute(function, "no-jump-tables", "true");
}

// Passes the first operand of a comparison through empty assembly, which LLVM cannot see through.
static void hide_operand(Ir *ir, IrValue comparison) {
    static const char constraints[] = "=r,0";
    IrValue operand = LLVMGetOperand(comparison, 0);
    IrType type = LLVMTypeOf(operand), function_type = LLVMFunctionType(type, &type, 1, false);
    if (LLVMIsACallInst(operand) || ir_get_size(ir, type) != ir->word_bytes)
        return;
    ir_position_before(ir, comparison);
    IrValue identity = LLVMGetInlineAsm(function_type, "", 0, constraints, strlen(constraints),
                                        true, false, LLVMInlineAsmDialectATT, false);
    LLVMSetOperand(comparison, 0,
                   LLVMBuildCall2(ir->builder, function_type, identity, &operand, 1, ""));
}

// If LLVM can compute a loop's trip count, it may replace the loop by a formula that calls a helper
// to divide or multiply. In clang's output, a loop's blocks lie between its header and its latch.
static void hide_trip_counts(Ir *ir, IrValue function) {
    g_autoptr(GHashTable) later_blocks = g_hash_table_new(nullptr, nullptr),
                          open_headers = g_hash_table_new(nullptr, nullptr);
    for (IrBlock block = LLVMGetLastBasicBlock(function); block;
         block = LLVMGetPreviousBasicBlock(block)) {
        IrValue terminator = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
            if (!g_hash_table_contains(later_blocks, LLVMGetSuccessor(terminator, i)))
                g_hash_table_add(open_headers, LLVMGetSuccessor(terminator, i));
        EACH_INSTRUCTION (instruction, block)
            if (g_hash_table_size(open_headers) && LLVMIsAICmpInst(instruction))
                hide_operand(ir, instruction);
        g_hash_table_remove(open_headers, block);
        g_hash_table_add(later_blocks, block);
    }
}

// gcc inlines a helper that is declared inline, or is static and has one caller. Such a helper is
// inlined before it is optimized, so the caller's restrictions apply to it.
static void restrict_with_helpers(Ir *ir, IrValue ram_function) {
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_ptr_array_add(functions, ram_function);
    EACH (IrValue, function, functions) {
        hide_trip_counts(ir, function);
        g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
        EACH (IrValue, call, instructions) {
            IrValue callee = ir_get_callee(call);
            if (!callee || LLVMIsDeclaration(callee) || ir_has_attribute(call, "noinline"))
                continue;
            bool has_one_caller = ir_is_local(callee) && !LLVMGetNextUse(LLVMGetFirstUse(callee));
            if (!has_one_caller && !ir_has_attribute(callee, "inlinehint") &&
                !ir_has_attribute(callee, "alwaysinline"))
                continue;
            ir_add_attribute(call, IR_FUNCTION, "alwaysinline", 0);
            if (!g_ptr_array_find(functions, callee, nullptr))
                g_ptr_array_add(functions, callee);
        }
    }
}

static bool is_ram_section(const Cross *cross, const char *section) {
    return section &&
           g_ptr_array_find_with_equal_func(cross->ram_sections, section, g_str_equal, nullptr);
}

void ram_code_prepare(Cross *cross, Ir *ir, const GPtrArray *ram_functions) {
    EACH (IrValue, function, ram_functions) {
        if (!is_ram_section(cross, LLVMGetSection(function)))
            g_ptr_array_add(cross->ram_sections,
                            arena_printf(cross->arena, "%s", LLVMGetSection(function)));
        ir_set_string_attribute(function, NATIVE_ATTRIBUTE, "it runs from RAM");
        ir_set_string_attribute(function, "no-builtins", "");
        forbid_tables(function);
        restrict_with_helpers(ir, function);
    }
    EACH_GLOBAL (variable, ir)
        if (!LLVMIsDeclaration(variable) && !LLVMIsGlobalConstant(variable))
            LLVMGlobalSetMetadata(variable, ir_get_metadata_kind(ir, WRITABLE_METADATA),
                                  LLVMMDNodeInContext2(ir->context, nullptr, 0));
}

static bool was_writable(const Ir *ir, IrValue variable) {
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(variable, &count);
    bool is_marked = false;
    for (unsigned i = 0; i < count; i++)
        is_marked |= LLVMValueMetadataEntriesGetKind(entries, i) ==
                     ir_get_metadata_kind(ir, WRITABLE_METADATA);
    LLVMDisposeValueMetadataEntries(entries);
    return is_marked;
}

// An initial value may stay in flash only if code in flash copies it.
static bool is_local_array_in_flash(const Cross *cross, IrValue variable) {
    if (!g_str_has_prefix(ir_get_name(variable), INITIAL_VALUE_PREFIX))
        return false;
    EACH_USE (use, variable) {
        IrValue user = LLVMGetUser(use);
        if (!LLVMIsAMemCpyInst(user) ||
            is_ram_section(cross, LLVMGetSection(ir_get_parent_function(user))))
            return true;
    }
    return false;
}

static unsigned get_argument_alignment(IrValue call, unsigned index) {
    LLVMAttributeRef alignment = ir_get_attribute(call, index + 1, "align");
    return alignment ? LLVMGetEnumAttributeValue(alignment) : 1;
}

// The back end would call the C library for memcpy, memmove or memset. An aligned copy is made by
// words, since its destination may be flash that accepts no other writes.
static void expand_to_loop(Ir *ir, IrValue call) {
    LLVMBuilderRef builder = ir->builder;
    IrValue destination = LLVMGetOperand(call, 0), source = LLVMGetOperand(call, 1),
            length = LLVMGetOperand(call, 2);
    bool is_copy = ir_is_pointer(source);
    bool by_words =
        is_copy && LLVMIsAConstantInt(length) &&
        LLVMConstIntGetZExtValue(length) % ir->word_bytes == 0 &&
        MIN(get_argument_alignment(call, 0), get_argument_alignment(call, 1)) >= ir->word_bytes;
    IrType unit = by_words ? ir->word : ir->byte;
    IrValue step = LLVMConstInt(LLVMTypeOf(length), ir_get_size(ir, unit), false);
    IrBlock entry = ir_split_before(ir, call);
    ir_position_at_end(ir, entry);
    IrBlock header = ir_new_block(ir), body = ir_new_block(ir);
    ir_build_join(ir, header);
    IrValue count = LLVMBuildPhi(builder, LLVMTypeOf(length), "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntNE, count, length, ""), body,
                    LLVMGetInstructionParent(call));
    ir_position_at_end(ir, body);
    IrValue next_count = LLVMBuildAdd(builder, count, step, ""), offset = count;
    if (LLVMIsAMemMoveInst(call))
        offset =
            LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntUGT, destination, source, ""),
                            LLVMBuildSub(builder, length, next_count, ""), count, "");
    IrValue value =
        is_copy ? ir_build_load(ir, unit, LLVMBuildGEP2(builder, ir->byte, source, &offset, 1, ""))
                : source;
    LLVMSetVolatile(
        ir_build_store(ir, value, LLVMBuildGEP2(builder, ir->byte, destination, &offset, 1, "")),
        true);
    LLVMBuildBr(builder, header);
    LLVMAddIncoming(count, (IrValue[]){LLVMConstNull(LLVMTypeOf(length)), next_count},
                    (IrBlock[]){entry, body}, 2);
    LLVMInstructionEraseFromParent(call);
}

// RISC-V would load the constant from .rodata. Its bits go through the stack instead.
static IrValue build_float_from_bits(Ir *ir, IrValue constant) {
    IrType type = LLVMTypeOf(constant);
    IrValue slot = ir_new_alloca(ir, type, 0);
    IrValue bits =
        LLVMConstBitCast(constant, LLVMIntTypeInContext(ir->context, 8 * ir_get_size(ir, type)));
    LLVMSetVolatile(ir_build_store(ir, bits, slot), true);
    IrValue value = ir_build_load(ir, type, slot);
    LLVMSetVolatile(value, true);
    return value;
}

static void replace_float_constants(Ir *ir, IrValue function, IrValue instruction) {
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        IrValue operand = LLVMGetOperand(instruction, i);
        if (!LLVMIsAConstantFP(operand) || LLVMIsNull(operand))
            continue;
        // A phi must get one value from a predecessor that it lists twice.
        ir_position_after_allocas(ir, function);
        IrValue value = build_float_from_bits(ir, operand);
        for (int j = i; j < LLVMGetNumOperands(instruction); j++)
            if (LLVMGetOperand(instruction, j) == operand)
                LLVMSetOperand(instruction, j, value);
    }
}

void ram_code_finish(const Cross *cross, Ir *ir) {
    g_autoptr(GPtrArray) ram_functions = g_ptr_array_new();
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function) && is_ram_section(cross, LLVMGetSection(function)))
            g_ptr_array_add(ram_functions, function);
    // LLVM makes a variable constant if nothing writes it, and any pointer may reach code in RAM.
    EACH_GLOBAL (variable, ir)
        if (ram_functions->len &&
            (was_writable(ir, variable) || is_local_array_in_flash(cross, variable)))
            LLVMSetGlobalConstant(variable, false);
    EACH (IrValue, function, ram_functions) {
        forbid_tables(function);
        g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
        EACH (IrValue, instruction, instructions)
            if (LLVMIsAMemIntrinsic(instruction))
                expand_to_loop(ir, instruction);
            else if (gcc_get_macro(&cross->preprocessor, "__riscv_flen"))
                replace_float_constants(ir, function, instruction);
    }
}
