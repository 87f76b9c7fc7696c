// What the source's types add to the pointer analysis. Only unoptimized IR still shows them.
#include "analysis/points_to_internal.h"
#include "ir/debug.h"

#include <string.h>

static bool contains_pointer(IrType type) {
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return contains_pointer(LLVMGetElementType(type));
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            if (contains_pointer(LLVMStructGetTypeAtIndex(type, i)))
                return true;
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

static bool is_called(IrValue pointer) {
    EACH_USE (use, pointer)
        if (ir_is_call(LLVMGetUser(use)) && LLVMGetCalledValue(LLVMGetUser(use)) == pointer)
            return true;
    return false;
}

static bool is_only_called_or_compared(IrValue pointer) {
    EACH_USE (use, pointer) {
        IrValue user = LLVMGetUser(use);
        if (!LLVMIsAICmpInst(user) &&
            !(ir_is_call(user) && use == LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1)))
            return false;
    }
    return true;
}

// A load takes the functions at its address whatever type they were stored as. An integer takes no
// objects, or each length and index would carry them.
void types_add_load(PointsToAnalysis *analysis, IrValue load) {
    PointsToSolver *solver = analysis->solver;
    IrValue address = LLVMGetOperand(load, 0);
    PointsToSet *result = analysis_get_set(analysis, load),
                *source = analysis_get_set(analysis, address), *punned = solver_new_set(solver);
    int64_t size = (int64_t)ir_get_size(analysis->ir, LLVMTypeOf(load));
    solver_load(solver, punned, source, OFFSET(0), size,
                is_called(load) ? HINT_NONE : HINT_FUNCTIONS);
    if (!contains_pointer(LLVMTypeOf(load))) {
        solver_copy_functions(solver, result, punned);
        solver_copy(solver, result, solver_get_opaque_set(solver));
        return;
    }
    bool is_member = members_get_selected_struct(address, &(unsigned){});
    solver_load(solver, result, source, OFFSET(0), size,
                is_member && !is_called(load) ? HINT_MEMBER : HINT_POINTER);
    solver_copy(solver, result, members_get_loaded_set(analysis, load));
    if (is_called(load))
        g_ptr_array_add(analysis->casts, source);
    if (is_called(load) && is_only_called_or_compared(load))
        g_hash_table_insert(analysis->punned_callees, load, punned);
    else
        solver_copy_functions(solver, result, punned);
}

TypeHint types_get_store_hint(const PointsToAnalysis *analysis, IrValue value, IrValue address) {
    if (!analysis->uses_types)
        return HINT_NONE;
    unsigned index;
    IrType type = members_get_selected_struct(address, &index);
    return type && LLVMStructGetTypeAtIndex(type, index) == LLVMTypeOf(value) ? HINT_MEMBER
           : ir_is_pointer(value)                                             ? HINT_POINTER
                                                                              : HINT_BYTES;
}

// C lets a pointer to the first member stand for the struct, and container_of subtracts a constant.
TypeHint types_get_gep_hint(const PointsToAnalysis *analysis, IrValue gep) {
    unsigned index;
    IrType type = analysis->uses_types ? members_get_selected_struct(gep, &index) : nullptr;
    if (type && index && !contains_pointer(LLVMStructGetTypeAtIndex(type, index)))
        return HINT_ENTERS_BUFFER;
    if (type)
        return HINT_MEMBER;
    IrValue step = LLVMGetOperand(gep, LLVMGetNumOperands(gep) - 1);
    int64_t constant = LLVMIsAConstantInt(step) ? LLVMConstIntGetSExtValue(step) : 0;
    IrValue allocator = ir_get_callee(LLVMGetOperand(gep, 0));
    return constant < 0 ? HINT_LEAVES_BUFFER
           : constant && allocator && types_is_pool_allocator(analysis, allocator)
               ? HINT_ENTERS_BUFFER
               : HINT_NONE;
}

static bool initializes_block(IrValue function) {
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (instruction, block) {
            IrValue value =
                LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : nullptr;
            if (value && ir_is_pointer(value) &&
                (LLVMIsAGlobalValue(value) || LLVMIsAArgument(value)))
                return true;
        }
    return false;
}

// Each call of one makes a new object, as malloc does.
bool types_is_pool_allocator(const PointsToAnalysis *analysis, IrValue function) {
    const char *name = ir_get_name(function);
    return analysis->uses_types && strcasestr(name, "alloc") && !strcasestr(name, "realloc") &&
           debug_returns_void_pointer(analysis->ir, function) && !initializes_block(function);
}

// A load through the member's address does not name the member, so an object stands for it.
void types_add_member_address(PointsToAnalysis *analysis, IrValue gep) {
    PointsToSet *member = members_get_addressed_set(analysis, gep);
    if (!member)
        return;
    PointsToSet *address = analysis_new_object(analysis, false);
    solver_store(analysis->solver, member, address, OFFSET(0), analysis->ir->word_bytes, HINT_NONE);
    solver_copy(analysis->solver, analysis_get_set(analysis, gep), address);
}

// An array may be raw storage, and LLVM's type of a union shows only one of its members.
static bool is_plain_data(IrType type) {
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
    return !contains_pointer(type) && !LLVMIsLiteralStruct(type) &&
           g_str_has_prefix(LLVMGetStructName(type), "struct.");
}

void types_add_variable(PointsToAnalysis *analysis, IrValue variable, IrType type,
                        bool is_constant) {
    PointsToSet *address = analysis_get_set(analysis, variable);
    if (analysis->uses_types && is_plain_data(type))
        solver_shift(analysis->solver, address, analysis_new_object(analysis, is_constant),
                     OFFSET(0), HINT_ENTERS_BUFFER);
    else
        solver_add_object(analysis->solver, address,
                          solver_new_object(analysis->solver, is_constant));
}

bool types_may_lead_to_callback(IrValue constant) {
    return LLVMIsAGlobalVariable(constant) ? contains_pointer(LLVMGlobalGetValueType(constant))
                                           : LLVMIsAConstantExpr(constant) != nullptr;
}

void types_start(PointsToAnalysis *analysis) {
    PointsToSolver *solver = analysis->solver;
    solver_trust_types(solver);
    analysis->foreign = analysis_new_object(analysis, false);
    solver_copy(solver, analysis->foreign, solver_get_opaque_set(solver));
    solver_store(solver, analysis->foreign, analysis->foreign, ANY_OFFSET, 1, HINT_NONE);
}

// An integer from memory may carry any function that was ever stored in the same buffer.
bool types_may_escape(const PointsToAnalysis *analysis, IrValue argument) {
    return !analysis->uses_types || LLVMGetTypeKind(LLVMTypeOf(argument)) != LLVMIntegerTypeKind ||
           LLVMIsAPtrToIntInst(argument) || LLVMIsAConstantExpr(argument);
}

static bool load_same_member(IrValue left, IrValue right) {
    if (!LLVMIsALoadInst(left) || !LLVMIsALoadInst(right))
        return false;
    unsigned left_index, right_index;
    IrType type = members_get_selected_struct(LLVMGetOperand(left, 0), &left_index);
    return type && type == members_get_selected_struct(LLVMGetOperand(right, 0), &right_index) &&
           left_index == right_index;
}

// With no target, either the call is never made or its pointer came as bytes. Code that compares
// the member first is taken to have an optional callback.
bool types_is_never_called(const PointsToAnalysis *analysis, IrValue call) {
    const PointsToSet *stored =
        g_hash_table_lookup(analysis->punned_callees, LLVMGetCalledValue(call));
    if (stored && solver_is_empty(stored) && !solver_is_opaque(stored) &&
        load_same_member(LLVMGetCalledValue(call), LLVMGetCalledValue(call)))
        return true;
    EACH_BLOCK (block, ir_get_parent_function(call))
        EACH_INSTRUCTION (instruction, block)
            if (LLVMIsAICmpInst(instruction) &&
                load_same_member(LLVMGetOperand(instruction, 0), LLVMGetCalledValue(call)))
                return true;
    return false;
}
