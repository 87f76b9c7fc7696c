#include "driver/assembly.h"

#include "ir/debug.h"
#include "ir/unit.h"

#include <string.h>

// Any identifier but a mnemonic, a directive, an operand or a register with a sign before it.
#define IDENTIFIER_PATTERN                                                                         \
    "(?:^|[\\n;:])\\s*[\\w.]+(?![\\w.]*:)(*SKIP)(*FAIL)|(?<![\\w.%{])[A-Za-z_]\\w*"

GPtrArray *assembly_list_statements(const Ir *ir) {
    GPtrArray *statements = g_ptr_array_new();
    EACH_FUNCTION (function, ir)
        EACH_BLOCK (block, function)
            EACH_INSTRUCTION (call, block)
                if (ir_is_call(call) && LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
                    g_ptr_array_add(statements, call);
    return statements;
}

const char *assembly_get_template(const Ir *ir, IrValue statement) {
    size_t length;
    const char *text = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(statement), &length);
    return arena_printf(ir->arena, "%.*s", (int)length, text);
}

bool assembly_is_used(const Ir *ir) {
    size_t length;
    LLVMGetModuleInlineAsm(ir->module, &length);
    g_autoptr(GPtrArray) statements = assembly_list_statements(ir);
    EACH (IrValue, statement, statements)
        length += strlen(assembly_get_template(ir, statement));
    return length > 0;
}

bool assembly_add_names(const Ir *ir, GHashTable *names) {
    g_autoptr(GRegex) identifier = g_regex_new(IDENTIFIER_PATTERN, G_REGEX_RAW, 0, nullptr);
    g_autoptr(GPtrArray) statements = assembly_list_statements(ir);
    bool has_changed = false;
    EACH (IrValue, statement, statements) {
        if (unit_get_options(ir, ir_get_parent_function(statement)).level == UNIT_LIBRARY)
            continue;
        g_autoptr(GMatchInfo) match = nullptr;
        for (g_regex_match(identifier, assembly_get_template(ir, statement), 0, &match);
             g_match_info_matches(match); g_match_info_next(match, nullptr)) {
            g_autofree char *name = g_match_info_fetch(match, 0);
            IrValue global = LLVMGetNamedFunction(ir->module, name);
            global = global ? global : LLVMGetNamedGlobal(ir->module, name);
            if (!global || ir_is_local(global))
                has_changed |= g_hash_table_add(names, g_steal_pointer(&name));
        }
    }
    return has_changed;
}

void assembly_drop_offsets(Ir *ir) {
    g_autoptr(GPtrArray) statements = assembly_list_statements(ir);
    EACH (IrValue, statement, statements)
        LLVMSetMetadata(statement, ir_get_metadata_kind(ir, "srcloc"), nullptr);
}

// The back end quotes a line of the template, with its operands filled in or not.
static bool is_line_quoted(const char *line, const char *errors) {
    g_auto(GStrv) literals =
        g_regex_split_simple("\\$(?:\\{[^}]*\\}|\\d+|\\$)", line, G_REGEX_RAW, 0);
    g_autoptr(GString) pattern = g_string_new("(?:^|[|'])\\s*");
    for (char **literal = literals; *literal; literal++) {
        g_autofree char *escaped = g_regex_escape_string(*literal, -1);
        g_string_append_printf(pattern, "%s%s", literal == literals ? "" : ".+", escaped);
    }
    g_string_append(pattern, "\\s*'?$");
    return g_regex_match_simple(pattern->str, errors, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

// Other errors quote a constraint, or say only that the registers do not suffice.
static bool is_statement_quoted(const Ir *ir, IrValue statement, const char *errors) {
    g_auto(GStrv) lines = g_strsplit(assembly_get_template(ir, statement), "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_regex_match_simple("^\\s*[^$\\s]", *line, G_REGEX_RAW, 0) &&
            is_line_quoted(g_strstrip(*line), errors))
            return true;
    size_t length;
    const char *text = LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(statement), &length);
    g_auto(GStrv) constraints =
        g_strsplit_set(arena_printf(ir->arena, "%.*s", (int)length, text), ",=&*^", -1);
    for (char **constraint = constraints; *constraint; constraint++)
        if (strstr(errors, arena_printf(ir->arena, "constraint '%s'", *constraint)))
            return true;
    return LLVMGetNumArgOperands(statement) && strstr(errors, "assembly requires more registers");
}

GPtrArray *assembly_locate_errors(const Ir *ir, const char *errors) {
    GPtrArray *locations = g_ptr_array_new();
    g_autoptr(GPtrArray) statements = assembly_list_statements(ir);
    EACH (IrValue, statement, statements) {
        const char *location = debug_get_location(ir, statement);
        if (location && is_statement_quoted(ir, statement, errors) &&
            !g_ptr_array_find_with_equal_func(locations, location, g_str_equal, nullptr))
            g_ptr_array_add(locations, (char *)location);
    }
    return locations;
}
