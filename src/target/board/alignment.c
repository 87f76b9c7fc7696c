// gcc aligns arrays and structures to a word, whatever their elements need. Firmware relies on that
// when it accesses a byte buffer by words.
#include "target/board/internal.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static bool is_aggregate(IrType type) {
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind ||
           LLVMGetTypeKind(type) == LLVMStructTypeKind;
}

// Only the debug information tells an `aligned` attribute from a type's own alignment.
static bool has_explicit_alignment(const Ir *ir, IrValue variable) {
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(variable, &count);
    bool is_explicit = false;
    for (unsigned i = 0; i < count; i++) {
        if (LLVMValueMetadataEntriesGetKind(entries, i) != ir_get_metadata_kind(ir, "dbg"))
            continue;
        LLVMMetadataRef node = LLVMDIGlobalVariableExpressionGetVariable(
            LLVMValueMetadataEntriesGetMetadata(entries, i));
        char *text = LLVMPrintValueToString(LLVMMetadataAsValue(ir->context, node));
        is_explicit |= strstr(text, ", align: ") != nullptr;
        LLVMDisposeMessage(text);
    }
    LLVMDisposeValueMetadataEntries(entries);
    return is_explicit;
}

// The variables of a named section may form a table, which must get no padding that gcc omits.
static bool may_pad(const Ir *ir, IrValue variable, unsigned alignment, bool is_level_known) {
    const char *section = LLVMGetSection(variable);
    return !section || !*section ||
           ((is_level_known ||
             ir_get_size(ir, LLVMGlobalGetValueType(variable)) % alignment == 0) &&
            !has_explicit_alignment(ir, variable));
}

static void align_locals(IrValue function, unsigned alignment) {
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (local, block)
            if (LLVMIsAAllocaInst(local) && LLVMGetAlignment(local) < alignment &&
                (is_aggregate(LLVMGetAllocatedType(local)) || ir_is_dynamic_alloca(local)))
                LLVMSetAlignment(local, alignment);
}

void alignment_apply(const Cross *cross, Ir *ir) {
    unsigned alignment = cross->processor->aggregate_alignment;
    // Only its functions record a file's optimization level.
    bool has_functions = false, optimizes_for_size = false;
    EACH_FUNCTION (function, ir) {
        has_functions |= !LLVMIsDeclaration(function);
        optimizes_for_size |= !LLVMIsDeclaration(function) && ir_has_attribute(function, "optsize");
        align_locals(function, alignment);
    }
    bool ignores_level = cross->processor->aligns_static_data_for_size;
    if (optimizes_for_size && !ignores_level)
        return;
    EACH_GLOBAL (variable, ir)
        if (!LLVMIsDeclaration(variable) && !LLVMIsThreadLocal(variable) &&
            LLVMGetAlignment(variable) && LLVMGetAlignment(variable) < alignment &&
            is_aggregate(LLVMGlobalGetValueType(variable)) &&
            may_pad(ir, variable, alignment, has_functions || ignores_level))
            LLVMSetAlignment(variable, alignment);
}
