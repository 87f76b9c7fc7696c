// LLVM calls ceilf for the ceiling of a 32-bit value. avr-libc 2.0 has only ceil, whose double has
// 32 bits, and defines ceilf as a macro. So each such name becomes an alias of the one without `f`.
#include "support/string_match.h"
#include "target/avr/internal.h"

#include <string.h>

static void add_alias(Ir *ir, const char *name) {
    if (!IS_ONE_OF(name, "acos", "asin", "atan", "atan2", "cbrt", "ceil", "cosh", "exp", "floor",
                   "fma", "fmax", "fmin", "fmod", "frexp", "ldexp", "log", "log10", "lrint",
                   "lround", "pow", "round", "sinh", "sqrt", "tan", "tanh", "trunc"))
        return;
    IrValue definition = LLVMGetNamedFunction(ir->module, arena_printf(ir->arena, "%sf", name));
    if (definition && !LLVMIsDeclaration(definition))
        return;
    // A static function of the program may have the library's name.
    IrValue homonym = LLVMGetNamedFunction(ir->module, name);
    if (homonym && ir_is_local(homonym))
        ir_set_name(homonym, arena_printf(ir->arena, "%s.local", name));
    const char *line = arena_printf(ir->arena, ".set %sf, %s", name, name);
    LLVMAppendModuleInlineAsm(ir->module, line, strlen(line));
}

// The name of the double function that a declaration or an intrinsic such as llvm.ceil.f32 stands
// for.
static const char *get_double_name(const Ir *ir, const char *name) {
    if (!g_str_has_prefix(name, "llvm."))
        return g_str_has_suffix(name, "f")
                   ? arena_printf(ir->arena, "%.*s", (int)strlen(name) - 1, name)
                   : "";
    name += strlen("llvm.");
    return g_str_has_prefix(name, "minnum.") ? "fmin"
           : g_str_has_prefix(name, "maxnum.")
               ? "fmax"
               : arena_printf(ir->arena, "%.*s", (int)strcspn(name, "."), name);
}

void avr_alias_math_functions(Ir *ir) {
    bool has_remainder = false;
    EACH_FUNCTION (function, ir) {
        if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function))
            add_alias(ir, get_double_name(ir, ir_get_name(function)));
        EACH_BLOCK (block, function)
            EACH_INSTRUCTION (instruction, block)
                has_remainder |= LLVMGetInstructionOpcode(instruction) == LLVMFRem;
    }
    if (has_remainder)
        add_alias(ir, "fmod");
}
