// Classifies the options of a cross build, and selects its toolchain.
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"
#include "support/string_match.h"
#include "target/board/internal.h"

#include <string.h>

static bool has_option(const GPtrArray *flags, const char *prefix) {
    EACH (const char *, flag, flags)
        if (g_str_has_prefix(flag, prefix))
            return true;
    return false;
}

bool cross_has_flag(const Cross *cross, const char *flag) {
    return g_ptr_array_find_with_equal_func(cross->flags, flag, g_str_equal, nullptr);
}

const char *cross_find_option(const Cross *cross, const char *prefix) {
    const char *value = nullptr;
    EACH (const char *, flag, cross->machine_flags)
        if (g_str_has_prefix(flag, prefix))
            value = flag + strlen(prefix);
    return value;
}

bool cross_selects_processor(const char *flag) {
    return IS_ONE_OF(flag, "-mthumb", "-msp8", "-mshort-calls") ||
           STARTS_WITH(flag, "-mcpu=", "-march=", "-mtune=", "-mfpu=", "-mfloat-abi=", "-mabi=",
                       "-mmcu=", "-misa-spec=");
}

unsigned cross_count_machine_arguments(const char *flag) {
    if (IS_ONE_OF(flag, "-specs", "--specs", "--sysroot", "-B"))
        return 2;
    return STARTS_WITH(flag, "-specs=", "--specs=", "--sysroot=", "-B",
                       "--oslib=", "--crt0=", "--picolibc-", "-DPICOLIBC_") ||
           (g_str_has_prefix(flag, "-m") && !g_str_equal(flag, "-mllvm"));
}

static unsigned count_link_arguments(const char *flag) {
    if (IS_ONE_OF(flag, "-T", "-L", "-l", "-u", "-e", "-Xlinker"))
        return 2;
    return STARTS_WITH(flag, "-T", "-L", "-l", "-u", "-Wl,", "--entry=", "-nostartfiles",
                       "-nostdlib", "-nodefaultlibs", "-nolibc");
}

static void sort_flags(Cross *cross) {
    for (guint i = 0, arguments; i < cross->flags->len; i += MAX(arguments, 1)) {
        const char *flag = cross->flags->pdata[i];
        GPtrArray *list =
            cross_count_machine_arguments(flag) ? cross->machine_flags : cross->link_flags;
        arguments = list == cross->machine_flags ? cross_count_machine_arguments(flag)
                                                 : count_link_arguments(flag);
        for (guint j = i; j < MIN(i + arguments, cross->flags->len); j++)
            g_ptr_array_add(list, cross->flags->pdata[j]);
    }
}

static bool names_script(const GPtrArray *link_flags) {
    EACH (const char *, flag, link_flags)
        if (g_regex_match_simple("(^|,)(-T(?!(text|data|bss)\\b)|--script)", flag, 0, 0))
            return true;
    return false;
}

const char *cross_capture(const Cross *cross, const GPtrArray *command, bool *succeeded) {
    g_autofree char *output = nullptr, *errors = nullptr;
    g_autoptr(GError) error = nullptr;
    int status;
    if (!g_spawn_sync(nullptr, (char **)command->pdata, nullptr, G_SPAWN_SEARCH_PATH, nullptr,
                      nullptr, &output, &errors, &status, &error))
        diag_fatal(EXIT_REJECTED, "%s", error->message);
    *succeeded = g_spawn_check_wait_status(status, nullptr);
    return arena_printf(cross->arena, "%s%s", output, errors);
}

GPtrArray *cross_gcc(const Cross *cross) {
    GPtrArray *command = command_new(cross->processor->gcc);
    command_add_all(command, cross->machine_flags);
    return command;
}

void cross_report_missing_libc(const Cross *cross) {
    diag_fatal(EXIT_REJECTED, "%s has no C library; install it with 'apt install %s'",
               cross->processor->gcc, cross->processor->libc_package);
}

static bool has_libc(Arena *arena, const GPtrArray *include_directories) {
    EACH (const char *, directory, include_directories)
        if (g_file_test(arena_printf(arena, "%s/stdio.h", directory), G_FILE_TEST_EXISTS))
            return true;
    return false;
}

static char **split_board_options(const Cross *cross) {
    return arena_adopt(cross->arena, g_strsplit(cross->board->options, " ", -1),
                       (GDestroyNotify)g_strfreev);
}

static void apply_board(Cross *cross) {
    guint count = 0;
    for (char **option = split_board_options(cross); *option; option++)
        g_ptr_array_insert(cross->machine_flags, (gint)count++, *option);
    if (cross->processor->has_picolibc && !has_option(cross->flags, "-specs") &&
        !has_option(cross->flags, "--specs"))
        g_ptr_array_add(cross->machine_flags, "-specs=picolibc.specs");
}

Cross *cross_new(const Board *board, const GPtrArray *flags) {
    const Processor *processor = board ? board->processor : nullptr;
    EACH (const char *, flag, flags) {
        const Processor *requested = processor_find_by_option(flag);
        if (board && requested && requested != processor)
            diag_fatal(EXIT_USAGE, "%s is for another processor than --board=%s", flag,
                       board->name);
        processor = requested ? requested : processor;
    }
    if (!processor)
        return nullptr;
    process_require(processor->gcc, processor->gcc_package);
    Arena *arena = arena_new();
    Cross *cross = ARENA_NEW(arena, Cross, 1);
    *cross = (Cross){.arena = arena,
                     .board = board,
                     .processor = processor,
                     .flags = arena_new_list(arena),
                     .machine_flags = arena_new_list(arena),
                     .link_flags = arena_new_list(arena),
                     .ram_sections = arena_new_list(arena),
                     .guarded_functions = arena_new_list(arena),
                     .frame_symbols = arena_new_list(arena),
                     .unbounded_tasks = arena_new_list(arena),
                     .task_symbols = arena_new_list(arena)};
    EACH (const char *, flag, flags)
        g_ptr_array_add(cross->flags, arena_printf(arena, "%s", flag));
    sort_flags(cross);
    cross->has_custom_startup = !board || names_script(cross->link_flags);
    if (board)
        apply_board(cross);
    GccPreprocessor preprocessor = gcc_query_preprocessor(cross, false);
    if (!cross->has_custom_startup && !has_libc(arena, preprocessor.include_directories))
        cross_report_missing_libc(cross);
    cross->preprocessor = preprocessor;
    cross->assembly = gcc_query_assembly(cross);
    return cross;
}

void cross_free(Cross *cross) {
    if (cross)
        arena_free(cross->arena);
}

void cross_link_as_cxx(Cross *cross) {
    cross->links_cxx = cross->has_custom_startup && gcc_has_library(cross, "libstdc++.a");
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void add_directory(const char *parent, const char *name, GPtrArray *sources) {
    g_autofree char *relative_path = g_build_filename(parent, name, nullptr),
                    *directory = share_get_path(relative_path);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, nullptr);
    if (!listing)
        diag_fatal(EXIT_REJECTED, "the installation is incomplete: '%s' is missing", directory);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (const char *file; (file = g_dir_read_name(listing));)
        if (g_str_has_suffix(file, ".c"))
            g_ptr_array_add(paths, g_build_filename(directory, file, nullptr));
    g_ptr_array_sort(paths, compare_paths);
    g_ptr_array_extend(sources, paths, nullptr, nullptr);
}

// A board's drivers come first, so that they replace the processor's.
void cross_add_library_sources(const Cross *cross, GPtrArray *sources) {
    if (cross->board)
        add_directory("boards", cross->board->drivers, sources);
    add_directory("runtime/arch", cross->processor->name, sources);
    add_directory("runtime/platform", "baremetal", sources);
}

void cross_count_as_frames(Cross *cross, const char *symbol) {
    g_ptr_array_add(cross->frame_symbols, arena_printf(cross->arena, "%s", symbol));
}

void cross_exempt_task(Cross *cross, const char *entry) {
    g_ptr_array_add(cross->unbounded_tasks, arena_printf(cross->arena, "%s", entry));
}

void cross_count_as_tasks(Cross *cross, const char *symbol) {
    g_ptr_array_add(cross->task_symbols, arena_printf(cross->arena, "%s", symbol));
}
