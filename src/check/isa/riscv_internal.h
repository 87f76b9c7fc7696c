// Shared by the decoders of the 32-bit and the compressed RISC-V instructions.
#pragma once

#include "check/isa/builder_internal.h"

constexpr int RA = 1;
constexpr int SP = 2;
constexpr int FLOAT_POOL = 32;
// mepc or sepc, at the index that the zero register does not need.
constexpr int TRAP_RETURN_ADDRESS = 0;

// Register 0 reads as zero and ignores what is written to it.
static inline IsaOperand read_register(unsigned number, uint32_t addend) {
    return number ? register_plus(number, addend) : constant(addend);
}

static inline unsigned get_destination(unsigned number) {
    return number ? number : TEMPORARY_2;
}

static inline bool set_jump_and_link(IsaInstruction *in, unsigned link, IsaOperand target) {
    in->link = link;
    if (link)
        return set_flow(in, FLOW_CALL, target);
    return set_flow(in, target.reg == RA && target.addend == 0 ? FLOW_RETURN : FLOW_JUMP, target);
}

static inline bool emit_float_transfer(IsaInstruction *in, bool loads, IsaOperand at,
                                       unsigned size) {
    emit_pool_transfer(in, loads, FLOAT_POOL, at, size, 4);
    return true;
}

bool riscv_decode_compressed(const Isa *isa, IsaInstruction *in, uint32_t code);
