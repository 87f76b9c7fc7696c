// What each pointer member holds, in any instance of its struct. This connects the stores and loads
// that the solver keeps apart because of their types.
//
// LLVM merges struct types of the same layout, and clang gives an initializer with padding an
// anonymous type. So a store reaches the loads of its own source type, if TBAA names one; failing
// that those of its LLVM type; and failing that all at its offset.
#include "analysis/points_to_internal.h"

#include <inttypes.h>

IrType members_get_selected_struct(IrValue address, unsigned *index) {
    bool is_gep =
        LLVMIsAGetElementPtrInst(address) ||
        (LLVMIsAConstantExpr(address) && LLVMGetConstOpcode(address) == LLVMGetElementPtr);
    if (!is_gep || LLVMGetNumOperands(address) != 3 ||
        LLVMGetTypeKind(LLVMGetGEPSourceElementType(address)) != LLVMStructTypeKind)
        return nullptr;
    *index = LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2));
    return LLVMGetGEPSourceElementType(address);
}

static GPtrArray *list_operands(Arena *arena, IrValue node) {
    GPtrArray *operands = arena_new_list(arena);
    g_ptr_array_set_size(operands, (gint)LLVMGetMDNodeNumOperands(node));
    LLVMGetMDNodeOperands(node, (IrValue *)operands->pdata);
    return operands;
}

// A TBAA tag is (outermost struct, accessed type, offset), and a struct is its name and then pairs
// of a type and an offset. Returns the innermost struct, or nullptr.
static IrValue find_source_struct(const PointsToAnalysis *analysis, IrValue access) {
    IrValue tag =
        LLVMGetMetadata(access, LLVMGetMDKindIDInContext(analysis->ir->context, "tbaa", 4));
    if (!tag)
        return nullptr;
    const GPtrArray *parts = list_operands(analysis->arena, tag);
    uint64_t offset = LLVMConstIntGetZExtValue(parts->pdata[2]);
    IrValue outer = nullptr;
    for (IrValue type = parts->pdata[0]; type != parts->pdata[1];) {
        const GPtrArray *fields = list_operands(analysis->arena, outer = type);
        guint count = fields->len;
        while (count >= 3 && LLVMConstIntGetZExtValue(fields->pdata[count - 1]) > offset)
            count -= 2;
        if (count < 3)
            return nullptr;
        offset -= LLVMConstIntGetZExtValue(fields->pdata[count - 1]);
        type = fields->pdata[count - 2];
    }
    return outer;
}

// With `source` equal to `type`, the set is the union of those of all source types.
static PointsToSet *get_set(PointsToAnalysis *analysis, uint64_t offset, IrType type,
                            const void *source) {
    const char *key =
        arena_printf(analysis->arena, "%" PRIu64 " %p %p", offset, (void *)type, source);
    PointsToSet *set = g_hash_table_lookup(analysis->members, key);
    if (set)
        return set;
    g_hash_table_insert(analysis->members, (char *)key, set = solver_new_set(analysis->solver));
    if (type)
        solver_copy(analysis->solver, set,
                    get_set(analysis, offset, source ? type : nullptr, nullptr));
    if (source && source != type)
        solver_copy(analysis->solver, get_set(analysis, offset, type, type), set);
    return set;
}

static PointsToSet *get_member_set(PointsToAnalysis *analysis, IrType type, unsigned index,
                                   const void *source) {
    if (!analysis->uses_types || !type ||
        LLVMGetTypeKind(LLVMStructGetTypeAtIndex(type, index)) != LLVMPointerTypeKind)
        return nullptr;
    uint64_t offset = LLVMOffsetOfElement(analysis->ir->layout, type, index);
    return LLVMIsLiteralStruct(type) ? get_set(analysis, offset, nullptr, nullptr)
                                     : get_set(analysis, offset, type, source);
}

PointsToSet *members_get_initialized_set(PointsToAnalysis *analysis, IrType type, unsigned index) {
    return get_member_set(analysis, type, index, nullptr);
}

PointsToSet *members_get_stored_set(PointsToAnalysis *analysis, IrValue store, IrValue address) {
    unsigned index = 0;
    IrType type = analysis->uses_types ? members_get_selected_struct(address, &index) : nullptr;
    return type ? get_member_set(analysis, type, index, find_source_struct(analysis, store))
                : nullptr;
}

PointsToSet *members_get_addressed_set(PointsToAnalysis *analysis, IrValue address) {
    unsigned index = 0;
    IrType type = members_get_selected_struct(address, &index);
    return get_member_set(analysis, type, index, type);
}

PointsToSet *members_get_loaded_set(PointsToAnalysis *analysis, IrValue load) {
    unsigned index = 0;
    IrType type = members_get_selected_struct(LLVMGetOperand(load, 0), &index);
    IrValue source = type ? find_source_struct(analysis, load) : nullptr;
    return get_member_set(analysis, type, index, source ? (void *)source : type);
}
