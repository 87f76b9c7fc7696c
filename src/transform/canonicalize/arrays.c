// Gives variable-length arrays and allocas their memory: on a host from the pool, and on a board
// from a fixed slot of the declared size.
#include "ir/debug.h"
#include "nostack/fault.h"
#include "transform/canonicalize/internal.h"
#include "transform/prepare/markers.h"

typedef struct {
    const IrProgram *program;
    Ir *ir;
    const PlannedFunction *function;
    IrValue buffer, top; // on a board: the slot, and a variable that counts its bytes in use
    uint64_t capacity;
} ArrayAllocator;

static IrValue build_pool_address(Ir *ir) {
    return ir_build_named_call(ir, POOL_MARKER, ir->pointer, nullptr, 0);
}

static IrValue build_mark(const ArrayAllocator *allocator) {
    Ir *ir = allocator->ir;
    return allocator->buffer ? ir_build_load(ir, ir->pointer, allocator->top)
                             : program_build_pool_call(allocator->program, "ns_pool_mark",
                                                       ir->pointer, VALUES(build_pool_address(ir)));
}

static void build_release(const ArrayAllocator *allocator, IrValue to) {
    Ir *ir = allocator->ir;
    if (allocator->buffer)
        ir_build_store(ir, to, allocator->top);
    else
        program_build_pool_call(allocator->program, "ns_pool_release", ir->void_type,
                                VALUES(build_pool_address(ir), to));
}

// A count that overflows saturates, so the allocation fails.
static IrValue build_byte_count(Ir *ir, IrValue alloca) {
    uint64_t element = ir_get_size(ir, LLVMGetAllocatedType(alloca));
    IrValue count = LLVMBuildIntCast2(ir->builder, LLVMGetOperand(alloca, 0), ir->word, false, "");
    if (element <= 1)
        return element ? count : ir_const_word(ir, 0);
    IrValue max_value = LLVMConstAllOnes(ir->word);
    IrValue fits =
        LLVMBuildICmp(ir->builder, LLVMIntULE, count,
                      ir_const_word(ir, LLVMConstIntGetZExtValue(max_value) / element), "");
    return LLVMBuildSelect(ir->builder, fits,
                           LLVMBuildMul(ir->builder, count, ir_const_word(ir, element), ""),
                           max_value, "");
}

static IrValue round_up(Ir *ir, IrValue address, unsigned alignment) {
    return LLVMBuildAnd(ir->builder,
                        LLVMBuildAdd(ir->builder, address, ir_const_word(ir, alignment - 1), ""),
                        LLVMConstNeg(ir_const_word(ir, alignment)), "");
}

static void branch_if_unlikely(Ir *ir, IrValue condition, IrBlock rare) {
    IrBlock usual = ir_build_if_unlikely(ir, condition);
    LLVMBuildBr(ir->builder, rare);
    LLVMPositionBuilderAtEnd(ir->builder, usual);
}

static IrValue allocate_from_buffer(const ArrayAllocator *allocator, IrValue bytes,
                                    unsigned alignment) {
    Ir *ir = allocator->ir;
    LLVMBuilderRef builder = ir->builder;
    IrValue top = LLVMBuildPtrToInt(builder, build_mark(allocator), ir->word, "");
    IrValue start = round_up(ir, top, alignment);
    IrValue left = LLVMBuildSub(builder, ir_const_word(ir, allocator->capacity), start, "");
    IrBlock fits = ir_build_if_unlikely(ir, LLVMBuildICmp(builder, LLVMIntUGT, bytes, left, ""));
    ir_build_fault(ir, NS_FAULT_ARRAY, allocator->function->name);
    LLVMPositionBuilderAtEnd(builder, fits);
    build_release(allocator, LLVMBuildIntToPtr(builder, LLVMBuildAdd(builder, start, bytes, ""),
                                               ir->pointer, ""));
    return LLVMBuildGEP2(builder, ir->byte, allocator->buffer, &start, 1, "");
}

// The pool's word, less its flags, points to a chunk that starts with its top and its end.
static IrValue allocate_from_pool(const ArrayAllocator *allocator, IrValue bytes,
                                  unsigned alignment) {
    Ir *ir = allocator->ir;
    LLVMBuilderRef builder = ir->builder;
    IrBlock slow = ir_new_block(ir), done = ir_new_block(ir);
    IrValue word =
        LLVMBuildAnd(builder, ir_build_load(ir, ir->word, build_pool_address(ir)),
                     LLVMConstNot(ir_const_word(ir, POOL_OF_TASK | POOL_OF_ACTIVATION)), "");
    branch_if_unlikely(ir, ir_build_equals(ir, word, 0), slow);
    IrValue chunk = LLVMBuildIntToPtr(builder, word, ir->pointer, "");
    IrValue start = round_up(ir, ir_build_load(ir, ir->word, chunk), alignment);
    IrValue end = LLVMBuildAdd(builder, start, bytes, "");
    branch_if_unlikely(ir, LLVMBuildICmp(builder, LLVMIntULT, end, start, ""), slow);
    branch_if_unlikely(
        ir,
        LLVMBuildICmp(builder, LLVMIntUGT, end,
                      ir_build_load(ir, ir->word, ir_build_offset(ir, chunk, ir->word_bytes)), ""),
        slow);
    ir_build_store(ir, end, chunk);
    IrValue memory[] = {LLVMBuildIntToPtr(builder, start, ir->pointer, ""), nullptr};
    IrBlock from[] = {ir_get_insert_block(ir), nullptr};
    LLVMBuildBr(builder, done);

    LLVMPositionBuilderAtEnd(builder, slow);
    memory[1] =
        program_build_pool_call(allocator->program, "ns_pool_allocate", ir->pointer,
                                VALUES(build_pool_address(ir), bytes, ir_const_word(ir, alignment),
                                       ir_add_string(ir, allocator->function->name)));
    if (allocator->function->in_task) {
        IrBlock fits = ir_build_if_unlikely(ir, ir_build_equals(ir, memory[1], 0));
        canonicalize_build_resume(
            ir, LLVMConstIntToPtr(ir_const_word(ir, EXCEPTION_POOL_FULL), ir->pointer));
        LLVMPositionBuilderAtEnd(builder, fits);
    }
    from[1] = ir_get_insert_block(ir);
    ir_build_join(ir, done);
    IrValue either = LLVMBuildPhi(builder, ir->pointer, "");
    LLVMAddIncoming(either, memory, from, 2);
    return either;
}

// Whether the size of `next` is known at `first`, an earlier alloca of its block, and nothing
// between them frees memory or keeps `next` from being reached.
static bool can_share(IrValue first, IrValue next) {
    constexpr int MAX_DISTANCE = 32;
    IrValue at = first;
    for (unsigned steps = 0; at && at != next && steps < MAX_DISTANCE; steps++) {
        if (at == LLVMGetOperand(next, 0) || ir_is_call(at))
            return false;
        at = LLVMGetNextInstruction(at);
    }
    return at == next && LLVMGetAlignment(next) == LLVMGetAlignment(first);
}

static IrValue add_saturating(Ir *ir, IrValue a, IrValue b) {
    return ir_build_intrinsic_call(ir, "llvm.uadd.sat", ir->word, VALUES(a, b));
}

// A run of allocas takes its memory in one piece. Returns how many there were.
static unsigned replace_allocas(const ArrayAllocator *allocator, IrValue *allocas,
                                unsigned max_count) {
    Ir *ir = allocator->ir;
    unsigned count = 1, alignment = LLVMGetAlignment(allocas[0]);
    while (!allocator->buffer && count < max_count && can_share(allocas[0], allocas[count]))
        count++;
    IrBlock rest = LLVMGetInstructionParent(allocas[0]);
    ir_split_before(ir, allocas[0]);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(allocas[0]));
    g_autofree IrValue *offsets = g_new0(IrValue, count);
    IrValue bytes = build_byte_count(ir, allocas[0]);
    for (unsigned i = 1; i < count; i++) {
        offsets[i] =
            LLVMBuildAnd(ir->builder, add_saturating(ir, bytes, ir_const_word(ir, alignment - 1)),
                         LLVMConstNeg(ir_const_word(ir, alignment)), "");
        bytes = add_saturating(ir, offsets[i], build_byte_count(ir, allocas[i]));
    }
    IrValue memory = (allocator->buffer ? allocate_from_buffer
                                        : allocate_from_pool)(allocator, bytes, alignment);
    LLVMBuildBr(ir->builder, rest);
    for (unsigned i = 0; i < count; i++) {
        ir_position_before(ir, allocas[i]);
        ir_replace(allocas[i],
                   i ? LLVMBuildGEP2(ir->builder, ir->byte, memory, &offsets[i], 1, "") : memory);
    }
    return count;
}

static void add_buffer(ArrayAllocator *allocator, const GPtrArray *instructions) {
    Ir *ir = allocator->ir;
    unsigned alignment = 1;
    EACH (IrValue, instruction, instructions)
        if (ir_is_dynamic_alloca(instruction))
            alignment = MAX(alignment, LLVMGetAlignment(instruction));
    allocator->capacity = align_up(
        markers_get_number(ir, allocator->function->body, ARRAY_BYTES_ATTRIBUTE), alignment);
    allocator->buffer = ir_new_bytes(ir, allocator->capacity, alignment);
    allocator->top = ir_new_alloca(ir, ir->pointer, 0);
    build_release(allocator, LLVMConstNull(ir->pointer));
}

void lower_dynamic_allocas(IrProgram *program, PlannedFunction *function) {
    Ir *ir = program->ir;
    ArrayAllocator allocator = {.program = program, .ir = ir, .function = function};
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function->body);
    // Splitting a block makes its later allocas look dynamic, so they are told apart first.
    g_autoptr(GPtrArray) allocas = g_ptr_array_new();
    EACH (IrValue, instruction, instructions)
        if (ir_is_dynamic_alloca(instruction))
            g_ptr_array_add(allocas, instruction);
    ir_position_after_allocas(ir, function->body);
    if (allocas->len && !program->settings->hosted)
        add_buffer(&allocator, instructions);
    IrValue on_entry = allocas->len && !allocator.buffer ? build_mark(&allocator) : nullptr;

    EACH (IrValue, instruction, instructions) {
        bool saves = ir_calls_prefix(instruction, "llvm.stacksave");
        if (!saves && !ir_calls_prefix(instruction, "llvm.stackrestore"))
            continue;
        ir_position_before(ir, instruction);
        if (allocas->len && !saves)
            build_release(&allocator, LLVMGetOperand(instruction, 0));
        ir_replace(instruction,
                   allocas->len && saves ? build_mark(&allocator) : LLVMConstNull(ir->pointer));
    }
    for (guint done = 0; done < allocas->len;)
        done += replace_allocas(&allocator, (IrValue *)allocas->pdata + done, allocas->len - done);
    EACH_BLOCK (block, function->body) {
        IrValue terminator = LLVMGetBasicBlockTerminator(block);
        if (on_entry && ir_is_exit(terminator)) {
            ir_position_before(ir, terminator);
            build_release(&allocator, on_entry);
        }
    }
}
