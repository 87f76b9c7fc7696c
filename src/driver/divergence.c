#include "driver/divergence.h"

#include "driver/assembly.h"
#include "driver/bit_fields.h"
#include "driver/gcc_options.h"
#include "ir/build.h"
#include "ir/debug.h"
#include "support/string_match.h"

#include <string.h>

// A pragma that clang ignores, or a list of attributes in either syntax, outside string literals.
#define DIRECTIVE_PATTERN                                                                          \
    "(?<string>\"(?:[^\"\\\\\\n]++|\\\\.)*+\"|'(?:[^'\\\\\\n]|\\\\.)*+')(*SKIP)(*FAIL)|"           \
    "^#pragma\\s+(?:GCC\\s+(?=optimize|target)|(?=scalar_storage_order))(?<pragma>.*)|"            \
    "\\b__attribute(?:__)?\\s*\\(\\s*(?<list>\\((?:(?&string)|(?&list)|[^()\"]++)*+\\))|"          \
    "\\[\\[(?<standard>(?:(?&string)|[^]\"]++)*+)\\]\\]"
// One attribute of a list: its name without underscores, and its arguments.
#define ATTRIBUTE_PATTERN                                                                          \
    "(?:__)?(?<name>[A-Za-z]\\w*?)(?:__)?\\b\\s*"                                                  \
    "(?<arguments>\\((?:\"(?:[^\"\\\\]++|\\\\.)*+\"|(?&arguments)|[^()\"]++)*+\\))?"

// Arguments of `optimize` that restrict the optimiser, and are clang's options too.
#define RESTRICTION_PATTERN                                                                        \
    "^-(O0|f(wrapv|trapv|rounding-math|fp-contract=off|no-(strict-aliasing|strict-overflow|"       \
    "delete-null-pointer-checks|fast-math|finite-math-only|unsafe-math-optimizations|"             \
    "associative-math|stack-protector|builtin|jump-tables)))$"

static void add_reason(Arena *arena, Divergence *divergence, const char *name, bool has_flags) {
    if (!divergence->reason || (!has_flags && divergence->flags))
        divergence->reason = arena_printf(arena, "clang does not implement '%s'", name);
    if (!has_flags)
        divergence->flags = nullptr;
}

// "O0", "0", "-O0", "wrapv" and "-fwrapv" all name options.
static void inspect_optimize(Arena *arena, Divergence *divergence, const char *arguments) {
    g_auto(GStrv) names = g_strsplit_set(arguments, "\"(), \t\r\n", -1);
    for (char **name = names; *name; name++) {
        char *option = arena_printf(arena, "%s%s",
                                    **name == '-'             ? ""
                                    : **name == 'O'           ? "-"
                                    : g_ascii_isdigit(**name) ? "-O"
                                                              : "-f",
                                    *name);
        if (g_str_equal(option, "-fno-tree-loop-distribute-patterns"))
            option = "-fno-builtin";
        bool is_restriction = g_regex_match_simple(RESTRICTION_PATTERN, option, G_REGEX_RAW, 0);
        bool is_permission = STARTS_WITH(option, "-O", "-ffast-math", "-fstrict-aliasing") ||
                             g_regex_match_simple("-math|-zeros$", option, G_REGEX_RAW, 0);
        if (!is_restriction && (!**name || is_permission || gcc_options_is_neutral(option)))
            continue;
        add_reason(arena, divergence, arena_printf(arena, "optimize(\"%s\")", *name),
                   is_restriction);
        if (divergence->flags)
            g_ptr_array_add(divergence->flags, option);
    }
}

static void inspect_attributes(Arena *arena, Divergence *divergence, const GRegex *attribute,
                               const char *list) {
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(attribute, list, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_autofree char *name = g_match_info_fetch_named(match, "name");
        g_autofree char *arguments = g_match_info_fetch_named(match, "arguments");
        if (g_str_equal(name, "optimize") && arguments)
            inspect_optimize(arena, divergence, arguments);
        else if (IS_ONE_OF(name, "scalar_storage_order", "copy", "no_reorder", "noinit",
                           "persistent", "stack_protect", "symver", "hardbool", "strub", "isr",
                           "io", "io_low", "address", "absdata"))
            add_reason(arena, divergence, name, false);
    }
}

static void inspect_pragma(Arena *arena, Divergence *divergence, const char *pragma) {
    if (g_str_has_prefix(pragma, "optimize"))
        inspect_optimize(arena, divergence, pragma + strlen("optimize"));
    else if (g_str_has_prefix(pragma, "target"))
        add_reason(arena, divergence, "#pragma GCC target", true);
    else
        add_reason(arena, divergence, "#pragma scalar_storage_order", false);
}

Divergence divergence_find_in_source(Arena *arena, const char *text) {
    Divergence divergence = {.flags = arena_new_list(arena)};
    g_autoptr(GRegex) directive = g_regex_new(
        DIRECTIVE_PATTERN, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, nullptr);
    g_autoptr(GRegex) attribute = g_regex_new(ATTRIBUTE_PATTERN, G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(directive, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_autofree char *whole = g_match_info_fetch(match, 0);
        const char *group = *whole == '#' ? "pragma" : *whole == '[' ? "standard" : "list";
        g_autofree char *content = g_match_info_fetch_named(match, group);
        if (*whole == '#')
            inspect_pragma(arena, &divergence, content);
        else
            inspect_attributes(arena, &divergence, attribute, content);
    }
    return divergence;
}

// In the divided syntax that gcc assumes for Thumb-1, `add` and `mov` set the condition flags.
static bool depends_on_divided_syntax(const char *text) {
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS;
    return !g_regex_match_simple("\\.syntax\\s+unified", text, flags, 0) &&
           g_regex_match_simple("(^|[\\s;:])(add|mov)\\s", text, flags, 0) &&
           g_regex_match_simple("\\bb(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)\\b|\\bapsr",
                                text, flags, 0);
}

const char *divergence_find_in_module(const DriverOptions *options, const Ir *ir) {
    const char *reason = avr_find_divergence(ir);
    if (reason)
        return arena_printf(options->arena, "%s", reason);
    bool is_divided =
        g_regex_match_simple("^thumbv(6m|8m.base)", LLVMGetTarget(ir->module), 0, 0) &&
        !g_ptr_array_find_with_equal_func(options->user_options, "-masm-syntax-unified",
                                          g_str_equal, nullptr);
    g_autoptr(GPtrArray) statements = assembly_list_statements(ir);
    EACH (IrValue, statement, statements)
        if (is_divided && depends_on_divided_syntax(assembly_get_template(ir, statement)))
            return arena_printf(options->arena, "the assembly at %s is in divided syntax",
                                debug_get_location(ir, statement));
    if (options->defines_assembler_symbols && assembly_is_used(ir))
        return "LLVM's assembler does not take '--defsym'";
    return bit_fields_find_divergence(options, ir);
}

void divergence_keep_loops(Ir *ir) {
    unsigned loop_kind = ir_get_metadata_kind(ir, "llvm.loop");
    EACH_FUNCTION (function, ir)
        EACH_BLOCK (block, function) {
            IrValue branch = LLVMGetBasicBlockTerminator(block);
            if (!LLVMGetMetadata(branch, loop_kind))
                continue;
            ir_position_before(ir, branch);
            ir_build_named_call(ir, "llvm.sideeffect", ir->void_type, nullptr, 0);
        }
}
