#include "driver/backend.h"

#include "driver/assembly.h"
#include "driver/frontend.h"
#include "support/diag.h"
#include "support/process.h"
#include "support/string_match.h"

#include <string.h>

void backend_tune_for_host(GPtrArray *command, char level) {
    if (!strchr("123", level))
        return;
    // A few branches are predicted better than one jump through a table, and returns are switches.
    COMMAND_ADD(command, "-mllvm", "-min-jump-table-entries=8");
    // A short loop that lies across a cache line can take half as long again.
    COMMAND_ADD(command, "-mllvm", "-x86-experimental-pref-innermost-loop-alignment=5");
}

GPtrArray *backend_new_command(const DriverOptions *options, Ir *ir, char level) {
    const char *module = scratch_make_path_like("program", ".bc");
    if (options->cross)
        level = cross_prepare_for_backend(options->cross, ir, level);
    assembly_drop_offsets(ir);
    ir_write(ir, module, false);
    GPtrArray *command = frontend_new_clang_command(options);
    EACH (const char *, flag, options->flags)
        if (!STARTS_WITH(flag, "-fsanitize", "-save-temps") &&
            !IS_ONE_OF(flag, "-MD", "-MMD", "-Werror"))
            COMMAND_ADD(command, flag);
    if (!options->cross) {
        bool is_pic = LLVMGetModuleFlag(ir->module, "PIC Level", strlen("PIC Level"));
        COMMAND_ADD(command, is_pic ? "-fPIC" : "-fno-pic");
        backend_tune_for_host(command, level);
    }
    // Hoisting out of loops costs registers, and so 1% to 2% of flash.
    if (options->cross && level == 'z')
        COMMAND_ADD(command, "-mllvm", "-disable-machine-licm");
    command_addf(command, "-O%c", level);
    COMMAND_ADD(command, "-Xclang", "-disable-llvm-passes", "-Wno-override-module", module);
    return command;
}

// Tools expect gcc's "file:line:column:function", and LLVM writes no column.
bool backend_copy_stack_usage(const SourceJob *job, const char *object) {
    g_autofree char *original = g_strdup_printf("%.*ssu", (int)strlen(object) - 1, object);
    g_autofree char *path = g_strconcat(job->side_output_stem, ".su", nullptr), *text = nullptr;
    g_file_get_contents(original, &text, nullptr, nullptr); // absent if there is no function
    g_autoptr(GRegex) line =
        g_regex_new("^[^:\\n]*:\\d+\\K:(?!\\d)", G_REGEX_RAW | G_REGEX_MULTILINE, 0, nullptr);
    g_autofree char *converted =
        g_regex_replace_literal(line, text ? text : "", -1, 0, ":1:", 0, nullptr);
    g_autoptr(GError) error = nullptr;
    if (!g_file_set_contents_full(path, converted, -1, G_FILE_SET_CONTENTS_NONE, 0666, &error))
        diag_error(nullptr, "%s", error->message);
    return !error;
}

char *backend_compile_alone(const SourceJob *job, Ir *ir) {
    const DriverOptions *options = job->options;
    // As at the link, nothing on a board unwinds.
    EACH_FUNCTION (function, ir)
        if (options->cross)
            ir_add_attribute(function, IR_FUNCTION, "nounwind", 0);
    ir_run_passes(ir, arena_printf(ir->arena, "default<O%c>", options->level), false);
    g_autoptr(GPtrArray) assemble = backend_new_command(options, ir, options->level);
    g_autoptr(GPtrArray) list = command_copy(assemble);
    const char *object = scratch_make_path_like(job->object, ".o");
    COMMAND_ADD(assemble, "-c", "-o", object, "-fno-color-diagnostics", "-fno-crash-diagnostics",
                options->writes_stack_usage ? "-fstack-usage" : nullptr);
    COMMAND_ADD(list, "-w", "-S", "-o", options->listing_path);
    g_autofree char *errors = nullptr;
    if (process_capture_errors(assemble, &errors))
        return g_steal_pointer(&errors);
    if ((options->writes_stack_usage && !backend_copy_stack_usage(job, object)) ||
        (options->listing_path && process_run(list)))
        return g_strdup("error: a side output cannot be written");
    return nullptr;
}
