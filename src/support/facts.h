// The facts file: what the user knows and analysis cannot find. The compiler and `check` read the
// same file. One fact to a line, and `#` starts a comment:
//
//     recursion  parse_value 8          at most 8 activations in the cycle that holds parse_value
//     allocation format_line 256        its variable-length arrays and allocas take 256 B at most
//     targets    dispatch on_rx on_tx   its calls through pointers reach only these, or `none`
//     stack      rom_erase 64           the function and all that it calls take 64 B at most
//     priority   uart_handler 2         handlers of one priority do not interrupt each other
//     interrupt  tick                   a handler that is installed where analysis cannot see it
//     unused     spare_handler          a handler that never runs
//     task       blink 512              an RTOS task's entry, with its own stack of 512 B
//
// A function is `name`, or `file.c:name` to pick one of several static functions.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum {
    FACT_RECURSION,
    FACT_ALLOCATION,
    FACT_TARGETS,
    FACT_STACK,
    FACT_PRIORITY,
    FACT_INTERRUPT,
    FACT_UNUSED,
    FACT_TASK,
} FactKind;

typedef struct {
    FactKind kind;
    char *location;  // "facts-file:line", for messages
    char *function;  // as written
    uint64_t number; // activations, bytes or priority
    char **targets;  // FACT_TARGETS: names as written, ending in nullptr
} Fact;

typedef struct Facts Facts;

// Prints the errors and exits if the file is rejected. A null path gives nullptr.
Facts *facts_load(const char *path);

// A program can carry facts about itself, as text in a section of this name that is not loaded.
#define FACTS_SECTION ".nostack.facts"
// Gives `facts`, which must outlive the result, followed by those of the text. nullptr if the text
// is nullptr or wrong.
Facts *facts_add_defaults(const Facts *facts, const char *text, size_t length);

void facts_free(Facts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Facts, facts_free)

// Everything below takes nullptr as a file with no facts.

// The facts in the order of the file.
size_t facts_get_count(const Facts *facts);
const Fact *facts_get(const Facts *facts, size_t index);

// The fact of this kind about a function, or nullptr. `source` is the path of the function's source
// file, or nullptr if that is unknown. A fact about `f` also covers copies such as `f.constprop.0`.
const Fact *facts_find(const Facts *facts, FactKind kind, const char *function, const char *source);

// Whether a name as written in the file, such as one of a fact's targets, means this function.
bool facts_name_matches(const char *written, const char *function, const char *source);

// The keyword that starts a line of this kind.
const char *facts_get_keyword(FactKind kind);
