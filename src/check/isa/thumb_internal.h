// Shared by the decoders of the 16-bit and the 32-bit Thumb instructions.
#pragma once

#include "check/isa/builder_internal.h"

enum {
    SP = 13,
    LR,
    PC,
    FLOAT_POOL
};

// Reading PC gives a constant.
static inline IsaOperand thumb_read_register(IsaInstruction *in, unsigned number) {
    if (number != PC)
        return reg(number);
    emit_address(in, TEMPORARY_3, constant(in->address + 4));
    return reg(TEMPORARY_3);
}

static inline uint32_t thumb_get_literal_base(const IsaInstruction *in) {
    return (in->address + 4) & ~3U;
}

// LDM, STM, PUSH and POP.
bool thumb_decode_multiple(IsaInstruction *in, unsigned base, unsigned list, bool loads,
                           bool downward, bool writes_back);

bool thumb_decode_wide(IsaInstruction *in, uint32_t first, uint32_t second);
bool thumb_decode_coprocessor(IsaInstruction *in, uint32_t first, uint32_t second);
