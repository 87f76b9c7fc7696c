#include "driver/source.h"

#include "driver/frontend.h"
#include "driver/gcc_options.h"
#include "driver/host.h"
#include "driver/instrument.h"
#include "driver/object.h"
#include "frontend/algol/algol.h"
#include "frontend/fortran/fortran.h"
#include "ir/unit.h"
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"

#include <string.h>
#include <unistd.h>

static const struct {
    const char *names; // suffixes, and values of -x, each between spaces
    SourceLanguage language;
} languages[] = {
    {" .c .i .h .ll c cpp-output c-header ir ", SOURCE_C},
    {" .cc .cp .cxx .cpp .CPP .c++ .C .ii .hpp c++ c++-cpp-output c++-header ", SOURCE_CXX},
    {" .s .S .sx assembler assembler-with-cpp ", SOURCE_ASSEMBLY},
    {" .a60 .A60 ", SOURCE_ALGOL},
    {" .f .for .f90 .f95 .f03 .f08 .F .FOR .F90 .F95 .F03 .F08 ", SOURCE_FORTRAN},
};

SourceLanguage source_get_language(const DriverInput *input) {
    const char *name = input->language ? input->language : strrchr(input->text, '.');
    g_autofree char *key = g_strdup_printf(" %s ", name ? name : "?");
    for (size_t i = 0; input->is_file && i < G_N_ELEMENTS(languages); i++)
        if (strstr(languages[i].names, key))
            return languages[i].language;
    return input->language || g_str_equal(input->text, "-") ? SOURCE_C : NOT_SOURCE;
}

static void add_input(const SourceJob *job, GPtrArray *command) {
    if (job->input.language)
        COMMAND_ADD(command, "-x", job->input.language);
    COMMAND_ADD(command, job->input.text);
}

static void add_language_flags(const SourceJob *job, GPtrArray *clang) {
    const DriverOptions *options = job->options;
    bool is_cxx = job->language == SOURCE_CXX;
    if (options->cross)
        cross_add_language_flags(options->cross, is_cxx, clang);
    else
        host_add_language_flags(options, is_cxx, clang);
    COMMAND_ADD(clang, isatty(STDERR_FILENO) ? "-fcolor-diagnostics" : nullptr);
}

GPtrArray *source_new_clang_command(const SourceJob *job, const GPtrArray *extra_flags) {
    const DriverOptions *options = job->options;
    GPtrArray *clang = frontend_new_clang_command(options);
    if (job->language == SOURCE_ASSEMBLY) {
        command_add_all(clang, options->flags);
        add_input(job, clang);
        return clang;
    }
    bool is_c_family = job->language == SOURCE_C || job->language == SOURCE_CXX;
    UnitOptions unit = {
        .level = options->level,
        .debug = options->debug,
        .exceptions = job->language == SOURCE_CXX ? !options_has_flag(options, "-fno-exceptions")
                                                  : options->exceptions,
        .saturates_constants =
            is_c_family && !options_has_flag(options, "-fno-strict-float-cast-overflow")};
    if (extra_flags &&
        g_ptr_array_find_with_equal_func((GPtrArray *)extra_flags, "-O0", g_str_equal, nullptr))
        unit.level = '0';
    const char *unit_attribute = unit_format(options->arena, unit);
    // Without -g, the object must not depend on the working directory.
    if (!options->debug && !instrument_has_coverage(options))
        COMMAND_ADD(clang, "-fdebug-compilation-dir=.");
    if (options->is_verbose)
        COMMAND_ADD(clang, "-v");
    if (unit.saturates_constants)
        COMMAND_ADD(clang, "-fno-strict-float-cast-overflow");
    if (is_c_family)
        add_language_flags(job, clang);
    // Only their names identify the loads of bit-fields.
    if (options->cross || options->volatile_bit_field_option)
        COMMAND_ADD(clang, "-fno-discard-value-names");
    // -w would also silence the warnings that `extra_flags` turn on.
    EACH (const char *, flag, options->flags)
        if (!g_str_equal(flag, "-w"))
            COMMAND_ADD(clang, flag);
    if (options_has_flag(options, "-w"))
        COMMAND_ADD(clang, "-Wno-everything");
    frontend_add_bitcode_flags(clang, unit_attribute);
    // Cleanups must run when a task is cancelled, but headers must not count on an unwinder.
    if (job->language == SOURCE_C && !unit.exceptions)
        COMMAND_ADD(clang, "-fexceptions", "-U__EXCEPTIONS");
    if (extra_flags)
        command_add_all(clang, extra_flags);
    if (job->language == SOURCE_ALGOL)
        algol_add_source(clang, job->input.text);
    else if (job->language == SOURCE_FORTRAN)
        fortran_add_source(clang, job->input.text, options->user_options, unit_attribute);
    else
        add_input(job, clang);
    return clang;
}

GPtrArray *source_new_gcc_command(const SourceJob *job) {
    GPtrArray *gcc = gcc_options_new_command(job->options);
    g_autofree char *headers = share_get_path("include");
    COMMAND_ADD(gcc, "-isystem", headers);
    // The board's macro is among clang's options.
    g_autoptr(GPtrArray) clang = frontend_new_clang_command(job->options);
    EACH (const char *, flag, clang)
        if (g_str_has_prefix(flag, "-DNS_"))
            COMMAND_ADD(gcc, flag);
    add_input(job, gcc);
    return gcc;
}

bool source_run(const SourceJob *job, const GPtrArray *command, char **errors) {
    if (g_str_equal(job->input.text, "-"))
        lseek(STDIN_FILENO, 0, SEEK_SET);
    g_clear_pointer(errors, g_free);
    return process_capture_errors(command, errors) == 0;
}

char *source_preprocess(const SourceJob *job) {
    const char *path = job->input.text;
    g_autofree char *errors = nullptr;
    if (!g_str_has_suffix(path, ".i") && !g_str_has_suffix(path, ".ii")) {
        g_autoptr(GPtrArray) clang = source_new_clang_command(job, nullptr);
        path = scratch_make_path_like(path, ".i");
        COMMAND_ADD(clang, "-w", "-E", "-o", path, "-MF", scratch_make_path_like(path, ".d"));
        source_run(job, clang, &errors);
    }
    char *text;
    return g_file_get_contents(path, &text, nullptr, nullptr) ? text : g_strdup("");
}

bool source_has_bitcode(const SourceJob *job) {
    return job->object && object_is_bitcode(job->object);
}
