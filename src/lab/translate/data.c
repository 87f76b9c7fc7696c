// Types, constants and addresses as the machine has them, and the global variables.
#include "lab/translate/internal.h"
#include "support/diag.h"

#include <stdlib.h>

constexpr int MAX_VARIABLE_CELLS = MEMORY_LIMIT / 4;
constexpr int COMMENT_BYTES = 60;

void translator_reject(const Translator *translator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    SourceLine source = translator->source;
    g_autofree char *location = source.line ? g_strdup_printf("%s:%d", source.file, source.line)
                                            : g_strdup(translator->unit->path);
    diag_error(location, "the lab cannot run %s", what);
    exit(EXIT_REJECTED);
}

IsaWidth data_get_width(const Translator *translator, IrType type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMPointerTypeKind:
        return AS_WORD;
    case LLVMDoubleTypeKind:
        return AS_DOUBLE;
    case LLVMFloatTypeKind:
        return AS_FLOAT;
    case LLVMIntegerTypeKind: {
        unsigned bits = LLVMGetIntTypeWidth(type);
        if (bits <= 64)
            return bits > 32 ? AS_LONG : AS_WORD;
        translator_reject(translator, "an integer of %u bits", bits);
    }
    case LLVMFP128TypeKind:
        translator_reject(translator, "long double; use double");
    default:
        translator_reject(translator, "a value of the type %s", LLVMPrintTypeToString(type));
    }
}

int data_count_cells(const Translator *translator, IrType type) {
    uint64_t cells = (ir_get_size(translator->ir, type) + CELL_BYTES - 1) / CELL_BYTES;
    if (cells > MAX_VARIABLE_CELLS)
        translator_reject(translator, "a variable of more than %d cells", MAX_VARIABLE_CELLS);
    return MAX(cells, 1);
}

LLVMOpcode data_get_opcode(IrValue value) {
    return LLVMIsAInstruction(value)    ? LLVMGetInstructionOpcode(value)
           : LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value)
                                        : 0;
}

LabVariable *data_new_variable(GPtrArray *list, const char *name, AsmRegionKind kind, int cells) {
    LabVariable *variable = g_new(LabVariable, 1);
    *variable =
        (LabVariable){.name = g_strdup(name), .kind = kind, .cells = cells, .index = list->len};
    g_ptr_array_add(list, variable);
    return variable;
}

bool data_accumulate_offset(const Translator *translator, IrValue address, int64_t *bytes,
                            GArray *variable_indices) {
    IrType type = LLVMGetGEPSourceElementType(address);
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
        IrValue index = LLVMGetOperand(address, i);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            unsigned field = LLVMConstIntGetZExtValue(index);
            *bytes += LLVMOffsetOfElement(translator->ir->layout, type, field);
            type = LLVMStructGetTypeAtIndex(type, field);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        int64_t stride = ir_get_size(translator->ir, type);
        if (LLVMIsAConstantInt(index))
            *bytes = (int32_t)(*bytes + (uint64_t)LLVMConstIntGetSExtValue(index) * stride);
        else if (variable_indices)
            ARRAY_ADD(variable_indices, ElementIndex, index, stride);
        else
            return false;
    }
    return true;
}

LabAddress data_locate(const Translator *translator, IrValue pointer) {
    LabAddress near = {.base = pointer}; // as far as folded instructions lead
    int64_t bytes = 0;
    for (;;) {
        LabVariable *variable = g_hash_table_lookup(translator->variables_by_pointer, pointer);
        if (variable)
            return (LabAddress){.variable = variable, .bytes = bytes};
        if (data_get_opcode(pointer) != LLVMGetElementPtr ||
            !data_accumulate_offset(translator, pointer, &bytes, nullptr))
            return near;
        bool follows = near.base == pointer && (LLVMIsAConstant(pointer) ||
                                                g_hash_table_contains(translator->folded, pointer));
        pointer = LLVMGetOperand(pointer, 0);
        if (follows)
            near = (LabAddress){.base = pointer, .bytes = bytes};
    }
}

bool data_get_immediate(const Translator *translator, IrValue value, LabOperand *operand) {
    *operand = operand_number(MODE_IMMEDIATE, 0);
    if (LLVMIsAConstantInt(value)) {
        bool bit = LLVMTypeOf(value) == translator->ir->bit;
        data_get_width(translator, LLVMTypeOf(value));
        operand->number = bit ? !LLVMIsNull(value) : LLVMConstIntGetSExtValue(value);
        return operand->number == (int32_t)operand->number;
    }
    if (LLVMIsAFunction(value)) {
        operand->kind = OPERAND_FUNCTION;
        if (!(operand->function = g_hash_table_lookup(translator->functions, value)))
            translator_reject(translator, "a pointer to '%s'", ir_get_name(value));
        return true;
    }
    if (!LLVMIsAConstant(value) || LLVMIsNull(value) || LLVMIsUndef(value))
        return LLVMIsAConstant(value);
    if (data_get_opcode(value) == LLVMIntToPtr && LLVMIsAConstantInt(LLVMGetOperand(value, 0))) {
        operand->number = isa_bytes_to_pointer(LLVMConstIntGetZExtValue(LLVMGetOperand(value, 0)));
        return true;
    }
    LabAddress location = data_locate(translator, value);
    if (LLVMIsAGlobalValue(location.base))
        translator_reject(translator, "'%s', which the program does not define",
                          ir_get_name(location.base));
    int64_t part = location.bytes & (CELL_BYTES - 1);
    *operand = operand_variable(location.variable,
                                (location.bytes - part) / CELL_BYTES + isa_bytes_to_pointer(part));
    operand->mode = MODE_IMMEDIATE;
    return location.variable;
}

static LabOperand *get_initial_cell(LabVariable *variable, uint64_t byte) {
    if (variable->initial->len <= byte / CELL_BYTES)
        g_array_set_size(variable->initial, byte / CELL_BYTES + 1);
    return &g_array_index(variable->initial, LabOperand, byte / CELL_BYTES);
}

static uint64_t get_constant_bits(const Translator *translator, IrValue constant) {
    if (LLVMIsAConstantInt(constant))
        return LLVMConstIntGetZExtValue(constant);
    unsigned bits = 8 * ir_get_size(translator->ir, LLVMTypeOf(constant));
    IrType integer = LLVMIntTypeInContext(translator->ir->context, bits);
    return LLVMConstIntGetZExtValue(LLVMConstBitCast(constant, integer));
}

static void initialise(Translator *translator, LabVariable *variable, IrValue constant,
                       uint64_t byte) {
    IrType type = LLVMTypeOf(constant);
    LabOperand pointer;
    if (LLVMIsNull(constant) || LLVMIsUndef(constant))
        return;
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            initialise(translator, variable, LLVMGetAggregateElement(constant, i),
                       byte + LLVMOffsetOfElement(translator->ir->layout, type, i));
    } else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        uint64_t stride = ir_get_size(translator->ir, LLVMGetElementType(type));
        for (uint64_t i = 0; i < LLVMGetArrayLength2(type); i++)
            initialise(translator, variable, LLVMGetAggregateElement(constant, i),
                       byte + i * stride);
    } else if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant)) {
        data_get_width(translator, type);
        uint64_t bits = get_constant_bits(translator, constant);
        for (uint64_t end = byte + ir_get_size(translator->ir, type); byte < end;
             byte++, bits >>= 8) {
            LabOperand *cell = get_initial_cell(variable, byte);
            cell->number = (int32_t)(cell->number | (bits & 0xFF) << byte % CELL_BYTES * 8);
        }
    } else if (ir_is_pointer(constant) && byte % CELL_BYTES == 0 &&
               data_get_immediate(translator, constant, &pointer)) {
        *get_initial_cell(variable, byte) = pointer;
    } else {
        translator_reject(translator, "the initial value of '%s'", variable->name);
    }
}

static LabVariable *new_global(Translator *translator, const char *name, AsmRegionKind kind,
                               IrType type) {
    LabVariable *variable = data_new_variable(translator->unit->globals, name, kind,
                                              data_count_cells(translator, type));
    variable->initial = ARRAY_OF(LabOperand);
    return variable;
}

LabVariable *data_intern_constant(Translator *translator, IrValue constant) {
    LabVariable *variable = g_hash_table_lookup(translator->constants, constant);
    if (variable)
        return variable;
    g_autofree char *name =
        g_strdup_printf("constant.%u", g_hash_table_size(translator->constants) + 1);
    variable = new_global(translator, name, REGION_CONSTANT, LLVMTypeOf(constant));
    initialise(translator, variable, constant, 0);
    LLVMBool inexact;
    bool real = LLVMIsAConstantFP(constant);
    variable->comment = real ? g_strdup_printf("%g", LLVMConstRealGetDouble(constant, &inexact))
                             : g_strdup_printf("%lld", LLVMConstIntGetSExtValue(constant));
    SourceType type = {.kind = real ? TYPE_REAL : TYPE_SIGNED,
                       .bytes = variable->cells * CELL_BYTES};
    variable->type = g_memdup2(&type, sizeof type);
    g_hash_table_insert(translator->constants, constant, variable);
    return variable;
}

static const char *quote_string(IrValue constant) {
    if (!LLVMIsAConstantDataSequential(constant) || !LLVMIsConstantString(constant))
        return nullptr;
    size_t length;
    const char *bytes = LLVMGetAsString(constant, &length);
    g_autofree char *start = g_strndup(bytes, MIN(length, COMMENT_BYTES));
    g_autofree char *escaped = g_strescape(start, nullptr);
    return g_strdup_printf("\"%s\"%s", escaped, length > COMMENT_BYTES + 1 ? "..." : "");
}

void data_declare_globals(Translator *translator) {
    int strings = 0;
    EACH_GLOBAL (global, translator->ir) {
        IrValue initial = LLVMGetInitializer(global);
        if (!initial)
            continue;
        translator->source = describe_line(global);
        const char *name = ir_get_name(global);
        if (g_str_equal(name, "llvm.global_ctors") || g_str_equal(name, "llvm.global_dtors"))
            translator_reject(translator, "functions that run before or after main");
        if (g_str_has_prefix(name, "llvm."))
            continue;
        g_autofree char *better = g_str_has_prefix(name, ".str")
                                      ? g_strdup_printf("string.%d", ++strings)
                                  : g_str_has_prefix(name, "__const.")
                                      ? g_strconcat("initial", strchr(name, '.'), nullptr)
                                      : g_strdup(name);
        AsmRegionKind kind =
            LLVMGetLinkage(global) == LLVMPrivateLinkage ? REGION_CONSTANT : REGION_GLOBAL;
        LabVariable *variable = new_global(translator, better, kind, LLVMTypeOf(initial));
        variable->comment = quote_string(initial);
        describe_global(translator, global, variable);
        g_hash_table_insert(translator->variables_by_pointer, global, variable);
    }
}

void data_initialise_globals(Translator *translator) {
    EACH_GLOBAL (global, translator->ir) {
        LabVariable *variable = g_hash_table_lookup(translator->variables_by_pointer, global);
        translator->source = describe_line(global);
        if (variable)
            initialise(translator, variable, LLVMGetInitializer(global), 0);
    }
}
