// Reads the target, and the options of the program as a whole, from the module.
#include "ir/unit.h"
#include "support/diag.h"
#include "transform/prepare/prepare.h"

#include <string.h>

void prepare_settings(Ir *ir, Settings *settings) {
    const char *triple = LLVMGetTarget(ir->module);
    settings->target = target_find(triple);
    if (!settings->target)
        diag_fatal(EXIT_REJECTED,
                   "cannot compile for '%s'; the processors are x86-64, i386, AArch64, Cortex-M, "
                   "RV32 and AVR",
                   triple);
    settings->hosted = target_is_hosted(triple);
    if (settings->portable) {
        TargetAbi *portable = ARENA_NEW(ir->arena, TargetAbi, 1);
        *portable = target_make_portable(settings->target, ir->word_bytes);
        settings->target = portable;
    }

    static const char levels[] = {UNIT_LIBRARY, '0', '1', 'z', 's', '2', '3', 0};
    const char *level = levels + 1;
    bool exceptions = false;
    EACH_FUNCTION (function, ir) {
        if (LLVMIsDeclaration(function))
            continue;
        UnitOptions unit = unit_get_options(ir, function);
        level = MAX(level, strchr(levels, unit.level));
        settings->debug |= unit.debug;
        settings->sanitizes_addresses |= ir_has_attribute(function, "sanitize_address");
        exceptions |= unit.exceptions;
    }
    settings->level = *level;
    bool ends_threads = ir_uses_function(ir, "pthread_exit") ||
                        ir_uses_function(ir, "pthread_cancel") || ir_uses_function(ir, "thrd_exit");
    settings->native_unwinding =
        settings->hosted && (exceptions || (ends_threads && !settings->portable));
}
