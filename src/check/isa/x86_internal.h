// An x86 instruction parsed into its encoding fields.
#pragma once

#include "check/isa/builder_internal.h"

enum {
    AX,
    CX,
    DX,
    BX,
    SP,
    BP,
    SI,
    DI,
    VECTOR_POOL = 16
};

typedef struct {
    unsigned map, opcode;  // map 0 is the one-byte opcodes; 1 is 0F, 2 is 0F 38 and 3 is 0F 3A
    unsigned operand_size; // 2, 4 or 8
    unsigned vector_size;
    unsigned prefix; // 0x66, 0xf2, 0xf3 or 0, however it was encoded
    bool has_rex, has_vex;
    bool is_thread_local; // addressed through FS or GS
    unsigned reg;         // ModRM's register, or the one in the opcode
    unsigned vex_reg;
    bool in_memory; // ModRM's other operand is base + index * scale + displacement,
    unsigned rm;    // or else this register
    unsigned base, index, scale;
    bool is_rip_relative; // the displacement counts from the next instruction
    uint32_t displacement;
    uint32_t immediate;
    bool huge_immediate; // it does not fit in 32 bits
    unsigned length;
} X86Fields;

bool x86_parse_fields(const uint8_t *bytes, size_t available, bool is_64, X86Fields *fields);
