// One program under one convention: how it was built, and what running it cost.
#pragma once

#include "lab/machine/machine.h"
#include "support/array.h"

// Standard output and standard error together. The middle of a long one is omitted.
typedef struct {
    GString *text;
    size_t omitted_at;
    int64_t omitted_bytes;
} CapturedOutput;

constexpr size_t MAX_CAPTURED_BYTES = 1 << 20;

typedef struct {
    const char *name, *summary;
    Assembly *assembly; // nullptr if the convention cannot run the program
    char *reason;       // why it cannot, or the fault that stopped the run
    MachineOptions options;
    MachineCosts costs;
    int status;
    bool faulted;
    GPtrArray *diagnostics;
    char *output_digest; // of standard output
    CapturedOutput output;
    GArray *output_steps; // int64_t: the first and the last few steps that print
} Simulation;

typedef enum {
    ECHO_NOTHING,
    ECHO_OUTPUT, // and diagnostics, as they occur
    ECHO_TRACE,
} EchoMode;

void simulation_run(Simulation *simulation, MachineOptions options, EchoMode echo);
// Keeps at most `max_bytes` of `output`: half from its start and half from its end.
void simulation_crop_output(CapturedOutput *output, size_t max_bytes);
// Whether both runs gave the same standard output and exit status.
bool simulation_is_same_result(const Simulation *left, const Simulation *right);
// The completed run whose result most of the completed runs share, or nullptr.
const Simulation *simulation_find_majority(const GPtrArray *simulations);

// table.c
void table_print(const GPtrArray *simulations);

// page.c. `requested_step`, unless it is 0, is a step that the recordings must include.
void page_write(const char *path, const char *source_path, const GPtrArray *simulations,
                const char *first_shown, int64_t requested_step);
