// The changes to the IR that only AVR needs.
#pragma once

#include "ir/ir.h"

typedef struct {
    bool has_3_byte_pc, has_rampz, has_32_bit_double;
    unsigned io_offset; // the data address of I/O address 0
} AvrPart;

// What portable C needs too. It leaves a program for any other processor unchanged.
void avr_prepare_for_linker(Ir *ir);
// Includes the above.
void avr_prepare_for_backend(Ir *ir, AvrPart part);

// Replaces a file of clang's textual IR, compiled with -fblocks, by valid bitcode.
void avr_repair_blocks(const char *path);

// Why gcc must compile a file, from clang's unoptimized IR for it; or nullptr. `ir` owns the text.
const char *avr_find_divergence(const Ir *ir);
