#include "driver/runtime.h"

#include "driver/frontend.h"
#include "driver/tools.h"
#include "ir/unit.h"
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"

#include <glib/gstdio.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

static void add_files(GPtrArray *paths, const char *pattern) {
    g_autofree char *share = share_get_path("");
    g_autoptr(GRegex) special = g_regex_new("[][*?\\\\]", 0, 0, nullptr);
    g_autofree char *directory = g_regex_replace(special, share, -1, 0, "\\\\\\0", 0, nullptr);
    g_autofree char *full = g_build_filename(directory, pattern, nullptr);
    glob_t found;
    if (glob(full, 0, nullptr, &found))
        diag_fatal(EXIT_REJECTED, "the installation is incomplete: '%s' is missing", full);
    command_add_arguments(paths, (const char *const *)found.gl_pathv);
    globfree(&found);
}

static GPtrArray *new_runtime_compiler(const DriverOptions *options) {
    GPtrArray *clang = frontend_new_target_clang_command(options);
    COMMAND_ADD(clang, "-std=gnu23", "-fdebug-compilation-dir=/", "-ffunction-sections",
                "-fdata-sections");
    if (!options->cross && !options->data_model)
        COMMAND_ADD(clang, "-fPIC", "-fvisibility=hidden");
    return clang;
}

static char *make_cache_key(const GPtrArray *compiler, const GPtrArray *sources) {
    GString *key = g_string_new(LLVM_VERSION_STRING);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    command_add_all(files, sources);
    add_files(files, "runtime/*/*.h");
    add_files(files, "runtime/*/*/*.h");
    add_files(files, "include/nostack/*.h");
    EACH (const char *, argument, compiler)
        g_string_append_printf(key, "\n%s", argument);
    EACH (const char *, file, files) {
        GStatBuf status = {};
        g_stat(file, &status);
        g_string_append_printf(key, "\n%s %jd %jd.%ld", file, (intmax_t)status.st_size,
                               (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
    return g_string_free(key, FALSE);
}

static const char *build_archive(const DriverOptions *options, const char *name,
                                 const GPtrArray *compiler, const GPtrArray *sources) {
    g_autofree char *key = make_cache_key(compiler, sources);
    const char *path = arena_adopt(options->arena, cache_get_path(key, name), g_free);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return path;
    process_require(ARCHIVER, LLVM_PACKAGE);
    const char *partial = arena_printf(options->arena, "%s.%d", path, (int)getpid());
    g_autoptr(GPtrArray) archiver = command_new(ARCHIVER);
    COMMAND_ADD(archiver, "qcs", partial);
    g_autoptr(GPtrArray) commands =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    EACH_INDEXED (const char *, source, source_index, sources) {
        const char *object =
            scratch_get_path(arena_printf(options->arena, "%s-%u.o", name, source_index));
        GPtrArray *command = command_copy(compiler);
        COMMAND_ADD(command, "-c", source, "-o", object);
        COMMAND_ADD(archiver, object);
        g_ptr_array_add(commands, command);
    }
    if (!process_run_all(commands) || process_run(archiver) || g_rename(partial, path))
        diag_fatal(EXIT_REJECTED, "nostack's runtime cannot be built with these options");
    return path;
}

const char *runtime_build_library(const DriverOptions *options) {
    g_autoptr(GPtrArray) compiler = new_runtime_compiler(options);
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    COMMAND_ADD(compiler, "-O2", "-fexceptions", "-U__EXCEPTIONS");
    frontend_add_bitcode_flags(compiler,
                               unit_format(options->arena, (UnitOptions){.level = UNIT_LIBRARY}));
    add_files(sources, "runtime/language/blocks/*.c");
    add_files(sources, "runtime/heap/*.c");
    add_files(sources, "runtime/sched/*.c");
    if (options->cross)
        cross_add_library_sources(options->cross, sources);
    else if (options->data_model)
        add_files(sources, "runtime/platform/baremetal/[!u]*.c"); // all but the UART's
    else
        add_files(sources, "runtime/platform/linux/*.c");
    return build_archive(options, "library.a", compiler, sources);
}

void runtime_add_freertos_sources(GPtrArray *sources) {
    add_files(sources, "runtime/freertos/*.c");
}

const char *runtime_build_core(const DriverOptions *options) {
    g_autoptr(GPtrArray) compiler = new_runtime_compiler(options);
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *headers = share_get_path("include");
    COMMAND_ADD(compiler, options->cross ? "-Oz" : "-O2", "-I", headers);
    add_files(sources, "runtime/core/*.c");
    add_files(sources, options->cross ? "runtime/core/baremetal/*.c" : "runtime/core/linux/*.c");
    if (!options->cross) {
        add_files(sources, "runtime/core/stacks/*.c");
        add_files(sources, "runtime/language/fortran/*.c");
    }
    return build_archive(options, "core.a", compiler, sources);
}

const char *runtime_build_core_bitcode(const DriverOptions *options) {
    g_autoptr(GPtrArray) compiler = new_runtime_compiler(options);
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *headers = share_get_path("include");
    COMMAND_ADD(compiler, "-O2", "-g", "-flto", "-fno-pic", "-fno-unroll-loops", "-I", headers);
    add_files(sources, "runtime/core/*.c");
    add_files(sources,
              options->settings.hosted ? "runtime/core/linux/*.c" : "runtime/core/portable/*.c");
    return build_archive(options, "core-bitcode.a", compiler, sources);
}
