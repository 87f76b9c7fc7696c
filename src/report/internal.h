// The parts of report_read.
#pragma once

#include "check/check.h"
#include "report/report.h"

// memory.c: adds `ram`, `ram_bytes`, `globals`, `stack`, `stack_parts` and `regions`. `uses` maps
// symbols to "frames" or "tasks". `check` is nullptr for a processor that it does not read.
void report_add_memory(json_t *report, const Image *image, const Check *check, const json_t *uses);
