// The changes to the IR that a board needs: to each file before the merge, and to the lowered
// program before code generation.
#include "ir/build.h"
#include "support/process.h"
#include "target/board/internal.h"
#include "target/settings.h"

#include <string.h>

constexpr unsigned MIN_JUMP_TABLE_CASES = 4;

const char *cross_place(Cross *cross, const char *bitcode, const char *archive, const char *file) {
    link_query_gcc(cross);
    g_autoptr(Ir) ir = ir_read(bitcode);
    g_autoptr(GPtrArray) ram_functions = g_ptr_array_new();
    alignment_apply(cross, ir);
    placement_apply(cross, ir, archive, file, ram_functions);
    ram_code_prepare(cross, ir, ram_functions);
    const char *copy = scratch_make_path_like(file, ".o");
    ir_write(ir, copy, false);
    return copy;
}

// Thumb-1 puts a jump table among other constants, so `check` needs a range check to find its end.
static void keep_range_checks(Ir *ir, IrValue function) {
    EACH_BLOCK (block, function) {
        IrValue switch_instruction = LLVMIsASwitchInst(LLVMGetBasicBlockTerminator(block));
        IrValue first = switch_instruction
                            ? LLVMGetFirstInstruction(LLVMGetSwitchDefaultDest(switch_instruction))
                            : nullptr;
        if (LLVMIsAUnreachableInst(first) &&
            LLVMGetNumSuccessors(switch_instruction) > MIN_JUMP_TABLE_CASES) {
            ir_position_before(ir, first);
            ir_build_named_call(ir, "llvm.trap", ir->void_type, nullptr, 0);
        }
    }
}

static bool may_be_post_incremented(IrValue address) {
    if (LLVMIsAGetElementPtrInst(address) &&
        !LLVMIsAConstant(LLVMGetOperand(address, LLVMGetNumOperands(address) - 1)))
        return true;
    EACH_USE (use, address)
        if (LLVMIsAGetElementPtrInst(LLVMGetUser(use)) && !LLVMIsAConstant(address) &&
            !LLVMIsAAllocaInst(address))
            EACH_USE (next_use, LLVMGetUser(use))
                if (!LLVMIsALoadInst(LLVMGetUser(next_use)) &&
                    !(LLVMIsAStoreInst(LLVMGetUser(next_use)) &&
                      LLVMGetOperand(LLVMGetUser(next_use), 0) != LLVMGetUser(use)))
                    return true;
    return false;
}

// Code such as `*(uint32_t *)bytes` works under gcc, since Thumb-2's LDR allows any alignment. For
// size, LLVM turns a post-incremented LDR or STR of an aligned word into LDM or STM, which do not.
static void allow_unaligned_words(const Ir *ir, IrValue function) {
    const char *features = ir_get_string_attribute(ir, function, "target-features");
    if (!ir_has_attribute(function, "minsize") || !features || strstr(features, "+strict-align"))
        return;
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (access, block)
            if ((LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) &&
                LLVMGetAlignment(access) == 4 &&
                LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic &&
                LLVMTypeOf(LLVMIsALoadInst(access) ? access : LLVMGetOperand(access, 0)) ==
                    ir->int32 &&
                may_be_post_incremented(LLVMGetOperand(access, LLVMGetNumOperands(access) - 1)))
                LLVMSetAlignment(access, 2);
}

// LLVM would make the section PROGBITS, which would then go into the flash image.
static void declare_noinit(Ir *ir) {
    static const char line[] = ".pushsection .noinit,\"aw\",%nobits\n.popsection";
    bool is_used = false, is_empty = true;
    EACH_GLOBAL (global, ir)
        if (!LLVMIsDeclaration(global) && !g_strcmp0(LLVMGetSection(global), ".noinit")) {
            is_used = true;
            is_empty &= LLVMIsNull(LLVMGetInitializer(global));
        }
    if (is_used && is_empty)
        LLVMAppendModuleInlineAsm(ir->module, line, strlen(line));
}

static void read_guarded_functions(const Cross *cross, const Ir *ir) {
    unsigned count = LLVMGetNamedMetadataNumOperands(ir->module, GUARDED_METADATA), length;
    IrValue *nodes = ARENA_NEW(ir->arena, IrValue, count);
    LLVMGetNamedMetadataOperands(ir->module, GUARDED_METADATA, nodes);
    for (unsigned i = 0; i < count; i++) {
        const char *name = LLVMGetMDString(LLVMGetOperand(nodes[i], 0), &length);
        g_ptr_array_add(cross->guarded_functions,
                        arena_printf(cross->arena, "%.*s", (int)length, name));
    }
}

char cross_prepare_for_backend(const Cross *cross, Ir *ir, char level) {
    // No unwinder runs on a board. An Arm function without `nounwind` links one in.
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            ir_add_attribute(function, IR_FUNCTION, "nounwind", 0);
    read_guarded_functions(cross, ir);
    declare_noinit(ir);
    if (g_regex_match_simple("^thumbv(6m|8m.base)", LLVMGetTarget(ir->module), 0, 0))
        EACH_FUNCTION (function, ir)
            keep_range_checks(ir, function);
    else if (g_str_has_prefix(LLVMGetTarget(ir->module), "thumb"))
        EACH_FUNCTION (function, ir)
            allow_unaligned_words(ir, function);
    ram_code_finish(cross, ir);
    if (cross->processor != &processor_avr)
        return level;
    const GccPreprocessor *gcc = &cross->preprocessor;
    avr_prepare_for_backend(
        ir, (AvrPart){.has_3_byte_pc = gcc_get_macro(gcc, "__AVR_3_BYTE_PC__"),
                      .has_rampz = gcc_get_macro(gcc, "__AVR_HAVE_RAMPZ__"),
                      .has_32_bit_double = gcc_get_integer_macro(gcc, "__SIZEOF_DOUBLE__") == 4,
                      .io_offset = gcc_get_integer_macro(gcc, "__AVR_SFR_OFFSET__")});
    // The fast register allocator runs out of AVR's three pointer registers.
    return level == '0' ? '1' : level;
}
