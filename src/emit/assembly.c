// Inline assembly, back in the form of GNU C.
#include "emit/internal.h"
#include "support/string_match.h"

#include <string.h>

// LLVM writes $0 and ${0:h} where GNU C has %0 and %h0.
static const char *translate_template(EmitWriter *writer, IrValue assembly) {
    size_t length;
    const char *original = LLVMGetInlineAsmAsmString(assembly, &length);
    g_autoptr(GString) text = g_string_new("");
    for (const char *at = original; at < original + length; at++) {
        bool is_escape = *at == '$';
        at += is_escape;
        if (!is_escape || *at == '$') {
            g_string_append(text, *at == '%' ? "%" : "");
            g_string_append_c(text, *at);
        } else if (g_str_has_prefix(at, "{:uid}")) {
            g_string_append(text, "%=");
            at = strchr(at, '}');
        } else if (*at == '{') {
            const char *end = strchr(at, '}'), *colon = memchr(at, ':', end - at);
            g_string_append_printf(text, "%%%.*s%.*s", colon ? (int)(end - colon - 1) : 0,
                                   colon ? colon + 1 : "", (int)((colon ? colon : end) - at - 1),
                                   at + 1);
            at = end;
        } else if (g_ascii_isdigit(*at)) {
            g_string_append_printf(text, "%%%c", *at);
        } else {
            g_string_append_c(text, *at == '(' ? '{' : *at == ')' ? '}' : *at);
        }
    }
    return constant_format_string(writer, text->str, text->len);
}

static void add_constraint(GString *list, const char *constraint, const char *operand) {
    g_string_append_printf(list, "%s\"%s\"", list->len ? ", " : " ", constraint);
    if (operand)
        g_string_append_printf(list, "(%s)", operand);
}

// clang adds these to all assembly for x86, as gcc does without saying so.
static bool is_implied(const char *clobber) {
    return IS_ONE_OF(clobber, "dirflag", "fpsr", "flags");
}

static const char *format_operand(EmitWriter *writer, IrValue call, unsigned number,
                                  bool is_memory) {
    IrValue value = LLVMGetOperand(call, number);
    if (is_memory)
        return TEXT(writer, "*(volatile char *)%s", express_operand(writer, value));
    return TEXT(writer, "(%s)%s", type_get_name(writer, LLVMTypeOf(value)),
                express_operand(writer, value));
}

void assembly_write(EmitWriter *writer, IrValue call, const char *labels) {
    if (!emit_allows_assembly(writer, "inline assembly"))
        return;
    IrValue assembly = LLVMGetCalledValue(call);
    size_t length;
    const char *text = LLVMGetInlineAsmConstraintString(assembly, &length);
    g_auto(GStrv) constraints = g_strsplit(TEXT(writer, "%.*s", (int)length, text), ",", -1);
    g_autoptr(GString) outputs = g_string_new(""), inputs = g_string_new(""),
                       clobbers = g_string_new("");
    unsigned argument = 0, result = 0;
    bool touches_memory = false;
    for (char **at = constraints; *at; at++) {
        char *constraint = *at, *star = strchr(constraint, '*');
        if (*constraint == '~') {
            constraint[strlen(constraint) - 1] = 0;
            if (!is_implied(constraint + 2))
                add_constraint(clobbers, constraint + 2, nullptr);
            continue;
        }
        if (*constraint == '!')
            continue;
        if (strpbrk(constraint, "{^|"))
            emit_reject(writer, "assembly with the constraint '%s'", constraint);
        if (star)
            memmove(star, star + 1, strlen(star));
        touches_memory |= star != nullptr;
        if (star || *constraint != '=')
            add_constraint(*constraint == '=' ? outputs : inputs, constraint,
                           format_operand(writer, call, argument++, star));
        else if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMStructTypeKind)
            add_constraint(outputs, constraint,
                           TEXT(writer, "%s.m%u", statement_get_variable(writer, call), result++));
        else
            add_constraint(outputs, constraint, statement_get_variable(writer, call));
    }
    if (touches_memory)
        add_constraint(clobbers, "memory", nullptr);
    statement_printf(writer, "__asm__ volatile%s(%s :%s :%s :%s%s%s);", labels ? " goto" : "",
                     translate_template(writer, assembly), outputs->str, inputs->str, clobbers->str,
                     labels ? " :" : "", labels ? labels : "");
}
