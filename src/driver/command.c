#include "driver/command.h"

#include "driver/build.h"
#include "driver/frontend.h"
#include "driver/gcc_options.h"
#include "driver/host.h"
#include "driver/outputs.h"
#include "driver/tools.h"
#include "support/array.h"
#include "support/diag.h"
#include "support/elf/image.h"
#include "support/process.h"
#include "support/string_match.h"

#include <glib/gstdio.h>
#include <stdlib.h>

static void check_files(const DriverOptions *options, const char *output) {
    bool has_input = false;
    EACH (DriverInput *, input, options->inputs) {
        has_input |= input->is_file || STARTS_WITH(input->text, "-l", "-Wl,");
        if (input->is_file && !g_str_equal(input->text, "-") && g_access(input->text, F_OK))
            diag_fatal(EXIT_REJECTED, "cannot read '%s': %s", input->text, g_strerror(errno));
    }
    if (!has_input)
        diag_fatal(EXIT_USAGE, "no input files; see 'nostack cc --help'");
    outputs_check(options, output);
}

// On a board, the libraries and the linker that a build system asks about are gcc's.
static int run_query(const DriverOptions *options) {
    bool asks_gcc = options->cross && !options_has_flag(options, "-###") &&
                    !options_has_flag(options, "-dumpversion");
    g_autoptr(GPtrArray) command =
        asks_gcc ? gcc_options_new_command(options) : frontend_new_clang_command(options);
    if (!asks_gcc) {
        COMMAND_ADD(command, "--ld-path=" LLD);
        if (!options->cross)
            host_add_link_flags(options, command);
        command_add_all(command, options->flags);
    }
    EACH (DriverInput *, input, options->inputs)
        COMMAND_ADD(command, input->text);
    return process_run(command);
}

int cc_command(int argc, char **argv) {
    g_autoptr(DriverOptions) options = options_parse(argc, argv);
    if (options->arguments)
        diag_fatal(EXIT_USAGE, "only 'nostack run' takes arguments after '--'");
    if (options->goal == GOAL_QUERY)
        return run_query(options);
    static const char *const defaults[] = {[GOAL_PROGRAM] = "a.out",
                                           [GOAL_EMIT_OBJECT] = "a.o",
                                           [GOAL_EMIT_LLVM] = "-",
                                           [GOAL_EMIT_C] = "-"};
    const char *output = options->output ? options->output : defaults[options->goal];
    check_files(options, output);
    if (options->goal == GOAL_OBJECTS)
        return frontend_compile_separately(options);
    build_program(options, output);
    return EXIT_SUCCESS;
}

// The only input, if it is firmware that has been linked already.
static const char *find_linked_firmware(const DriverOptions *options) {
    const DriverInput *input = options->inputs->pdata[0];
    bool may_be = options->board && options->inputs->len == 1 && input->is_file;
    g_autoptr(Image) image = may_be ? image_open(input->text, nullptr) : nullptr;
    return image ? input->text : nullptr;
}

int run_command(int argc, char **argv) {
    g_autoptr(DriverOptions) options = options_parse(argc, argv);
    if (options->goal != GOAL_PROGRAM || options->settings.is_shared)
        diag_fatal(EXIT_USAGE, "these options make no program to run; use 'nostack cc'");
    if (options->cross && !options->board)
        diag_fatal(EXIT_USAGE, "firmware runs only on a built-in board; add --board=NAME");
    check_files(options, options->output);
    if (options->board)
        board_require_emulator(options->board);
    if (find_linked_firmware(options))
        return board_run(options->board, find_linked_firmware(options), options->gdb_port);
    const char *program = options->output ? options->output : scratch_get_path("program");
    build_program(options, program);
    if (options->board)
        return board_run(options->board, program, options->gdb_port);
    g_autofree char *path = g_canonicalize_filename(program, nullptr);
    g_autoptr(GPtrArray) command = command_new(path);
    if (options->arguments)
        command_add_arguments(command, (const char *const *)options->arguments);
    return process_run(command);
}
