// Brings the lowered module down to what is written: one module with the runtime in it, no dead
// code and no operations on vectors. The blocks stay as the lowering made them, so that each call
// and each return can still be seen.
#include "emit/internal.h"
#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/debug.h"
#include "support/diag.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

// The runtime also declares the tables that the lowering makes for it.
static void note_own_name(const Ir *ir, IrValue symbol, GPtrArray *names) {
    if (LLVMIsDeclaration(symbol)
            ? g_str_has_prefix(ir_get_name(symbol), "ns_")
            : !ir_is_local(symbol) && LLVMGetLinkage(symbol) != LLVMAppendingLinkage)
        g_ptr_array_add(names, arena_printf(ir->arena, "%s", ir_get_name(symbol)));
}

static void delete_global(LLVMModuleRef module, const char *name) {
    if (LLVMGetNamedGlobal(module, name))
        LLVMDeleteGlobal(LLVMGetNamedGlobal(module, name));
}

// Removes what would keep parts of the runtime alive that the program does not use.
static void strip_runtime(const Ir *ir, LLVMModuleRef runtime) {
    // The constructor prepares the pools, and the destructor is for shared libraries.
    bool uses_pool = false;
    EACH_FUNCTION (function, ir)
        uses_pool |=
            g_str_has_prefix(ir_get_name(function), "ns_pool") && LLVMGetFirstUse(function);
    if (!uses_pool)
        delete_global(runtime, "llvm.global_ctors");
    delete_global(runtime, "llvm.global_dtors");
}

// What the program does not define for itself comes from the runtime, and is private to the file.
static void link_runtime(Ir *ir, const char *path) {
    LLVMMemoryBufferRef buffer;
    LLVMModuleRef runtime;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message) ||
        LLVMParseBitcodeInContext2(ir->context, buffer, &runtime))
        diag_internal("the runtime '%s' cannot be read", path);
    LLVMDisposeMemoryBuffer(buffer);
    strip_runtime(ir, runtime);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (IrValue function = LLVMGetFirstFunction(runtime); function;
         function = LLVMGetNextFunction(function))
        note_own_name(ir, function, names);
    for (IrValue global = LLVMGetFirstGlobal(runtime); global; global = LLVMGetNextGlobal(global))
        note_own_name(ir, global, names);
    if (LLVMLinkModules2(ir->module, runtime))
        diag_internal("the runtime '%s' cannot be linked", path);
    EACH (const char *, name, names) {
        IrValue symbol = LLVMGetNamedFunction(ir->module, name);
        symbol = symbol ? symbol : LLVMGetNamedGlobal(ir->module, name);
        if (symbol && !LLVMIsDeclaration(symbol))
            LLVMSetLinkage(symbol, LLVMInternalLinkage);
    }
    ir_run_passes(ir, "globaldce", false);
}

static void for_each_instruction(Ir *ir, void (*visit)(Ir *, IrValue)) {
    EACH_FUNCTION (function, ir)
        EACH_BLOCK (block, function)
            EACH_INSTRUCTION (instruction, block)
                visit(ir, instruction);
}

bool emit_before_lowering(Ir *ir) {
    LLVMContextSetDiscardValueNames(ir->context, false);
    for_each_instruction(ir, variables_name);
    return jumps_are_portable(ir);
}

// An argument or a result is worth its assignment, even where a function has one caller.
static void drop_trivial_phi(Ir *ir, IrValue phi) {
    (void)ir;
    if (LLVMIsAPHINode(phi) && LLVMCountIncoming(phi) == 1 &&
        !LLVMIsAConstant(LLVMGetIncomingValue(phi, 0)) && !strstr(ir_get_name(phi), " result") &&
        !(strchr(ir_get_name(phi), ' ') && strchr(ir_get_name(phi), '.')))
        ir_replace(phi, LLVMGetIncomingValue(phi, 0));
}

static void drop_false_noreturn(Ir *ir) {
    EACH_FUNCTION (function, ir) {
        bool may_return = !ir_is_void(LLVMGetReturnType(LLVMGlobalGetValueType(function))) ||
                          g_str_equal(ir_get_name(function), "main");
        EACH_BLOCK (block, function)
            if (may_return || LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
                ir_remove_attribute(function, IR_FUNCTION, "noreturn");
    }
}

// The blocks of the dispatch have no phis.
static void fold_dispatch(Ir *ir, IrValue choice) {
    for (unsigned i = 1; LLVMIsASwitchInst(choice) && i < LLVMGetNumSuccessors(choice); i++)
        if (LLVMGetSwitchCaseValue(choice, i) == LLVMGetOperand(choice, 0)) {
            ir_position_before(ir, choice);
            LLVMBuildBr(ir->builder, LLVMGetSuccessor(choice, i));
            ir_replace(choice, nullptr);
            return;
        }
}

// LLVM's inliner would merge blocks as it went.
static void move_into_stub(Ir *ir, IrValue island, IrValue call) {
    IrBlock rest = LLVMGetInstructionParent(call), start = LLVMGetEntryBasicBlock(island);
    IrValue stub = LLVMGetBasicBlockParent(rest);
    ir_split_before(ir, call);
    LLVMBuildBr(ir->builder, start);
    for (unsigned i = 0; i < LLVMCountParams(island); i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(island, i), LLVMGetOperand(call, i));
    ir_position_at_start(ir, rest);
    IrValue outcome = LLVMBuildPhi(ir->builder, LLVMTypeOf(call), "");
    ir_replace(call, outcome);
    g_autoptr(GPtrArray) instructions = ir_list_instructions(island);
    EACH_BLOCK (block, island) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(stub, block);
        LLVMMoveBasicBlockBefore(block, rest);
    }
    EACH (IrValue, instruction, instructions) {
        if (LLVMIsAAllocaInst(instruction)) {
            ir_position_before(ir, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(stub)));
            ir_move_to_builder(ir, instruction);
        } else if (LLVMIsAReturnInst(instruction)) {
            LLVMAddIncoming(outcome, &(IrValue){LLVMGetOperand(instruction, 0)},
                            &(IrBlock){LLVMGetInstructionParent(instruction)}, 1);
            ir_position_before(ir, instruction);
            LLVMBuildBr(ir->builder, rest);
            ir_replace(instruction, nullptr);
        }
    }
    if (!LLVMCountIncoming(outcome))
        ir_replace(outcome, LLVMGetPoison(LLVMTypeOf(outcome)));
    fold_dispatch(ir, LLVMGetBasicBlockTerminator(start));
    LLVMDeleteFunction(island);
}

static void arrange_islands(Ir *ir) {
    EACH_FUNCTION (function, ir) {
        LLVMUseRef use = LLVMGetFirstUse(function);
        if (g_str_has_prefix(ir_get_name(function), "ns.island.") &&
            ir_has_attribute(function, "alwaysinline") && use && !LLVMGetNextUse(use) &&
            LLVMIsACallInst(LLVMGetUser(use)))
            move_into_stub(ir, function, LLVMGetUser(use));
        else
            variables_name_parameters(function);
    }
}

// The C API cannot take an edge from a phi, so the phi is made anew.
static void keep_reached_edges(Ir *ir, const Cfg *flow, IrValue phi) {
    ir_position_before(ir, phi);
    IrValue kept = LLVMBuildPhi(ir->builder, LLVMTypeOf(phi), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (cfg_find_block(flow, LLVMGetIncomingBlock(phi, i)))
            LLVMAddIncoming(kept, &(IrValue){LLVMGetIncomingValue(phi, i)},
                            &(IrBlock){LLVMGetIncomingBlock(phi, i)}, 1);
    g_autofree char *name = g_strdup(ir_get_name(phi));
    ir_replace(phi, kept);
    ir_set_name(kept, name);
}

static void drop_unreachable_in(Ir *ir, IrValue function) {
    g_autoptr(Arena) arena = arena_new();
    const Cfg *flow = cfg_build(arena, function);
    GPtrArray *dead = arena_new_list(arena);
    EACH_BLOCK (block, function)
        if (!cfg_find_block(flow, block))
            g_ptr_array_add(dead, block);
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (instruction, block)
            if (dead->len && cfg_find_block(flow, block) && LLVMIsAPHINode(instruction))
                keep_reached_edges(ir, flow, instruction);
    EACH (IrBlock, block, dead)
        EACH_INSTRUCTION (instruction, block)
            ir_replace(instruction, ir_is_void(LLVMTypeOf(instruction))
                                        ? nullptr
                                        : LLVMGetPoison(LLVMTypeOf(instruction)));
    EACH (IrBlock, block, dead)
        LLVMDeleteBasicBlock(block);
}

static void drop_unreachable(Ir *ir) {
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            drop_unreachable_in(ir, function);
}

void simplify_module(Ir *ir, const char *runtime) {
    link_runtime(ir, runtime);
    EACH_ALIAS (alias, ir)
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
    for_each_instruction(ir, variables_name);
    for_each_instruction(ir, intrinsics_drop_hints);
    arrange_islands(ir);
    jumps_keep_masks(ir);
    drop_unreachable(ir);
    ir_run_passes(ir, "function(lower-constant-intrinsics,sroa<preserve-cfg>,scalarizer)", false);
    for_each_instruction(ir, intrinsics_expand);
    ir_run_passes(ir, "function(adce)", false);
    drop_unreachable(ir);
    for_each_instruction(ir, drop_trivial_phi);
    ir_run_passes(ir, "function(dce),globaldce", false);
    for_each_instruction(ir, variables_inherit_name);
    drop_false_noreturn(ir);
}
