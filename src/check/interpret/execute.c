// The transfer functions: executes micro-operations on abstract values, and follows SP.
#include "check/interpret/state_internal.h"

#include <string.h>

void execution_add_unresolved(Execution *execution, UnresolvedKind kind, int64_t detail) {
    execution->invalid_path_count +=
        kind == UNRESOLVED_UNBALANCED || kind == UNRESOLVED_UNDECODABLE;
    g_array_append_val(execution->function->unresolved,
                       ((Unresolved){execution->visit, execution->in.address, kind, detail}));
}

AbstractValue execution_read_operand(const Execution *execution, IsaOperand operand) {
    AbstractValue base =
        operand.reg == NO_REGISTER ? value_number(0) : execution->state.registers[operand.reg];
    return value_add_constant(execution->terms, base, operand.addend);
}

void execution_extend_frame(Execution *execution, AbstractValue at) {
    CodeFunction *function = execution->function;
    int64_t depth = -(int64_t)(int32_t)at.addend;
    function->frame = MAX((int64_t)function->frame, depth);
    if (execution->state.on_process_stack)
        function->process_frame =
            MAX((int64_t)function->process_frame, depth + execution->state.main_sp);
}

// An x86-64 leaf keeps its variables below SP.
static void note_red_zone(Execution *execution, AbstractValue at) {
    const Isa *isa = execution->program->isa;
    const AbstractTerm *sum = value_get_term(execution->terms, at);
    if (isa->red_zone && sum->kind == TERM_SUM) // an element of an array
        at = value_add_constant(execution->terms, value_as_stored(execution->terms, sum->a),
                                at.addend);
    if (isa->red_zone && value_is_on_stack(at) &&
        execution->state.registers[isa->sp].addend - at.addend <= isa->red_zone)
        execution_extend_frame(execution, at);
}

// Puts a new SP in the form "SP on entry, less a constant", at the lowest that it can be. If an
// unknown amount was taken off too, the term is TERM_DYNAMIC_STACK and `grows` is set.
static AbstractValue normalize_stack_pointer(const Execution *execution, AbstractValue value,
                                             bool *grows, unsigned depth) {
    constexpr int MAX_DEPTH = 8;
    value = value_as_stored(execution->terms, value);
    const AbstractTerm *term = value_get_term(execution->terms, value);
    if (depth == MAX_DEPTH ||
        (term->kind != TERM_MASKED && term->kind != TERM_SUM && term->kind != TERM_INDEXED))
        return value;
    AbstractValue inner = normalize_stack_pointer(execution, term->a, grows, depth + 1);
    if (!value_is_on_stack(inner))
        return value;
    uint32_t word =
        execution->program->isa->has_byte_registers ? 1 : execution->program->isa->pointer_size;
    if (term->kind == TERM_INDEXED)
        return value_add_constant(execution->terms, inner, value.addend + term->b.addend);
    if (term->kind == TERM_MASKED)
        return ~term->b.addend > 0xffff
                   ? value
                   : value_add_constant(execution->terms, inner,
                                        value.addend - (~term->b.addend & -word));
    AbstractValue amount = value_as_stored(execution->terms, term->b);
    if (value_is_constant(amount))
        return value_add_constant(execution->terms, inner, value.addend + amount.addend);
    *grows = true;
    return value_add_constant(execution->terms, (AbstractValue){TERM_DYNAMIC_STACK, inner.addend},
                              value.addend);
}

// longjmp goes back to a frame that is still there, and to code that was interpreted after setjmp.
static bool is_longjmp(const CodeFunction *function) {
    const char *name = function->name + strspn(function->name, "_");
    return strcmp(name, "longjmp") == 0 || strcmp(name, "siglongjmp") == 0;
}

bool execution_set_stack_pointer(Execution *execution, AbstractValue value) {
    const Isa *isa = execution->program->isa;
    AbstractValue *sp = &execution->state.registers[isa->sp], before = *sp;
    bool grows = false;
    *sp = value_is_on_stack(value) ? value : normalize_stack_pointer(execution, value, &grows, 0);
    if (value_is_constant(*sp))
        return false;
    if (!value_is_on_stack(*sp) && before.term == TERM_DYNAMIC_STACK)
        *sp = before; // the end of a block that held one of several arrays
    if (!value_is_on_stack(*sp)) {
        if (!is_longjmp(execution->function))
            execution_add_unresolved(execution, UNRESOLVED_STACK_POINTER, 0);
        return false;
    }
    if (grows)
        execution_add_unresolved(execution, UNRESOLVED_ALLOCATION, 0);
    execution_extend_frame(execution, *sp);
    if ((int32_t)sp->addend > (int32_t)before.addend && !isa->red_zone)
        slots_release(&execution->state, (int32_t)sp->addend);
    return true;
}

// Small AVRs have only the low byte of SP. That gives a frame offset to within 256 bytes, and
// the one meant is the first below the saved registers.
static AbstractValue stack_pointer_from_low_byte(const Execution *execution, AbstractValue low) {
    const AbstractTerm *term = value_get_term(execution->terms, low);
    if (value_is_constant(low))
        return low;
    if (term->kind != TERM_LOW || term->a.term != TERM_STACK)
        return value_unknown(0);
    int32_t highest = 0;
    for (unsigned i = 0; i < execution->state.slot_count; i++)
        if (execution->state.slots[i].is_saved)
            highest = MIN(highest, execution->state.slots[i].offset - 1);
    return (AbstractValue){TERM_STACK, highest - (highest - term->a.addend) % 256};
}

// AVR's SP is written a byte at a time, and changes with the last of them.
static bool set_stack_half(Execution *execution, unsigned half, AbstractValue value,
                           bool other_follows) {
    AbstractValue *halves = &execution->state.registers[AVR_NEW_SP_LOW], none = {TERM_STACK, 0};
    bool is_first = value_equal(halves[!half], none);
    if (is_first && !other_follows)
        return execution_set_stack_pointer(
            execution, half ? value_unknown(0) : stack_pointer_from_low_byte(execution, value));
    halves[half] = value;
    if (is_first)
        return true;
    AbstractValue whole = value_join(execution->terms, halves[0], halves[1]);
    halves[0] = halves[1] = none;
    return execution_set_stack_pointer(execution, whole);
}

static void record_store(Execution *execution, AbstractValue at, AbstractValue value,
                         unsigned size) {
    g_array_append_val(execution->function->stores,
                       ((CodeStore){execution->visit, execution->in.address, at, value, size}));
}

// The word that starts with the byte `low`, if the next byte in memory is `high`.
static AbstractValue join_stored_bytes(TermTable *terms, AbstractValue low, AbstractValue high) {
    if (value_get_term(terms, value_as_stored(terms, low))->kind == TERM_HIGH)
        return low;
    return value_join(terms, low, high);
}

// AVR stores a word as two bytes, in either order, and other stores may come between them.
static void record_byte_store(Execution *execution, AbstractValue at, AbstractValue byte) {
    TermTable *terms = execution->terms;
    GArray *stores = execution->function->stores;
    AbstractValue word = byte;
    bool has_low = false, has_high = false;
    for (size_t back = 1; back <= MIN(stores->len, G_N_ELEMENTS(execution->stored_bytes)); back++) {
        size_t i = stores->len - back;
        CodeStore *other = &g_array_index(stores, CodeStore, i);
        AbstractValue other_byte =
            execution->stored_bytes[i % G_N_ELEMENTS(execution->stored_bytes)];
        if (other->visit != execution->visit || value_equal(other->at, at))
            break;
        if (!has_high && value_equal(other->at, value_add_constant(terms, at, 1))) {
            word = join_stored_bytes(terms, byte, other_byte);
            has_high = true;
        } else if (!has_low && value_equal(at, value_add_constant(terms, other->at, 1))) {
            if (value_equal(other->value, other_byte))
                other->value = join_stored_bytes(terms, other_byte, byte);
            has_low = true;
        }
    }
    execution->stored_bytes[stores->len % G_N_ELEMENTS(execution->stored_bytes)] = byte;
    record_store(execution, at, word, 1);
}

static void execute_store(Execution *execution, const MicroOp *op, AbstractValue at,
                          AbstractValue value) {
    constexpr uint32_t MAX_VARIADIC_BYTES = 52; // registers saved above the return address, padded
    const Isa *isa = execution->program->isa;
    AbstractState *state = &execution->state;
    note_red_zone(execution, at);
    slots_store(execution, at, value, op->size, op->a.reg == isa->sp);
    if (at.term != TERM_STACK)
        state->epoch = execution->in.address + 1;
    const StackSlot *newest = &state->slots[MAX(state->slot_count, 1) - 1];
    bool is_saved = at.term == TERM_STACK && state->slot_count && newest->is_saved &&
                    newest->offset == (int32_t)at.addend;
    if (is_saved && value.term == TERM_RETURN && isa->link != NO_REGISTER &&
        -at.addend <= MAX_VARIADIC_BYTES && execution->function->arguments_offset == 0)
        execution->function->arguments_offset = (int32_t)at.addend + 4;
    // AVR passes arguments in callee-saved registers, and may push them for another call.
    if (isa->has_byte_registers)
        record_byte_store(execution, at, value);
    else if (!is_saved)
        record_store(execution, at, value, op->size);
}

static AbstractValue load_literal(Execution *execution, AbstractValue at, unsigned size) {
    uint32_t number;
    if (image_read(execution->program->image, at.addend, size, &number))
        return (AbstractValue){TERM_ADDRESS, number};
    return value_build(execution->terms, TERM_LOAD, size, at, value_number(0));
}

// AVR materializes an address a byte at a time, so a constant byte stands for its register pair.
static AbstractValue widen_constant(Execution *execution, IsaOperand operand, AbstractValue value) {
    if (!execution->program->isa->has_byte_registers || operand.reg >= AVR_SP ||
        !value_is_constant(value))
        return value;
    const AbstractValue *pair = &execution->state.registers[operand.reg & ~1U];
    return value_is_constant(pair[0]) && value_is_constant(pair[1])
               ? value_join(execution->terms, pair[0], pair[1])
               : value;
}

static AbstractValue compute_other(Execution *execution, const MicroOp *op, AbstractValue a,
                                   AbstractValue b) {
    if (op->a.reg == NO_REGISTER && op->b.reg == NO_REGISTER)
        return value_unknown(execution->in.address << 5 | (op - execution->in.ops) % 32);
    return value_intern(execution->terms,
                        (AbstractTerm){TERM_OTHER, 0, widen_constant(execution, op->a, a),
                                       widen_constant(execution, op->b, b),
                                       .version = execution->in.address});
}

static AbstractValue add_to_byte(Execution *execution, const MicroOp *op, AbstractValue byte,
                                 AbstractValue amount) {
    TermTable *terms = execution->terms;
    AbstractTerm term = *value_get_term(terms, byte);
    if (value_is_constant(byte))
        return value_number((byte.addend + amount.addend) & 0xff);
    if (term.kind == TERM_LOW && term.a.term == TERM_STACK)
        return value_get_byte(terms, value_add_constant(terms, term.a, amount.addend), TERM_LOW);
    if (term.kind != TERM_HIGH)
        return compute_other(execution, op, byte, amount);
    return value_get_byte(terms, value_add_constant(terms, term.a, amount.addend << 8), TERM_HIGH);
}

// Applies the last range check to a value that is about to be used as an index.
static AbstractValue apply_limit(Execution *execution, AbstractValue value) {
    const AbstractState *state = &execution->state;
    TermTable *terms = execution->terms;
    if (!state->limited || state->limit >= INT16_MAX || value_is_constant(value) ||
        value_is_on_stack(value))
        return value;
    AbstractTerm term = *value_get_term(terms, value);
    AbstractValue checked = value_forward(terms, state->limited_value),
                  index = value_forward(terms, value);
    if (term.kind == TERM_EXTENDED && state->limit <= INT8_MAX &&
        value_equal(value_forward(terms, term.a), checked))
        index = value_add_constant(terms, checked, value.addend);
    if (index.term == checked.term)
        return value_add_constant(
            terms,
            value_build(terms, TERM_BOUNDED, 0, state->limited_value, value_number(state->limit)),
            index.addend - checked.addend);
    if (term.kind != TERM_SCALED || value_get_term(terms, term.a)->kind == TERM_SCALED)
        return value;
    return value_add_constant(
        terms, value_build(terms, TERM_SCALED, 0, apply_limit(execution, term.a), term.b),
        value.addend);
}

static AbstractValue add(Execution *execution, AbstractValue a, AbstractValue b) {
    note_red_zone(execution, a);
    if (a.term == TERM_NUMBER || b.term == TERM_NUMBER) // keeps a loop's counter recognizable
        return value_add(execution->terms, a, b);
    return value_add(execution->terms, apply_limit(execution, a), apply_limit(execution, b));
}

static AbstractValue subtract(Execution *execution, AbstractValue a, AbstractValue b) {
    if (a.term == TERM_STACK && b.term == TERM_STACK)
        return value_add_constant(execution->terms, value_number(a.addend), -b.addend);
    if (value_is_constant(b) && !execution->program->isa->has_byte_registers)
        return value_add_constant(execution->terms, a, -b.addend);
    return value_add(execution->terms, a, value_scale(execution->terms, b, -1U));
}

// Folding would lose which object an address belongs to, if the operation destroys the address.
static bool is_foldable(const Execution *execution, AbstractValue value) {
    return value.term == TERM_NUMBER ||
           (value.term == TERM_ADDRESS &&
            (execution->program->isa->has_byte_registers ||
             !image_find_section(execution->program->image, value.addend)));
}

static AbstractValue combine_constant(Execution *execution, MicroOpKind kind, AbstractValue a,
                                      AbstractValue constant) {
    TermTable *terms = execution->terms;
    if (kind == UOP_MULTIPLY &&
        (!value_is_constant(a) || is_foldable(execution, a) || constant.addend == 1))
        return value_scale(terms, constant.addend == 1 ? a : apply_limit(execution, a),
                           constant.addend);
    if (kind == UOP_AND && (is_foldable(execution, a) || ~constant.addend <= UINT16_MAX))
        return value_mask(terms, a, constant.addend);
    if (kind == UOP_OR && value_is_constant(a))
        return (AbstractValue){a.term, a.addend | constant.addend};
    return value_build(terms,
                       kind == UOP_MULTIPLY ? TERM_SCALED
                       : kind == UOP_AND    ? TERM_MASKED
                       : kind == UOP_OR     ? TERM_TAGGED
                                            : TERM_FLIPPED,
                       0, a, constant);
}

static bool may_be_address(Execution *execution, IsaOperand operand, AbstractValue byte) {
    AbstractValue word = widen_constant(execution, operand, byte);
    return word.term == TERM_ADDRESS && word.addend > UINT8_MAX &&
           (word.addend & UINT8_MAX) != 0x80 && word.addend >> 8 != 0x80; // not SREG's I bit
}

// For the commutative operations.
static AbstractValue combine(Execution *execution, const MicroOp *op, AbstractValue a,
                             AbstractValue b) {
    bool is_byte = execution->program->isa->has_byte_registers;
    if (is_byte && op->kind == UOP_XOR &&
        (may_be_address(execution, op->a, a) || may_be_address(execution, op->b, b)))
        return compute_other(execution, op, a, b);
    if (value_is_constant(a) && !(value_is_constant(b) && a.term >= b.term))
        return combine_constant(execution, op->kind, b, a);
    if (value_is_constant(b))
        return combine_constant(execution, op->kind, a, b);
    if (op->kind == UOP_MULTIPLY || op->kind == UOP_XOR || is_byte)
        return compute_other(execution, op, a, b);
    return value_build(execution->terms, TERM_SUM, 0, a, b);
}

// Where flash starts at 0, the RISC-V linker shortens the making of an address to that of a number.
static bool is_relaxed_address(const Execution *execution, const MicroOp *op) {
    constexpr int MIN_ADDRESS = 32; // the start-up code comes first
    return execution->program->isa->architecture == ISA_RISCV && op->a.reg == NO_REGISTER &&
           op->a.addend >= MIN_ADDRESS &&
           (image_find_section(execution->program->image, op->a.addend) ||
            op->a.addend % 4096 == 0);
}

static bool is_avr_status(const Execution *execution, AbstractValue address) {
    constexpr uint32_t IO_IN_MEMORY = 0x20;
    return execution->program->isa->architecture == ISA_AVR && value_is_constant(address) &&
           address.addend == IO_IN_MEMORY + AVR_SREG;
}

// Floating-point arithmetic is not interpreted, so it may have produced what the pool holds.
static AbstractValue move(Execution *execution, const MicroOp *op, AbstractValue value) {
    const Isa *isa = execution->program->isa;
    if (!isa->has_byte_registers && op->a.reg == isa->register_count - 1)
        return value_build(execution->terms, TERM_SELECT, 0, value,
                           value_unknown(execution->in.address));
    return is_relaxed_address(execution, op) ? (AbstractValue){TERM_ADDRESS, value.addend} : value;
}

static AbstractValue compute(Execution *execution, const MicroOp *op, AbstractValue a,
                             AbstractValue b) {
    TermTable *terms = execution->terms;
    switch (op->kind) {
    case UOP_MOVE:
        return move(execution, op, a);
    case UOP_ADDRESS:
        return value_is_constant(a) ? (AbstractValue){TERM_ADDRESS, a.addend} : a;
    case UOP_ADD:
        return add(execution, a, b);
    case UOP_SUBTRACT:
        return subtract(execution, a, b);
    case UOP_MULTIPLY:
    case UOP_AND:
    case UOP_OR:
    case UOP_XOR:
        return combine(execution, op, a, b);
    case UOP_SHIFT_RIGHT:
        if (b.addend >= 32)
            return value_number(0);
        return is_foldable(execution, a) ? (AbstractValue){a.term, a.addend >> b.addend}
                                         : value_build(terms, TERM_SHIFTED, 0, a, b);
    case UOP_SELECT:
        return value_build(terms, TERM_SELECT, 0, a, b);
    case UOP_EXTEND:
        return value_build(terms, TERM_EXTENDED, op->size, a, value_number(0));
    case UOP_LOAD:
        if (is_avr_status(execution, a))
            return system_read(execution, AVR_SREG);
        return slots_load(execution, a, op->size, TERM_LOAD);
    case UOP_LOAD_SIGNED:
        return slots_load(execution, a, op->size, TERM_LOAD_SIGNED);
    case UOP_LOAD_FLASH:
        return value_build(terms, TERM_LOAD_FLASH, op->size, a, value_number(0));
    case UOP_LOAD_LITERAL:
        return load_literal(execution, a, op->size);
    case UOP_CONCATENATE:
        return value_join(terms, a, b);
    case UOP_ADD_BYTE:
        return add_to_byte(execution, op, a, b);
    case UOP_READ_SYSTEM:
        return system_read(execution, b.addend);
    default:
        return compute_other(execution, op, a, b);
    }
}

// Sets or clears the bits `a` of a system register.
static bool modify_system_register(Execution *execution, const MicroOp *op, AbstractValue a) {
    TermTable *terms = execution->terms;
    AbstractValue old = system_read(execution, op->b.addend), value;
    bool sets = op->kind == UOP_SET_SYSTEM;
    if (value_is_constant(a))
        value = value_build(terms, sets ? TERM_TAGGED : TERM_MASKED, 0, old,
                            value_number(sets ? a.addend : ~a.addend));
    else
        value = value_build(terms, TERM_BLEND, 0, old, sets ? a : value_number(0));
    return system_write(execution, op->b.addend, value);
}

static bool execute_op(Execution *execution, const MicroOp *op) {
    const Isa *isa = execution->program->isa;
    AbstractState *state = &execution->state;
    AbstractValue a = execution_read_operand(execution, op->a),
                  b = execution_read_operand(execution, op->b);
    switch (op->kind) {
    case UOP_STORE:
        if (is_avr_status(execution, a))
            return system_write(execution, AVR_SREG, b);
        execute_store(execution, op, a, b);
        return true;
    case UOP_COMPARE:
        state->compared = true;
        state->left = a;
        state->right = b;
        return true;
    case UOP_SPLIT:
        execution_write_word(execution, op->to, a);
        return true;
    case UOP_WRITE_SP_BYTE:
        return set_stack_half(execution, op->size, a, b.addend);
    case UOP_WRITE_SYSTEM:
        return system_write(execution, b.addend, a);
    case UOP_SET_SYSTEM:
    case UOP_CLEAR_SYSTEM:
        return modify_system_register(execution, op, a);
    default:
        break;
    }
    AbstractValue result = compute(execution, op, a, b);
    if (op->to == isa->sp)
        return execution_set_stack_pointer(execution, result);
    state->registers[op->to] = result;
    if (op->to < TEMPORARY)
        note_red_zone(execution, result);
    if (isa->architecture == ISA_RISCV && op->to == RISCV_GP && value_is_constant(result))
        execution->program->global_pointer = result.addend;
    return true;
}

bool execute_instruction(Execution *execution) {
    const IsaInstruction *in = &execution->in;
    execution->state.compared &= in->preserves_flags;
    system_apply_effects(execution);
    for (unsigned i = 0; i < in->op_count; i++)
        if (!execute_op(execution, &in->ops[i]))
            return false;
    return true;
}
