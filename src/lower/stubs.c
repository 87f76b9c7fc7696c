// Fills each emptied function with the stub that native code calls: it allocates a block for the
// frames, runs the islands from the function's body, and returns their result.
#include "ir/debug.h"
#include "lower/internal.h"
#include "nostack/fault.h"

void stubs_make_continuation(Lowering *lowering, const ProgramEntry *entry) {
    const Continuation *inner = lowering->functions[entry->function->index].continuation;
    unsigned count = inner->count - CONTINUATION_VALUES;
    g_autofree IrType *types = g_new(IrType, count + 1);
    LLVMGetParamTypes(LLVMGlobalGetValueType(entry->function->body), types);
    lowering->entries[entry->index] = continuation_new(lowering->ir, inner->island, types, count);
    calls_start(lowering, entry, lowering->entries[entry->index]->values);
    continuation_get_label(lowering->ir, lowering->entries[entry->index], 0);
}

void stubs_describe(Lowering *lowering, IrValue stub, const IslandGroup *island_group) {
    EACH (Island *, island, island_group->islands)
        if (LLVMGetSubprogram(island->function) && !LLVMGetSubprogram(stub))
            debug_add_subprogram(
                lowering->ir, stub, LLVMGetSubprogram(island->function),
                arena_printf(lowering->ir->arena, "ns.entry.%s", ir_get_name(stub)));
}

// Its frames are static, so a second activation would overwrite the first.
static IrValue guard_main(Ir *ir) {
    IrValue running = LLVMAddGlobal(ir->module, ir->bit, "ns.main_is_running");
    LLVMSetInitializer(running, LLVMConstNull(ir->bit));
    LLVMSetLinkage(running, LLVMInternalLinkage);
    IrBlock first = ir_build_if_unlikely(ir, ir_build_load(ir, ir->bit, running));
    ir_build_fault(ir, NS_FAULT_MAIN_REENTERED, "main");
    ir_position_at_end(ir, first);
    ir_build_store(ir, LLVMConstAllOnes(ir->bit), running);
    return running;
}

static void pass_arguments(StubActivation *activation, const ProgramEntry *entry) {
    const Lowering *lowering = activation->lowering;
    Ir *ir = activation->lowering->ir;
    IrValue stub = entry->symbol->function;
    g_autofree IrValue *arguments = g_new(IrValue, lowering->entries[entry->index]->count + 1);
    LLVMGetParams(stub, arguments);
    if (lowering->entries[entry->index]->count > LLVMCountParams(stub)) {
        IrValue list = arguments[LLVMCountParams(stub)] = ir_new_bytes(
            ir, target_get_va_list_bytes(activation->lowering->settings->target, ir->word_bytes),
            ir->word_bytes);
        ir_build_intrinsic_call(ir, "llvm.va_start", ir->pointer, VALUES(list));
    }
    activation->arguments[ISLAND_LABEL] = LLVMConstInt(
        activation->island_group->label_type, lowering->entries[entry->index]->label, false);
    continuation_pack(ir, activation->island_group, activation->transfer, arguments,
                      lowering->entries[entry->index]->count, activation->arguments);
}

// The stub becomes the function's out-of-line instance, which gdb can print and call.
static void expose_to_debugger(Ir *ir, const ProgramEntry *entry) {
    IrValue stub = entry->symbol->function;
    LLVMSetSubprogram(stub, LLVMGetSubprogram(entry->function->body));
    IrValue reference = ir_add_constant(ir, "ns.debugger_stub", stub);
    LLVMSetLinkage(reference, LLVMWeakAnyLinkage);
    LLVMSetVisibility(reference, LLVMHiddenVisibility);
}

// A cancellation ends a callback by abandoning the borrowed stack, with its native frames.
static void abandon_if_cancelled(const StubActivation *activation, IrValue outcome) {
    Ir *ir = activation->lowering->ir;
    IrBlock other = ir_build_if_unlikely(ir, ir_build_equals(ir, outcome, OUTCOME_UNWOUND));
    IrBlock cancelled = ir_new_block(ir);
    LLVMBuildCondBr(
        ir->builder,
        ir_build_equals(ir, activation_load_value(activation, ir->pointer), EXCEPTION_CANCELLED),
        cancelled, other);
    ir_position_at_end(ir, cancelled);
    activation_release(activation, true);
    ir_build_named_call(ir, "ns_stack_abandon", ir->void_type, nullptr, 0);
    LLVMBuildUnreachable(ir->builder);
    ir_position_at_end(ir, other);
}

static void fill_entry(Lowering *lowering, const ProgramEntry *entry) {
    Ir *ir = lowering->ir;
    IrValue stub = entry->symbol->function;
    IrValue running =
        entry->is_static && lowering->settings->hosted && !lowering->settings->portable
            ? guard_main(ir)
            : nullptr;
    StubActivation activation = activation_begin(lowering, entry, nullptr);
    pass_arguments(&activation, entry);
    IrValue outcome = activation_run(&activation, lowering->entries[entry->index]->island);
    exception_buffer_check_uncaught(&activation, outcome);
    if (lowering->program->borrows_stacks && entry->function->suspends)
        abandon_if_cancelled(&activation, outcome);
    if (lowering->settings->native_unwinding && activation.island_group->unwinds) {
        IrBlock returned = ir_build_if_unlikely(ir, ir_build_equals(ir, outcome, OUTCOME_UNWOUND));
        IrValue exception = activation_load_value(&activation, ir->pointer);
        activation_release(&activation, true);
        activation_rethrow(ir, exception);
        ir_position_at_end(ir, returned);
    }
    IrType type = LLVMGetReturnType(LLVMGlobalGetValueType(stub));
    IrValue result = ir_is_void(type) ? nullptr : activation_load_value(&activation, type);
    activation_release(&activation, true);
    if (running)
        ir_build_store(ir, LLVMConstNull(ir->bit), running);
    if (ir_has_attribute(stub, "noreturn") && !lowering->settings->hosted)
        LLVMBuildUnreachable(ir->builder);
    else
        LLVMBuildRet(ir->builder, result);
    if (entry->is_for_debugger)
        expose_to_debugger(ir, entry);
    else
        stubs_describe(lowering, stub, activation.island_group);
}

// Nothing native should call it, but its address must be its own.
static void fill_unreachable_stub(Lowering *lowering, const FunctionSymbol *symbol) {
    Ir *ir = lowering->ir;
    ir_build_fault(ir, symbol->suspends ? NS_FAULT_NOT_IN_TASK : NS_FAULT_BAD_POINTER,
                   symbol->name);
}

void stubs_fill(Lowering *lowering, GPtrArray *inlining_targets) {
    static const char *const invalid_attributes[] = {"memory", "alwaysinline", "mustprogress",
                                                     "willreturn"};
    Ir *ir = lowering->ir;
    g_autoptr(GHashTable) entries = g_hash_table_new(nullptr, nullptr);
    EACH (ProgramEntry *, entry, lowering->program->entries)
        if (!entry->is_task)
            g_hash_table_insert(entries, (FunctionSymbol *)entry->symbol, entry);
    EACH (const FunctionSymbol *, symbol, lowering->program->symbols) {
        if (!symbol->is_planned)
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(invalid_attributes); i++)
            ir_remove_attribute(symbol->function, IR_FUNCTION, invalid_attributes[i]);
        LLVMSetUnnamedAddress(symbol->function, LLVMNoUnnamedAddr);
        ir_position_at_end(ir, LLVMAppendBasicBlockInContext(ir->context, symbol->function, ""));
        const ProgramEntry *entry = g_hash_table_lookup(entries, symbol);
        if (entry)
            fill_entry(lowering, entry);
        else
            fill_unreachable_stub(lowering, symbol);
        if (entry && lowering_get_group(lowering, entry->function)->is_inlined)
            g_ptr_array_add(inlining_targets, symbol->function);
    }
}
