// The constraints of data. Integers are followed as well as pointers, since a pointer may be
// stored as an integer or byte by byte.
#include "analysis/points_to_internal.h"
#include "support/string_match.h"

constexpr int MAX_WORDS_COPIED_SEPARATELY = 64;
constexpr unsigned MAX_ARITHMETIC_DEPTH = 5;

static bool is_plain_data(IrValue value) {
    return LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value) && LLVMGetNumOperands(value) == 0;
}

PointsToSet *analysis_get_set(PointsToAnalysis *analysis, IrValue value) {
    IrType type = LLVMTypeOf(value);
    if (!LLVMTypeIsSized(type) || type == analysis->ir->bit)
        return nullptr;
    if (is_plain_data(value))
        return LLVMIsNull(value) || LLVMIsUndef(value) ? nullptr
                                                       : solver_get_opaque_set(analysis->solver);
    PointsToSet *set = g_hash_table_lookup(analysis->sets, value);
    if (set)
        return set;
    PointsToSolver *solver = analysis->solver;
    set = solver_new_set(solver);
    g_hash_table_insert(analysis->sets, value, set);
    if (LLVMIsAConstantExpr(value))
        analysis_add_instruction(analysis, value);
    else if (LLVMIsAGlobalIFunc(value))
        solver_copy(solver, set, solver_get_unknown_set(solver));
    else if (LLVMIsAConstant(value) && !LLVMIsAGlobalObject(value) && !LLVMIsABlockAddress(value))
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            solver_copy(solver, set, analysis_get_set(analysis, LLVMGetOperand(value, i)));
    return set;
}

PointsToSet *analysis_new_object(PointsToAnalysis *analysis, bool is_constant) {
    PointsToSet *set = solver_new_set(analysis->solver);
    solver_add_object(analysis->solver, set, solver_new_object(analysis->solver, is_constant));
    return set;
}

static int64_t get_store_size(const PointsToAnalysis *analysis, IrValue value) {
    return (int64_t)LLVMStoreSizeOfType(analysis->ir->layout, LLVMTypeOf(value));
}

// Stores a constant aggregate member by member, so that its fields stay apart.
static void store_value(PointsToAnalysis *analysis, IrValue value, PointsToSet *address,
                        int64_t offset, TypeHint hint) {
    if (!LLVMIsAConstantStruct(value) && !LLVMIsAConstantArray(value) &&
        !LLVMIsAConstantVector(value)) {
        if (analysis->uses_types && hint == HINT_NONE && !ir_is_pointer(value))
            hint = HINT_INITIALIZER;
        solver_store(analysis->solver, analysis_get_set(analysis, value), address, OFFSET(offset),
                     get_store_size(analysis, value), hint);
        return;
    }
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        IrValue member = LLVMGetOperand(value, i);
        uint64_t at = LLVMIsAConstantStruct(value)
                          ? LLVMOffsetOfElement(analysis->ir->layout, LLVMTypeOf(value), i)
                          : i * ir_get_size(analysis->ir, LLVMTypeOf(member));
        if (LLVMIsAConstantStruct(value) && types_may_lead_to_callback(member))
            solver_copy(analysis->solver,
                        members_get_initialized_set(analysis, LLVMTypeOf(value), i),
                        analysis_get_set(analysis, member));
        store_value(analysis, member, address, offset + (int64_t)at, hint);
    }
}

void analysis_add_globals(PointsToAnalysis *analysis) {
    PointsToSolver *solver = analysis->solver;
    EACH_GLOBAL (global, analysis->ir) {
        PointsToSet *address = analysis_get_set(analysis, global);
        bool defined = !LLVMIsDeclaration(global);
        if (!defined) {
            // The linker fills these arrays with constructors alone, which escape in any case.
            bool lists_constructors = STARTS_WITH(ir_get_name(global), "__preinit_array_",
                                                  "__init_array_", "__fini_array_");
            solver_copy(solver, address,
                        lists_constructors ? solver_get_opaque_set(solver)
                                           : solver_get_unknown_set(solver));
            continue;
        }
        types_add_variable(analysis, global, LLVMGlobalGetValueType(global),
                           LLVMIsGlobalConstant(global));
        store_value(analysis, LLVMGetInitializer(global), address, 0, HINT_NONE);
        // Code can reach a named section through the linker's symbols.
        if (!ir_is_local(global) || LLVMGetSection(global))
            solver_copy(solver, solver_get_escaped_set(solver), address);
    }
    EACH_ALIAS (alias, analysis->ir)
        if (!ir_is_local(alias))
            solver_copy(solver, solver_get_escaped_set(solver), analysis_get_set(analysis, alias));
    IR_EACH(IrValue, ifunc, LLVMGetFirstGlobalIFunc(analysis->ir->module), LLVMGetNextGlobalIFunc)
    solver_copy(solver, solver_get_escaped_set(solver),
                analysis_get_set(analysis, LLVMGetGlobalIFuncResolver(ifunc)));
}

static void copy_bytes(PointsToAnalysis *analysis, PointsToSet *to, PointsToSet *from, Offsets at,
                       int64_t size) {
    PointsToSet *bytes = solver_new_set(analysis->solver);
    solver_load(analysis->solver, bytes, from, at, size, HINT_NONE);
    solver_store(analysis->solver, bytes, to, at, size,
                 analysis->uses_types ? HINT_BYTES : HINT_NONE);

    if (at.stride)
        solver_store(analysis->solver, analysis->foreign, to, at, size, HINT_OVERWRITE);
    if (analysis->uses_types && !at.stride) {
        PointsToSet *pointers = solver_new_set(analysis->solver);
        solver_load(analysis->solver, pointers, from, at, size, HINT_MEMBER);
        solver_store(analysis->solver, pointers, to, at, size, HINT_POINTER);
    }
}

void analysis_copy_memory(PointsToAnalysis *analysis, IrValue to, IrValue from, IrValue size) {
    PointsToSet *target = analysis_get_set(analysis, to),
                *source = analysis_get_set(analysis, from);
    uint64_t word = analysis->ir->word_bytes;
    uint64_t bytes = size && LLVMIsAConstantInt(size) ? LLVMConstIntGetZExtValue(size) : UNBOUNDED;
    if (bytes > MAX_WORDS_COPIED_SEPARATELY * word)
        copy_bytes(analysis, target, source, (Offsets){0, MIN(bytes - 1, UNBOUNDED), 1}, 1);
    else
        for (uint64_t at = 0; at < bytes; at += word)
            copy_bytes(analysis, target, source, OFFSET(at), (int64_t)MIN(word, bytes - at));
}

static bool is_only_accessed(IrValue address) {
    EACH_USE (use, address) {
        IrValue user = LLVMGetUser(use);
        if (!LLVMIsALoadInst(user) &&
            !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != address))
            return false;
    }
    return true;
}

static bool is_small_constant(IrValue value) {
    return LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64 &&
           LLVMConstIntGetSExtValue(value) == (int32_t)LLVMConstIntGetSExtValue(value);
}

static Offsets compute_gep_offsets(const PointsToAnalysis *analysis, IrValue gep) {
    Offsets offsets = OFFSET(0);
    IrType type = LLVMGetGEPSourceElementType(gep);
    for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
        IrValue index = LLVMGetOperand(gep, i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            if (!LLVMIsAConstantInt(index))
                return ANY_OFFSET;
            unsigned field = LLVMConstIntGetZExtValue(index);
            int64_t at = (int64_t)LLVMOffsetOfElement(analysis->ir->layout, type, field);
            offsets = offsets_add(offsets, OFFSET(at));
            type = LLVMStructGetTypeAtIndex(type, field);
            continue;
        }
        int64_t length = i > 1 && LLVMGetTypeKind(type) == LLVMArrayTypeKind
                             ? (int64_t)LLVMGetArrayLength2(type)
                             : 0;
        if (i > 1)
            type = LLVMGetElementType(type);
        int64_t stride = (int64_t)MIN(ir_get_size(analysis->ir, type), INT32_MAX);
        Offsets step = offsets_multiples(stride);
        if (is_small_constant(index))
            step = OFFSET(LLVMConstIntGetSExtValue(index) * stride);
        else if (length > 1 && is_only_accessed(gep))
            step = (Offsets){0, (length - 1) * stride, stride};
        offsets = offsets_add(offsets, step);
    }
    return offsets;
}

// An index of bytes, or from a fixed address, may be an offset to another object or function.
static void add_byte_index(PointsToAnalysis *analysis, IrValue gep) {
    IrValue base = LLVMGetOperand(gep, 0), index = LLVMGetOperand(gep, LLVMGetNumOperands(gep) - 1);
    bool is_absolute = LLVMIsAConstantExpr(base) && LLVMGetConstOpcode(base) == LLVMIntToPtr;
    if (is_absolute || LLVMGetGEPSourceElementType(gep) == analysis->ir->byte)
        solver_copy_addresses(analysis->solver, analysis_get_set(analysis, gep),
                              analysis_get_set(analysis, index));
}

// Arithmetic is always opaque, but that on a pointer's own bits only aligns or offsets it.
static bool is_derived_from_pointer(IrValue integer, unsigned depth) {
    return LLVMIsAPtrToIntInst(integer) ||
           (LLVMIsAConstantExpr(integer) && LLVMGetConstOpcode(integer) == LLVMPtrToInt) ||
           (depth &&
            (LLVMIsABinaryOperator(integer) ||
             (LLVMIsAConstantExpr(integer) && LLVMGetNumOperands(integer) == 2)) &&
            (is_derived_from_pointer(LLVMGetOperand(integer, 0), depth - 1) ||
             is_derived_from_pointer(LLVMGetOperand(integer, 1), depth - 1)));
}

static void add_store(PointsToAnalysis *analysis, IrValue store, IrValue value, IrValue address) {
    solver_copy(analysis->solver, members_get_stored_set(analysis, store, address),
                analysis_get_set(analysis, value));

    if (LLVMTypeOf(value) == analysis->ir->byte && !LLVMIsAConstant(value) &&
        types_get_store_hint(analysis, value, address) == HINT_BYTES)
        solver_store(analysis->solver, analysis->foreign, analysis_get_set(analysis, address),
                     OFFSET(0), 1, HINT_OVERWRITE);
    // The vectoriser copies neighbouring fields as one value.
    if (LLVMIsALoadInst(value) && get_store_size(analysis, value) > analysis->ir->word_bytes)
        analysis_copy_memory(
            analysis, address, LLVMGetOperand(value, 0),
            LLVMConstInt(analysis->ir->int32, get_store_size(analysis, value), false));
    else
        store_value(analysis, value, analysis_get_set(analysis, address), 0,
                    types_get_store_hint(analysis, value, address));
}

void analysis_add_instruction(PointsToAnalysis *analysis, IrValue instruction) {
    PointsToSolver *solver = analysis->solver;
    PointsToSet *result = analysis_get_set(analysis, instruction);
    int count = LLVMGetNumOperands(instruction);
    IrValue first = count > 0 ? LLVMGetOperand(instruction, 0) : nullptr;
    IrValue last = count > 0 ? LLVMGetOperand(instruction, count - 1) : nullptr;
    LLVMOpcode opcode = LLVMIsAConstantExpr(instruction) ? LLVMGetConstOpcode(instruction)
                                                         : LLVMGetInstructionOpcode(instruction);
    Offsets shift = ANY_OFFSET;
    switch (opcode) {
    case LLVMAlloca:
        types_add_variable(analysis, instruction, LLVMGetAllocatedType(instruction), false);
        return;
    case LLVMStore:
        add_store(analysis, instruction, first, last);
        return;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        add_store(analysis, instruction, last, first);
        [[fallthrough]];
    case LLVMLoad:
        if (analysis->uses_types) {
            types_add_load(analysis, instruction);
            return;
        }
        solver_load(solver, result, analysis_get_set(analysis, first), OFFSET(0),
                    get_store_size(analysis, instruction), HINT_NONE);
        return;
    case LLVMVAArg: {
        PointsToSet *area = solver_new_set(solver);
        solver_load(solver, area, analysis_get_set(analysis, first), ANY_OFFSET, 1, HINT_NONE);
        solver_load(solver, result, area, ANY_OFFSET, 1, HINT_NONE);
        return;
    }
    case LLVMLandingPad:
        solver_copy(solver, result, solver_get_unknown_set(solver));
        return;
    case LLVMGetElementPtr:
        if (!LLVMIsNull(first)) {
            solver_shift(solver, result, analysis_get_set(analysis, first),
                         compute_gep_offsets(analysis, instruction),
                         types_get_gep_hint(analysis, instruction));
            add_byte_index(analysis, instruction);
            if (!is_only_accessed(instruction))
                types_add_member_address(analysis, instruction);
            return;
        }
        [[fallthrough]];
    case LLVMIntToPtr:
        g_ptr_array_add(analysis->casts, result);
        shift = opcode == LLVMIntToPtr ? OFFSET(0) : ANY_OFFSET;
        if (opcode != LLVMIntToPtr || is_derived_from_pointer(first, MAX_ARITHMETIC_DEPTH))
            break;
        if (analysis->uses_types)
            solver_copy(solver, result, analysis->foreign);
        else
            solver_cast(solver, result, analysis_get_set(analysis, first));
        break;
    case LLVMSub:
        // A difference leads back to the first address when it is added to the second.
        if (LLVMIsAPtrToIntInst(first) && LLVMIsAPtrToIntInst(last))
            count = 1;
        if (count == 1 && analysis->uses_types) {
            solver_copy_functions(solver, result, analysis_get_set(analysis, first));
            count = 0;
        }
        break;
    case LLVMAdd:
        if (is_small_constant(last))
            shift = OFFSET(LLVMConstIntGetSExtValue(last));
        break;
    case LLVMTrunc:
        solver_copy(solver, result, solver_get_opaque_set(solver));
        [[fallthrough]];
    case LLVMPHI:
    case LLVMSelect:
    case LLVMPtrToInt:
    case LLVMBitCast:
    case LLVMAddrSpaceCast:

    case LLVMZExt:
    case LLVMSExt:
    case LLVMFreeze:
    case LLVMInsertValue:
    case LLVMExtractValue:
    case LLVMInsertElement:
    case LLVMExtractElement:
    case LLVMShuffleVector:
        shift = OFFSET(0);
        break;
    default:
        break;
    }
    if (shift.low || shift.high)
        solver_copy(solver, result, solver_get_opaque_set(solver));
    for (int i = 0; result && i < count; i++)
        solver_shift(solver, result, analysis_get_set(analysis, LLVMGetOperand(instruction, i)),
                     shift,
                     opcode == LLVMIntToPtr && LLVMGetInstructionOpcode(first) == LLVMSub
                         ? HINT_LEAVES_BUFFER
                         : HINT_NONE);
}
