#include "emit/internal.h"
#include "ir/debug.h"
#include "support/diag.h"
#include "support/string_match.h"

#include <errno.h>
#include <llvm-c/Support.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// The platform's timer interrupt calls ns_tick.
static bool stays_visible(IrValue global, bool has_main, const GPtrArray *requested) {
    const char *name = ir_get_name(global);
    if (LLVMIsDeclaration(global) || IS_ONE_OF(name, "main", "ns_tick") ||
        g_ptr_array_find_with_equal_func((GPtrArray *)requested, name, g_str_equal, nullptr))
        return true;
    if (g_str_has_prefix(name, "ns_"))
        return g_str_has_prefix(name, "ns_fault");
    return !has_main || !LLVMIsAFunction(global) || !LLVMGetFirstUse(global);
}

void emit_prepare(Ir *ir, const Settings *settings, const GPtrArray *requested) {
    // Unrolled loops are hard to read, and a loop's closed form may need integers that C lacks.
    static const char *const options[] = {"nostack", "-unroll-runtime=false",
                                          "-unroll-allow-partial=false", "-replexitval=never"};
    LLVMParseCommandLineOptions(G_N_ELEMENTS(options), options, "");
    IrValue main = LLVMGetNamedFunction(ir->module, "main");
    EACH_FUNCTION (function, ir) {
        // Even at -O0, a variable that needs no memory becomes a variable of C.
        ir_remove_attribute(function, IR_FUNCTION, "optnone");
        ir_add_attribute(function, IR_FUNCTION, "noimplicitfloat", 0); // stops both vectorisers
        if (settings->is_part &&
            !stays_visible(function, main && !LLVMIsDeclaration(main), requested))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    EACH_GLOBAL (global, ir)
        if (settings->is_part && !stays_visible(global, false, requested))
            LLVMSetLinkage(global, LLVMInternalLinkage);
}

// Generated code has no source location, so errors use that of the nearest instruction with one.
static const char *get_location(const Ir *ir, IrValue subject) {
    const char *location = debug_get_location(ir, subject);
    if (LLVMIsAInstruction(subject))
        for (IrValue before = subject; before && !location;
             before = LLVMGetPreviousInstruction(before))
            location = debug_get_location(ir, before);
    else
        EACH_USE (use, subject)
            location = location ? location : debug_get_location(ir, LLVMGetUser(use));
    return location;
}

// Assembly outside any function has no position, so the source is searched for its text.
static const char *get_assembly_location(EmitWriter *writer) {
    size_t length;
    const char *text = LLVMGetModuleInlineAsm(writer->ir->module, &length);
    g_auto(GStrv) pieces = g_strsplit_set(length ? text : "", "\t\n\"\\", -1);
    const char *location = nullptr;
    for (char **fragment = pieces; *fragment && !location; fragment++)
        location = *g_strstrip(*fragment) ? debug_find_text(writer->ir, *fragment) : nullptr;
    return location;
}

static bool report_unsupported(EmitWriter *writer, const char *what) {
    IrValue subject = writer->subject;
    const char *location =
        subject ? get_location(writer->ir, subject) : get_assembly_location(writer);
    const char *owner = !subject ? nullptr
                        : LLVMIsAInstruction(subject)
                            ? debug_get_source_function_name(writer->ir, subject)
                            : ir_get_name(subject);
    char *message = TEXT(writer, "%s%s%s%s has no form in portable C", what, owner ? ", in '" : "",
                         owner ? owner : "", owner ? "'," : "");
    if (!g_hash_table_add(writer->errors, message))
        return false;
    diag_error(location, "%s", message);
    return true;
}

const char *emit_reject(EmitWriter *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    report_unsupported(writer, what);
    return "rejected";
}

bool emit_allows_assembly(EmitWriter *writer, const char *what) {
    if (!writer->keeps_assembly && report_unsupported(writer, what))
        diag_note(nullptr, "if gcc or clang will build the file, add --keep-asm");
    return writer->keeps_assembly;
}

static void check_symbols(EmitWriter *writer) {
    size_t length;
    const char *assembly = LLVMGetModuleInlineAsm(writer->ir->module, &length);
    // lld's LTO puts this directive on a first line, and only LLVM's assembler knows it.
    if (length && g_str_has_prefix(assembly, ".lto_discard")) {
        assembly = strchr(assembly, '\n') + 1;
        length = strlen(assembly);
    }
    if (length && emit_allows_assembly(writer, "assembly outside any function"))
        g_string_append_printf(writer->parts[PART_PROTOTYPES], "__asm__(%s);\n",
                               constant_format_string(writer, assembly, length));
    EACH_ALIAS (alias, writer->ir) {
        writer->subject = LLVMAliasGetAliasee(alias);
        if (!ir_is_local(alias))
            emit_reject(writer, "the alias '%s'", ir_get_name(alias));
    }
}

static void append_heading(EmitWriter *writer, GString *text) {
    unsigned word = writer->ir->word_bytes;
    g_string_append_printf(
        text,
        "// Written by nostack for a little-endian processor with %u-bit int and %u-bit pointers.\n"
        "#include <stdbool.h>\n"
        "#include <stddef.h>\n"
        "#include <stdint.h>\n"
        "%s"
        "_Static_assert(sizeof(int) == %u && sizeof(long) == %u && sizeof(char *) == %u &&\n"
        "               sizeof(void (*)(void)) == %u && -1 >> 1 == -1, \"made for other sizes\");\n"
        "#if !defined NS_LITTLE_ENDIAN && (!defined __BYTE_ORDER__ || __BYTE_ORDER__ != 1234)\n"
        "#error \"if the processor is little-endian, define NS_LITTLE_ENDIAN\"\n"
        "#endif\n"
        "#if defined __GNUC__ // these would speak of the source, which has been checked\n"
        "#pragma GCC diagnostic ignored \"-Wunused-variable\"\n"
        "#pragma GCC diagnostic ignored \"-Wmain\"\n"
        "#if defined __clang__ || __GNUC__ >= 6\n"
        "#pragma GCC diagnostic ignored \"-Wtautological-compare\"\n"
        "#endif\n"
        "#endif\n",
        writer->int_bits, 8 * word, writer->parts[PART_HEADERS]->str, writer->int_bits / 8,
        MAX(word, 4), word, word);
}

static void save_file(const GString *text, const char *path) {
    FILE *own = g_str_equal(path, "-") ? nullptr : fopen(path, "w");
    FILE *file = g_str_equal(path, "-") ? stdout : own;
    bool is_written = file && fwrite(text->str, 1, text->len, file) == text->len && !fflush(file);
    if ((own && fclose(own)) || !is_written)
        diag_fatal(EXIT_REJECTED, "cannot write '%s': %s", path, g_strerror(errno));
}

bool emit_c(Ir *ir, const Settings *settings, const char *runtime, bool keeps_assembly,
            const char *output) {
    simplify_module(ir, runtime);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) made = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) errors = g_hash_table_new(g_str_hash, g_str_equal);
    EmitWriter writer = {.ir = ir,
                         .settings = settings,
                         .keeps_assembly = keeps_assembly,
                         .is_for_speed = strchr("23", settings->level),
                         .int_bits = LLVMGetIntTypeWidth(ir->integer),
                         .names = arena_new_table(ir->arena),
                         .taken = taken,
                         .made = made,
                         .layouts = arena_new_table(ir->arena),
                         .errors = errors};
    for (EmitSection part = 0; part < PART_COUNT; part++)
        writer.parts[part] = g_string_new("");
    check_symbols(&writer);
    names_assign_globals(&writer);
    functions_declare(&writer);
    data_write(&writer);
    functions_define(&writer);

    g_autoptr(GString) text = g_string_new("");
    append_heading(&writer, text);
    for (EmitSection part = 0; part < PART_COUNT; part++) {
        if (part != PART_HEADERS && writer.parts[part]->len)
            g_string_append_printf(text, "\n%s", writer.parts[part]->str);
        g_string_free(writer.parts[part], TRUE);
    }
    if (!g_hash_table_size(errors))
        save_file(text, output);
    return !g_hash_table_size(errors);
}
