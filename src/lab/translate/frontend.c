// Gets a program as unoptimised IR, so that every call in the source is still there.
#include "driver/frontend.h"
#include "frontend/algol/algol.h"
#include "lab/translate/internal.h"
#include "support/diag.h"
#include "support/process.h"

Ir *lab_compile_source(const char *path, char **options) {
    g_autofree char *headers = share_get_path("runtime/language/lab");
    const char *bitcode = scratch_get_path("lab.bc");
    g_autoptr(GPtrArray) command = frontend_new_clang_command(&(DriverOptions){});
    // This target passes every struct plainly, so that a call in the IR is the call in the source.
    COMMAND_ADD(command, "--target=wasm32", "-O0", "-fno-builtin", "-ffp-contract=off");
    COMMAND_ADD(command, "-g", "-fdebug-compilation-dir=.", "-fno-discard-value-names");
    COMMAND_ADD(command, "-nostdlibinc", "-isystem", headers, "-D__NOSTACK_LAB__");
    // A format that does not match would print other things here than natively.
    COMMAND_ADD(command, "-Werror=format", "-Wno-format-extra-args", "-Wno-format-security",
                "-Wno-format-zero-length");
    COMMAND_ADD(command, "-c", "-emit-llvm", "-o", bitcode);
    command_add_arguments(command, (const char *const *)options);
    g_autofree char *lower = g_ascii_strdown(path, -1);
    if (g_str_has_suffix(lower, ".a60"))
        algol_add_source(command, path);
    else
        COMMAND_ADD(command, "-xc", "--", path);
    if (process_run(command))
        exit(EXIT_REJECTED);
    return ir_read(bitcode);
}
