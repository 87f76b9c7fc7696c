// No output may replace an input.
#pragma once

#include "driver/options.h"

// Exits if a file that the command would write is one that it reads. `output` may be nullptr.
void outputs_check(const DriverOptions *options, const char *output);
