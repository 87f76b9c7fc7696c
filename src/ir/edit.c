// Splits, moves and copies code.
#include "ir/build.h"
#include "ir/debug.h"

void ir_replace(IrValue instruction, IrValue replacement) {
    if (replacement && !ir_is_void(LLVMTypeOf(instruction)))
        LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

void ir_rematerialize_at_uses(Ir *ir, IrValue value, IrBlock excluded_block, IrValueBuilder *make,
                              void *data) {
    g_autoptr(GPtrArray) users = ir_list_users(value);
    // A phi must name the same value each time that it names a block.
    g_autoptr(GHashTable) made_in = g_hash_table_new(nullptr, nullptr);
    EACH (IrValue, user, users) {
        for (int i = 0; i < LLVMGetNumOperands(user); i++) {
            if (LLVMGetOperand(user, i) != value)
                continue;
            IrValue position = LLVMIsAPHINode(user)
                                   ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, i))
                                   : user;
            if (LLVMGetInstructionParent(position) == excluded_block)
                continue;
            IrValue made = g_hash_table_lookup(made_in, position);
            if (!made) {
                ir_position_before(ir, position);
                made = make(ir, data);
                g_hash_table_insert(made_in, position, made);
            }
            LLVMSetOperand(user, i, made);
        }
    }
}

IrValue ir_build_copy(Ir *ir, void *data) {
    IrValue copy = LLVMInstructionClone(data);
    LLVMInsertIntoBuilder(ir->builder, copy);
    return copy;
}

IrValue ir_load_variable(Ir *ir, void *data) {
    return ir_build_load(ir, LLVMGetAllocatedType(data), data);
}

void ir_move_to_builder(Ir *ir, IrValue instruction) {
    LLVMSetCurrentDebugLocation2(ir->builder, nullptr);
    LLVMInstructionRemoveFromParent(instruction);
    LLVMInsertIntoBuilder(ir->builder, instruction);
}

void ir_hoist_allocas(Ir *ir, IrValue function) {
    IrBlock entry = LLVMGetEntryBasicBlock(function);
    IrValue first_other = nullptr;
    EACH_INSTRUCTION (instruction, entry) {
        if (!ir_is_fixed_alloca(instruction)) {
            first_other = first_other ? first_other : instruction;
        } else if (first_other) {
            ir_position_before(ir, first_other);
            ir_move_to_builder(ir, instruction);
        }
    }
}

IrBlock ir_split_before(Ir *ir, IrValue instruction) {
    IrBlock block = LLVMGetInstructionParent(instruction);
    IrBlock head = LLVMInsertBasicBlockInContext(ir->context, block, "");
    // Replacing all uses of a block would also rewrite the phis of its successors.
    g_autoptr(GPtrArray) branches = ir_list_users(LLVMBasicBlockAsValue(block));
    EACH (IrValue, branch, branches)
        for (unsigned i = 0; LLVMIsAInstruction(branch) && i < LLVMGetNumSuccessors(branch); i++)
            if (LLVMGetSuccessor(branch, i) == block)
                LLVMSetSuccessor(branch, i, head);
    ir_position_at_end(ir, head);
    for (IrValue first; (first = LLVMGetFirstInstruction(block)) != instruction;) {
        // A moved instruction would leave its debug records to the next one.
        g_autoptr(GArray) bindings = debug_take_bindings(ir, first);
        ir_move_to_builder(ir, first);
        for (guint i = 0; bindings && i < bindings->len; i++)
            debug_insert_binding(ir, g_array_index(bindings, DebugBinding, i), first);
    }
    return head;
}

IrValue ir_build_call_like(Ir *ir, IrValue old, IrType type, IrValue callee, IrValue *arguments,
                           unsigned count) {
    ir_position_before(ir, old);
    if (LLVMIsAInvokeInst(old))
        return LLVMBuildInvoke2(ir->builder, type, callee, arguments, count, LLVMGetNormalDest(old),
                                LLVMGetUnwindDest(old), "");
    return LLVMBuildCall2(ir->builder, type, callee, arguments, count, "");
}

// Builds an invoke if there is a pad, and otherwise a call, which takes over from `old`.
static IrValue rebuild_call(Ir *ir, IrValue old, IrBlock next, IrBlock pad) {
    unsigned count = LLVMGetNumArgOperands(old);
    g_autofree IrValue *arguments = g_new(IrValue, count + 1);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(old, i);
    IrType type = LLVMGetCalledFunctionType(old);
    IrValue callee = LLVMGetCalledValue(old);
    IrValue call =
        pad ? LLVMBuildInvoke2(ir->builder, type, callee, arguments, count, next, pad, "")
            : LLVMBuildCall2(ir->builder, type, callee, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetInstructionCallConv(old));
    ir_copy_attributes(call, IR_FUNCTION, old, IR_FUNCTION);
    for (unsigned i = 0; i <= count; i++)
        ir_copy_attributes(call, i, old, i);
    LLVMInstructionSetDebugLoc(call, LLVMInstructionGetDebugLoc(old));
    ir_replace(old, call);
    return call;
}

IrValue ir_lower_invoke(Ir *ir, IrValue invoke, IrBlock *unwound) {
    IrBlock rest = LLVMGetInstructionParent(invoke);
    // The split comes first, since an invoke may lead back to the start of its own block.
    IrBlock head = ir_split_before(ir, invoke);
    IrBlock next = LLVMGetNormalDest(invoke), pad = LLVMGetUnwindDest(invoke);
    IrValue call = rebuild_call(ir, invoke, nullptr, nullptr);

    // `rest` has no predecessor now, so replacing it only renames it in the phis of the pad.
    IrBlock detour = ir_new_block(ir);
    ir_position_at_end(ir, rest);
    IrValue branch = LLVMBuildBr(ir->builder, pad);
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(rest), LLVMBasicBlockAsValue(detour));
    LLVMSetSuccessor(branch, 0, next);
    ir_position_at_end(ir, detour);
    LLVMBuildBr(ir->builder, pad);
    ir_position_at_end(ir, head);
    LLVMBuildBr(ir->builder, rest);
    if (unwound)
        *unwound = detour;
    return call;
}

void ir_erase_call(Ir *ir, IrValue call) {
    ir_replace(LLVMIsAInvokeInst(call) ? ir_lower_invoke(ir, call, nullptr) : call, nullptr);
}

void ir_set_callee(IrValue call, IrValue callee) {
    LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, callee);
}

IrValue ir_convert_to_invoke(Ir *ir, IrValue call, IrBlock next, IrBlock pad) {
    ir_position_at_end(ir, LLVMGetInstructionParent(call));
    return rebuild_call(ir, call, next, pad);
}

void ir_move_blocks(IrValue to, IrValue from) {
    EACH_BLOCK (block, from) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(to, block);
    }
}

static IrValue map_value(GHashTable *copies, IrValue value) {
    IrValue copy = g_hash_table_lookup(copies, value);
    return copy ? copy : value;
}

static void relink_copy(Ir *ir, GHashTable *copies, IrValue original) {
    IrValue copy = map_value(copies, original);
    EACH_DEBUG_RECORD (record, original) {
        DebugBinding binding = debug_read_binding(ir, record);
        binding.value = map_value(copies, binding.value);
        debug_insert_binding(ir, binding, copy);
    }
    if (LLVMIsAPHINode(original)) {
        for (unsigned i = 0; i < LLVMCountIncoming(original); i++) {
            IrValue value = map_value(copies, LLVMGetIncomingValue(original, i));
            IrValue from = LLVMBasicBlockAsValue(LLVMGetIncomingBlock(original, i));
            LLVMAddIncoming(copy, &value,
                            &(IrBlock){LLVMValueAsBasicBlock(map_value(copies, from))}, 1);
        }
    } else {
        for (int i = 0; i < LLVMGetNumOperands(original); i++)
            LLVMSetOperand(copy, i, map_value(copies, LLVMGetOperand(original, i)));
    }
}

void ir_clone_blocks(Ir *ir, IrValue to, IrValue from) {
    g_autoptr(GHashTable) copies = g_hash_table_new(nullptr, nullptr);
    for (unsigned i = 0; i < LLVMCountParams(from); i++)
        g_hash_table_insert(copies, LLVMGetParam(from, i), LLVMGetParam(to, i));
    EACH_BLOCK (block, from) {
        ir_position_at_end(ir, LLVMAppendBasicBlockInContext(ir->context, to, ""));
        g_hash_table_insert(copies, LLVMBasicBlockAsValue(block),
                            LLVMBasicBlockAsValue(ir_get_insert_block(ir)));
        EACH_INSTRUCTION (original, block)
            g_hash_table_insert(copies, original,
                                LLVMIsAPHINode(original)
                                    ? LLVMBuildPhi(ir->builder, LLVMTypeOf(original), "")
                                    : ir_build_copy(ir, original));
    }
    EACH_BLOCK (block, from)
        EACH_INSTRUCTION (original, block)
            relink_copy(ir, copies, original);
}

void ir_delete_blocks(IrValue function) {
    g_autoptr(GPtrArray) instructions = ir_list_instructions(function);
    EACH (IrValue, instruction, instructions)
        ir_replace(instruction, LLVMGetPoison(LLVMTypeOf(instruction)));
    EACH_BLOCK (block, function)
        LLVMDeleteBasicBlock(block);
}

void ir_inherit_attributes(IrValue function, IrValue from) {
    static const char *const kept[] = {
        "optnone",      "optsize",         "minsize",         "strictfp",
        "uwtable",      "noredzone",       "noimplicitfloat", "null_pointer_is_valid",
        "vscale_range", "sanitize_address"};
    // These describe the native call of the function, which only its stub receives.
    static const char *const dropped[] = {
        "interrupt", "signal", "stackrealign", "cmse_nonsecure_entry", "alloc-family", nullptr};
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        LLVMAttributeRef attribute = ir_get_attribute(from, IR_FUNCTION, kept[i]);
        if (attribute)
            LLVMAddAttributeAtIndex(function, IR_FUNCTION, attribute);
    }
    if (ir_has_attribute(from, "optnone"))
        ir_add_attribute(function, IR_FUNCTION, "noinline", 0);
    unsigned count = LLVMGetAttributeCountAtIndex(from, IR_FUNCTION), length;
    g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count + 1);
    LLVMGetAttributesAtIndex(from, IR_FUNCTION, attributes);
    for (unsigned i = 0; i < count; i++)
        if (LLVMIsStringAttribute(attributes[i]) &&
            !g_strv_contains(dropped, LLVMGetStringAttributeKind(attributes[i], &length)))
            LLVMAddAttributeAtIndex(function, IR_FUNCTION, attributes[i]);
    if (LLVMGetSection(from) && !LLVMHasPrefixData(from))
        LLVMSetSection(function, LLVMGetSection(from));
}

void ir_inherit_processor(Ir *ir, IrValue function) {
    static const char *const keys[] = {"target-cpu", "target-features"};
    IrValue model = LLVMGetNamedFunction(ir->module, "main");
    EACH_FUNCTION (other, ir)
        if (!model && ir_get_string_attribute(ir, other, keys[0]))
            model = other;
    for (size_t i = 0; model && i < G_N_ELEMENTS(keys); i++)
        if (ir_get_string_attribute(ir, model, keys[i]))
            ir_set_string_attribute(function, keys[i], ir_get_string_attribute(ir, model, keys[i]));
}
