// Keeps the list of entries, and matches facts to functions.
#include "check/entries/vector_tables_internal.h"

#include <string.h>

static void add_entry(CheckEntries *entries, CheckEntry entry) {
    char *key = g_strdup_printf("%d %d %u", entry.kind, entry.vector, entry.function->index);
    if (g_hash_table_add(entries->listed, key))
        g_array_append_val(entries->all, entry);
}

void entries_add_handler(CheckEntries *entries, uint32_t address, int vector) {
    CodeFunction *function = program_get_function(entries->program, address);
    function->is_handler = true;
    if (!entries_find_fact(entries, FACT_UNUSED, function))
        add_entry(entries, (CheckEntry){ENTRY_INTERRUPT, function, vector, nullptr});
}

void entries_add_start(CheckEntries *entries, uint32_t address) {
    add_entry(entries, (CheckEntry){ENTRY_START, program_get_function(entries->program, address),
                                    NO_VECTOR, nullptr});
}

void entries_add_stack(CheckEntries *entries, uint32_t top, bool is_process) {
    g_array_append_val(entries->stack_tops, ((StackTop){top, is_process}));
}

void entries_add_unresolved_vectors(CheckEntries *entries, CodeFunction *function,
                                    uint32_t address) {
    if (!entries_has_fact(entries, FACT_INTERRUPT))
        g_array_append_val(entries->unresolved_vectors, ((CodeLocation){function, address}));
}

bool entries_has_fact(const CheckEntries *entries, FactKind kind) {
    for (size_t i = 0; i < facts_get_count(entries->facts); i++)
        if (facts_get(entries->facts, i)->kind == kind)
            return true;
    return false;
}

const Fact *entries_find_fact(const CheckEntries *entries, FactKind kind,
                              const CodeFunction *function) {
    const Image *image = entries->program->image;
    if (facts_get_count(entries->facts) == 0)
        return nullptr;
    const Fact *fact = facts_find(entries->facts, kind, function->name,
                                  function->symbol ? function->symbol->file : nullptr);
    for (size_t i = image_find_symbol_index(image, function->address);
         !fact && i < image->symbols->len; i++) {
        const ImageSymbol *alias = &g_array_index(image->symbols, ImageSymbol, i);
        // A weak alias names one use of a shared default handler, and says nothing of the others.
        if (alias->address != function->address)
            break;
        fact = alias->weak && function->is_handler
                   ? nullptr
                   : facts_find(entries->facts, kind, alias->name, alias->file);
    }
    return fact;
}

bool entries_find_named(const CheckEntries *entries, const char *written, GPtrArray *found) {
    CodeProgram *program = entries->program;
    size_t before = found->len;
    guint64 address;
    if (g_str_has_prefix(written, "0x") &&
        g_ascii_string_to_unsigned(written + 2, 16, 0, UINT32_MAX, &address, nullptr))
        g_ptr_array_add(found,
                        program_get_function(program, address & ~(uint32_t)program->isa->code_tag));
    for (size_t i = 0; i < program->image->symbols->len; i++) {
        const ImageSymbol *symbol = &g_array_index(program->image->symbols, ImageSymbol, i);
        // A global symbol does not say which file it is from.
        const char *colon = symbol->file ? nullptr : strrchr(written, ':');
        if (symbol->kind != SYMBOL_OBJECT &&
            facts_name_matches(colon ? colon + 1 : written, symbol->name, symbol->file) &&
            !strstr(symbol->name, ".cold") && program_is_code(program, symbol->address))
            g_ptr_array_add(found, program_get_function(program, symbol->address));
    }
    return found->len > before;
}

static void add_from_facts(CheckEntries *entries) {
    for (size_t i = 0; i < facts_get_count(entries->facts); i++) {
        const Fact *fact = facts_get(entries->facts, i);
        g_autoptr(GPtrArray) found = g_ptr_array_new();
        if ((fact->kind == FACT_INTERRUPT || fact->kind == FACT_TASK) &&
            !entries_find_named(entries, fact->function, found))
            g_ptr_array_add(entries->unknown_facts, (Fact *)fact);
        for (size_t j = 0; j < found->len; j++) {
            CodeFunction *function = found->pdata[j];
            if (fact->kind == FACT_TASK)
                add_entry(entries, (CheckEntry){ENTRY_TASK, function, NO_VECTOR, fact});
            else
                entries_add_handler(entries, function->address, NO_VECTOR);
        }
    }
}

void entries_init(CheckEntries *entries, CodeProgram *program, const Facts *facts) {
    *entries =
        (CheckEntries){.all = g_array_new(false, false, sizeof(CheckEntry)),
                       .unknown_facts = g_ptr_array_new(),
                       .stack_tops = g_array_new(false, false, sizeof(StackTop)),
                       .unresolved_vectors = g_array_new(false, false, sizeof(CodeLocation)),
                       .program = program,
                       .facts = facts,
                       .listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr)};
    if (program->isa->has_byte_registers)
        entries_read_avr_vectors(entries);
    else if (program->isa->architecture == ISA_THUMB)
        entries_read_cortex_m_vectors(entries);
    if (entries->all->len == 0 || g_array_index(entries->all, CheckEntry, 0).kind != ENTRY_START)
        entries_add_start(entries, program->image->entry & ~(uint32_t)program->isa->code_tag);
    add_from_facts(entries);
    entries->static_count = entries->all->len;
}

void entries_clear(CheckEntries *entries) {
    g_array_unref(entries->all);
    g_array_unref(entries->stack_tops);
    g_array_unref(entries->unresolved_vectors);
    g_ptr_array_unref(entries->unknown_facts);
    g_hash_table_unref(entries->listed);
}
