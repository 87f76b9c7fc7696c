// The start-up code and the memory map of the built-in boards.
#include "support/array.h"
#include "support/diag.h"
#include "support/process.h"
#include "target/board/internal.h"

#include <glib/gstdio.h>
#include <unistd.h>

static void append_file_contents(GString *key, const char *name) {
    g_autofree char *path = share_get_path(name);
    g_autofree char *text = nullptr;
    if (!g_file_get_contents(path, &text, nullptr, nullptr))
        diag_fatal(EXIT_REJECTED, "the installation is incomplete: '%s' is missing", path);
    g_string_append(key, text);
}

char *start_build_cached(GPtrArray *command, const char *source, const char *name) {
    g_autoptr(GString) key = g_string_new("");
    EACH (const char *, argument, command)
        g_string_append_printf(key, "%s\n", argument);
    append_file_contents(key, source);
    append_file_contents(key, "boards/start/start.h");
    g_autofree char *path = cache_get_path(key->str, name);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    g_autofree char *temporary_path = g_strdup_printf("%s.%d", path, (int)getpid());
    g_ptr_array_insert(command, 1, share_get_path(source));
    COMMAND_ADD(command, "-o", temporary_path);
    return process_run(command) == 0 && g_rename(temporary_path, path) == 0 ? g_steal_pointer(&path)
                                                                            : nullptr;
}

static void add_object(const Cross *cross, const char *source, GPtrArray *link) {
    g_autoptr(GPtrArray) command = cross_gcc(cross);
    COMMAND_ADD(command, "-c", "-Os", "-std=gnu11", "-ffunction-sections", "-fdata-sections");
    char *object = start_build_cached(command, source, "start.o");
    if (!object)
        diag_fatal(EXIT_REJECTED, "%s cannot compile the board's start-up code",
                   cross->processor->gcc);
    g_ptr_array_add(link, object);
}

static void add_arguments(const Cross *cross, char **arguments, GPtrArray *link) {
    g_autoptr(GString) definition = g_string_new("-DARGUMENTS=");
    for (; *arguments; arguments++) {
        g_autofree char *escaped = g_strescape(*arguments, nullptr);
        g_string_append_printf(definition, "\"%s\",", escaped);
    }
    g_autoptr(GPtrArray) command = cross_gcc(cross);
    g_autofree char *source = share_get_path("boards/start/arguments.c");
    COMMAND_ADD(command, "-c", definition->str, source, "-o", scratch_get_path("arguments.o"));
    if (process_run(command))
        diag_fatal(EXIT_REJECTED, "the program's arguments cannot be built into the firmware");
    COMMAND_ADD(link, scratch_get_path("arguments.o"));
}

void start_add_objects(const Cross *cross, char **arguments, GPtrArray *command) {
    if (cross->has_custom_startup)
        return;
    add_object(cross, arena_printf(cross->arena, "boards/start/%s/start.c", cross->processor->name),
               command);
    if (cross->processor->has_picolibc)
        add_object(cross, "boards/start/program.c", command);
    if (arguments && *arguments)
        add_arguments(cross, arguments, command);
    else
        add_object(cross, "boards/start/arguments.c", command);
}

void start_add_layout(const Cross *cross, GPtrArray *command) {
    const Board *board = cross->board;
    if (cross->has_custom_startup)
        return;
    COMMAND_ADD(command, "-Wl,--gc-sections");
    if (!cross->processor->has_picolibc)
        return;
    command_addf(command,
                 "-Wl,--defsym=__flash=%#x,--defsym=__flash_size=%#x,--defsym=__ram=%#x,"
                 "--defsym=__ram_size=%#x",
                 board->flash, board->flash_size, board->ram, board->ram_size);
    g_autofree char *script = share_get_path("boards/start/link.ld");
    COMMAND_ADD(command, "-nostartfiles", "-Wl,--no-warn-rwx-segments", "-T", script);
}

bool cross_starts_program(const Cross *cross) {
    return !cross->has_custom_startup;
}
