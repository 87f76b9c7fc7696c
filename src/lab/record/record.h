// Records a run for the page, which replays its events and knows nothing of what an instruction
// does. A long run is recorded in windows, each of which starts with a checkpoint.
#pragma once

#include "lab/machine/machine.h"

#include <jansson.h>

// What an earlier run of the same program and input has found. Runs are deterministic.
typedef struct {
    const Assembly *assembly;
    MachineOptions options;
    MachineCosts costs;
    const GArray *key_steps;    // int64_t: those of diagnostics, and any that the user asked for
    const GArray *output_steps; // int64_t
} RecordingRequest;

// Runs the program again, and records as much as fits in about `max_bytes` of JSON. page/run.js
// describes the result.
json_t *record_run(const RecordingRequest *request, size_t max_bytes);

// The bytes in zlib's format, as a string in base 64.
json_t *record_compress(const char *bytes, size_t size);
