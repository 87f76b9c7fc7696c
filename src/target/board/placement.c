// Keeps code and data where the linker script puts them.
//
// A script may select sections by their file, for instance to run a flash driver from RAM. The
// whole program becomes one object, so such definitions move to sections of their own, and a copy
// of the script matches those at the same position.
#include "support/diag.h"
#include "support/process.h"
#include "target/board/internal.h"
#include "target/board/script.h"

#include <string.h>

#define PROGRAM_OBJECT "program.o"
#define USED_LIST "llvm.compiler.used"
#define METADATA_SECTION "llvm.metadata"
// LLVM makes a section with this prefix NOBITS, and no script matches it as .bss.
#define NOBITS_PREFIX ".llvm.linkonce.b"

static ScriptInput *find_first_match(const Cross *cross, const char *archive, const char *file,
                                     const char *section) {
    EACH (Script *, script, cross->scripts)
        EACH (ScriptInput *, input, script->inputs)
            if (script_matches(input, archive, file, section))
                return input;
    return nullptr;
}

static bool is_placed_by_name(const Cross *cross, const char *archive, const char *file) {
    EACH (Script *, script, cross->scripts)
        EACH (ScriptInput *, input, script->inputs)
            if (script_distinguishes_files(input, archive, file, PROGRAM_OBJECT))
                return true;
    return false;
}

static const char *get_default_section(IrValue global) {
    if (LLVMIsAFunction(global))
        return ".text";
    if (LLVMIsGlobalConstant(global))
        return ".rodata";
    return LLVMIsNull(LLVMGetInitializer(global)) ? ".bss" : ".data";
}

static bool has_section(IrValue global) {
    return LLVMGetSection(global) && *LLVMGetSection(global);
}

static const char *get_section_name(const Ir *ir, IrValue global) {
    if (has_section(global))
        return LLVMGetSection(global);
    if (LLVMGetLinkage(global) == LLVMCommonLinkage)
        return "COMMON";
    return arena_printf(ir->arena, "%s.%s", get_default_section(global), ir_get_name(global));
}

// Functions of one section can share an island, so their calls stay in that section too.
static void redirect_section(Cross *cross, ScriptInput *input, IrValue global) {
    if (!input->redirected_prefix)
        input->redirected_prefix =
            arena_printf(cross->arena, ".nostack.%u", cross->redirection_count++);
    const char *suffix = get_default_section(global);
    g_autofree char *name = g_strconcat(g_str_equal(suffix, ".bss") ? NOBITS_PREFIX : "",
                                        input->redirected_prefix, suffix, nullptr);
    if (LLVMGetLinkage(global) == LLVMCommonLinkage)
        LLVMSetLinkage(global, LLVMWeakAnyLinkage);
    LLVMSetSection(global, name);
}

// Whether a function runs from another memory than ordinary code. `input` is nullptr for an orphan
// section.
static bool runs_from_ram(const Cross *cross, const ScriptInput *input, const char *section) {
    const ScriptInput *text = find_first_match(cross, nullptr, PROGRAM_OBJECT, ".text");
    if (cross->processor == &processor_avr)
        return false;
    if (!input || !text)
        return !g_str_has_prefix(section, ".text");
    return g_strcmp0(input->region, text->region) ||
           (input->has_load_address && !text->has_load_address);
}

static void mark_used(Ir *ir, GPtrArray *globals) {
    IrValue old = LLVMGetNamedGlobal(ir->module, USED_LIST);
    for (unsigned i = 0; old && i < LLVMGetArrayLength2(LLVMGlobalGetValueType(old)); i++)
        g_ptr_array_add(globals, LLVMGetAggregateElement(LLVMGetInitializer(old), i));
    if (old)
        LLVMDeleteGlobal(old);
    EACH_INDEXED (IrValue, global, global_index, globals)
        globals->pdata[global_index] = LLVMConstPointerCast(global, ir->pointer);
    IrValue list = LLVMConstArray2(ir->pointer, (IrValue *)globals->pdata, globals->len);
    IrValue used = LLVMAddGlobal(ir->module, LLVMTypeOf(list), USED_LIST);
    LLVMSetInitializer(used, list);
    LLVMSetLinkage(used, LLVMAppendingLinkage);
    LLVMSetSection(used, METADATA_SECTION);
}

static GPtrArray *list_definitions(const Ir *ir) {
    GPtrArray *all = arena_new_list(ir->arena);
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            g_ptr_array_add(all, function);
    EACH_GLOBAL (global, ir)
        if (!LLVMIsDeclaration(global) && !LLVMIsThreadLocal(global) &&
            !g_str_has_prefix(ir_get_name(global), "llvm.") &&
            g_strcmp0(LLVMGetSection(global), METADATA_SECTION))
            g_ptr_array_add(all, global);
    return all;
}

void placement_apply(Cross *cross, Ir *ir, const char *archive, const char *file,
                     GPtrArray *ram_functions) {
    g_autoptr(GPtrArray) retained = g_ptr_array_new();
    bool may_redirect = is_placed_by_name(cross, archive, file);
    const GPtrArray *globals = list_definitions(ir);
    EACH (IrValue, global, globals) {
        bool is_function = LLVMIsAFunction(global);
        if (!may_redirect && !has_section(global))
            continue;
        const char *section = get_section_name(ir, global);
        ScriptInput *input = find_first_match(cross, archive, file, section);
        // A vector table or a version string has no use that the optimizer can see.
        if (input && has_section(global) &&
            (input->has_keep || (!cross->has_gc_sections && !is_function)))
            g_ptr_array_add(retained, global);
        if (input && input != find_first_match(cross, nullptr, PROGRAM_OBJECT, section))
            redirect_section(cross, input, global);
        if (!is_function || !has_section(global) || ir_has_attribute(global, "alwaysinline"))
            continue;
        // Inlining would take the code out of its section.
        ir_add_attribute(global, IR_FUNCTION, "noinline", 0);
        if (runs_from_ram(cross, input, section))
            g_ptr_array_add(ram_functions, global);
    }
    if (retained->len)
        mark_used(ir, retained);
}

// Returns the path of the copy, or nullptr if the script needs no change.
static const char *rewrite_script(const Cross *cross, const Script *script, unsigned index) {
    g_autoptr(GString) text = g_string_new("");
    size_t copied_length = 0;
    EACH (ScriptInput *, input, script->inputs) {
        if (!input->redirected_prefix)
            continue;
        g_string_append_len(text, script->text + copied_length,
                            (gssize)(input->offset - copied_length));
        g_string_append_printf(text, "%s*(%s.* " NOBITS_PREFIX "%s.*)%s ",
                               input->has_keep ? "KEEP(" : "", input->redirected_prefix,
                               input->redirected_prefix, input->has_keep ? ")" : "");
        copied_length = input->file.offset;
        g_string_append_len(text, script->text + input->offset,
                            (gssize)(copied_length - input->offset));
        // ld would open a file that is named with no wildcard, and find bitcode.
        if (!strpbrk(input->file.wildcard, "*?:"))
            g_string_append_c(text, '*');
    }
    if (!copied_length)
        return nullptr;
    g_string_append(text, script->text + copied_length);
    const char *path = scratch_get_path(arena_printf(cross->arena, "script-%u.ld", index));
    return scratch_write(path, text->str, text->len);
}

void placement_rewrite_scripts(const Cross *cross, GPtrArray *command) {
    EACH_INDEXED (Script *, script, script_index, cross->scripts) {
        const char *copy = rewrite_script(cross, script, script_index);
        if (!copy)
            continue;
        g_autofree char *name = g_regex_escape_string(script->name, -1);
        g_autofree char *pattern = g_strdup_printf("(?:^|,)(?:-T|--script=)?\\K%s(?=,|$)", name);
        g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, nullptr);
        guint match_count = 0;
        EACH_INDEXED (char *, argument, argument_index, command) {
            match_count += g_regex_match(regex, argument, 0, nullptr);
            command->pdata[argument_index] =
                g_regex_replace_literal(regex, argument, -1, 0, copy, 0, nullptr);
            g_free(argument);
        }
        if (!match_count)
            diag_fatal(EXIT_REJECTED, "'%s' places code by its file; give it with -T",
                       script->name);
    }
}
