// Turns trees of instructions into code that leaves their value in ACC. In ACC and in a temporary,
// a narrow integer has its sign extended, and a truth value is 0 or 1.
#include "lab/translate/internal.h"

LabStep *emit_instruction(Translator *translator, IsaOperation operation, IsaWidth width,
                          LabOperand operand) {
    ARRAY_ADD(translator->code, LabStep, .operation = operation, .width = width, .operand = operand,
              .source = translator->source);
    translator->in_acc = nullptr;
    return &g_array_index(translator->code, LabStep, translator->code->len - 1);
}

static void emit_number(Translator *translator, IsaOperation operation, IsaWidth width,
                        int64_t number) {
    IsaMode mode = isa_get_operand_use(operation) == TAKES_VALUE ? MODE_IMMEDIATE : MODE_DIRECT;
    emit_instruction(translator, operation, width, operand_number(mode, number));
}

int emit_new_label(Translator *translator) {
    g_ptr_array_add(translator->function->label_names, nullptr);
    return translator->function->label_names->len - 1;
}

void emit_label(Translator *translator, int label) {
    emit_instruction(translator, OP_CELL, AS_WORD,
                     (LabOperand){.kind = OPERAND_LABEL, .number = label})
        ->kind = STEP_LABEL;
}

void emit_jump(Translator *translator, IsaOperation operation, int label, const char *name) {
    translator->function->label_names->pdata[label] = (char *)g_intern_string(name);
    emit_instruction(translator, operation, AS_WORD,
                     (LabOperand){.kind = OPERAND_LABEL, .number = label});
}

static LabVariable *new_temporary(Translator *translator, int cells) {
    return data_new_variable(translator->function->variables, nullptr, REGION_TEMPORARY, cells);
}

static LabVariable *take_temporary(Translator *translator, int cells) {
    EACH_INDEXED (LabVariable *, free_list, spare_index, translator->free_list)
        if (free_list->cells == cells)
            return g_ptr_array_steal_index(translator->free_list, spare_index);
    return new_temporary(translator, cells);
}

// Valid until the end of the current statement.
LabVariable *expression_new_temporary(Translator *translator, int cells) {
    LabVariable *temporary = take_temporary(translator, cells);
    g_ptr_array_add(translator->finished, temporary);
    return temporary;
}

static IsaWidth get_width(const Translator *translator, IrValue value) {
    return data_get_width(translator, LLVMTypeOf(value));
}

// The number of uses, if the value lives only inside its block; otherwise 0.
static int count_local_uses(IrValue value) {
    if (LLVMIsAPHINode(value) || LLVMIsAAllocaInst(value))
        return 0;
    int count = 0;
    EACH_USE (use, value) {
        IrValue user = LLVMGetUser(use);
        if (LLVMGetInstructionParent(user) != LLVMGetInstructionParent(value) ||
            LLVMIsAPHINode(user))
            return 0;
        count++;
    }
    return count;
}

LabVariable *expression_get_temporary(Translator *translator, IrValue value) {
    LabVariable *storage = g_hash_table_lookup(translator->temporaries, value);
    if (storage)
        return storage;
    int cells = isa_count_cells(get_width(translator, value)), uses = count_local_uses(value);
    storage = uses ? take_temporary(translator, cells) : new_temporary(translator, cells);
    g_hash_table_insert(translator->temporaries, value, storage);
    g_hash_table_insert(translator->uses_left, value, GINT_TO_POINTER(uses));
    return storage;
}

static LabOperand use_temporary(Translator *translator, IrValue value) {
    LabVariable *storage = expression_get_temporary(translator, value);
    int left = GPOINTER_TO_INT(g_hash_table_lookup(translator->uses_left, value));
    if (left == 1)
        g_ptr_array_add(translator->finished, storage);
    if (left)
        g_hash_table_insert(translator->uses_left, value, GINT_TO_POINTER(left - 1));
    return operand_variable(storage, 0);
}

static unsigned count_bits(IrValue value) {
    IrType type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 32;
}

// Whether the value fills less than its cells.
static bool is_narrow(IrValue value) {
    return count_bits(value) % 32;
}

static IsaWidth get_access_width(const Translator *translator, IrValue access, IrValue moved) {
    IsaWidth width = get_width(translator, moved);
    unsigned bits = count_bits(moved);
    if (LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic)
        translator_reject(translator, "atomic operations");
    if (bits != 1 && (bits < 8 || bits & (bits - 1)))
        translator_reject(translator, "a variable of %u bits", bits);
    return bits <= 8 ? AS_BYTE : bits == 16 ? AS_HALF : width;
}

static bool is_cell(LabAddress location) {
    return location.variable && location.bytes % CELL_BYTES == 0;
}

static LabOperand get_cell(LabAddress location) {
    return operand_variable(location.variable, location.bytes / CELL_BYTES);
}

static bool is_tree(const Translator *translator, IrValue value) {
    return g_hash_table_contains(translator->folded, value) || LLVMIsAConstantExpr(value);
}

// Whether an instruction can name the value as its operand.
static bool is_simple(const Translator *translator, IrValue value) {
    LabOperand unused;
    if (data_get_immediate(translator, value, &unused))
        return true;
    if (!is_tree(translator, value))
        return !data_locate(translator, value).variable;
    return LLVMIsALoadInst(value) && get_access_width(translator, value, value) < AS_BYTE &&
           is_cell(data_locate(translator, LLVMGetOperand(value, 0)));
}

static LabOperand get_simple_operand(Translator *translator, IrValue value) {
    LabOperand operand;
    if (data_get_immediate(translator, value, &operand))
        return operand;
    if (LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value))
        return operand_variable(data_intern_constant(translator, value), 0);
    if (LLVMIsAConstant(value))
        translator_reject(translator, "a constant of this kind");
    if (is_tree(translator, value))
        return get_cell(data_locate(translator, LLVMGetOperand(value, 0)));
    return use_temporary(translator, value);
}

static LabOperand spill(Translator *translator, IsaWidth width) {
    LabOperand temporary =
        operand_variable(expression_new_temporary(translator, isa_count_cells(width)), 0);
    emit_instruction(translator, OP_STORE, width, temporary);
    return temporary;
}

LabOperand expression_get_operand(Translator *translator, IrValue value) {
    if (is_simple(translator, value))
        return get_simple_operand(translator, value);
    expression_evaluate(translator, value);
    return spill(translator, get_width(translator, value));
}

static void add_bytes(Translator *translator, int64_t bytes) {
    if (bytes % CELL_BYTES)
        emit_number(translator, OP_ADVANCE, AS_WORD, bytes);
    else if (bytes)
        emit_number(translator, OP_ADD, AS_WORD, bytes / CELL_BYTES);
}

// Leaves a pointer in ACC, and returns how many cells further on the location is.
static int64_t evaluate_base(Translator *translator, LabAddress location) {
    if (is_cell(location)) {
        emit_instruction(translator, OP_ADDRESS, AS_WORD, get_cell(location));
        return 0;
    }
    if (location.variable)
        emit_instruction(translator, OP_ADDRESS, AS_WORD, operand_variable(location.variable, 0));
    else
        expression_evaluate(translator, location.base);
    if (location.bytes % CELL_BYTES == 0)
        return location.bytes / CELL_BYTES;
    add_bytes(translator, location.bytes);
    return 0;
}

static void evaluate_location(Translator *translator, LabAddress location) {
    add_bytes(translator, evaluate_base(translator, location) * CELL_BYTES);
}

void expression_evaluate(Translator *translator, IrValue value) {
    IsaWidth width = get_width(translator, value);
    if (value == translator->in_acc) {
        // The previous step stored it. With no other use, that store is dead.
        use_temporary(translator, value);
        if (!LLVMGetNextUse(LLVMGetFirstUse(value)) && !LLVMIsAAllocaInst(value))
            g_array_set_size(translator->code, translator->code->len - 1);
        translator->in_acc = nullptr;
    } else if (is_simple(translator, value)) {
        LabOperand operand = get_simple_operand(translator, value);
        bool immediate = operand.mode == MODE_IMMEDIATE;
        operand.mode = MODE_DIRECT;
        emit_instruction(translator, immediate ? OP_LOAD : OP_FETCH, immediate ? AS_WORD : width,
                         operand);
    } else if (data_locate(translator, value).variable) {
        evaluate_location(translator, data_locate(translator, value));
    } else {
        expression_compute(translator, value);
    }
}

static void compute_load(Translator *translator, IrValue load) {
    IsaWidth width = get_access_width(translator, load, load);
    LabAddress location = data_locate(translator, LLVMGetOperand(load, 0));
    emit_instruction(translator, OP_FETCH, width,
                     is_cell(location)
                         ? get_cell(location)
                         : operand_number(MODE_ACC, evaluate_base(translator, location)));
}

void expression_store(Translator *translator, IrValue store) {
    IrValue value = LLVMGetOperand(store, 0);
    IsaWidth width = get_access_width(translator, store, value);
    LabAddress location = data_locate(translator, LLVMGetOperand(store, 1));
    LabOperand target = get_cell(location);
    if (!is_cell(location)) {
        target = operand_number(MODE_X, evaluate_base(translator, location));
        emit_instruction(translator, OP_STORE, AS_WORD, operand_register(REGISTER_X));
    }
    expression_evaluate(translator, value);
    emit_instruction(translator, OP_STORE, width, target);
}

static int64_t get_index_factor(ElementIndex index) {
    return index.stride % CELL_BYTES ? index.stride : index.stride / CELL_BYTES;
}

static void evaluate_index(Translator *translator, ElementIndex index) {
    expression_evaluate(translator, index.value);
    if (get_index_factor(index) != 1)
        emit_number(translator, OP_MULTIPLY, AS_WORD, get_index_factor(index));
}

static void compute_address(Translator *translator, IrValue address) {
    g_autoptr(GArray) indices = ARRAY_OF(ElementIndex);
    g_autoptr(GArray) offsets = ARRAY_OF(LabOperand);
    IrValue base = LLVMGetOperand(address, 0);
    int64_t bytes = 0;
    data_accumulate_offset(translator, address, &bytes, indices);
    if (indices->len == 1 && !bytes && is_simple(translator, base) &&
        g_array_index(indices, ElementIndex, 0).stride % CELL_BYTES == 0) {
        evaluate_index(translator, g_array_index(indices, ElementIndex, 0));
        emit_instruction(translator, OP_ADD, AS_WORD, get_simple_operand(translator, base));
        return;
    }
    for (guint i = 0; i < indices->len; i++) {
        ElementIndex index = g_array_index(indices, ElementIndex, i);
        bool plain = get_index_factor(index) == 1 && get_width(translator, index.value) == AS_WORD;
        if (!plain)
            evaluate_index(translator, index);
        LabOperand offset =
            plain ? expression_get_operand(translator, index.value) : spill(translator, AS_WORD);
        g_array_append_val(offsets, offset);
    }
    LabAddress location = data_locate(translator, base);
    location.bytes += bytes;
    evaluate_location(translator, location);
    for (guint i = 0; i < indices->len; i++)
        emit_instruction(translator,
                         g_array_index(indices, ElementIndex, i).stride % CELL_BYTES ? OP_ADVANCE
                                                                                     : OP_ADD,
                         AS_WORD, g_array_index(offsets, LabOperand, i));
}

static IsaWidth get_unsigned_width(IsaWidth width) {
    return width == AS_LONG ? AS_UNSIGNED_LONG : AS_UNSIGNED;
}

static void narrow(Translator *translator, unsigned bits) {
    emit_number(translator, bits == 1 ? OP_UNSIGNED : OP_SIGNED, AS_WORD, bits);
}

static void evaluate_unsigned(Translator *translator, IrValue value) {
    expression_evaluate(translator, value);
    if (count_bits(value) > 1 && is_narrow(value))
        emit_number(translator, OP_UNSIGNED, AS_WORD, count_bits(value));
}

typedef struct {
    int code; // an LLVM opcode or predicate
    IsaOperation operation;
    bool is_unsigned;
    IsaOperation swapped; // does the same with the operands exchanged; or 0
} SelectionRule;

static const SelectionRule arithmetic_rules[] = {
    {LLVMAdd, OP_ADD, false, OP_ADD},
    {LLVMSub, OP_SUBTRACT, false, 0},
    {LLVMMul, OP_MULTIPLY, false, OP_MULTIPLY},
    {LLVMSDiv, OP_DIVIDE, false, 0},
    {LLVMUDiv, OP_DIVIDE, true, 0},
    {LLVMSRem, OP_REMAINDER, false, 0},
    {LLVMURem, OP_REMAINDER, true, 0},
    {LLVMAnd, OP_AND, false, OP_AND},
    {LLVMOr, OP_OR, false, OP_OR},
    {LLVMXor, OP_XOR, false, OP_XOR},
    {LLVMShl, OP_SHIFT_LEFT, false, 0},
    {LLVMAShr, OP_SHIFT_RIGHT, false, 0},
    {LLVMLShr, OP_SHIFT_RIGHT, true, 0},
    {LLVMFAdd, OP_ADD, false, OP_ADD},
    {LLVMFSub, OP_SUBTRACT, false, 0},
    {LLVMFMul, OP_MULTIPLY, false, OP_MULTIPLY},
    {LLVMFDiv, OP_DIVIDE, false, 0},
    {},
};

// The integer and real predicates have different numbers.
static const SelectionRule comparison_rules[] = {
    {LLVMIntEQ, OP_EQUAL, false, OP_EQUAL},
    {LLVMIntNE, OP_UNEQUAL, false, OP_UNEQUAL},
    {LLVMIntSLT, OP_LESS, false, OP_GREATER},
    {LLVMIntSLE, OP_AT_MOST, false, OP_AT_LEAST},
    {LLVMIntSGT, OP_GREATER, false, OP_LESS},
    {LLVMIntSGE, OP_AT_LEAST, false, OP_AT_MOST},
    {LLVMIntULT, OP_LESS, true, OP_GREATER},
    {LLVMIntULE, OP_AT_MOST, true, OP_AT_LEAST},
    {LLVMIntUGT, OP_GREATER, true, OP_LESS},
    {LLVMIntUGE, OP_AT_LEAST, true, OP_AT_MOST},
    {LLVMRealOEQ, OP_EQUAL, false, OP_EQUAL},
    {LLVMRealUNE, OP_UNEQUAL, false, OP_UNEQUAL},
    {LLVMRealOLT, OP_LESS, false, OP_GREATER},
    {LLVMRealOLE, OP_AT_MOST, false, OP_AT_LEAST},
    {LLVMRealOGT, OP_GREATER, false, OP_LESS},
    {LLVMRealOGE, OP_AT_LEAST, false, OP_AT_MOST},
    {},
};

[[noreturn]] static void reject_instruction(const Translator *translator, IrValue value) {
    translator_reject(translator, "this operation:%s", LLVMPrintValueToString(value));
}

static LabStep *compute_pair(Translator *translator, IrValue value, const SelectionRule *rule,
                             int code) {
    while (rule->code && rule->code != code)
        rule++;
    IrValue left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
    IsaWidth width = get_width(translator, left);
    if (!rule->code)
        reject_instruction(translator, value);
    if (rule->is_unsigned)
        width = ir_is_pointer(left) ? AS_POINTER : get_unsigned_width(width);
    bool swap = rule->swapped && left != right && is_simple(translator, left) &&
                (right == translator->in_acc || !is_simple(translator, right));
    LabOperand operand = expression_get_operand(translator, swap ? left : right);
    if (rule->operation == OP_SHIFT_RIGHT && rule->is_unsigned)
        evaluate_unsigned(translator, left);
    else
        expression_evaluate(translator, swap ? right : left);
    return emit_instruction(translator, swap ? rule->swapped : rule->operation, width, operand);
}

static void compute_arithmetic(Translator *translator, IrValue value, LLVMOpcode opcode) {
    bool logical = opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor;
    if (!LLVMIsABinaryOperator(value) && !LLVMIsAConstantExpr(value))
        reject_instruction(translator, value);
    if (is_narrow(value) && (opcode == LLVMUDiv || opcode == LLVMURem))
        reject_instruction(translator, value);
    LabStep *step = compute_pair(translator, value, arithmetic_rules, opcode);
    if ((opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) &&
        LLVMIsAInstruction(value) && LLVMGetNSW(value))
        step->marks = MARK_SIGNED;
    if (is_narrow(value) && !logical)
        narrow(translator, count_bits(value));
}

static void compute_select(Translator *translator, IrValue select) {
    int otherwise = emit_new_label(translator), done = emit_new_label(translator);
    expression_evaluate(translator, LLVMGetOperand(select, 0));
    emit_jump(translator, OP_JUMP_ZERO, otherwise, "otherwise");
    expression_evaluate(translator, LLVMGetOperand(select, 1));
    emit_jump(translator, OP_GOTO, done, "chosen");
    emit_label(translator, otherwise);
    expression_evaluate(translator, LLVMGetOperand(select, 2));
    emit_label(translator, done);
}

static void compute_cast(Translator *translator, IrValue cast, LLVMOpcode opcode) {
    IrValue source = LLVMGetOperand(cast, 0);
    IsaWidth from = get_width(translator, source), to = get_width(translator, cast);
    if (opcode == LLVMZExt || opcode == LLVMUIToFP || opcode == LLVMIntToPtr)
        evaluate_unsigned(translator, source);
    else
        expression_evaluate(translator, source);
    if (opcode == LLVMPtrToInt || opcode == LLVMIntToPtr)
        emit_number(translator, OP_ROTATE, AS_WORD, opcode == LLVMPtrToInt ? 2 : -2);
    if (opcode == LLVMSExt && count_bits(source) == 1)
        emit_number(translator, OP_SIGNED, AS_WORD, 1);
    if ((opcode == LLVMZExt || opcode == LLVMPtrToInt) && to == AS_LONG && count_bits(source) == 32)
        emit_number(translator, OP_UNSIGNED, AS_WORD, 32);
    if (opcode == LLVMSIToFP || opcode == LLVMUIToFP || opcode == LLVMFPExt ||
        opcode == LLVMFPTrunc)
        emit_number(translator, to == AS_FLOAT ? OP_TO_FLOAT : OP_TO_DOUBLE,
                    opcode == LLVMUIToFP ? get_unsigned_width(from) : from, 0);
    bool from_real = opcode == LLVMFPToSI || opcode == LLVMFPToUI;
    if (from_real && from == AS_FLOAT)
        emit_number(translator, OP_TO_DOUBLE, AS_FLOAT, 0);
    if (from_real)
        emit_number(translator, OP_TRUNCATE, opcode == LLVMFPToUI ? get_unsigned_width(to) : to, 0);
    if (opcode == LLVMTrunc || ((from_real || opcode == LLVMPtrToInt) && is_narrow(cast)))
        narrow(translator, count_bits(cast));
}

static void compute_negation(Translator *translator, IrValue negation) {
    IrValue sign = LLVMConstReal(LLVMTypeOf(negation), -0.0);
    expression_evaluate(translator, LLVMGetOperand(negation, 0));
    emit_instruction(translator, OP_XOR,
                     get_width(translator, negation) == AS_DOUBLE ? AS_LONG : AS_WORD,
                     operand_variable(data_intern_constant(translator, sign), 0));
}

void expression_compute(Translator *translator, IrValue instruction) {
    LLVMOpcode opcode = data_get_opcode(instruction);
    switch (opcode) {
    case LLVMLoad:
        compute_load(translator, instruction);
        break;
    case LLVMGetElementPtr:
        compute_address(translator, instruction);
        break;
    case LLVMICmp:
        compute_pair(translator, instruction, comparison_rules, LLVMGetICmpPredicate(instruction));
        break;
    case LLVMFCmp:
        compute_pair(translator, instruction, comparison_rules, LLVMGetFCmpPredicate(instruction));
        break;
    case LLVMSelect:
        compute_select(translator, instruction);
        break;
    case LLVMFNeg:
        compute_negation(translator, instruction);
        break;
    default:
        if (opcode >= LLVMTrunc && opcode <= LLVMBitCast)
            compute_cast(translator, instruction, opcode);
        else
            compute_arithmetic(translator, instruction, opcode);
    }
}
