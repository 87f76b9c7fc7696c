// The command line of `nostack cc` and `nostack run`, sorted by the step that needs each argument.
#pragma once

#include "support/arena.h"
#include "target/board/board.h"
#include "target/settings.h"

typedef enum {
    GOAL_PROGRAM,
    GOAL_OBJECTS, // or whatever else clang makes of each file alone: -c, -S, -E
    GOAL_QUERY,   // about the compiler, such as -dumpmachine
    GOAL_EMIT_OBJECT,
    GOAL_EMIT_LLVM,
    GOAL_EMIT_C,
} DriverGoal;

// A file, or an option whose position among the files matters to the linker.
typedef struct {
    const char *text;
    bool is_file;
    const char *language; // from -x, or nullptr
} DriverInput;

typedef struct {
    const char *name;
    const char *value; // the next argument, if it belongs to the option; otherwise nullptr
} DriverOption;

typedef struct {
    Arena *arena;
    DriverGoal goal;
    const char *output;      // nullptr for the default
    GPtrArray *flags;        // for clang, whenever it compiles
    GPtrArray *user_options; // every option but nostack's own
    GPtrArray
        *compile_options; // DriverOption: those that a compilation needs, as gcc would get them
    GPtrArray *inputs;    // DriverInput
    GPtrArray *response_files;
    char **arguments; // after `--`
    char level;
    bool is_verbose, debug, exceptions, is_cxx;
    const Board *board;
    Cross *cross;                  // nullptr on a host
    const char *const *data_model; // clang's options for a part that is known by its sizes alone
    bool keeps_assembly;
    bool uses_freertos, lists_tasks;
    const char *facts_path;
    uint64_t max_ram;
    unsigned gdb_port; // 0 for none
    Settings settings;

    // What gcc's options ask for, beyond `flags`.
    const char *gcc_only_option; // one that sends every file to gcc, or nullptr
    const char *listing_path;    // nullptr for no assembler listing
    bool writes_stack_usage, has_gcc_side_outputs, defines_assembler_symbols;
    bool has_unsigned_bit_fields;
    const char *volatile_bit_field_option; // -f[no-]strict-volatile-bitfields, or nullptr
} DriverOptions;

// Exits if the command line is wrong, or once it has answered --help or --version.
DriverOptions *options_parse(int argc, char **argv);
// Whether the next argument belongs to this option.
bool options_takes_value(const char *option);
bool options_has_flag(const DriverOptions *options, const char *flag);
void options_free(DriverOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DriverOptions, options_free)
