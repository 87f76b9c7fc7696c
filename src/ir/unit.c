#include "ir/unit.h"

#include <string.h>

const char *unit_format(Arena *arena, UnitOptions unit) {
    return arena_printf(arena, "%c%s%s%s", unit.level, unit.debug ? "g" : "",
                        unit.exceptions ? "x" : "", unit.saturates_constants ? "f" : "");
}

UnitOptions unit_get_options(const Ir *ir, IrValue function) {
    const char *text = ir_get_string_attribute(ir, function, UNIT_ATTRIBUTE);
    if (text)
        return (UnitOptions){text[0], strchr(text, 'g'), strchr(text, 'x'), strchr(text, 'f')};
    // Bitcode from clang itself says no more than this.
    if (ir_has_attribute(function, "optnone"))
        return (UnitOptions){.level = '0'};
    return (UnitOptions){.level = '2', .exceptions = LLVMHasPersonalityFn(function)};
}
