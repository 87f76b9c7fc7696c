// Runs firmware on QEMU or simavr, with its console on the standard streams.
#include "support/diag.h"
#include "support/elf/image.h"
#include "support/process.h"
#include "target/board/internal.h"

// The simavr command provides neither input nor an exit status, so a small program uses its
// library.
static char *build_simavr_runner(const Board *board) {
    process_require("gcc", "gcc");
    g_autoptr(GPtrArray) command = command_new("gcc");
    COMMAND_ADD(command, "-O2", "-lsimavr");
    char *runner = start_build_cached(command, "boards/simavr/runner.c", "simavr");
    if (!runner)
        diag_fatal(EXIT_REJECTED, "the simulator cannot be built; install it with 'apt install %s'",
                   board->processor->emulator_package);
    return runner;
}

void board_require_emulator(const Board *board) {
    if (board->processor->emulator)
        process_require(board->processor->emulator, board->processor->emulator_package);
    else
        g_free(build_simavr_runner(board));
}

static bool reads_stdin(const char *elf) {
    g_autoptr(Image) image = image_open(elf, nullptr);
    return image && image_find_symbol_named(image, "ns_console_input");
}

// Virtual time advances 32 ns per instruction, so the host's load does not affect the program.
// Standard input goes to the UART unless the program reads it through stdio.
static GPtrArray *build_qemu_command(const Board *board, const char *elf) {
    GPtrArray *command = command_new(board->processor->emulator);
    COMMAND_ADD(command, "-M", board->machine, "-display", "none", "-monitor", "none", "-icount",
                "shift=5", "-semihosting-config", "enable=on,target=native", "-chardev",
                reads_stdin(elf) ? "file,id=uart,path=/dev/stdout,append=on" : "stdio,id=uart",
                "-serial", "chardev:uart", "-kernel", elf);
    command_add_arguments(command, board->processor->emulator_options);
    return command;
}

int board_run(const Board *board, const char *elf, unsigned gdb_port) {
    if (gdb_port && !board->processor->emulator)
        diag_fatal(EXIT_USAGE, "--gdb needs a board that runs on QEMU, and %s does not",
                   board->name);
    board_require_emulator(board);
    g_autoptr(GPtrArray) command = nullptr;
    if (board->processor->emulator) {
        command = build_qemu_command(board, elf);
        if (gdb_port) {
            COMMAND_ADD(command, "-S", "-gdb");
            command_addf(command, "tcp:127.0.0.1:%u", gdb_port);
            diag_note(nullptr, "waiting for gdb-multiarch: target remote 127.0.0.1:%u", gdb_port);
        }
    } else {
        g_autofree char *runner = build_simavr_runner(board);
        command = command_new(runner);
        COMMAND_ADD(command, board->machine, elf);
    }
    return process_run_tied(command);
}
