// Turns a program back into assembly text.
#include "lab/assembly/assembly.h"
#include "lab/assembly/source.h"

#include <inttypes.h>

constexpr int VALUES_PER_LINE = 8;

static void append_value(GString *text, const char *name, int64_t offset) {
    if (name)
        g_string_append(text, name);
    if (offset || !name)
        g_string_append_printf(text, name ? "%+" PRId64 : "%" PRId64, offset);
}

static void append_symbolic(GString *text, AsmTerm value) {
    append_value(text, value.symbol ? value.symbol->name : nullptr, value.offset);
}

char *listing_format_instruction(IsaOperation operation, IsaMode mode, int width, AsmTerm operand) {
    GString *text = g_string_new(isa_get_mnemonic(operation));
    g_string_append(text, isa_get_suffix(operation, width));
    if (isa_get_operand_use(operation) == TAKES_NOTHING && operation != OP_HALT)
        return g_string_free(text, false);
    g_string_append(text, mode == MODE_DIRECT ? " " : mode == MODE_IMMEDIATE ? " #" : " [");
    if (mode >= MODE_SP)
        append_value(text, isa_get_base_name(mode), assembly_evaluate_term(operand));
    else
        append_symbolic(text, operand);
    if (mode >= MODE_INDIRECT)
        g_string_append_c(text, ']');
    return g_string_free(text, false);
}

char *listing_disassemble(const Assembly *assembly, const AsmStatement *original, int64_t opcode,
                          int64_t operand) {
    IsaOpcode decoded = isa_decode(opcode);
    if (decoded.operation == OP_CELL || (original && original->operation == OP_CELL))
        return g_strdup_printf("cell %" PRId64, opcode);
    AsmTerm value = {nullptr, operand};
    int64_t assembled = original ? assembly_evaluate_term(original->operand) : 0;
    if (original && (assembly->bits == 32 ? (int32_t)assembled : assembled) == operand)
        value = original->operand;
    return listing_format_instruction(decoded.operation, decoded.mode, decoded.width, value);
}

static void write_datum(const AsmDatum *datum, FILE *out) {
    g_autoptr(GString) text = g_string_new(nullptr);
    if (datum->symbol->alias.symbol) {
        g_string_append(text, "= ");
        append_symbolic(text, datum->symbol->alias);
    } else {
        g_string_append_printf(text, "%d %s", datum->cells, datum->values->len ? "" : "0");
    }
    for (guint i = 0; i < datum->values->len; i++) {
        if (i)
            g_string_append(text, i % VALUES_PER_LINE ? ", " : ",\n            ");
        append_symbolic(text, g_array_index(datum->values, AsmTerm, i));
    }
    fprintf(out, "        %-23s %-15s ; %" PRId64 "%s%s\n", datum->symbol->name, text->str,
            datum->symbol->address, datum->comment ? "  " : "",
            datum->comment ? datum->comment : "");
}

static void write_statement(const AsmStatement *statement, FILE *out) {
    for (AsmSymbol *label = statement->labels; label; label = label->next_label)
        fprintf(out, "%s:\n", label->name);
    g_autofree char *text = listing_format_instruction(statement->operation, statement->mode,
                                                       statement->width, statement->operand);
    bool calling = statement->role == ROLE_CALLING;
    fprintf(out, "        %-39s ; %d%s%s%s\n", text, statement->address, calling ? " *" : "",
            statement->comment ? "  " : "", statement->comment ? statement->comment : "");
}

static void write_source_line(GHashTable *files, SourceLine source, FILE *out) {
    GPtrArray *lines = g_hash_table_lookup(files, source.file);
    if (!lines) {
        g_auto(GStrv) read = source_read_lines(source.file);
        lines = g_ptr_array_new_with_free_func(g_free);
        for (char **line = read; *line; line++)
            g_ptr_array_add(lines, g_strdup(g_strstrip(*line)));
        g_hash_table_insert(files, (char *)source.file, lines);
    }
    if (source.line <= (int)lines->len)
        fprintf(out, "    ;; %d: %.200s\n", source.line, (char *)lines->pdata[source.line - 1]);
}

void listing_write(const Assembly *assembly, FILE *out) {
    fprintf(out, ";; Each comment starts with the address%s.\n",
            assembly->compiled ? "; * marks an instruction that is spent on calling" : "");
    if (!assembly->course)
        fprintf(out, "bits: %d\nmemory: %d\n", assembly->bits, assembly->memory);
    if (assembly->data->len)
        fputs("\nsegment: data\n", out);
    for (guint i = 0; i < assembly->data->len; i++)
        write_datum(&g_array_index(assembly->data, AsmDatum, i), out);

    fputs("\nsegment: code\n", out);
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_ptr_array_unref);
    int shown = 0;
    for (guint i = 0; i < assembly->code->len; i++) {
        const AsmStatement *statement = &g_array_index(assembly->code, AsmStatement, i);
        if (assembly->compiled && statement->source.line && statement->source.line != shown)
            write_source_line(files, statement->source, out);
        shown = statement->source.line;
        write_statement(statement, out);
    }
}
