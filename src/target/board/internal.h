// The state of a cross build, shared by the files of this directory.
#pragma once

#include "support/arena.h"
#include "target/board/board.h"
#include "target/board/gcc.h"

// A processor family, and its toolchain.
typedef struct {
    const char *name; // of its directories in runtime/arch/ and boards/start/
    const char *triple;
    const char *gcc, *gxx, *gcc_package;
    const char *libc_package; // of the built-in boards' C library
    // Adds the options that give clang the core, the FPU and the ABI that gcc reports.
    void (*add_clang_flags)(const Cross *cross, GPtrArray *clang);
    const char *emulator, *emulator_package;
    const char *emulator_options[3]; // for QEMU
    // gcc's alignment of arrays and structures, and whether static ones keep it at -Os.
    unsigned aggregate_alignment;
    bool aligns_static_data_for_size;
    bool has_picolibc; // the built-in boards link it, with boards/start/link.ld
} Processor;

extern const Processor processor_cortex_m, processor_riscv, processor_avr;

// The family that an option such as -mcpu=cortex-m4 selects, or nullptr.
const Processor *processor_find_by_option(const char *flag);

struct Board {
    const char *name;
    const Processor *processor;
    const char *options;
    const char *drivers; // its directory in boards/
    const char *machine; // the emulator's name for it
    uint32_t flash, flash_size, ram, ram_size;
};

struct Cross {
    Arena *arena;
    const Board *board;
    const Processor *processor;
    GPtrArray *flags;         // as typed
    GPtrArray *machine_flags; // the options that select the part and the C library
    GPtrArray *link_flags;    // the user's other options that affect a link
    bool has_custom_startup;  // the linker script and the start-up code are the user's
    bool links_cxx;
    GccPreprocessor preprocessor; // for C
    const char *assembly;         // from gcc_query_assembly
    GPtrArray *frame_symbols, *task_symbols;
    GPtrArray *unbounded_tasks;   // names of the entries whose stacks the link has not proven
    GPtrArray *guarded_functions; // names of those that check the stack's floor

    // From link_query_gcc.
    GPtrArray *implicit_lld_arguments; // the libraries, start files and symbols of gcc's link
    GPtrArray *scripts;                // Script
    bool has_gc_sections;

    unsigned redirection_count; // numbers the sections that placement.c creates
    GPtrArray *ram_sections;    // names of the input sections whose code runs from RAM
};

// cross.c

// How many arguments, from this one, form an option that `machine_flags` holds: 0, 1 or 2.
unsigned cross_count_machine_arguments(const char *flag);
bool cross_has_flag(const Cross *cross, const char *flag);
// What follows `prefix` in the last of `machine_flags` that starts with it, or nullptr.
const char *cross_find_option(const Cross *cross, const char *prefix);
// Runs a command, and returns its standard output and standard error, which the arena owns.
const char *cross_capture(const Cross *cross, const GPtrArray *command, bool *succeeded);
[[noreturn]] void cross_report_missing_libc(const Cross *cross);

// start.c: what a built-in board adds to gcc's link.

void start_add_objects(const Cross *cross, char **arguments, GPtrArray *command);
void start_add_layout(const Cross *cross, GPtrArray *command);
// Runs `command` on one file of boards/ unless the cache holds the result. Returns the result's
// path, or nullptr if the command fails.
char *start_build_cached(GPtrArray *command, const char *source, const char *name);

// link.c: asks, once, what gcc would pass to its linker.
void link_query_gcc(Cross *cross);

// placement.c

// Keeps a file's code and data where the scripts put them. Adds the functions that run from RAM to
// `ram_functions`.
void placement_apply(Cross *cross, Ir *ir, const char *archive, const char *file,
                     GPtrArray *ram_functions);
// Makes a link command use scripts that also match the sections which placement_apply created.
void placement_rewrite_scripts(const Cross *cross, GPtrArray *command);

// alignment.c: aligns a file's arrays and structures as gcc does.
void alignment_apply(const Cross *cross, Ir *ir);

// ram_code.c: keeps code that runs from RAM free of new references to flash.

// Before optimization, on each file.
void ram_code_prepare(Cross *cross, Ir *ir, const GPtrArray *ram_functions);
// On the lowered program.
void ram_code_finish(const Cross *cross, Ir *ir);

// ram.c

// How the RAM that is left is divided. A field is 0 if it is unknown.
typedef struct {
    uint32_t heap_end;
    uint32_t stack_floor, stack_margin; // see STACK_FLOOR_SYMBOL
} RamLimits;

// Prints the RAM totals of a linked file, and returns whether they fit.
bool ram_check(const Cross *cross, const char *elf, const char *map, uint64_t max_ram,
               const char *facts_path, RamLimits *limits);
