// The worst-case stack of a linked program, from its machine code alone.
#pragma once

#include "support/elf/image.h"
#include "support/facts.h"

#include <jansson.h>
#include <stdio.h>

typedef struct Check Check;

// Returns nullptr and says why if the file is rejected. `facts` may be nullptr, and must outlive
// the result.
Check *check_file(const char *path, const Facts *facts, GError **error);
void check_free(Check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Check, check_free)

bool check_is_complete(const Check *check);

// The total with interrupts and the hardware's frames. If the check is not complete, this is only
// the part that is known, and no bound.
uint64_t check_get_stack_bytes(const Check *check);

// Prints an error for each stack or task that can overflow its own memory. Returns whether one can.
bool check_diagnose_overflows(const Check *check);

// The address that the stack grows down from, or 0 if the file does not say.
uint32_t check_get_stack_top(const Check *check);

// The file's sections and symbols.
const Image *check_get_image(const Check *check);

// Prints each reason that keeps the check from being complete, and the facts that would settle
// them.
void check_print_reasons(const Check *check, FILE *to);

// All that `nostack check` prints, as text and as JSON.
void check_print(const Check *check, FILE *to);
json_t *check_build_json(const Check *check);
json_t *check_build_summary_json(const Check *check); // without the list of functions

int check_command(int argc, char **argv);
