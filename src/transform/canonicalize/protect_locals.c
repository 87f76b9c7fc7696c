// -fstack-protector and -fsanitize=address for planned frames, whose variables LLVM's own passes
// never see as allocas.

#include "transform/canonicalize/internal.h"

// Without -strong or -all, only character arrays of at least this size are guarded.
constexpr uint64_t MIN_PROTECTED_BUFFER_BYTES = 8;

static bool contains_array(const Ir *ir, IrType type, bool only_buffers) {
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return !only_buffers || (LLVMGetElementType(type) == ir->byte &&
                                 ir_get_size(ir, type) >= MIN_PROTECTED_BUFFER_BYTES);
    for (unsigned i = 0;
         LLVMGetTypeKind(type) == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        if (contains_array(ir, LLVMStructGetTypeAtIndex(type, i), only_buffers))
            return true;
    return false;
}

static bool can_overflow(const Ir *ir, IrValue alloca, bool only_buffers) {
    bool is_passed = false;
    EACH_USE (use, alloca) {
        IrValue user = LLVMGetUser(use);
        if (ir_calls_prefix(user, TASK_MEMORY_MARKER))
            return false; // the layout sets its size
        is_passed |= !LLVMIsALoadInst(user) && !ir_calls_prefix(user, "llvm.lifetime") &&
                     !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != alloca);
    }
    return ir_is_dynamic_alloca(alloca) ||
           contains_array(ir, LLVMGetAllocatedType(alloca), only_buffers) ||
           (is_passed && !only_buffers);
}

// Nothing may come between a musttail call and its return.
static GPtrArray *list_exits(Arena *arena, IrValue function) {
    GPtrArray *exits = arena_new_list(arena);
    EACH_BLOCK (block, function) {
        IrValue exit = LLVMGetBasicBlockTerminator(block),
                previous = LLVMGetPreviousInstruction(exit);
        if (ir_is_exit(exit))
            g_ptr_array_add(exits, LLVMIsACallInst(previous) &&
                                           LLVMGetTailCallKind(previous) == LLVMTailCallKindMustTail
                                       ? previous
                                       : exit);
    }
    return exits;
}

static IrValue load_guard(Ir *ir, const TargetAbi *target) {
    IrValue address = LLVMGetNamedGlobal(ir->module, "__stack_chk_guard");
    if (target->guard_address_space)
        address =
            LLVMConstIntToPtr(ir_const_word(ir, target->guard_offset),
                              LLVMPointerTypeInContext(ir->context, target->guard_address_space));
    else if (!address)
        address = LLVMAddGlobal(ir->module, ir->word, "__stack_chk_guard");
    return ir_build_load(ir, ir->word, address);
}

// A word directly after a variable.
typedef struct {
    Ir *ir;
    const TargetAbi *target;
    IrValue variable;
    IrValue offset; // an alloca: the variable's size while the canary is written, and otherwise 0
} Canary;

static IrValue get_canary_address(const Canary *canary, IrValue size) {
    Ir *ir = canary->ir;
    // A variable-length array does not dominate the exits, so `variable` holds its address.
    IrValue base = LLVMGetAllocatedType(canary->variable) == ir->pointer
                       ? ir_build_load(ir, ir->pointer, canary->variable)
                       : canary->variable;
    return LLVMBuildGEP2(ir->builder, ir->byte, base, &size, 1, "");
}

static void write_canary(const Canary *canary, IrValue size) {
    Ir *ir = canary->ir;
    IrValue store =
        ir_build_store(ir, load_guard(ir, canary->target), get_canary_address(canary, size));
    LLVMSetAlignment(store, 1);
    LLVMSetVolatile(store, true);
    ir_build_store(ir, size, canary->offset);
}

static void check_canary(const Canary *canary, IrValue position) {
    Ir *ir = canary->ir;
    IrBlock rest = LLVMGetInstructionParent(position);
    ir_split_before(ir, position);
    IrBlock failed = ir_new_block(ir);
    IrValue size = ir_build_load(ir, ir->word, canary->offset);
    IrBlock unwritten = ir_build_if(ir, LLVMBuildIsNotNull(ir->builder, size, ""));
    ir_build_store(ir, ir_const_word(ir, 0), canary->offset);
    IrValue found = ir_build_load(ir, ir->word, get_canary_address(canary, size));
    LLVMSetAlignment(found, 1);
    LLVMSetVolatile(found, true);
    LLVMBuildCondBr(
        ir->builder,
        LLVMBuildICmp(ir->builder, LLVMIntEQ, found, load_guard(ir, canary->target), ""), rest,
        failed);
    ir_position_at_end(ir, unwritten);
    LLVMBuildBr(ir->builder, rest);
    ir_position_at_end(ir, failed);
    ir_add_attribute(ir_build_named_call(ir, "__stack_chk_fail", ir->void_type, nullptr, 0),
                     IR_FUNCTION, "noreturn", 0);
    LLVMBuildUnreachable(ir->builder);
}

// Writes the canary where the variable's lifetime starts, and checks it wherever that can end.
static void add_canary(Ir *ir, const TargetAbi *target, IrValue alloca) {
    g_autoptr(Arena) arena = arena_new();
    IrValue function = ir_get_parent_function(alloca);
    GPtrArray *ends = list_exits(arena, function), *starts = arena_new_list(arena);
    bool is_fixed = ir_is_fixed_alloca(alloca);
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
    EACH (IrValue, instruction, instructions) {
        if (ir_calls_prefix(instruction, "llvm.lifetime") &&
            ir_get_lifetime_object(instruction) == alloca)
            g_ptr_array_add(ir_calls_prefix(instruction, "llvm.lifetime.start") ? starts : ends,
                            instruction);
        else if (!is_fixed && ir_calls_prefix(instruction, "llvm.stackrestore"))
            g_ptr_array_add(ends, instruction);
    }
    ir_position_before(ir, alloca);
    IrValue size = LLVMBuildMul(
        ir->builder, LLVMBuildIntCast2(ir->builder, LLVMGetOperand(alloca, 0), ir->word, false, ""),
        ir_const_word(ir, ir_get_size(ir, LLVMGetAllocatedType(alloca))), "");
    IrValue extended =
        is_fixed
            ? LLVMBuildAlloca(
                  ir->builder,
                  LLVMArrayType2(ir->byte, ir_get_alloca_size(ir, alloca) + ir->word_bytes), "")
            : LLVMBuildArrayAlloca(
                  ir->builder, ir->byte,
                  ir_build_intrinsic_call(ir, "llvm.uadd.sat", ir->word,
                                          VALUES(size, ir_const_word(ir, ir->word_bytes))),
                  "");
    LLVMSetAlignment(extended, LLVMGetAlignment(alloca));
    Canary canary = {ir, target, is_fixed ? extended : ir_new_alloca(ir, ir->pointer, 0),
                     ir_new_alloca(ir, ir->word, 0)};
    if (!is_fixed) {
        ir_build_store(ir, extended, canary.variable);
        write_canary(&canary, size);
    }
    ir_replace(alloca, extended);
    ir_position_after_allocas(ir, function);
    if (is_fixed && !starts->len)
        write_canary(&canary, size);
    else
        ir_build_store(ir, ir_const_word(ir, 0), canary.offset);
    EACH (IrValue, start, starts) {
        ir_position_after(ir, start);
        write_canary(&canary, size);
    }
    EACH (IrValue, end, ends)
        check_canary(&canary, end);
}

// Frames overlay each other, so their bytes cannot stay poisoned. The heap has red zones already.
static void move_to_heap(Ir *ir, IrValue alloca) {
    g_autoptr(Arena) arena = arena_new();
    IrValue function = ir_get_parent_function(alloca);
    IrValue size = ir_const_word(ir, ir_get_alloca_size(ir, alloca));
    ir_position_after_allocas(ir, function);
    IrValue memory = ir_build_named_call(ir, "ns_sanitizer_allocate", ir->pointer,
                                         VALUES(size, ir_const_word(ir, LLVMGetAlignment(alloca))));
    g_autoptr(GPtrArray) users = ir_list_users(alloca);
    EACH (IrValue, marker, users) {
        if (!ir_calls_prefix(marker, "llvm.lifetime"))
            continue;
        ir_position_before(ir, marker);
        ir_build_named_call(ir,
                            ir_calls_prefix(marker, "llvm.lifetime.start")
                                ? "__asan_unpoison_memory_region"
                                : "__asan_poison_memory_region",
                            ir->void_type, VALUES(memory, size));
        ir_replace(marker, nullptr);
    }
    ir_replace(alloca, memory);
    const GPtrArray *exits = list_exits(arena, function);
    EACH (IrValue, exit, exits) {
        ir_position_before(ir, exit);
        ir_build_named_call(ir, "free", ir->void_type, VALUES(memory));
    }
}

void protect_locals(Ir *ir, const Settings *settings, IrValue function) {
    bool is_sanitized = ir_has_attribute(function, "sanitize_address");
    bool is_strong = is_sanitized || ir_has_attribute(function, "sspstrong") ||
                     ir_has_attribute(function, "sspreq");
    if (settings->portable || !(is_strong || ir_has_attribute(function, "ssp")))
        return;
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
    g_autoptr(GPtrArray) allocas = g_ptr_array_new();
    EACH (IrValue, alloca, instructions)
        if (LLVMIsAAllocaInst(alloca) && can_overflow(ir, alloca, !is_strong))
            g_ptr_array_add(allocas, alloca);
    EACH (IrValue, alloca, allocas) {
        if (is_sanitized && ir_is_fixed_alloca(alloca))
            move_to_heap(ir, alloca);
        else
            add_canary(ir, settings->target, alloca);
    }
}
