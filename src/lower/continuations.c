// Jumps that pass values. Inside an island they are branches and phis. Between islands the values
// are passed in word parameters, and then in a transfer buffer below the work area.
#include "lower/internal.h"
#include "support/diag.h"

typedef struct {
    Ir *ir;
    IslandGroup *island_group;
    IrValue end;
    unsigned words;
    uint64_t bytes;
} Packer;

static bool takes_word(Packer *packer, IrType type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    bool is_scalar = kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind ||
                     kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
    return is_scalar && ir_get_size(packer->ir, type) <= packer->ir->word_bytes &&
           packer->words < packer->island_group->words;
}

static IrValue take_bytes(Packer *packer, IrType type) {
    Ir *ir = packer->ir;
    packer->bytes = align_up(packer->bytes + ir_get_size(ir, type),
                             MIN(LLVMABIAlignmentOfType(ir->layout, type), ir->word_bytes));
    packer->island_group->bytes = MAX(packer->island_group->bytes, packer->bytes);
    return ir_build_offset(ir, packer->end, -(int64_t)packer->bytes);
}

// The clone group's reserved bytes lie between the buffer and the work area.
static Packer new_packer(Ir *ir, IslandGroup *island_group, IrValue end) {
    return (Packer){ir, island_group, end, 0, island_group->reserved_bytes};
}

Continuation *continuation_new(Ir *ir, Island *island, const IrType *types, unsigned count) {
    Continuation *continuation = ARENA_NEW(ir->arena, Continuation, 1);
    *continuation =
        (Continuation){.island = island,
                       .block = LLVMAppendBasicBlockInContext(ir->context, island->function, ""),
                       .values = ARENA_NEW(ir->arena, IrValue, count),
                       .count = count};
    ir_position_at_end(ir, continuation->block);
    for (unsigned i = 0; i < count; i++)
        if (types[i] && !ir_is_void(types[i]))
            continuation->values[i] = LLVMBuildPhi(ir->builder, types[i], "");
    return continuation;
}

static void set_name(IrValue value, const char *function, const char *role) {
    g_autofree char *name = value ? g_strconcat(function, " ", role, nullptr) : nullptr;
    if (name)
        ir_set_name(value, name);
}

void continuation_set_name(const Continuation *continuation, const PlannedFunction *function,
                           const char *role) {
    set_name(LLVMBasicBlockAsValue(continuation->block), function->name, role);
    set_name(continuation->values[CONTINUATION_RETURN_INDEX], function->name, "return address");
    set_name(continuation->values[CONTINUATION_POOL], function->name, "frame");
    if (*role)
        set_name(continuation->values[CONTINUATION_VALUES], function->name, "result");
    for (unsigned i = CONTINUATION_VALUES; !*role && i < continuation->count; i++) {
        const char *name = ir_get_name(LLVMGetParam(function->body, i - CONTINUATION_VALUES));
        ir_set_name(continuation->values[i], name);
    }
}

static void branch_to(Ir *ir, const Continuation *to, const IrValue *values) {
    for (unsigned i = 0; i < to->count; i++)
        if (to->values[i])
            LLVMAddIncoming(to->values[i], &(IrValue){values[i]},
                            &(IrBlock){ir_get_insert_block(ir)}, 1);
    LLVMBuildBr(ir->builder, to->block);
}

unsigned continuation_get_label(Ir *ir, Continuation *continuation, unsigned label) {
    if (continuation->label)
        return continuation->label;
    Island *island = continuation->island;
    Packer packer = new_packer(ir, island->island_group, island->transfer);
    label = label ? label : island->label_count++;
    if (label >> packer.island_group->label_bits)
        diag_fatal(EXIT_REJECTED, "'%s' makes too many calls; split it",
                   ((PlannedFunction *)island->functions->pdata[0])->name);
    continuation->label = island->index << packer.island_group->label_bits | label;

    IrBlock caller = ir_get_insert_block(ir);
    LLVMMetadataRef position = LLVMGetCurrentDebugLocation2(ir->builder);
    ir_add_case(ir, island->dispatch, island->masks_index ? label : continuation->label);
    g_ptr_array_add(island->labelled, continuation);
    g_autofree IrValue *values = g_new0(IrValue, continuation->count + 1);
    for (unsigned i = 0; i < continuation->count; i++) {
        IrType type = continuation->values[i] ? LLVMTypeOf(continuation->values[i]) : nullptr;
        if (type && takes_word(&packer, type))
            values[i] = ir_build_coercion(
                ir, LLVMGetParam(island->function, ISLAND_WORDS + packer.words++), type, false);
        else if (type)
            values[i] = ir_build_load(ir, type, take_bytes(&packer, type));
    }
    branch_to(ir, continuation, values);
    ir_position_at_end(ir, caller);
    LLVMSetCurrentDebugLocation2(ir->builder, position);
    return continuation->label;
}

void island_set_dispatch_weights(Ir *ir, const Island *island) {
    g_autofree double *frequency = g_new0(double, island->labelled->len + 1);
    EACH_INDEXED (Continuation *, continuation, continuation_index, island->labelled)
        frequency[continuation_index + 1] = continuation->frequency ? continuation->frequency : 1;
    ir_set_weights(ir, island->dispatch, frequency, island->labelled->len + 1);
}

void continuation_pack(Ir *ir, IslandGroup *island_group, IrValue transfer, const IrValue *values,
                       unsigned count, IrValue *arguments) {
    Packer packer = new_packer(ir, island_group, transfer);
    for (unsigned i = 0; i < packer.island_group->words; i++)
        arguments[ISLAND_WORDS + i] = LLVMGetPoison(ir->word);
    for (unsigned i = 0; i < count; i++) {
        if (values[i] && takes_word(&packer, LLVMTypeOf(values[i])))
            arguments[ISLAND_WORDS + packer.words++] =
                ir_build_coercion(ir, values[i], ir->word, false);
        else if (values[i])
            ir_build_store(ir, values[i], take_bytes(&packer, LLVMTypeOf(values[i])));
    }
}

static IrValue look_up_island(Ir *ir, IslandGroup *island_group, IrValue label) {
    if (!island_group->island_table) {
        g_autofree IrValue *functions = g_new(IrValue, island_group->islands->len);
        EACH_INDEXED (Island *, island, island_index, island_group->islands)
            functions[island_index] = island->function;
        island_group->island_table =
            ir_add_table(ir, "ns.islands", functions, island_group->islands->len);
    }
    IrValue shift = LLVMConstInt(island_group->label_type, island_group->label_bits, false);
    return ir_build_lookup(ir, island_group->island_table,
                           LLVMBuildLShr(ir->builder, label, shift, ""));
}

void continuation_transfer(Ir *ir, const Island *from, const Island *to, const Continuation *like,
                           IrValue label, const IrValue *values) {
    g_autofree IrValue *needed = g_new0(IrValue, like->count + 1);
    for (unsigned i = 0; i < like->count; i++)
        needed[i] = like->values[i] ? values[i] : nullptr;
    IrValue arguments[MAX_ISLAND_PARAMETERS] = {island_get_base(from, AREA_WORK),
                                                island_get_base(from, AREA_TASK), label};
    continuation_pack(ir, from->island_group, from->transfer, needed, like->count, arguments);
    if (!from->island_group->target->tail_jumps) {
        LLVMBuildRet(ir->builder, label);
        return;
    }
    IrValue jump = LLVMBuildCall2(ir->builder, from->island_group->signature,
                                  to ? to->function : look_up_island(ir, from->island_group, label),
                                  arguments, LLVMCountParams(from->function), "");
    LLVMSetInstructionCallConv(jump, LLVMGetFunctionCallConv(from->function));
    LLVMSetTailCallKind(jump, LLVMTailCallKindMustTail);
    LLVMBuildRet(ir->builder, jump);
}

static Continuation *get_proxy(Ir *ir, const Island *island, Continuation *continuation) {
    if (!continuation->proxies)
        continuation->proxies = arena_new_list(ir->arena);
    EACH (Continuation *, proxy, continuation->proxies)
        if (proxy->island == island)
            return proxy;
    IrBlock caller = ir_get_insert_block(ir);
    LLVMMetadataRef position = LLVMGetCurrentDebugLocation2(ir->builder);
    g_autofree IrType *types = g_new(IrType, continuation->count + 1);
    for (unsigned i = 0; i < continuation->count; i++)
        types[i] = continuation->values[i] ? LLVMTypeOf(continuation->values[i]) : nullptr;
    Continuation *proxy = continuation_new(ir, (Island *)island, types, continuation->count);
    g_ptr_array_add(continuation->proxies, proxy);
    continuation_transfer(ir, island, continuation->island, continuation,
                          LLVMConstInt(island->island_group->label_type,
                                       continuation_get_label(ir, continuation, 0), false),
                          proxy->values);
    ir_position_at_end(ir, caller);
    LLVMSetCurrentDebugLocation2(ir->builder, position);
    return proxy;
}

void continuation_jump(Ir *ir, const Island *from, Continuation *to, const IrValue *values) {
    branch_to(ir, from == to->island ? to : get_proxy(ir, from, to), values);
}

IrValue continuation_get_outcome_address(Ir *ir, IslandGroup *island_group, IrValue transfer,
                                         IrType type) {
    Packer packer = new_packer(ir, island_group, transfer);
    return take_bytes(&packer, type);
}

void continuation_leave(Ir *ir, const Island *island, Outcome outcome, IrValue value) {
    island->island_group->unwinds |= outcome == OUTCOME_UNWOUND;
    if (value)
        ir_build_store(ir, value,
                       continuation_get_outcome_address(ir, island->island_group, island->transfer,
                                                        LLVMTypeOf(value)));
    LLVMBuildRet(ir->builder, LLVMConstInt(island->island_group->label_type, outcome, false));
}
