#pragma once

#include "driver/options.h"

// Takes the inputs through the whole pipeline. Exits, leaving no output, if they are rejected.
void build_program(DriverOptions *options, const char *output);
