// Translates one function: its variables, and its blocks statement by statement.
#include "ir/debug.h"
#include "lab/translate/internal.h"

constexpr int EXIT_LABEL = 0;

// Unoptimised code copies each parameter to a variable at once. Returns that store, so that the
// variable can be the argument's own cell.
static IrValue find_parameter_store(IrValue parameter) {
    LLVMUseRef use = LLVMGetFirstUse(parameter);
    IrValue user = use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : nullptr;
    if (LLVMIsAZExtInst(user) && LLVMGetIntTypeWidth(LLVMTypeOf(parameter)) == 1)
        return find_parameter_store(user);
    if (!LLVMIsAStoreInst(user) || LLVMGetOperand(user, 0) != parameter)
        return nullptr;
    IrValue variable = LLVMGetOperand(user, 1);
    return ir_is_fixed_alloca(variable) && LLVMGetAllocatedType(variable) == LLVMTypeOf(parameter)
               ? user
               : nullptr;
}

static void bind_pointer(Translator *translator, IrValue pointer, LabVariable *variable) {
    variable->address_taken = !fold_is_private(pointer);
    variable->escapes = fold_escapes(pointer);
    g_hash_table_insert(translator->variables_by_pointer, pointer, variable);
}

static void declare_parameter(Translator *translator, IrValue llvm, unsigned number) {
    LabFunction *function = translator->function;
    IrValue parameter = LLVMGetParam(llvm, number), store = find_parameter_store(parameter);
    IrType block = ir_get_byval_type(llvm, number);
    int cells = block ? data_count_cells(translator, block)
                      : isa_count_cells(data_get_width(translator, LLVMTypeOf(parameter)));
    const char *name =
        ir_get_attribute(llvm, number + 1, "sret") ? "result.at" : ir_get_name(parameter);
    LabVariable *variable = data_new_variable(function->variables, name, REGION_ARGUMENT, cells);
    variable->offset = function->argument_cells;
    variable->is_block = block;
    function->argument_cells += cells;
    function->argument_count++;
    if (block) {
        bind_pointer(translator, parameter, variable);
    } else if (store) {
        bind_pointer(translator, LLVMGetOperand(store, 1), variable);
        g_hash_table_add(translator->skipped, store);
        g_hash_table_add(translator->skipped, LLVMGetOperand(store, 0));
    } else {
        g_hash_table_insert(translator->temporaries, parameter, variable);
    }
}

LabFunction *function_new(const char *name, SourceLine source) {
    LabFunction *function = g_new(LabFunction, 1);
    *function = (LabFunction){.name = g_strdup(name),
                              .source = source,
                              .end = source,
                              .variables = g_ptr_array_new(),
                              .code = ARRAY_OF(LabStep),
                              .label_names = g_ptr_array_new(),
                              .calls = g_ptr_array_new()};
    return function;
}

// Clang gives main a variable for its result, and sets it even if nothing reads it.
static void skip_unread_result(Translator *translator, IrValue alloca) {
    LLVMUseRef use = LLVMGetFirstUse(alloca);
    IrValue store = use && !LLVMGetNextUse(use) ? LLVMIsAStoreInst(LLVMGetUser(use)) : nullptr;
    if (store && LLVMIsAConstant(LLVMGetOperand(store, 0)))
        g_hash_table_add(translator->skipped, store);
}

static void declare_variables(Translator *translator, IrValue llvm) {
    LabFunction *function = translator->function;
    IrType type = LLVMGlobalGetValueType(llvm), result = LLVMGetReturnType(type);
    if (LLVMIsFunctionVarArg(type))
        translator_reject(translator, "'%s', which takes variable arguments", function->name);
    if (!ir_is_void(result)) {
        function->result = data_get_width(translator, result);
        function->result_cells = isa_count_cells(function->result);
    }
    for (unsigned i = 0; i < LLVMCountParams(llvm); i++)
        declare_parameter(translator, llvm, i);
    EACH_INSTRUCTION (alloca, LLVMGetEntryBasicBlock(llvm)) {
        if (!ir_is_fixed_alloca(alloca) ||
            g_hash_table_contains(translator->variables_by_pointer, alloca))
            continue;
        // Debug information names the source's variables later; the others are clang's own.
        bool is_result = g_str_equal(ir_get_name(alloca), "retval");
        if (is_result)
            skip_unread_result(translator, alloca);
        IrType all =
            LLVMArrayType2(translator->ir->byte, ir_get_alloca_size(translator->ir, alloca));
        bind_pointer(translator, alloca,
                     data_new_variable(function->variables, is_result ? "result" : nullptr,
                                       REGION_TEMPORARY, data_count_cells(translator, all)));
    }
}

static int get_label(Translator *translator, IrBlock block) {
    if (!g_hash_table_contains(translator->labels, block))
        g_hash_table_insert(translator->labels, block, GINT_TO_POINTER(emit_new_label(translator)));
    return GPOINTER_TO_INT(g_hash_table_lookup(translator->labels, block));
}

static void jump_to_block(Translator *translator, IsaOperation operation, IrBlock target) {
    emit_jump(translator, operation, get_label(translator, target), LLVMGetBasicBlockName(target));
}

static void branch_to(Translator *translator, IrBlock from, IrBlock target) {
    if (target != LLVMGetNextBasicBlock(from))
        jump_to_block(translator, OP_GOTO, target);
}

// The phis of unoptimised C join the arms of one expression, and none reads another. So each can
// be set before the branch, whichever way that goes.
static void set_phis(Translator *translator, IrValue terminator) {
    IrBlock from = LLVMGetInstructionParent(terminator);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        for (IrValue phi = LLVMGetFirstInstruction(LLVMGetSuccessor(terminator, i));
             LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
            for (unsigned j = 0; j < LLVMCountIncoming(phi); j++) {
                if (LLVMGetIncomingBlock(phi, j) != from)
                    continue;
                expression_evaluate(translator, LLVMGetIncomingValue(phi, j));
                emit_instruction(translator, OP_STORE, data_get_width(translator, LLVMTypeOf(phi)),
                                 operand_variable(expression_get_temporary(translator, phi), 0));
            }
}

static void translate_branch(Translator *translator, IrValue branch) {
    IrBlock from = LLVMGetInstructionParent(branch), first = LLVMGetSuccessor(branch, 0);
    if (!LLVMIsConditional(branch)) {
        branch_to(translator, from, first);
        return;
    }
    IrBlock second = LLVMGetSuccessor(branch, 1);
    bool second_is_next = second == LLVMGetNextBasicBlock(from);
    expression_evaluate(translator, LLVMGetCondition(branch));
    jump_to_block(translator, second_is_next ? OP_JUMP_NONZERO : OP_JUMP_ZERO,
                  second_is_next ? first : second);
    branch_to(translator, from, second_is_next ? second : first);
}

static void translate_switch(Translator *translator, IrValue choice) {
    IrValue selector = LLVMGetOperand(choice, 0);
    IsaWidth width = data_get_width(translator, LLVMTypeOf(selector));
    LabOperand operand = expression_get_operand(translator, selector);
    for (unsigned i = 1; i < LLVMGetNumSuccessors(choice); i++) {
        expression_evaluate(translator, LLVMGetSwitchCaseValue(choice, i));
        emit_instruction(translator, OP_EQUAL, width, operand);
        jump_to_block(translator, OP_JUMP_NONZERO, LLVMGetSuccessor(choice, i));
    }
    branch_to(translator, LLVMGetInstructionParent(choice), LLVMGetSwitchDefaultDest(choice));
}

static void translate_terminator(Translator *translator, IrValue terminator) {
    set_phis(translator, terminator);
    switch (LLVMGetInstructionOpcode(terminator)) {
    case LLVMRet:
        if (LLVMGetNumOperands(terminator))
            expression_evaluate(translator, LLVMGetOperand(terminator, 0));
        if (LLVMGetNextBasicBlock(LLVMGetInstructionParent(terminator)))
            emit_jump(translator, OP_GOTO, EXIT_LABEL, "done");
        translator->function->end = translator->source;
        break;
    case LLVMBr:
        translate_branch(translator, terminator);
        break;
    case LLVMSwitch:
        translate_switch(translator, terminator);
        break;
    case LLVMUnreachable:
        emit_instruction(translator, OP_SERVICE, AS_WORD, operand_service("abort"));
        break;
    default:
        translator_reject(translator, "a computed goto");
    }
}

static void allocate_array(Translator *translator, IrValue alloca) {
    expression_evaluate(translator, LLVMGetOperand(alloca, 0));
    emit_instruction(
        translator, OP_MULTIPLY, AS_WORD,
        operand_number(MODE_IMMEDIATE, ir_get_size(translator->ir, LLVMGetAllocatedType(alloca))));
    emit_instruction(translator, OP_STORE, AS_WORD, operand_register(REGISTER_A));
    emit_instruction(translator, OP_SERVICE, AS_WORD, operand_service("array.new"));
}

static void translate_statement(Translator *translator, IrValue statement) {
    if (LLVMIsATerminatorInst(statement))
        translate_terminator(translator, statement);
    else if (LLVMIsAStoreInst(statement))
        expression_store(translator, statement);
    else if (LLVMIsACallInst(statement))
        call_translate(translator, statement);
    else if (LLVMIsAAllocaInst(statement))
        allocate_array(translator, statement);
    else
        expression_compute(translator, statement);
    g_ptr_array_extend(translator->free_list, translator->finished, nullptr, nullptr);
    g_ptr_array_set_size(translator->finished, 0);
    if (LLVMGetFirstUse(statement)) {
        emit_instruction(translator, OP_STORE, data_get_width(translator, LLVMTypeOf(statement)),
                         operand_variable(expression_get_temporary(translator, statement), 0));
        translator->in_acc = statement;
    }
}

static void translate_block(Translator *translator, IrBlock block) {
    fold_block(translator, block);
    emit_label(translator, get_label(translator, block));
    EACH_INSTRUCTION (instruction, block) {
        EACH_DEBUG_RECORD (record, instruction)
            describe_local(translator, record);
        SourceLine source = describe_line(instruction);
        if (source.line)
            translator->source = source;
        if (!fold_is_free(translator, instruction) && !LLVMIsAPHINode(instruction) &&
            !g_hash_table_contains(translator->folded, instruction) &&
            !g_hash_table_contains(translator->skipped, instruction))
            translate_statement(translator, instruction);
    }
}

static void mark_used(const GArray *code) {
    for (guint i = 0; code && i < code->len; i++)
        if (g_array_index(code, LabStep, i).operand.variable)
            g_array_index(code, LabStep, i).operand.variable->used = true;
}

// A temporary that nothing uses in the end gets no cell. The rest are numbered consecutively.
static void compact_variables(LabFunction *function) {
    mark_used(function->code);
    EACH (LabCallSite *, site, function->calls) {
        mark_used(site->pointer);
        for (guint i = 0; i < site->arguments->len; i++) {
            LabArgument argument = g_array_index(site->arguments, LabArgument, i);
            mark_used(argument.code);
            if (!argument.code)
                argument.block.variable->used = true;
        }
    }
    GPtrArray *kept = g_ptr_array_new();
    int temporaries = 0;
    EACH (LabVariable *, variable, function->variables) {
        if (variable->kind == REGION_TEMPORARY && !variable->used)
            continue;
        if (!variable->name || !*variable->name)
            variable->name = g_strdup_printf("t.%d", ++temporaries);
        variable->index = kept->len;
        g_ptr_array_add(kept, variable);
    }
    g_ptr_array_unref(function->variables);
    function->variables = kept;
}

void function_translate(Translator *translator, IrValue llvm) {
    LabFunction *function = translator->function = g_hash_table_lookup(translator->functions, llvm);
    translator->code = function->code;
    translator->source = function->source;
    g_ptr_array_set_size(translator->free_list, 0);
    EACH (GraphCall *, call, graph_find_node(translator->graph, llvm)->calls)
        g_hash_table_insert(translator->graph_calls, call->instruction, call);
    emit_new_label(translator);
    declare_variables(translator, llvm);
    EACH_BLOCK (block, llvm)
        translate_block(translator, block);
    emit_label(translator, EXIT_LABEL);
    compact_variables(function);
}
