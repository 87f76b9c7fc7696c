#include "driver/link.h"

#include "driver/assembly.h"
#include "driver/backend.h"
#include "driver/frontend.h"
#include "driver/linker.h"
#include "driver/rtos_kernel.h"
#include "driver/runtime.h"
#include "driver/tools.h"
#include "support/diag.h"
#include "support/process.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RESOLVED_MODULE "resolved.bc"

static void run_or_exit(const GPtrArray *command) {
    if (process_run(command))
        exit(EXIT_REJECTED);
}

// Without a compiler driver, lld takes only the files and the options that choose among them.
static void add_files_and_symbols(GPtrArray *lld, const GPtrArray *arguments, bool with_libraries) {
    g_autoptr(GRegex) resolution_option = g_regex_new(
        "^(--(no-)?whole-archive|--(start|end)-group|--undefined=|-u.|--allow-multiple)", 0, 0,
        nullptr);
    const char *option = nullptr;
    EACH (const char *, argument, arguments) {
        bool is_library = g_str_has_prefix(option ? option : argument, "-l") ||
                          g_str_has_prefix(option ? option : argument, "-L");
        if (g_str_has_prefix(argument, "-Wl,")) {
            g_auto(GStrv) parts = g_strsplit(argument, ",", -1);
            for (char **part = parts + 1; *part; part++)
                if (g_regex_match(resolution_option, *part, 0, nullptr))
                    COMMAND_ADD(lld, *part);
        } else if (is_library ? with_libraries
                   : option   ? g_str_equal(option, "-u")
                              : argument[0] != '-') {
            if (option)
                COMMAND_ADD(lld, option);
            if (option || strlen(argument) > 2 || !is_library)
                COMMAND_ADD(lld, argument);
        }
        option = !option && options_takes_value(argument) ? argument : nullptr;
    }
}

Ir *link_resolve(const DriverOptions *options, const Inputs *inputs) {
    process_require(LLD, LLD_PACKAGE);
    const char *module = scratch_get_path(RESOLVED_MODULE);
    bool is_part = options->settings.is_part, is_bare = options->cross || is_part;
    g_autoptr(GPtrArray) arguments = g_ptr_array_copy(inputs->all, nullptr, nullptr);
    if (inputs->uses_library)
        g_ptr_array_add(arguments, (char *)runtime_build_library(options));
    g_autoptr(GPtrArray) command =
        is_bare ? command_new(LLD) : linker_new_command(options, inputs->is_cxx, arguments, module);
    if (is_bare) {
        add_files_and_symbols(command, arguments, !is_part);
        COMMAND_ADD(command, "-o", module);
    }
    if (is_part) {
        COMMAND_ADD(command, "-r");
    } else if (options->cross) {
        cross_add_resolve_inputs(options->cross, command);
    }
    // The runtime, which is linked later, calls these if the program defines them.
    COMMAND_ADD(command, "--undefined=ns_fault", "--undefined=ns_fault_report",
                "--undefined=ns_fault_write");
    // The back end and native libraries may call a wrapped function that no bitcode names.
    EACH (const char *, name, options->settings.wrapped)
        command_addf(command, "--undefined=__wrap_%s", name);
    COMMAND_ADD(command, "--lto-O0", "--lto-emit-llvm");
    g_autoptr(GHashTable) assembly_symbols =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (;;) {
        run_or_exit(command);
        Ir *ir = g_file_test(module, G_FILE_TEST_EXISTS) ? ir_read(module) : nullptr;
        if (!ir || is_part || !assembly_add_names(ir, assembly_symbols))
            return ir;
        ir_free(ir);
        g_autoptr(GList) names =
            g_list_sort(g_hash_table_get_keys(assembly_symbols), (GCompareFunc)strcmp);
        for (const GList *name = names; name; name = name->next)
            command_addf(command, "--undefined=%s", (char *)name->data);
    }
}

Ir *link_resolve_for_c(DriverOptions *options, const Inputs *inputs) {
    Ir *ir = options->data_model ? nullptr : link_resolve(options, inputs);
    IrValue main = ir ? LLVMGetNamedFunction(ir->module, "main") : nullptr;
    if (main && !LLVMIsDeclaration(main))
        return ir;
    g_clear_pointer(&ir, ir_free);
    options->settings.is_part = true;
    return link_resolve(options, inputs);
}

GPtrArray *link_wanted(const DriverOptions *options) {
    GPtrArray *names = arena_new_list(options->arena);
    const char *previous = "";
    EACH (DriverInput *, input, options->inputs) {
        if (g_str_equal(previous, "-u") || (g_str_has_prefix(input->text, "-u") && input->text[2]))
            g_ptr_array_add(names, (char *)input->text + (*input->text == '-' ? 2 : 0));
        previous = input->text;
    }
    return names;
}

const char *link_runtime(const DriverOptions *options) {
    const char *module = scratch_get_path("runtime.bc");
    g_autoptr(GPtrArray) command = command_new(LLD);
    COMMAND_ADD(command, "-r", "--whole-archive", runtime_build_core_bitcode(options), "--lto-O0",
                "--lto-emit-llvm", "-o", module);
    run_or_exit(command);
    return module;
}

// The lowered module may have no debug information, so errors are located in the resolved one.
static void run_backend(const GPtrArray *command) {
    g_autofree char *errors = nullptr;
    int status = process_capture_errors(command, &errors);
    fputs(errors, stderr);
    if (status == 0)
        return;
    if (strstr(errors, "inline as") || strstr(errors, "constraint '")) {
        g_autoptr(Ir) resolved = ir_read(scratch_get_path(RESOLVED_MODULE));
        g_autoptr(GPtrArray) locations = assembly_locate_errors(resolved, errors);
        EACH (const char *, location, locations)
            diag_note(location, "the inline assembly is here");
    }
    exit(EXIT_REJECTED);
}

static const char *compile_module(const DriverOptions *options, Ir *ir) {
    const char *object = scratch_get_path("program.o");
    g_autoptr(GPtrArray) command = backend_new_command(options, ir, options->settings.level);
    COMMAND_ADD(command, "-c", "-o", object);
    run_backend(command);
    return object;
}

#define KEEP_FOR_DEBUGGER "-Wl,--undefined=" DEBUGGER_SYMBOL

static bool has_debugger_tables(const Ir *ir) {
    return ir && LLVMGetNamedGlobal(ir->module, DEBUGGER_SYMBOL);
}

// lld makes the machine code itself, which saves starting clang.
static void finish_on_host(const DriverOptions *options, const Inputs *inputs, Ir *ir,
                           const char *output) {
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    if (ir) {
        g_ptr_array_add(arguments, (char *)scratch_get_path("program.bc"));
        assembly_drop_offsets(ir);
        ir_write(ir, arguments->pdata[0], false);
    }
    g_ptr_array_extend(arguments, inputs->native, nullptr, nullptr);
    if (has_debugger_tables(ir))
        g_ptr_array_add(arguments, KEEP_FOR_DEBUGGER);
    g_ptr_array_add(arguments, (char *)runtime_build_core(options));
    g_autoptr(GPtrArray) command = linker_new_command(options, inputs->is_cxx, arguments, output);
    char level = ir ? options->settings.level : '0';
    COMMAND_ADD(command, "--lto-O0");
    COMMAND_ADD(command, options->settings.verify ? nullptr : "--disable-verify");
    command_addf(command, "--lto-CGO%c", g_ascii_isdigit(level) ? level : '2');
    backend_tune_for_host(command, level);
    run_backend(command);
}

static void finish_object(const DriverOptions *options, const Inputs *inputs, Ir *ir,
                          const char *output) {
    g_autoptr(GPtrArray) command = command_new(LLD);
    COMMAND_ADD(command, "-r", compile_module(options, ir));
    add_files_and_symbols(command, inputs->native, false);
    COMMAND_ADD(command, runtime_build_core(options), "-o", output);
    run_or_exit(command);
}

static void finish_firmware(const DriverOptions *options, const Inputs *inputs, Ir *ir,
                            RtosPlan *tasks, const char *output) {
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    if (ir)
        COMMAND_ADD(arguments, compile_module(options, ir));

    command_add_all(arguments, inputs->native);
    COMMAND_ADD(arguments, runtime_build_core(options),
                has_debugger_tables(ir) ? KEEP_FOR_DEBUGGER : nullptr);
    if (tasks)
        rtos_kernel_reserve_memory(options, tasks, arguments);
    if (!cross_link(options->cross, arguments, output, options->max_ram, options->facts_path,
                    options->arguments))
        exit(EXIT_REJECTED);
}

void link_finish(const DriverOptions *options, const Inputs *inputs, Ir *ir, RtosPlan *tasks,
                 const char *output) {
    if (options->goal == GOAL_EMIT_OBJECT)
        finish_object(options, inputs, ir, output);
    else if (options->cross)
        finish_firmware(options, inputs, ir, tasks, output);
    else
        finish_on_host(options, inputs, ir, output);
}
