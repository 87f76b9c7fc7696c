// The RAM that the sections of a linked program occupy, derived from their addresses.
#pragma once

#include "support/elf/image.h"

// A memory region of the linker script.
typedef struct {
    const char *name;
    uint64_t start, size;
    bool is_read_only;
    // Results. Each includes the padding that precedes its sections.
    uint64_t data_bytes; // with contents in the file
    uint64_t bss_bytes;
} RamRegion;

// The size of the last region, which starts at 0 and holds whatever the others do not.
constexpr uint64_t RAM_ALL_ADDRESSES = UINT64_MAX;

// The first of `regions` that contains `address`.
RamRegion *ram_find_region(GArray *regions, uint64_t address);

// Fills in the results of `regions`, leaving out the space that is reserved for the stack. Returns
// the lowest address that the stack may use. `stack_top` is 0 if it is unknown.
uint64_t ram_measure(const Image *image, GArray *regions, uint32_t stack_top);

// The sum of those results, when the script's regions are not known.
uint64_t ram_get_static_bytes(const Image *image, uint32_t stack_top);
