// Allocates the memory for one activation of a clone group, and releases it afterwards.
#include "layout/layout.h"
#include "lower/internal.h"

// Threads and signal handlers may have little more stack than this to spare.
constexpr int MAX_BLOCK_ON_STACK = 4096;

EntryBlock activation_get_block(const Lowering *lowering, const ProgramEntry *entry) {
    const Ir *ir = lowering->ir;
    const IslandGroup *island_group = lowering_get_group(lowering, entry->function);
    FrameFootprint work =
        entry->is_task ? lowering->layout->task_work[entry->function->clone_group->index]
                       : layout_get_frame(lowering->layout, entry->function)->uses[AREA_WORK];
    uint64_t below =
        MAX(island_group->is_inlined ? 0 : island_group->bytes, island_group->reserved_bytes);
    EntryBlock block = {
        .alignment =
            MAX(work.alignment, below ? LLVMABIAlignmentOfType(ir->layout, ir->pointer) : 1)};
    block.work = align_up(below, block.alignment);
    block.size = block.work + work.size;
    if (!entry->is_task && entry->function->suspends) {
        TaskLayout task_layout = layout_get_task(lowering->layout, entry);
        block.alignment = MAX(block.alignment, task_layout.alignment);
        block.task = align_up(block.size + task_layout.prefix, task_layout.alignment);
        block.size =
            block.task + layout_get_frame(lowering->layout, entry->function)->uses[AREA_TASK].size;
    }
    block.is_mapped =
        lowering->settings->hosted && !entry->is_static && block.size > MAX_BLOCK_ON_STACK;
    return block;
}

static IrValue add_static_block(const Lowering *lowering, EntryBlock block) {
    const Ir *ir = lowering->ir;
    IrType type = LLVMArrayType2(ir->byte, block.size);
    IrValue global = LLVMAddGlobal(ir->module, type, STATIC_FRAMES);
    LLVMSetInitializer(global, LLVMConstNull(type));
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetAlignment(global, block.alignment);
    if (lowering->settings->frame_section)
        LLVMSetSection(global, lowering->settings->frame_section);
    return global;
}

static IrValue take_block(StubActivation *activation, const ProgramEntry *entry, EntryBlock block) {
    Ir *ir = activation->lowering->ir;
    if (!block.size)
        return LLVMGetPoison(ir->pointer);
    if (entry->is_static)
        return add_static_block(activation->lowering, block);
    if (!block.is_mapped)
        return ir_new_bytes(ir, block.size, block.alignment);
    activation->mapping = ir_new_alloca(ir, ir->word, 0);
    ir_build_store(ir, ir_const_word(ir, POOL_OF_ACTIVATION), activation->mapping);
    return program_build_pool_call(activation->lowering->program, "ns_pool_allocate", ir->pointer,
                                   VALUES(activation->mapping, ir_const_word(ir, block.size),
                                          ir_const_word(ir, block.alignment),
                                          ir_add_string(ir, entry->symbol->name)));
}

static IrValue get_pool_address(const StubActivation *activation, FrameArea area) {
    Ir *ir = activation->lowering->ir;
    return ir_build_offset(ir, activation->arguments[area == AREA_WORK ? ISLAND_WORK : ISLAND_TASK],
                           (int64_t)TASK_POOL_WORD * ir->word_bytes);
}

StubActivation activation_begin(Lowering *lowering, const ProgramEntry *entry, IrValue task) {
    Ir *ir = lowering->ir;
    IslandGroup *island_group = lowering_get_group(lowering, entry->function);
    StubActivation activation = {
        .lowering = lowering, .island_group = island_group, .is_task = entry->is_task};
    activation.uses_pool[AREA_WORK] = task ? island_group->clone_group->tasks_use_work_pool
                                           : entry->function->uses_pool[AREA_WORK];
    activation.uses_pool[AREA_TASK] =
        task ? island_group->clone_group->tasks_use_pool : entry->function->uses_pool[AREA_TASK];

    EntryBlock block = activation_get_block(lowering, entry);
    IrValue memory = take_block(&activation, entry, block);
    IrValue *arguments = activation.arguments;
    activation.transfer = arguments[ISLAND_WORK] = ir_build_offset(ir, memory, (int64_t)block.work);
    arguments[ISLAND_TASK] = task ? task : LLVMGetPoison(ir->pointer);
    if (island_group->is_inlined) {
        uint64_t bytes = align_up(island_group->bytes, ir->word_bytes);
        activation.transfer = arguments[ISLAND_WORDS] =
            ir_build_offset(ir, ir_new_bytes(ir, bytes, ir->word_bytes), (int64_t)bytes);
    }
    continuation_pack(ir, island_group, activation.transfer, nullptr, 0, arguments);
    if (activation.uses_pool[AREA_WORK])
        ir_build_store(ir, ir_const_word(ir, POOL_OF_ACTIVATION | (task ? POOL_OF_TASK : 0)),
                       get_pool_address(&activation, AREA_WORK));
    if (!task && entry->function->suspends) {
        arguments[ISLAND_TASK] = ir_build_offset(ir, memory, (int64_t)block.task);
        ir_build_store(ir, LLVMConstInt(lowering->program->state_type, STATE_NO_TASK, false),
                       arguments[ISLAND_TASK]);
        if (activation.uses_pool[AREA_TASK])
            ir_build_store(ir, ir_const_word(ir, POOL_OF_ACTIVATION),
                           get_pool_address(&activation, AREA_TASK));
    }
    trace_begin(&activation);
    return activation;
}

void activation_free_pool(const Lowering *lowering, IrValue pool) {
    Ir *ir = lowering->ir;
    IrValue word = ir_build_load(ir, ir->word, pool);
    IrBlock next = ir_build_if_unlikely(
        ir, LLVMBuildICmp(ir->builder, LLVMIntUGT, word,
                          ir_const_word(ir, POOL_OF_ACTIVATION | POOL_OF_TASK), ""));
    program_build_pool_call(lowering->program, "ns_pool_free", ir->void_type, VALUES(word));
    ir_build_join(ir, next);
}

void activation_release(const StubActivation *activation, bool has_ended) {
    const Lowering *lowering = activation->lowering;
    trace_end(activation);
    if (activation->uses_pool[AREA_WORK])
        activation_free_pool(lowering, get_pool_address(activation, AREA_WORK));
    if (activation->uses_pool[AREA_TASK] && has_ended)
        activation_free_pool(lowering, get_pool_address(activation, AREA_TASK));
    if (activation->mapping)
        activation_free_pool(lowering, activation->mapping);
}

static IrBlock build_pad(const StubActivation *activation) {
    Lowering *lowering = activation->lowering;
    Ir *ir = lowering->ir;
    IrBlock pad = ir_new_block(ir);
    ir_set_personality(ir, LLVMGetBasicBlockParent(pad));
    ir_position_at_end(ir, pad);
    IrValue exception = LLVMBuildLandingPad(ir->builder, ir_get_exception_type(ir), nullptr, 0, "");
    LLVMSetCleanup(exception, true);
    activation_release(activation, true);
    if (activation->is_task)
        ir_build_store(ir, LLVMConstInt(lowering->program->state_type, STATE_FAILED, false),
                       activation->arguments[ISLAND_TASK]);
    LLVMBuildResume(ir->builder, exception);
    return pad;
}

IrValue activation_call(StubActivation *activation, IrValue function) {
    Ir *ir = activation->lowering->ir;
    IrValue call = ir_build_call(ir, function, activation->arguments, LLVMCountParams(function));
    if (!activation->lowering->settings->native_unwinding ||
        !(activation->lowering->program->is_traced || activation->is_task || activation->mapping ||
          activation->uses_pool[AREA_WORK] || activation->uses_pool[AREA_TASK]))
        return call;
    IrBlock next = ir_new_block(ir);
    if (!activation->pad)
        activation->pad = build_pad(activation);
    call = ir_convert_to_invoke(ir, call, next, activation->pad);
    ir_position_at_end(ir, next);
    return call;
}

IrValue activation_run(StubActivation *activation, const Island *island) {
    if (activation->island_group->clone_group->calls_setjmp)
        return setjmp_build_loop(activation);
    return activation_call(
        activation, island && activation->lowering->settings->target->tail_jumps
                        ? island->function
                        : islands_get_dispatcher(activation->lowering, activation->island_group));
}

IrValue activation_load_value(const StubActivation *activation, IrType type) {
    Ir *ir = activation->lowering->ir;
    return ir_build_load(
        ir, type,
        continuation_get_outcome_address(ir, activation->island_group, activation->transfer, type));
}

// A C landing pad only runs cleanups, so its exception is still in progress. A C++ pad has caught
// it.
void activation_rethrow(Ir *ir, IrValue exception) {
    bool was_caught = LLVMGetNamedFunction(ir->module, "__gxx_personality_v0");
    IrValue call = ir_build_named_call(ir, was_caught ? "ns_exception_rethrow" : "_Unwind_Resume",
                                       ir->void_type, VALUES(exception));
    ir_remove_attribute(ir_get_callee(call), IR_FUNCTION, "nounwind");
    LLVMBuildUnreachable(ir->builder);
}
