// Emits the micro-operations and control flow of a decoded instruction.
#pragma once

#include "check/isa/isa.h"

static inline uint32_t get_bits(uint32_t word, unsigned lowest, unsigned count) {
    return word >> lowest & ((1U << count) - 1);
}

static inline uint32_t sign_extend(uint32_t value, unsigned width) {
    uint32_t sign = 1U << (width - 1);
    return (value ^ sign) - sign;
}

static inline uint32_t read_halfword(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

static inline IsaOperand reg(unsigned number) {
    return (IsaOperand){number, 0};
}

static inline IsaOperand register_plus(unsigned number, uint32_t addend) {
    return (IsaOperand){number, addend};
}

static inline IsaOperand constant(uint32_t value) {
    return (IsaOperand){NO_REGISTER, value};
}

static inline IsaOperand displace(IsaOperand base, uint32_t by) {
    return (IsaOperand){base.reg, base.addend + by};
}

static inline void emit_sized(IsaInstruction *in, MicroOpKind kind, unsigned to, IsaOperand a,
                              IsaOperand b, unsigned size) {
    in->ops[in->op_count++] = (MicroOp){kind, to, size, a, b};
}

static inline void emit(IsaInstruction *in, MicroOpKind kind, unsigned to, IsaOperand a,
                        IsaOperand b) {
    emit_sized(in, kind, to, a, b, 0);
}

static inline void emit_move(IsaInstruction *in, unsigned to, IsaOperand from) {
    emit(in, UOP_MOVE, to, from, constant(0));
}

static inline void emit_address(IsaInstruction *in, unsigned to, IsaOperand from) {
    emit(in, UOP_ADDRESS, to, from, constant(0));
}

static inline void emit_clobber(IsaInstruction *in, unsigned to) {
    emit(in, UOP_OTHER, to, constant(0), constant(0));
}

static inline void emit_extend(IsaInstruction *in, unsigned to, IsaOperand from, unsigned size) {
    emit_sized(in, UOP_EXTEND, to, from, constant(0), size);
}

static inline void emit_load(IsaInstruction *in, MicroOpKind kind, unsigned to, IsaOperand at,
                             unsigned size) {
    emit_sized(in, kind, to, at, constant(0), size);
}

static inline void emit_store(IsaInstruction *in, IsaOperand at, IsaOperand value, unsigned size) {
    emit_sized(in, UOP_STORE, NO_REGISTER, at, value, size);
}

static inline void emit_compare(IsaInstruction *in, IsaOperand a, IsaOperand b) {
    emit(in, UOP_COMPARE, NO_REGISTER, a, b);
}

// The value of `number` is no longer known, but depends on its old value and on `other`.
static inline void emit_update(IsaInstruction *in, unsigned number, IsaOperand other) {
    emit(in, UOP_OTHER, number, reg(number), other);
}

static inline bool emit_transfer(IsaInstruction *in, bool loads, unsigned number, IsaOperand at,
                                 unsigned size) {
    if (loads)
        emit_load(in, UOP_LOAD, number, at, size);
    else
        emit_store(in, at, reg(number), size);
    return true;
}

// Compilers copy structures, including their pointers, through floating-point and vector
// registers. One register, the pool, stands for all of those, and holds any value that was ever
// written to one of them.
static inline void emit_pool_write(IsaInstruction *in, unsigned pool, IsaOperand value) {
    emit(in, UOP_SELECT, pool, reg(pool), value);
}

// Vector arithmetic, on the pool and `other`.
static inline void emit_pool_arithmetic(IsaInstruction *in, unsigned pool, IsaOperand other) {
    emit(in, UOP_OTHER, TEMPORARY_3, reg(pool), other);
    emit_pool_write(in, pool, reg(TEMPORARY_3));
}

// Moves `size` bytes in units of `unit`, or all at once if that would take too many operations.
static inline void emit_pool_transfer(IsaInstruction *in, bool loads, unsigned pool, IsaOperand at,
                                      unsigned size, unsigned unit) {
    constexpr unsigned MAX_UNITS = 8;
    unit = size < unit || size > MAX_UNITS * unit ? size : unit;
    for (unsigned offset = 0; offset < size; offset += unit) {
        emit_transfer(in, loads, loads ? TEMPORARY_3 : pool, displace(at, offset), unit);
        if (loads)
            emit_pool_write(in, pool, reg(TEMPORARY_3));
    }
}

// These return true, so that a decoder can end with them.

static inline bool set_flow(IsaInstruction *in, ControlFlow flow, IsaOperand target) {
    in->flow = flow;
    in->target = target;
    return true;
}

static inline bool set_branch(IsaInstruction *in, IsaCondition condition, uint32_t target) {
    in->condition = condition;
    in->preserves_flags = true;
    return set_flow(in, FLOW_BRANCH, constant(target));
}

static inline bool set_compare_and_branch(IsaInstruction *in, IsaOperand left,
                                          IsaCondition condition, IsaOperand right,
                                          uint32_t target) {
    in->has_own_comparison = true;
    in->left = left;
    in->right = right;
    return set_branch(in, condition, target);
}
