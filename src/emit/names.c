// Gives everything a name that C accepts, as close to the source's as is free.
#include "emit/internal.h"
#include "lower/lower.h"

#include <string.h>

// Keywords, what compilers predefine, and what the few headers that the file includes define.
static bool is_reserved(const char *name) {
    static const char keywords[] =
        " alignas alignof asm auto bool break case char const constexpr continue default do double"
        " else enum extern false float for goto if inline int long nullptr register restrict return"
        " short signed sizeof static static_assert struct switch thread_local true typedef typeof"
        " typeof_unqual union unsigned void volatile while linux unix i386 AVR NULL offsetof"
        " unreachable kill_dependency memcpy memmove memset setjmp longjmp jmp_buf sigsetjmp"
        " siglongjmp sigjmp_buf va_list va_start va_arg va_copy va_end ";
    g_autofree char *word = g_strconcat(" ", name, " ", nullptr);
    return strstr(keywords, word) || g_str_has_suffix(name, "_t") ||
           g_str_has_suffix(name, "_MAX") || g_str_has_suffix(name, "_MIN") ||
           g_str_has_suffix(name, "_WIDTH") || g_str_has_prefix(name, "NS_") ||
           g_str_has_prefix(name, "atomic_") || g_str_has_prefix(name, "memory_order");
}

static char *make_identifier(const char *hint) {
    GString *name = g_string_new("");
    for (const char *at = hint; *at; at++)
        if (g_ascii_isalnum(*at))
            g_string_append_c(name, *at);
        else if (name->len && name->str[name->len - 1] != '_')
            g_string_append_c(name, '_');
    if (name->len && name->str[name->len - 1] == '_')
        g_string_truncate(name, name->len - 1);
    if (!g_ascii_isalpha(name->str[0]))
        g_string_prepend_c(name, 'v');
    if (is_reserved(name->str))
        g_string_append_c(name, '_');
    return g_string_free(name, FALSE);
}

// A name in `scope` maps to the last number that was put after it.
static const char *claim_name(EmitWriter *writer, GHashTable *scope, GHashTable *other,
                              const char *hint) {
    char *stem = arena_adopt(writer->ir->arena, make_identifier(hint), g_free), *name = stem;
    guint number = MAX(GPOINTER_TO_UINT(g_hash_table_lookup(scope, stem)), 1);
    while (g_hash_table_contains(scope, name) || (other && g_hash_table_contains(other, name)))
        name = TEXT(writer, "%s%s%u", stem, stem[1] ? "_" : "", ++number);
    g_hash_table_insert(scope, name, GUINT_TO_POINTER(1));
    g_hash_table_insert(scope, stem, GUINT_TO_POINTER(number));
    return name;
}

const char *names_new_global(EmitWriter *writer, const char *hint) {
    return claim_name(writer, writer->taken, writer->body ? writer->body->taken : nullptr, hint);
}

const char *names_new_local(EmitWriter *writer, const char *hint) {
    return claim_name(writer, writer->body->taken, writer->taken, hint);
}

const char *names_get(const EmitWriter *writer, gconstpointer thing) {
    return g_hash_table_lookup(writer->names, thing);
}

// Only nostack's own names have a space. LLVM adds digits to one that is taken.
const char *names_get_stem(Arena *arena, IrValue value) {
    const char *name = ir_get_name(value);
    int length = (int)strlen(name);
    while (length && g_ascii_isdigit(name[length - 1]))
        length--;
    return strchr(name, ' ') ? arena_printf(arena, "%.*s", length, name) : nullptr;
}

const char *names_get_hint(EmitWriter *writer, IrValue value) {
    return names_get_stem(writer->ir->arena, value);
}

// The names of slots are macros, which a label must avoid.
const char *names_new_label(EmitWriter *writer, const char *hint) {
    return claim_name(writer, writer->body->labels, nullptr,
                      g_regex_match_simple("^_*at[_ ]", hint, 0, 0) ? TEXT(writer, "to %s", hint)
                                                                    : hint);
}

const char *names_get_label(EmitWriter *writer, IrBlock block) {
    if (!names_get(writer, block)) {
        const char *hint = names_get_hint(writer, LLVMBasicBlockAsValue(block));
        g_hash_table_insert(writer->names, block,
                            (char *)names_new_label(writer, hint ? hint : "L"));
    }
    return names_get(writer, block);
}

static bool is_slot(IrValue global) {
    return g_str_has_prefix(ir_get_name(global), SLOT_SYMBOL);
}

bool names_is_complex_helper(IrValue global) {
    return g_str_has_prefix(ir_get_name(global), "__") && LLVMIsDeclaration(global) &&
           g_regex_match_simple("^__(mul|div).c3$", ir_get_name(global), 0, 0);
}

// A program's own memcpy is renamed, since the helpers need the library's.
static bool keeps_name(IrValue global) {
    return !ir_is_local(global) && !is_slot(global) && !names_is_complex_helper(global) &&
           (LLVMIsDeclaration(global) || !call_get_library_helper(global));
}

static void keep_name(EmitWriter *writer, IrValue global) {
    const char *name = ir_get_name(global);
    char *symbol = TEXT(writer, "%s", name + (*name == '\1'));
    bool is_identifier = !g_ascii_isdigit(*symbol);
    for (const char *at = symbol; *at; at++)
        is_identifier &= g_ascii_isalnum(*at) || *at == '_' || *at == '$' || *at & 0x80;
    writer->subject = global;
    if (!is_identifier && !g_str_has_prefix(name, "llvm.") && !g_str_has_prefix(name, "ns."))
        emit_reject(writer, "the symbol '%s'", symbol);
    g_hash_table_insert(writer->taken, symbol, GUINT_TO_POINTER(1));
    g_hash_table_insert(writer->names, global, symbol);
}

static void name_slot(EmitWriter *writer, IrValue symbol) {
    char *rest;
    guint64 offset = g_ascii_strtoull(ir_get_name(symbol) + strlen(SLOT_SYMBOL), &rest, 10);
    const char *name = names_new_global(writer, TEXT(writer, "at%s", rest));
    g_hash_table_insert(writer->names, symbol, (char *)name);
    GString *slots = writer->parts[PART_SLOTS];
    if (!slots->len)
        g_string_append(slots, "// Where each variable that outlives a call lies in its area.\n");
    g_string_append_printf(slots, "#define %s %" G_GUINT64_FORMAT "\n", name, offset);
}

static void assign_name(EmitWriter *writer, IrValue global) {
    const char *name = ir_get_name(global);
    if (is_slot(global))
        name_slot(writer, global);
    else if (!keeps_name(global))
        g_hash_table_insert(
            writer->names, global,
            (char *)names_new_global(writer, g_str_has_prefix(name, ".str") ? "text" : name));
}

void names_assign_globals(EmitWriter *writer) {
    EACH_FUNCTION (function, writer->ir)
        if (keeps_name(function))
            keep_name(writer, function);
    EACH_GLOBAL (global, writer->ir)
        if (keeps_name(global))
            keep_name(writer, global);
    EACH_FUNCTION (function, writer->ir)
        assign_name(writer, function);
    EACH_GLOBAL (global, writer->ir)
        assign_name(writer, global);
}
