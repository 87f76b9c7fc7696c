#include "driver/frontend.h"

#include "driver/compile.h"
#include "driver/instrument.h"
#include "driver/object.h"
#include "driver/rtos_kernel.h"
#include "driver/tools.h"
#include "ir/unit.h"
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"
#include "support/string_match.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

GPtrArray *frontend_new_clang_command(const DriverOptions *options) {
    process_require(CLANG, CLANG);
    GPtrArray *clang = command_new(CLANG);
    COMMAND_ADD(clang, "-Qunused-arguments", "-Wno-unknown-warning-option");
    if (options->cross)
        cross_add_compile_flags(options->cross, clang);
    if (options->data_model) {
        command_add_arguments(clang, options->data_model);
        COMMAND_ADD(clang, "-ffreestanding", "-nostdlibinc");
    }
    return clang;
}

GPtrArray *frontend_new_target_clang_command(const DriverOptions *options) {
    GPtrArray *clang = frontend_new_clang_command(options);
    g_autoptr(GRegex) applies =
        g_regex_new("^(-m(?!llvm)|--?target|--sysroot|--gcc-|-DNS_|-f(no-)?short-enums|-ffixed-)",
                    0, 0, nullptr);
    const char *previous = "";
    EACH (const char *, flag, options->flags) {
        if ((g_regex_match(applies, flag, 0, nullptr) && !g_str_equal(previous, "-mllvm")) ||
            g_str_equal(previous, "-target") || g_str_equal(previous, "--sysroot"))
            COMMAND_ADD(clang, flag);
        previous = flag;
    }
    return clang;
}

void frontend_remove_flag(GPtrArray *clang, const char *flag) {
    guint index;
    if (!g_ptr_array_find_with_equal_func(clang, flag, g_str_equal, &index))
        return;
    bool is_internal = g_str_equal(clang->pdata[index - 1], "-Xclang");
    g_ptr_array_remove_range(clang, index - is_internal, 1 + is_internal);
}

// Debug information names the plan's slots. The sanitizer's option gives lifetime markers at -O0.
// With clang's DWARF 5, binutils 2.40 misses inlined functions, and its RISC-V linker crashes.
void frontend_add_bitcode_flags(GPtrArray *clang, const char *unit) {
    g_autofree char *headers = share_get_path("include");
    COMMAND_ADD(clang, "-flto", "-Xclang", "-disable-llvm-passes", "-Xclang",
                "-fsanitize-address-use-after-scope", "-g", "-fdebug-default-version=4",
                "-D__NOSTACK__", "-isystem", headers, "-Xclang", "-default-function-attr",
                "-Xclang");
    command_addf(clang, UNIT_ATTRIBUTE "=%s", unit);
    // Key instructions are marked in a part of each debug location that the C API cannot copy.
    COMMAND_ADD(clang, "-gno-key-instructions");
}

// clang gives the same status for a wrong option as for a wrong program.
static int get_failure_status(const DriverOptions *options) {
    g_autoptr(GPtrArray) command = frontend_new_clang_command(options);
    command_add_all(command, options->flags);
    COMMAND_ADD(command, "-###", "-xc", "/dev/null");
    int status;
    g_spawn_sync(nullptr, (char **)command->pdata, nullptr,
                 G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                 nullptr, nullptr, nullptr, nullptr, &status, nullptr);
    return status ? EXIT_USAGE : EXIT_REJECTED;
}

// Several compilers may read the source, so standard input is replaced by a copy in a file.
static void save_standard_input(void) {
    g_autoptr(GString) text = g_string_new("");
    char buffer[BUFSIZ];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, stdin));)
        g_string_append_len(text, buffer, (gssize)size);
    if (!freopen(scratch_write(scratch_get_path("stdin"), text->str, text->len), "r", stdin))
        diag_fatal(EXIT_REJECTED, "cannot copy standard input: %s", g_strerror(errno));
}

static const char *remove_suffix(Arena *arena, const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? arena_printf(arena, "%.*s", (int)(dot - path), path) : path;
}

static const char *get_stem(Arena *arena, const char *path) {
    return remove_suffix(arena, arena_adopt(arena, g_path_get_basename(path), g_free));
}

static SourceJob *new_job(const DriverOptions *options, const DriverInput *input) {
    SourceJob *job = ARENA_NEW(options->arena, SourceJob, 1);
    *job = (SourceJob){.options = options,
                       .input = *input,
                       .language = source_get_language(input),
                       .output_flags = arena_new_list(options->arena)};
    g_ptr_array_set_free_func(job->output_flags, g_free);
    if (options->cross && (job->language == SOURCE_ALGOL || job->language == SOURCE_FORTRAN))
        diag_fatal(EXIT_REJECTED, "'%s' cannot be built for a board: only C and C++ can",
                   input->text);
    if (g_str_equal(input->text, "-"))
        save_standard_input();
    return job;
}

// The front ends of other languages exit if they reject a file, so they run before any fork.
static void prepare_job(SourceJob *job) {
    if (job->language == SOURCE_C || job->language == SOURCE_CXX)
        return;
    job->command =
        job->options->cross ? source_new_gcc_command(job) : source_new_clang_command(job, nullptr);
    arena_adopt(job->options->arena, job->command, (GDestroyNotify)g_ptr_array_unref);
    command_add_all(job->command, job->output_flags);
}

static bool run_job(const SourceJob *job) {
    const DriverOptions *options = job->options;
    if ((options->uses_freertos && !rtos_kernel_check_source(job)) || !compile_source(job))
        return false;
    if (!source_has_bitcode(job))
        return true;
    instrument_add_coverage(options, job->object);
    if (options->uses_freertos && !rtos_kernel_add(job))
        return false;
    return options->goal != GOAL_OBJECTS || options_has_flag(options, "-emit-llvm") ||
           object_wrap(options, job->object);
}

static bool stops_before_object(const DriverOptions *options) {
    EACH (const char *, flag, options->flags)
        if (IS_ONE_OF(flag, "-E", "-S", "-M", "-MM", "-fsyntax-only"))
            return true;
    return false;
}

int frontend_compile_separately(const DriverOptions *options) {
    unsigned file_count = 0;
    EACH (DriverInput *, input, options->inputs)
        file_count += input->is_file;
    if (file_count > 1 && options->output)
        diag_fatal(EXIT_USAGE, "-o names one file, but each of the %u inputs makes its own",
                   file_count);
    bool has_failed = false;
    EACH (DriverInput *, input, options->inputs) {
        if (!input->is_file)
            continue;
        SourceJob *job = new_job(options, input);
        job->side_output_stem = options->output ? remove_suffix(options->arena, options->output)
                                                : get_stem(options->arena, input->text);
        if (!stops_before_object(options) && job->language != NOT_SOURCE)
            job->object = options->output
                              ? options->output
                              : arena_printf(options->arena, "%s.o", job->side_output_stem);
        if (options->output)
            COMMAND_ADD(job->output_flags, "-o", options->output);
        prepare_job(job);
        has_failed |= !run_job(job);
    }
    return has_failed ? get_failure_status(options) : EXIT_SUCCESS;
}

// As cc does, a link names its dependency file after its output.
static void add_dependency_names(const DriverOptions *options, GPtrArray *command) {
    const char *output = options->output ? options->output : "a.out";
    bool has_file = false, has_target = false;
    if (!options_has_flag(options, "-MD") && !options_has_flag(options, "-MMD"))
        return;
    EACH (const char *, flag, options->flags) {
        has_file |= g_str_has_prefix(flag, "-MF");
        has_target |= g_str_has_prefix(flag, "-MT") || g_str_has_prefix(flag, "-MQ");
    }
    if (!has_file)
        command_addf(command, "-MF%s.d", remove_suffix(options->arena, output));
    if (!has_target)
        COMMAND_ADD(command, "-MQ", output);
}

static bool wait_for_job(void) {
    int status = 1;
    while (wait(&status) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

// Each job runs several programs, so each gets a process, as many at once as there are processors.
static bool run_jobs_in_parallel(const GPtrArray *jobs) {
    if (jobs->len == 1)
        return run_job(jobs->pdata[0]);
    unsigned running_count = 0;
    bool succeeded = true;
    EACH (SourceJob *, job, jobs) {
        if (running_count == g_get_num_processors())
            succeeded &= wait_for_job();
        else
            running_count++;
        pid_t child = fork();
        if (child < 0)
            diag_fatal(EXIT_REJECTED, "cannot start a process: %s", g_strerror(errno));
        if (child == 0)
            _exit(!run_job(job));
    }
    while (running_count--)
        succeeded &= wait_for_job();
    return succeeded;
}

void frontend_compile_for_link(DriverOptions *options) {
    Arena *arena = options->arena;
    GPtrArray *jobs = arena_new_list(arena);
    EACH (DriverInput *, input, options->inputs) {
        if (source_get_language(input) == NOT_SOURCE)
            continue;
        SourceJob *job = new_job(options, input);
        options->is_cxx |= job->language == SOURCE_CXX;
        add_dependency_names(options, job->output_flags);
        // Side outputs are named after the program, as cc names them.
        const char *prefix = arena_printf(arena, "%s-", options->output ? options->output : "a");
        job->side_output_stem = arena_printf(arena, "%s%s", prefix, get_stem(arena, input->text));
        if (instrument_has_coverage(options))
            COMMAND_ADD(job->output_flags, "-dumpdir", prefix);
        // The linker's messages, and a linker script, know the object by the source's name.
        job->object = scratch_make_path_like(input->text, ".o");
        COMMAND_ADD(job->output_flags, "-c", "-o", job->object);
        prepare_job(job);
        g_ptr_array_add(jobs, job);
        *input = (DriverInput){job->object, true, nullptr};
    }
    if (!run_jobs_in_parallel(jobs))
        exit(get_failure_status(options));
}
