#include "frontend/fortran/fortran.h"

#include "frontend/fortran/internal.h"
#include "ir/debug.h"
#include "ir/unit.h"
#include "support/diag.h"
#include "support/process.h"

#include <llvm/Config/llvm-config.h>

#define LLVM_VERSION G_STRINGIFY(LLVM_VERSION_MAJOR)
#define FLANG "flang-" LLVM_VERSION
#define RUNTIME                                                                                    \
    "-L/usr/lib/llvm-" LLVM_VERSION "/lib/clang/" LLVM_VERSION "/lib/" LLVM_HOST_TRIPLE,           \
        "-lflang_rt.runtime"

static void require_flang(void) {
    process_require(FLANG, "flang-" LLVM_VERSION);
}

bool fortran_owns_option(const char *option) {
    return g_regex_match_simple("^-(J|(no)?cpp$|std=(f\\d|legacy)|f(fixed|free)-(form|line)|"
                                "f(default-(real|integer|double)|implicit-none|backslash|convert=|"
                                "no-automatic))",
                                option, 0, 0);
}

// flang takes every standard's programs, and lines of any length in free form, without being told.
static void add_flags(GPtrArray *flang, const GPtrArray *flags) {
    bool is_value = false;
    EACH (const char *, flag, flags) {
        if (is_value ||
            g_regex_match_simple("^-([IDU]|O[0-3]$|w$|march=|f(PIC|pic)$)", flag, 0, 0) ||
            (fortran_owns_option(flag) && !g_regex_match_simple("^-(std|ffree-line)", flag, 0, 0)))
            COMMAND_ADD(flang, flag);
        is_value = g_regex_match_simple("^-[IDUJ]$", flag, 0, 0);
    }
}

// flang gives every main program one name, and keeps the source's nowhere.
static void name_main_program(Ir *ir, const char *path) {
    IrValue program = LLVMGetNamedFunction(ir->module, "_QQmain");
    g_autofree char *text = nullptr;
    if (!program || !g_file_get_contents(path, &text, nullptr, nullptr))
        return;
    g_autoptr(GRegex) statement =
        g_regex_new("^[ \\t]*program[ \\t]+(\\w+)",
                    G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    g_autofree char *found =
        g_regex_match(statement, text, 0, &match) ? g_match_info_fetch(match, 1) : nullptr;
    g_autofree char *name = g_ascii_strdown(found ? found : "program", -1);
    debug_set_function_name(ir, program, name);
}

// A plain STOP prints nothing under gfortran.
static void silence_stops(Ir *ir) {
    enum {
        CODE,
        IS_ERROR,
        QUIET
    };
    g_autoptr(GPtrArray) stops = ir_list_calls_to(ir, "_FortranAStopStatement");
    EACH (IrValue, stop, stops)
        if (LLVMIsNull(LLVMGetOperand(stop, CODE)) && LLVMIsNull(LLVMGetOperand(stop, IS_ERROR)))
            LLVMSetOperand(stop, QUIET, LLVMConstAllOnes(ir->bit));
}

// flang runs at once, since a later file may use a module of this one.
void fortran_add_source(GPtrArray *command, const char *path, const GPtrArray *flags,
                        const char *unit) {
    require_flang();
    const char *bitcode = scratch_make_path_like(path, ".bc");
    g_autoptr(GPtrArray) flang = command_new(FLANG);
    add_flags(flang, flags);
    COMMAND_ADD(flang, "-g", "-c", "-emit-llvm", "-o", bitcode, path);
    if (process_run(flang))
        exit(EXIT_REJECTED);

    g_autoptr(Ir) ir = ir_read(bitcode);
    name_main_program(ir, path);
    silence_stops(ir);
    lists_follow_gfortran(ir);
    closures_replace_trampolines(ir);
    EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function))
            ir_set_string_attribute(function, UNIT_ATTRIBUTE, unit);
    ir_verify(ir, "replacing trampolines");
    ir_write(ir, bitcode, false);
    COMMAND_ADD(command, "-xir", bitcode);
}

// After _Q, a capital starts each lower-case part: Module, Submodule, Function, Block, Entity.
char *fortran_demangle_variable(const char *symbol) {
    if (g_str_has_prefix(symbol, "_Z") && strstr(symbol, "Fortran"))
        return nullptr;
    if (g_str_equal(symbol, "__BLNK__"))
        return g_strdup("//");
    if (g_regex_match_simple("^[a-z][a-z0-9_]*_$", symbol, 0, 0))
        return g_strdup_printf("/%.*s/", (int)strlen(symbol) - 1, symbol);
    if (!g_regex_match_simple("^_Q([MSFB][a-z0-9_]*)*E[a-z]", symbol, 0, 0))
        return g_strdup(symbol);
    GString *name = g_string_new(nullptr);
    for (const char *at = symbol + strlen("_Q"); *at; at++)
        if (!g_ascii_isupper(*at))
            g_string_append_c(name, *at);
        else if (name->len)
            g_string_append(name, "::");
    return g_string_free(name, false);
}

const char *const *fortran_get_libraries(void) {
    static const char *const arguments[] = {RUNTIME, "-lm", nullptr};
    require_flang();
    return arguments;
}
