#include "driver/compile.h"

#include "driver/assembly.h"
#include "driver/backend.h"
#include "driver/divergence.h"
#include "driver/frontend.h"
#include "report/record.h"
#include "support/diag.h"
#include "support/process.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const SourceJob *job;
    DriverInput clang_input; // the source, or a copy that is rewritten for clang
    bool has_gcc;            // whether the file may stay native
    GPtrArray *flags;        // clang's, after the user's
    char *diagnostics;
    bool is_native;
} Compilation;

static bool run_clang(Compilation *compilation, const char *const *flags) {
    SourceJob job = *compilation->job;
    job.input = compilation->clang_input;
    g_autoptr(GPtrArray) clang = source_new_clang_command(&job, compilation->flags);
    command_add_all(clang, job.output_flags);
    command_add_arguments(clang, flags);
    bool needs_repair =
        job.object && job.options->cross && cross_needs_block_repair(job.options->cross);
    // clang's bitcode can be malformed, as for __builtin_return_address on AVR.
    if (needs_repair)
        COMMAND_ADD(clang, "-Xclang", "-emit-llvm");
    else if (compilation->has_gcc)
        COMMAND_ADD(clang, "-fverify-intermediate-code", "-fno-crash-diagnostics");
    bool succeeded = source_run(&job, clang, &compilation->diagnostics);
    if (succeeded && needs_repair)
        avr_repair_blocks(job.object);
    return succeeded;
}
#define RUN_CLANG(compilation, ...) run_clang(compilation, (const char *[]){__VA_ARGS__, nullptr})

// Returns an assembly file that records why the source is native.
static const char *write_reason(const SourceJob *job, const char *reason) {
    g_autofree char *escaped_path = g_strescape(job->input.text, nullptr);
    g_autofree char *escaped_reason = g_strescape(reason, nullptr);
    g_autofree char *text = g_strdup_printf(
        ".pushsection " NATIVE_SECTION ",\"\",%%progbits\n.asciz \"%s\", \"%s\"\n.popsection\n",
        escaped_path, escaped_reason);
    return scratch_write(scratch_make_path_like("reason", ".s"), text, strlen(text));
}

static bool run_gcc(const SourceJob *job, const char *flag, const char *value, char **diagnostics) {
    g_autoptr(GPtrArray) gcc = source_new_gcc_command(job);
    command_add_all(gcc, job->output_flags);
    COMMAND_ADD(gcc, flag, value);
    return source_run(job, gcc, diagnostics);
}

static bool compile_natively(Compilation *compilation, const char *reason) {
    const SourceJob *job = compilation->job;
    compilation->is_native =
        compilation->has_gcc &&
        run_gcc(job, "-Xassembler", write_reason(job, reason), &compilation->diagnostics);
    if (compilation->is_native && job->object)
        diag_note(job->input.text, "compiled by gcc, as native code: %s", reason);
    return compilation->is_native;
}

static bool reject(const Compilation *compilation, const char *reason) {
    diag_error(compilation->job->input.text, "%s, and %s", reason,
               compilation->has_gcc ? "gcc cannot compile the file"
                                    : "the file must be compiled with gcc");
    return false;
}

// The first error without its severity, as in "main.c:3:5: non-ASM statement in naked function".
static const char *summarize_errors(Arena *arena, const char *errors) {
    const char *severity = strstr(errors, "error: "), *line = severity;
    if (!severity)
        return "clang fails";
    while (line > errors && line[-1] != '\n')
        line--;
    const char *message = severity + strlen("error: ");
    return arena_printf(arena, "%.*s%.*s", (int)(severity - line), line,
                        (int)strcspn(message, "\n"), message);
}

// Older CMSIS headers clobber "vfpcc", which clang lacks; every file that includes them would be
// native. LLVM copies those flags to the condition flags right after each comparison.
static void rename_clobbers(Compilation *compilation) {
    const SourceJob *job = compilation->job;
    if (!strstr(compilation->diagnostics, "'vfpcc'"))
        return;
    g_autoptr(GString) text = g_string_new("");
    g_autofree char *preprocessed = source_preprocess(job);
    g_string_replace(g_string_append(text, preprocessed), "\"vfpcc\"", "\"cc\"", 0);
    const char *path =
        scratch_make_path_like(job->input.text, job->language == SOURCE_CXX ? ".ii" : ".i");
    if (text->len)
        compilation->clang_input =
            (DriverInput){scratch_write(path, text->str, text->len), true, nullptr};
}

// gcc decides whether the file is valid, so clang's own warnings do not count under -Werror.
static bool recover_from_errors(Compilation *compilation) {
    g_autofree char *gcc_diagnostics = nullptr;
    if (!compilation->has_gcc || !run_gcc(compilation->job, nullptr, nullptr, &gcc_diagnostics))
        return false;
    rename_clobbers(compilation);
    g_ptr_array_add(compilation->flags, "-Wno-everything");
    if (!RUN_CLANG(compilation, "-fno-color-diagnostics"))
        return compile_natively(compilation, summarize_errors(compilation->job->options->arena,
                                                              compilation->diagnostics));
    g_free(compilation->diagnostics);
    compilation->diagnostics = g_steal_pointer(&gcc_diagnostics);
    return true;
}

static const char *describe_backend_errors(const SourceJob *job, const char *errors) {
    Arena *arena = job->options->arena;
    g_autoptr(Ir) ir = ir_read(job->object);
    g_autoptr(GPtrArray) locations = assembly_locate_errors(ir, errors);
    const char *severity = strstr(errors, "error: ");
    return arena_printf(arena, "%s: %s", locations->len ? (char *)locations->pdata[0] : "LLVM",
                        summarize_errors(arena, severity ? severity : errors));
}

static bool inspect_bitcode(Compilation *compilation) {
    const SourceJob *job = compilation->job;
    const DriverOptions *options = job->options;
    bool has_side_outputs = options->writes_stack_usage || options->listing_path;
    if (!(compilation->has_gcc || has_side_outputs || options->has_unsigned_bit_fields ||
          options->volatile_bit_field_option) ||
        !source_has_bitcode(job))
        return true;
    g_autoptr(Ir) ir = ir_read(job->object);
    const char *reason = divergence_find_in_module(options, ir);
    if (reason)
        return compile_natively(compilation, reason) || reject(compilation, reason);
    if (options->cross && options->level == '1') {
        divergence_keep_loops(ir);
        ir_write(ir, job->object, false);
    }
    if (!has_side_outputs && !(compilation->has_gcc && assembly_is_used(ir)))
        return true;
    g_autofree char *errors = backend_compile_alone(job, ir);
    if (!errors || compile_natively(compilation, describe_backend_errors(job, errors)))
        return true;
    // The assembly may be valid once other files are inlined. If not, the link reports it.
    if (!RUN_CLANG(compilation, nullptr))
        return false;
    return !has_side_outputs || reject(compilation, describe_backend_errors(job, errors));
}

// On a host a file is scanned only if clang meets a pragma or an attribute that it does not know,
// which saves preprocessing every file twice.
static bool run_compilers(Compilation *compilation) {
    const SourceJob *job = compilation->job;
    const DriverOptions *options = job->options;
    if (!options->cross) {
        if (RUN_CLANG(compilation, "-Werror=unknown-pragmas", "-Werror=unknown-attributes"))
            return true;
        if (!g_regex_match_simple("unknown (pragma|attribute)", compilation->diagnostics,
                                  G_REGEX_RAW, 0))
            return false;
    }
    Divergence divergence = {};
    if (options->gcc_only_option) {
        divergence.reason =
            arena_printf(options->arena, "clang does not implement '%s'", options->gcc_only_option);
    } else {
        g_autofree char *text = source_preprocess(job);
        divergence = divergence_find_in_source(options->arena, text);
    }
    if (divergence.reason && compile_natively(compilation, divergence.reason))
        return true;
    if (!divergence.flags)
        return reject(compilation, divergence.reason);
    compilation->flags = divergence.flags;
    return RUN_CLANG(compilation, nullptr) || recover_from_errors(compilation);
}

// -E, -M and -S make no object, so each has one compiler.
static bool run_single_compiler(Compilation *compilation) {
    const SourceJob *job = compilation->job;
    const DriverOptions *options = job->options;
    bool is_assembly = options_has_flag(options, "-S") && !options_has_flag(options, "-emit-llvm");
    if (options->gcc_only_option || (options->cross && is_assembly))
        return run_gcc(job, nullptr, nullptr, &compilation->diagnostics);
    if (is_assembly) {
        g_autoptr(GPtrArray) clang = source_new_clang_command(job, nullptr);
        frontend_remove_flag(clang, "-disable-llvm-passes");
        command_add_all(clang, job->output_flags);
        COMMAND_ADD(clang, "-fno-lto", "-fno-addrsig", options->debug ? nullptr : "-g0");
        return source_run(job, clang, &compilation->diagnostics);
    }
    return RUN_CLANG(compilation, nullptr);
}

bool compile_source(const SourceJob *job) {
    const DriverOptions *options = job->options;
    Compilation compilation = {.job = job,
                               .clang_input = job->input,
                               .has_gcc = options->cross && options->goal != GOAL_EMIT_C &&
                                          !options_has_flag(options, "-emit-llvm")};
    bool succeeded;
    if (job->command) {
        succeeded = source_run(job, job->command, &compilation.diagnostics);
    } else if (!job->object && !options_has_flag(options, "-fsyntax-only")) {
        succeeded = run_single_compiler(&compilation);
    } else {
        if (options->has_gcc_side_outputs)
            run_gcc(job, nullptr, nullptr, &compilation.diagnostics);
        succeeded =
            run_compilers(&compilation) && (compilation.is_native || inspect_bitcode(&compilation));
        if (compilation.is_native && options->writes_stack_usage && options->goal != GOAL_OBJECTS)
            succeeded = backend_copy_stack_usage(job, job->object);
    }
    fputs(compilation.diagnostics ? compilation.diagnostics : "", stderr);
    g_free(compilation.diagnostics);
    if (!succeeded && job->object && g_file_test(job->object, G_FILE_TEST_IS_REGULAR))
        g_unlink(job->object);
    return succeeded;
}
