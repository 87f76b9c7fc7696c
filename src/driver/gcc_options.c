#include "driver/gcc_options.h"

#include "driver/frontend.h"
#include "driver/probe.h"
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"
#include "support/string_match.h"

#include <string.h>

typedef enum : unsigned char {
    RULE_REPLACE,
    RULE_NEEDS_GCC,  // clang accepts the option, but does not implement it
    RULE_BIT_FIELDS, // the same, but only a file with bit-fields is affected
    RULE_GCC_OUTPUT, // a side output that only gcc can write
    RULE_STACK_USAGE,
} RuleKind;

typedef struct {
    const char *pattern; // matches the whole option
    RuleKind kind;
    const char *replacement; // options separated by spaces
} OptionRule;

static const OptionRule rules[] = {
    {"-Ofast", RULE_REPLACE, "-O3 -ffast-math"},
    {"-O([4-9]|\\d\\d+)", RULE_REPLACE, "-O3"},
    {"-fsingle-precision-constant", RULE_REPLACE, "-Xclang -cl-single-precision-constant"},
    {"-fno-tree-loop-distribute-patterns", RULE_REPLACE,
     "-fno-builtin-memset -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-strlen"},
    {"-ffloat-store", RULE_REPLACE, "-ffp-contract=off -fexcess-precision=standard"},
    {"-fno-hosted", RULE_REPLACE, "-ffreestanding"},
    {"-fno-freestanding", RULE_REPLACE, "-fhosted"},
    {"-mword-relocations", RULE_REPLACE, "-mno-movt"},
    {"-g(stabs|x?coff|vms)\\+?[1-3]?", RULE_REPLACE, "-g"},
    {"--param(=.*)?|-dump(base|base-ext|dir)|-msmall-data-limit=.*|-frandom-seed.*|"
     "-fcf-protection=check|-iplugindir=.*",
     RULE_REPLACE, ""},
    {"-f(non-call-exceptions|stack-check(=specific|=generic)?|no-implicit-(inline-)?templates|"
     "no-toplevel-reorder|no-unit-at-a-time|no-implement-inlines|abi-version=[1-9].*|"
     "no-extended-identifiers)|-mbig-endian|-imultilib|-imultiarch|-wrapper|-A.*",
     RULE_NEEDS_GCC, nullptr},
    {"-f(no-)?(unsigned|signed|strict-volatile)-bitfields", RULE_BIT_FIELDS, nullptr},
    {"-f(callgraph-info|dump-(tree|rtl|ipa|lang|ada|go|class|translation)|opt-info).*|-aux-info.*",
     RULE_GCC_OUTPUT, nullptr},
    {"-fstack-usage", RULE_STACK_USAGE, nullptr},
};

// Options that only tune the optimiser, permit an optimisation, or control diagnostics and debug
// information. Each is dropped if clang does not support it.
static const char *const neutral_patterns[] = {
    // Families of optimisation passes.
    "-f(no-)?(tree|ipa|ira|lra|sched|schedule|sel-sched|selective-scheduling|gcse|cse|loop|"
    "graphite|align|branch|btr|modulo-sched|reorder|unroll|unswitch|peel|peephole|inline|ssa|"
    "if-conversion|shrink-wrap|devirtualize|isolate-erroneous-paths|move-loop|vect|simd|rerun|"
    "argument|merge|var-tracking|optimize|split-(ivs|loops|paths|wide-types))([-=2].*)?",
    // Single passes.
    "-f(no-)?(aggressive-loop-optimizations|allocation-dce|allow-store-data-races|auto-inc-dec|"
    "avoid-store-forwarding|auto-profile-inlining|bit-tests|caller-saves|code-hoisting|"
    "combine-stack-adjustments|compare-elim|conserve-(stack|space)|cprop-registers|crossjumping|"
    "dce|defer-pop|delayed-branch|delete-dead-exceptions|dep-fusion|dse|early-inlining|"
    "expensive-optimizations|ext-dce|fold-(mem-offsets|simple-inlines)|force-addr|"
    "forward-propagate|function-cse|fuse-ops-with-volatile-access|guess-branch-probability|"
    "hoist-adjacent-loads|indirect-inlining|ivopts|late-combine-instructions|lifetime-dse|"
    "limit-function-alignment|live-range-shrinkage|malloc-dce|nothrow-opt|omit-frame-pointer|"
    "partial-inlining|predictive-commoning|prefetch-loop-arrays|printf-return-value|ree|regmove|"
    "rename-registers|reschedule-modulo-scheduled-loops|section-anchors|see|"
    "speculatively-call-stored-functions|stdarg-opt|store-merging|strength-reduce|thread-jumps|"
    "tracer|unsafe-loop-optimizations|variable-expansion-in-unroller|version-loops-for-strides|vpt|"
    "web|zee|declone-ctor-dtor|default-inline|enforce-eh-specs|fp-int-builtin-inexact)(=.*)?",
    // Defaults, and permissions to optimise.
    "-f(toplevel-reorder|unit-at-a-time|stack-reuse=all|no-single-precision-constant|"
    "no-signaling-nans|no-float-store|no-short-double|no-keep-.*|stack-check=no|"
    "no-stack-(check|limit|usage|clash-protection)|"
    "no-non-call-exceptions|no-instrument-functions.*|no-harden.*|cf-protection=none|weak|"
    "no-strict-prototype|no-leading-underscore|(no-)?(bounds-check|gnu-unique|ident|plt|"
    "semantic-interposition|sync-libcalls|link-libatomic|multiflags|permissive))",
    "-f(no-(trapv|cf-protection|stack-protector-.*|callgraph-info|opt-info|random-seed|openacc|"
    "gnu-tm|strict-flex-arrays|unconstrained-commons)|(no-)?trampolines|sso-struct=native|"
    "zero-init-padding-bits=standard|(no-)?assume-sane-operators-new-delete)",
    // Extensions of the syntax: clang rejects a file that needs one.
    "-f(no-)?(concepts(-ts)?|cond-mismatch|contracts|coroutines|ext-numeric-literals|"
    "plan9-extensions|reflection|allow-parameterless-variadic-functions)",
    // Diagnostics, statistics and debug information.
    "-f(no-)?(diagnostics|analyzer|dump|dbg-cnt|compare-debug|checking|check-data-deps|debug|"
    "dwarf2|eliminate|emit-(class|struct)-debug|gnat-encodings|lang-info|large-source-files|"
    "max-errors|max-include-depth|message-length|(pre-ipa-|post-ipa-)?mem-report|time-report|"
    "report-bug|show-column|stats|tabstop|track-macro-expansion|pretty-templates|optional-diags|"
    "concepts-diagnostics-depth|constexpr-(cache-depth|loop-limit|ops-limit)|cyclomatic-complexity|"
    "canonical-system-headers|canon-prefix-map|working-directory|pch|record-gcc-switches|"
    "verbose-asm|profile|sanitize-(recover|trap|undefined-trap-on-error|address-use-after-scope))"
    "([-=].*)?|-g.*|-W.*|-pipe|-pass-exit-codes|-time|-Q",
    // Arm. The APCS frame and interworking options act only on A32 code, which Cortex-M lacks.
    "-m(no-)?(apcs(-frame)?|asm-syntax-unified|thumb-interwork|sched-prolog|slow-flash-data|"
    "fix-cortex-.*|fp16-format=(ieee|none)|neon-for-64bits|print-tune-info|restrict-it|"
    "vectorize-with-neon-.*|verbose-cost-dump)|-mno-(long-calls|poke-function-name)",
    // RISC-V and AVR.
    "-m(no-)?(branch-cost=.*|explicit-relocs|plt|relax|riscv-attribute|shorten-memrefs|"
    "align-data=(natural|xlen|abi|compat)|accumulate-args|call-prologues|deb|log=.*|order[12]|"
    "pmem-wrap-around|rmw|short-calls|strict-X|tiny-stack|little-endian)|-mno-interrupts|-mf?div",
    // x86.
    "-m(no-)?(8bit-idiv|accumulate-outgoing-args|align-(functions|jumps|loops|stringops).*|"
    "avx256-split-.*|call-ms2sysv-xlogues|dispatch-scheduler|dump-tune-features|fancy-math-387|"
    "force-drap|gather|scatter|glibc|ieee-fp|inline-.*stringops.*|mem(cpy|set)-strategy=.*|"
    "(move|store)-max=.*|noreturn-no-callee-saved-registers|partial-vector-fp-math|prefer-avx128|"
    "push-args|relax-cmpxchg-loop|sse2avx|stringop-strategy=.*|stv|tune-ctrl=.*|"
    "unroll-only-small-loops|veclibabi=.*)",
};

// Both compilers have these, so they are not probed.
#define COMMON_PATTERN                                                                             \
    "-([DUIiWOMXB].*|[cSEw]|g[0-3]?|std=.*|.*-prefix-map=.*|-?print-.*|###|"                       \
    "dump(version|machine|fullversion|specs)|emit-llvm|fsyntax-only)"

static bool matches(const char *pattern, const char *option) {
    g_autofree char *whole = g_strdup_printf("^(?:%s)$", pattern);
    return g_regex_match_simple(whole, option, G_REGEX_RAW, 0);
}

static const OptionRule *find_rule(const char *option) {
    for (size_t i = 0; !strchr("DUIW", option[1]) && i < G_N_ELEMENTS(rules); i++)
        if (matches(rules[i].pattern, option))
            return &rules[i];
    return nullptr;
}

bool gcc_options_is_neutral(const char *option) {
    bool is_neutral = false;
    for (size_t i = 0; !is_neutral && i < G_N_ELEMENTS(neutral_patterns); i++)
        is_neutral = matches(neutral_patterns[i], option);
    return is_neutral && !find_rule(option);
}

static GPtrArray *new_gcc_command(const DriverOptions *options) {
    return options->cross ? cross_gcc(options->cross) : command_new("cc");
}

static GHashTable *find_unsupported_by_gcc(const DriverOptions *options,
                                           const GPtrArray *candidates) {
    g_autoptr(GPtrArray) gcc = new_gcc_command(options);
    COMMAND_ADD(gcc, "-E", "-xc", "/dev/null");
    return probe_find_unsupported(gcc, candidates);
}

GPtrArray *gcc_options_new_command(const DriverOptions *options) {
    // A build system that took nostack for clang may have chosen warnings that gcc lacks.
    g_autoptr(GPtrArray) optional = g_ptr_array_new();
    EACH (DriverOption *, option, options->compile_options)
        if (STARTS_WITH(option->name, "-W", "-f", "-g", "-Q") &&
            !matches("-W(error|[ap],.*)", option->name) &&
            (gcc_options_is_neutral(option->name) ||
             matches("-f.*color-diagnostics|-Qunused-arguments", option->name)))
            g_ptr_array_add(optional, (char *)option->name);
    g_autoptr(GHashTable) unsupported = find_unsupported_by_gcc(options, optional);
    GPtrArray *gcc = new_gcc_command(options);
    EACH (DriverOption *, option, options->compile_options)
        if (!g_hash_table_contains(unsupported, option->name) &&
            !g_str_equal(option->name, "-pipe"))
            COMMAND_ADD(gcc, g_str_equal(option->name, "-Oz") ? "-Os" : option->name,
                        option->value);
    return gcc;
}

static void require_gcc(DriverOptions *options, const char *option) {
    if (!options->cross)
        diag_fatal(EXIT_USAGE,
                   "'%s' is not supported: it can change the program's behaviour, and clang has no "
                   "equivalent. Compile the files that need it with gcc",
                   option);
    if (!options->gcc_only_option)
        options->gcc_only_option = option;
}

// A listing is a side output. On a board, gcc's assembler takes the other options.
static void translate_assembler_options(DriverOptions *options, const char *list) {
    g_auto(GStrv) parts = g_strsplit(list, ",", -1);
    for (char **part = parts; *part; part++) {
        const char *path = strchr(*part, '=');
        if (matches("-a[cdghlmns]*(=.*)?", *part))
            options->listing_path = path ? arena_printf(options->arena, "%s", path + 1)
                                    : options->listing_path ? options->listing_path
                                                            : "-";
        else if (!options->cross)
            g_ptr_array_add(options->flags, arena_printf(options->arena, "-Wa,%s", *part));
        else if (matches("--?defsym.*", *part))
            options->defines_assembler_symbols = true;
    }
}

static void apply_rule(DriverOptions *options, const OptionRule *rule, const char *option) {
    switch (rule->kind) {
    case RULE_REPLACE:
        char **parts = g_strsplit(rule->replacement, " ", -1);
        arena_adopt(options->arena, parts, (GDestroyNotify)g_strfreev);
        for (char **part = parts; *part; part++)
            g_ptr_array_add(options->flags, *part);
        break;
    case RULE_NEEDS_GCC:
        require_gcc(options, option);
        break;
    case RULE_BIT_FIELDS:
        if (strstr(option, "volatile"))
            options->volatile_bit_field_option = option;
        else
            options->has_unsigned_bit_fields =
                IS_ONE_OF(option, "-funsigned-bitfields", "-fno-signed-bitfields");
        break;
    case RULE_GCC_OUTPUT:
        options->has_gcc_side_outputs = true;
        break;
    case RULE_STACK_USAGE:
        options->writes_stack_usage = true;
        break;
    }
}

// Removes the flags that clang does not support, but for those that gcc rejects too: clang reports
// them when it compiles.
static void remove_unsupported_flags(DriverOptions *options) {
    g_autoptr(GPtrArray) candidates = g_ptr_array_new(), significant = g_ptr_array_new();
    g_autoptr(GPtrArray) clang = frontend_new_clang_command(options);
    frontend_remove_flag(clang, "-Qunused-arguments");
    COMMAND_ADD(clang, "-###", "-c", "-xc", "/dev/null", "-xc++", "/dev/null");
    for (guint i = 0; i < options->flags->len; i++) {
        char **flag = (char **)options->flags->pdata + i;
        if (g_str_equal(*flag, "-target"))
            COMMAND_ADD(clang, flag[0], flag[1]);
        if (options_takes_value(*flag))
            i++;
        else if (!strchr("DUIW", (*flag)[1]) && !matches(COMMON_PATTERN, *flag))
            g_ptr_array_add(candidates, *flag);
    }
    g_autoptr(GHashTable) unsupported = probe_find_unsupported(clang, candidates);
    EACH (char *, flag, candidates) {
        if (!g_hash_table_contains(unsupported, flag))
            continue;
        g_ptr_array_add(significant, flag);
        if (gcc_options_is_neutral(flag))
            g_ptr_array_remove(options->flags, array_pop(significant));
    }
    g_autoptr(GHashTable) unknown = find_unsupported_by_gcc(options, significant);
    EACH (char *, flag, significant)
        if (!g_hash_table_contains(unknown, flag)) {
            require_gcc(options, flag);
            g_ptr_array_remove(options->flags, flag);
        }
}

void gcc_options_translate(DriverOptions *options) {
    // Firmware is sized for gcc's -Os, to which clang's -Oz is nearer than its own -Os.
    if (options->cross && options->level == 's')
        options->level = 'z';
    EACH (DriverOption *, option, options->compile_options) {
        const OptionRule *rule = find_rule(option->name);
        if (rule) {
            apply_rule(options, rule, option->name);
        } else if (options->cross && g_str_equal(option->name, "-Os")) {
            g_ptr_array_add(options->flags, "-Oz");
        } else if (g_str_has_prefix(option->name, "-Wa,")) {
            translate_assembler_options(options, option->name + strlen("-Wa,"));
        } else if (g_str_equal(option->name, "-Xassembler")) {
            translate_assembler_options(options, option->value);
        } else if (!options->cross || !cross_selects_processor(option->name)) {
            g_ptr_array_add(options->flags, (char *)option->name);
            if (option->value)
                g_ptr_array_add(options->flags, (char *)option->value);
        }
    }
    remove_unsupported_flags(options);
}
