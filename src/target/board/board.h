// Builds for microcontrollers: the built-in boards, and a user's own, which is identified by its
// gcc options alone. The toolchain's gcc describes the part and its C library, and makes the final
// link.
#pragma once

#include "ir/ir.h"
#include "target/avr/avr.h"

#include <glib.h>
#include <stdint.h>

typedef struct Board Board;

// Exits, listing the boards, if there is none of that name.
const Board *board_find(const char *name);
// Exits, naming the package, unless the board's emulator is installed.
void board_require_emulator(const Board *board);
// Runs the firmware on the emulator, and returns its exit status. With a port, it first waits there
// for gdb.
int board_run(const Board *board, const char *elf, unsigned gdb_port);

typedef struct Cross Cross;

// `flags` is every option as typed, with no input files; `board` may be nullptr. Returns nullptr if
// neither asks for a microcontroller. Exits, naming the package, if the toolchain is missing.
Cross *cross_new(const Board *board, const GPtrArray *flags);
void cross_free(Cross *cross);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cross, cross_free)

// Whether the start-up code is that of a built-in board.
bool cross_starts_program(const Cross *cross);

// The lists that these add to own their strings, as those of command_new do.

// Whether gcc interprets this option for clang, which must then not see it.
bool cross_selects_processor(const char *flag);
// These add the options that precede the user's: for any file or the lowered module, and then for
// a source file of the user's.
void cross_add_compile_flags(const Cross *cross, GPtrArray *clang);
void cross_add_language_flags(const Cross *cross, bool is_cxx, GPtrArray *clang);
// Makes the links of a user's own board use g++, if it has a C++ library.
// Call it before cross_place.
void cross_link_as_cxx(Cross *cross);
// Whether clang must write a source file's IR as text, for avr_repair_blocks.
bool cross_needs_block_repair(const Cross *cross);
// The toolchain's gcc with the options that choose the part, to assemble a file or join objects.
GPtrArray *cross_gcc(const Cross *cross);
// The C files of the processor's runtime and the board's drivers. They are linked lazily, in order.
void cross_add_library_sources(const Cross *cross, GPtrArray *sources);
// Gives ld.lld the start-up code, the C library and the symbols that the linker script names, so
// that it keeps what they use. Add them after the program's own inputs.
void cross_add_resolve_inputs(Cross *cross, GPtrArray *lld);

// Returns the bitcode to link instead of a file's, with its code and data placed and aligned as in
// gcc's link. `archive` is nullptr unless the file is a member of one.
const char *cross_place(Cross *cross, const char *bitcode, const char *archive, const char *file);

// The last change to the lowered program. Returns the optimization level for code generation.
char cross_prepare_for_backend(const Cross *cross, Ir *ir, char level);

// These name the symbols that the RAM totals count as frames, and as tasks.
void cross_count_as_frames(Cross *cross, const char *symbol);
void cross_count_as_tasks(Cross *cross, const char *symbol);

// The link does not require that the stack of the task with this entry fits.
void cross_exempt_task(Cross *cross, const char *entry);

// Links into a scratch file that keeps its symbols. Returns its path, or nullptr after errors.
const char *cross_link_for_analysis(Cross *cross, const GPtrArray *link_arguments,
                                    char **run_arguments);

// Links, checks the stack and prints the RAM totals. Returns false, leaving no output, if the link
// fails or the total does not fit. `max_ram` is 0 for no limit. `run_arguments` follow argv[0] in
// main's arguments, and may be nullptr.
bool cross_link(Cross *cross, const GPtrArray *link_arguments, const char *output, uint64_t max_ram,
                const char *facts_path, char **run_arguments);
