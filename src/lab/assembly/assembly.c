// Builds a program for the machine, and gives its symbols their addresses.
#include "lab/assembly/assembly.h"

Assembly *assembly_new(void) {
    Assembly *assembly = g_new(Assembly, 1);
    *assembly = (Assembly){
        .code = g_array_new(false, true, sizeof(AsmStatement)),
        .data = g_array_new(false, true, sizeof(AsmDatum)),
        .globals = g_array_new(false, true, sizeof(AsmRegion)),
        .instances = g_ptr_array_new(),
        .symbols = g_hash_table_new(g_str_hash, g_str_equal),
        .bits = 64,
        .memory = COURSE_MEMORY,
    };
    for (IsaRegister which = REGISTER_SP; which < REGISTER_END; which++)
        assembly_get_register(assembly, which)->name = (char *)isa_get_register_name(which);
    return assembly;
}

AsmSymbol *assembly_intern_symbol(Assembly *assembly, const char *name) {
    AsmSymbol *symbol = g_hash_table_lookup(assembly->symbols, name);
    if (!symbol) {
        symbol = g_new0(AsmSymbol, 1);
        symbol->name = g_strdup(name);
        g_hash_table_insert(assembly->symbols, symbol->name, symbol);
    }
    return symbol;
}

AsmSymbol *assembly_new_symbol(Assembly *assembly, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *requested = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strcanon(requested, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.", '_');
    g_autoptr(GString) name = g_string_new(requested);
    for (int count = 2; g_hash_table_contains(assembly->symbols, name->str) ||
                        assembly_find_register(assembly, name->str) || !strcmp(name->str, "ACC");
         count++)
        g_string_printf(name, "%s.%d", requested, count);
    return assembly_intern_symbol(assembly, name->str);
}

AsmSymbol *assembly_get_register(Assembly *assembly, IsaRegister which) {
    return &assembly->registers[which - REGISTER_SP];
}

AsmSymbol *assembly_find_register(Assembly *assembly, const char *name) {
    for (IsaRegister which = REGISTER_SP; which <= REGISTER_A && g_ascii_isupper(*name); which++)
        if (g_strcmp0(isa_get_register_name(which), name) == 0)
            return assembly_get_register(assembly, which);
    return nullptr;
}

void assembly_add_label(Assembly *assembly, AsmSymbol *label) {
    label->defined = true;
    label->next_label = assembly->pending_labels;
    assembly->pending_labels = label;
}

AsmStatement *assembly_add(Assembly *assembly, AsmStatement statement) {
    statement.labels = g_steal_pointer(&assembly->pending_labels);
    statement.address = assembly->code_cells;
    for (AsmSymbol *label = statement.labels; label; label = label->next_label)
        label->address = statement.address;
    assembly->code_cells += statement.operation == OP_CELL ? 1 : 2;
    g_array_append_val(assembly->code, statement);
    return &g_array_index(assembly->code, AsmStatement, assembly->code->len - 1);
}

AsmDatum *assembly_reserve(Assembly *assembly, AsmSymbol *symbol, int cells) {
    symbol->defined = true;
    AsmDatum datum = {symbol, cells, g_array_new(false, true, sizeof(AsmTerm)), nullptr};
    g_array_append_val(assembly->data, datum);
    return &g_array_index(assembly->data, AsmDatum, assembly->data->len - 1);
}

void assembly_add_alias(Assembly *assembly, AsmSymbol *symbol, AsmTerm cells) {
    symbol->alias = cells;
    assembly_reserve(assembly, symbol, 0);
}

static void add_from_model(Assembly *assembly, AsmStatement model, IsaOperation operation,
                           AsmTerm operand) {
    model.operation = operation;
    model.mode = MODE_DIRECT;
    model.width = AS_WORD;
    model.operand = operand;
    assembly_add(assembly, model);
}

void assembly_move_stack(Assembly *assembly, AsmStatement model, int cells) {
    AsmTerm pointer = {assembly_get_register(assembly, REGISTER_SP), 0};
    add_from_model(assembly, model, OP_LOAD, (AsmTerm){nullptr, cells});
    model.comment = nullptr;
    model.marks = 0;
    add_from_model(assembly, model, OP_ADD, pointer);
    add_from_model(assembly, model, OP_STORE, pointer);
}

void assembly_push(Assembly *assembly, AsmStatement model, IsaWidth width) {
    model.operation = OP_STORE;
    model.mode = MODE_SP;
    model.width = width;
    model.operand = (AsmTerm){nullptr, 1 - isa_count_cells(width)};
    assembly_add(assembly, model);
    model.comment = nullptr;
    model.marks = 0;
    assembly_move_stack(assembly, model, -isa_count_cells(width));
}

int64_t assembly_assign_addresses(Assembly *assembly) {
    int64_t address = assembly->code_cells;
    for (IsaRegister which = REGISTER_SP; which < REGISTER_END; which++)
        assembly_get_register(assembly, which)->address = assembly->memory + which;
    // An alias follows what it names.
    for (guint i = 0; i < assembly->data->len; i++) {
        AsmDatum *datum = &g_array_index(assembly->data, AsmDatum, i);
        AsmSymbol *symbol = datum->symbol;
        symbol->address = symbol->alias.symbol ? assembly_evaluate_term(symbol->alias) : address;
        address += datum->cells;
    }
    assembly->data_cells = MIN(address - assembly->code_cells, MEMORY_LIMIT);
    return address;
}
