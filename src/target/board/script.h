// A linker script: the symbols that it may use, and where it puts each input section.
#pragma once

#include "support/arena.h"

// A wildcard pattern for a file or a section, with its EXCLUDE_FILE list.
typedef struct {
    const char *wildcard;
    GPtrArray *excluded_files; // wildcard patterns
    size_t offset;             // of `wildcard` in the script's text
} ScriptPattern;

// An input section description, such as `KEEP(*driver.o(.text .text.*))`.
typedef struct {
    ScriptPattern file;
    GArray *sections; // ScriptPattern
    size_t offset;    // of its first token in the script's text
    bool has_keep;
    // Of its output section.
    const char *region;    // the memory region that it runs in, or nullptr
    bool has_load_address; // AT(...) or AT>
    // Prefix of the sections that nostack redirects to this description, or nullptr.
    const char *redirected_prefix;
} ScriptInput;

typedef struct {
    const char *name;   // as the linker is given it
    const char *text;   // with each INCLUDE expanded
    GPtrArray *symbols; // every name in an expression or a command, which may be a symbol
    GPtrArray *inputs;  // ScriptInput, in order
} Script;

// Searches the current directory, then `directories`. Syntax errors are left to the linker.
Script *script_read(Arena *arena, const char *name, const GPtrArray *directories);

// `archive` is nullptr unless `file` is a member of one.
bool script_matches(const ScriptInput *input, const char *archive, const char *file,
                    const char *section);
// Whether `input` may match different sections of `file` and of `other_file`.
bool script_distinguishes_files(const ScriptInput *input, const char *archive, const char *file,
                                const char *other_file);
