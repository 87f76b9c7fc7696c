// Follows SP on an emulator, one instruction at a time.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A program that runs for longer is measured up to this count.
constexpr unsigned MAX_INSTRUCTIONS = 2'000'000;

// Exit statuses.
enum {
    EXIT_CRASHED = 1,
    EXIT_USAGE,
    EXIT_STACK_OVERFLOW,
};

// Call it before each instruction. `link` is the link register, or 0 where calls push. Returns
// false when the run is over.
bool observe_instruction(uint32_t pc, uint32_t sp, uint32_t link);

// Passes each loadable segment of the ELF file to `write`, and returns the entry point.
typedef void SegmentWriter(void *context, uint32_t address, const void *bytes, size_t size);
uint32_t load_segments(const char *path, SegmentWriter *write, void *context);

// Each returns false if the program crashed.
bool run_on_unicorn(const char *core, const char *path);
bool run_on_simavr(const char *part, const char *path);
