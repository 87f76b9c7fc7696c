// Sanitizers and coverage. clang's own passes do not run, so each kind is run here or rejected.
#pragma once

#include "driver/options.h"

// Exits, naming an alternative, if an option asks for checks that would not be made.
// AddressSanitizer is fastest on native frames, so it turns --stack=auto into --stack=shared.
void instrument_apply_options(DriverOptions *options);
bool instrument_has_coverage(const DriverOptions *options);
// Adds the counters that the options ask for to a file that has just been compiled.
void instrument_add_coverage(const DriverOptions *options, const char *object);
