// Records each distinct pair of consecutive instructions that an emulator executes.
#pragma once

#include <stdint.h>

// The file at `path` receives the pairs, as 32-bit addresses in the host's byte order.
void edges_open(const char *path);

// Call it before each instruction.
void edges_record(uint32_t address);
