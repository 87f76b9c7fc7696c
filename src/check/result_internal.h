// The inside of a Check, for the files that work it out and print it.
#pragma once

#include "check/bounds_internal.h"
#include "check/check.h"
#include "check/effects_internal.h"

// One function that is entered from outside, however many vectors lead to it.
typedef struct {
    EntryKind kind;
    CodeFunction *function;
    CodeFunction *chain; // where its deepest chain starts: past any setting of SP
    GArray *vectors;     // int
    uint64_t bytes;      // its own bound, without the hardware's frame
    uint64_t nesting;    // what it adds to whatever it interrupts, with that frame
    uint64_t counted;    // what a handler adds to the total in the worst case
    bool is_complete;
    bool restarts_stack; // it sets SP back to the top, so it does not add to what it interrupts
    bool is_preemptible;
    unsigned effects;  // CodeEffect, with all that it calls
    bool is_installed; // at run time, perhaps in a vector that is not known
    const Fact *priority;
    uint64_t needed, provided; // ENTRY_TASK
} CheckRoot;

typedef enum {
    STACK_MAIN,
    STACK_PROCESS,
    STACK_OTHER
} StackKind;

constexpr uint64_t NO_LIMIT = UINT64_MAX;

typedef struct {
    StackKind kind;
    uint32_t top;
    const char *name; // of its variable or section, or nullptr
    uint64_t needed, provided;
} CheckStack;

struct Check {
    Image *image;
    Facts *facts; // the user's and the file's own together, or nullptr if the file has none
    CodeProgram *program;
    CheckEntries entries;
    StackBounds bounds;
    GArray *roots;  // CheckRoot
    GArray *stacks; // CheckStack
    uint32_t stack_top;
    uint64_t stack_extent; // from there to the end of a process stack below it, or 0
    unsigned effects;      // CodeEffect, of all that can run
    unsigned hardware_frame;
    uint64_t base;       // the deepest that the stack gets with no interrupt
    uint64_t interrupts; // the most that those add
    unsigned levels;     // how many are active then
    uint64_t
        flat_interrupts; // the same if none could interrupt another, of those that facts govern
};

// Fills in all from `roots` on.
void check_compute_total(Check *check);
void check_find_stacks(Check *check);

void check_print_suggested_facts(const Check *check, FILE *to);

// The sentence for a reason, and the lines of a facts file that would settle it. Free each.
char *reason_format_message(const CheckReason *reason);
char *reason_format_fact(const Check *check, const CheckReason *reason);
char *reason_format_other_fact(const Check *check, const CheckReason *reason); // or nullptr
char *reason_suggest_fact(const Check *check, const CheckReason *reason); // with the targets found
char *reason_format_location(const Check *check, const CheckReason *reason);
const char *reason_get_keyword(const CheckReason *reason);
