#include "driver/rtos_kernel.h"

#include "driver/frontend.h"
#include "driver/runtime.h"
#include "ir/unit.h"
#include "support/diag.h"
#include "support/process.h"
#include "support/string_match.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <string.h>

bool rtos_kernel_check_source(const SourceJob *job) {
    g_autofree char *name = g_path_get_basename(job->input.text), *text = nullptr;
    if (!IS_ONE_OF(name, "tasks.c", "queue.c", "list.c", "timers.c", "event_groups.c",
                   "stream_buffer.c", "croutine.c", "port.c", "portasm.c") ||
        !g_file_get_contents(job->input.text, &text, nullptr, nullptr) ||
        !strstr(text, "FreeRTOS Kernel"))
        return true;
    diag_error(
        job->input.text,
        "--rtos=freertos replaces FreeRTOS's kernel; remove the kernel's sources from the build");
    return false;
}

// The options that decide what FreeRTOSConfig.h means.
static void add_preprocessor_flags(const SourceJob *job, GPtrArray *clang) {
    g_autofree char *directory = g_path_get_dirname(job->input.text);
    EACH (const DriverOption *, option, job->options->compile_options)
        if (STARTS_WITH(option->name, "-I", "-D", "-U", "-i", "-ffreestanding"))
            COMMAND_ADD(clang, option->name, option->value);
    COMMAND_ADD(clang, "-iquote", directory);
}

static const char *compile_kernel(const SourceJob *job) {
    const DriverOptions *options = job->options;
    const char *output = scratch_make_path_like("kernel", ".bc");
    g_autoptr(GPtrArray) clang = frontend_new_target_clang_command(options);
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    cross_add_language_flags(options->cross, false, clang);
    add_preprocessor_flags(job, clang);
    frontend_add_bitcode_flags(clang,
                               unit_format(options->arena, (UnitOptions){.level = UNIT_LIBRARY}));
    COMMAND_ADD(clang, "-std=gnu23", strchr("sz", options->level) ? "-Os" : "-O2",
                "-fdebug-compilation-dir=/", "-Xclang", "-default-function-attr", "-Xclang",
                (RTOS_KERNEL_ATTRIBUTE "=1"));
    runtime_add_freertos_sources(sources);
    EACH (const char *, source, sources)
        COMMAND_ADD(clang, "-include", source);
    COMMAND_ADD(clang, "-c", "-xc", "/dev/null", "-o", output);
    return process_run(clang) ? nullptr : output;
}

// Several files may start the scheduler, and the link keeps the kernel of one.
static void add_to_comdat(Ir *kernel, IrValue symbol) {
    if (!LLVMIsDeclaration(symbol) && LLVMGetLinkage(symbol) == LLVMExternalLinkage)
        LLVMSetComdat(symbol, LLVMGetOrInsertComdat(kernel->module, "vTaskStartScheduler"));
}

bool rtos_kernel_add(const SourceJob *job) {
    g_autoptr(Ir) ir = ir_read(job->object);
    IrValue start = LLVMGetNamedFunction(ir->module, "vTaskStartScheduler");
    if (!start || !LLVMIsDeclaration(start))
        return true;
    const char *path = compile_kernel(job);
    if (!path)
        return false;
    g_autoptr(Ir) kernel = ir_read(path);
    EACH_FUNCTION (function, kernel)
        add_to_comdat(kernel, function);
    EACH_GLOBAL (global, kernel)
        add_to_comdat(kernel, global);
    ir_write(kernel, path, false);
    LLVMMemoryBufferRef buffer;
    LLVMModuleRef module;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message) ||
        LLVMParseBitcodeInContext2(ir->context, buffer, &module) ||
        LLVMLinkModules2(ir->module, module))
        diag_internal("cannot add the kernel to '%s'", job->object);
    LLVMDisposeMemoryBuffer(buffer);
    ir_write(ir, job->object, false);
    return true;
}

void rtos_kernel_reserve_memory(const DriverOptions *options, RtosPlan *plan,
                                GPtrArray *arguments) {
    rtos_add_link_options(plan, arguments);
    const GPtrArray *variables = rtos_list_memory_symbols(plan);
    EACH (const char *, symbol, variables)
        cross_count_as_tasks(options->cross, symbol);
    COMMAND_ADD(arguments, rtos_write_memory(plan));
    for (;; rtos_write_memory(plan)) {
        const char *elf = cross_link_for_analysis(options->cross, arguments, options->arguments);
        if (!elf)
            exit(EXIT_REJECTED);
        if (!rtos_grow_stacks(plan, elf, options->settings.facts))
            break;
    }
    const GPtrArray *entries = rtos_list_unbounded_entries(plan);
    EACH (const char *, entry, entries)
        cross_exempt_task(options->cross, entry);
    rtos_print_plan(plan, options->lists_tasks);
}
