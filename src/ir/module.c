// Reads, optimizes, verifies and writes a module.
#include "ir/ir.h"
#include "support/diag.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>

static LLVMTargetMachineRef create_target_machine(const char *triple) {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmParsers();
    LLVMTargetRef target;
    char *message;
    if (LLVMGetTargetFromTriple(triple, &target, &message))
        diag_fatal(EXIT_REJECTED, "LLVM has no back end for '%s': %s", triple, message);
    // Each function names its own processor and features.
    return LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelDefault,
                                   LLVMRelocDefault, LLVMCodeModelDefault);
}

Ir *ir_read(const char *path) {
    Arena *arena = arena_new();
    Ir *ir = ARENA_NEW(arena, Ir, 1);
    ir->arena = arena;
    ir->context = LLVMContextCreate();
    LLVMMemoryBufferRef buffer;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message))
        diag_fatal(EXIT_REJECTED, "cannot read '%s': %s", path, message);
    if (LLVMParseBitcodeInContext2(ir->context, buffer, &ir->module))
        diag_internal("'%s' is not valid bitcode", path);
    LLVMDisposeMemoryBuffer(buffer);
    LLVMContextSetDiscardValueNames(ir->context, true);
    ir->layout = LLVMGetModuleDataLayout(ir->module);
    ir->machine = create_target_machine(LLVMGetTarget(ir->module));
    ir->builder = LLVMCreateBuilderInContext(ir->context);
    ir->debug_builder = LLVMCreateDIBuilder(ir->module);
    ir->void_type = LLVMVoidTypeInContext(ir->context);
    ir->bit = LLVMInt1TypeInContext(ir->context);
    ir->byte = LLVMInt8TypeInContext(ir->context);
    ir->int32 = LLVMInt32TypeInContext(ir->context);
    ir->word = LLVMIntPtrTypeInContext(ir->context, ir->layout);
    ir->pointer = LLVMPointerTypeInContext(ir->context, 0);
    ir->word_bytes = LLVMPointerSize(ir->layout);
    ir->integer = ir->word_bytes < 4 ? ir->word : ir->int32;
    return ir;
}

void ir_write(Ir *ir, const char *path, bool as_text) {
    char *message = nullptr;
    if (as_text ? LLVMPrintModuleToFile(ir->module, path, &message)
                : LLVMWriteBitcodeToFile(ir->module, path))
        diag_fatal(EXIT_REJECTED, "cannot write '%s': %s", path,
                   message ? message : g_strerror(errno));
}

// The header comment, which names a temporary file, is omitted.
void ir_print(const Ir *ir, FILE *stream) {
    char *text = LLVMPrintModuleToString(ir->module);
    fputs(strchr(text, '\n') + 1, stream);
    LLVMDisposeMessage(text);
}

void ir_free(Ir *ir) {
    LLVMDisposeDIBuilder(ir->debug_builder);
    LLVMDisposeBuilder(ir->builder);
    LLVMDisposeTargetMachine(ir->machine);
    LLVMContextDispose(ir->context);
    arena_free(ir->arena);
}

void ir_run_passes(Ir *ir, const char *pipeline, bool vectorizes) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetLoopVectorization(options, vectorizes);
    LLVMPassBuilderOptionsSetSLPVectorization(options, vectorizes);
    LLVMErrorRef error = LLVMRunPasses(ir->module, pipeline, ir->machine, options);
    if (error)
        diag_internal("LLVM refused the passes '%s': %s", pipeline, LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

void ir_verify(Ir *ir, const char *stage) {
    char *message;
    if (LLVMVerifyModule(ir->module, LLVMReturnStatusAction, &message))
        diag_internal("%s left the program malformed: %.2000s", stage, message);
    LLVMDisposeMessage(message);
}
