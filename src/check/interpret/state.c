// The state on entry, at joins and after calls, and the stack slots in it.
#include "check/interpret/state_internal.h"

#include <string.h>

AbstractValue execution_read_word(Execution *execution, unsigned number) {
    const AbstractValue *registers = execution->state.registers;
    if (!execution->program->isa->has_byte_registers)
        return registers[number];
    return value_join(execution->terms, registers[number], registers[number + 1]);
}

static void set_word(Execution *execution, AbstractValue *registers, unsigned number,
                     AbstractValue value) {
    if (!execution->program->isa->has_byte_registers) {
        registers[number] = value;
        return;
    }
    registers[number] = value_get_byte(execution->terms, value, TERM_LOW);
    registers[number + 1] = value_get_byte(execution->terms, value, TERM_HIGH);
}

void execution_write_word(Execution *execution, unsigned number, AbstractValue value) {
    set_word(execution, execution->state.registers, number, value);
}

// Registers that hold the same throughout a program.
static void pin_registers(Execution *execution) {
    const CodeProgram *program = execution->program;
    if (program->isa->has_byte_registers)
        execution->state.registers[AVR_ZERO] = value_number(0);
    if (program->global_pointer)
        execution->state.registers[RISCV_GP] =
            (AbstractValue){TERM_ADDRESS, program->global_pointer};
}

static void store_return_address(Execution *execution, AbstractValue address) {
    const Isa *isa = execution->program->isa;
    AbstractValue sp = execution->state.registers[isa->sp];
    if (isa->link != NO_REGISTER) {
        execution->state.registers[isa->link] = address;
    } else if (isa->has_byte_registers) { // SP points below the top, and the high byte comes first
        slots_store(execution, value_add_constant(execution->terms, sp, isa->return_address_size),
                    value_get_byte(execution->terms, address, TERM_LOW), 1, true);
        slots_store(execution,
                    value_add_constant(execution->terms, sp, isa->return_address_size - 1),
                    value_get_byte(execution->terms, address, TERM_HIGH), 1, true);
    } else {
        slots_store(execution, sp, address, isa->pointer_size, true);
    }
}

void execution_push_return_address(Execution *execution, AbstractValue address) {
    AbstractValue *sp = &execution->state.registers[execution->program->isa->sp];
    *sp = value_add_constant(execution->terms, *sp,
                             -(uint32_t)execution->program->isa->return_address_size);
    execution_extend_frame(execution, *sp);
    store_return_address(execution, address);
}

// The vector registers hold no pointers at first, but no known number either.
static AbstractValue make_empty_pool(Execution *execution) {
    return value_build(execution->terms, TERM_SELECT, 0, value_number(0), value_number(0));
}

void state_init(Execution *execution) {
    const Isa *isa = execution->program->isa;
    AbstractState *state = &execution->state;
    memset(state, 0, offsetof(AbstractState, slots));
    for (unsigned i = 0; i < MIN(isa->register_count, 32); i += isa->has_byte_registers ? 2 : 1)
        execution_write_word(execution, i, (AbstractValue){TERM_ENTRY + i, 0});
    if (isa->has_byte_registers)
        state->registers[AVR_NEW_SP_LOW] = state->registers[AVR_NEW_SP_HIGH] =
            (AbstractValue){TERM_STACK, 0};
    else
        state->registers[MAX(isa->register_count, 1) - 1] = make_empty_pool(execution);
    state->registers[isa->sp] = (AbstractValue){TERM_STACK, 0};
    const ImageSymbol *tls = isa->architecture == ISA_RISCV
                                 ? image_find_symbol_named(execution->program->image, "__tls_base")
                                 : nullptr;
    if (tls)
        state->registers[RISCV_TP] = (AbstractValue){TERM_ADDRESS, tls->address};
    pin_registers(execution);
    store_return_address(execution, (AbstractValue){TERM_RETURN, 0});
}

AbstractValue execution_get_return_address(Execution *execution) {
    const Isa *isa = execution->program->isa;
    AbstractValue sp = execution->state.registers[isa->sp];
    if (isa->link != NO_REGISTER)
        return execution->state.registers[isa->link];
    if (!isa->has_byte_registers)
        return slots_load(execution, sp, isa->pointer_size, TERM_LOAD);
    AbstractValue low =
        slots_load(execution, value_add_constant(execution->terms, sp, isa->return_address_size), 1,
                   TERM_LOAD);
    AbstractValue high = slots_load(
        execution, value_add_constant(execution->terms, sp, isa->return_address_size - 1), 1,
        TERM_LOAD);
    return value_join(execution->terms, low, high);
}

bool execution_can_tail_call(Execution *execution) {
    return value_equal(execution->state.registers[execution->program->isa->sp],
                       (AbstractValue){TERM_STACK, 0}) &&
           value_equal(execution_get_return_address(execution), (AbstractValue){TERM_RETURN, 0});
}

void execution_finish_call(Execution *execution, CodeCall *call, const CodeFunction *callee) {
    const Isa *isa = execution->program->isa;
    AbstractState *state = &execution->state;
    uint64_t kept = (callee ? callee->preserved : isa->callee_saved) | 1ULL << isa->sp;
    for (unsigned i = 0; i < isa->register_count; i++)
        if (!(kept >> i & 1))
            state->registers[i] = value_unknown(call->address << 5 | i);
    for (unsigned i = 0; i < isa->result_count; i++) {
        if (kept >> isa->results[i] & 1)
            continue;
        call->results[i] = value_build(execution->terms, TERM_RESULT, i,
                                       value_number(call->address), value_number(0));
        execution_write_word(execution, isa->results[i], call->results[i]);
    }
    if (isa->link != NO_REGISTER)
        state->registers[isa->link] =
            (AbstractValue){TERM_ADDRESS, (call->address + execution->in.size) | isa->code_tag};
    AbstractValue *sp = &state->registers[isa->sp];
    *sp = value_add_constant(execution->terms, *sp, callee ? callee->popped_argument_bytes : 0);
    slots_release(state, (int32_t)sp->addend);
    state->epoch = call->address + 1;
    pin_registers(execution);
}

static void remove_slot(AbstractState *state, unsigned index) {
    state->slot_count--;
    memmove(&state->slots[index], &state->slots[index + 1],
            (state->slot_count - index) * sizeof(StackSlot));
}

void slots_release(AbstractState *state, int32_t below) {
    for (unsigned i = state->slot_count; i-- > 0;)
        if (state->slots[i].offset < below)
            remove_slot(state, i);
}

void state_drop_variables(AbstractState *state) {
    for (unsigned i = state->slot_count; i-- > 0;)
        if (!state->slots[i].is_saved && !value_is_on_stack(state->slots[i].value))
            remove_slot(state, i);
}

static const StackSlot *find_slot(const AbstractState *state, int32_t offset, unsigned size) {
    for (unsigned i = state->slot_count; i-- > 0;)
        if (state->slots[i].offset == offset && state->slots[i].size == size)
            return &state->slots[i];
    return nullptr;
}

AbstractValue slots_load(Execution *execution, AbstractValue at, unsigned size, TermKind kind) {
    const AbstractState *state = &execution->state;
    const StackSlot *slot =
        at.term == TERM_STACK ? find_slot(state, (int32_t)at.addend, size) : nullptr;
    if (!slot)
        return value_intern(
            execution->terms,
            (AbstractTerm){.kind = kind, .size = size, .a = at, .version = execution->in.address});
    if (slot->is_saved)
        return slot->value;
    // No range check applies to an address, and equal reloads of one must stay equal at a join.
    AbstractValue stored = value_as_stored(execution->terms, slot->value);
    bool has_version =
        slot->epoch != state->epoch && !value_is_on_stack(stored) && stored.term != TERM_ADDRESS;
    return value_intern(execution->terms,
                        (AbstractTerm){TERM_RELOAD, size, slot->value, at,
                                       .version = has_version ? state->epoch : 0});
}

static bool is_saved_register(const Execution *execution, AbstractValue value, bool through_sp) {
    const AbstractTerm *term = value_get_term(execution->terms, value);
    if (term->kind == TERM_LOW || term->kind == TERM_HIGH)
        value = term->a;
    if (value.term == TERM_RETURN)
        return true;
    if (term->kind == TERM_SYSTEM) // an AVR handler's SREG
        return through_sp && execution->program->isa->has_byte_registers;
    return through_sp && value_get_term(execution->terms, value)->kind == TERM_ENTRY &&
           execution->program->isa->callee_saved >> (value.term - TERM_ENTRY) & 1;
}

void slots_store(Execution *execution, AbstractValue at, AbstractValue value, unsigned size,
                 bool through_sp) {
    AbstractState *state = &execution->state;
    int64_t offset = (int32_t)at.addend;
    if (at.term != TERM_STACK)
        return;
    for (unsigned i = state->slot_count; i-- > 0;) {
        const StackSlot *slot = &state->slots[i];
        if (slot->offset < offset + size && offset < (int64_t)slot->offset + slot->size)
            remove_slot(state, i);
    }
    if (size < 4 && !execution->program->isa->has_byte_registers)
        return;
    // At capacity, evict the oldest slot that is not needed to follow SP.
    for (unsigned i = 0; state->slot_count == MAX_SLOTS && i < MAX_SLOTS; i++)
        if (!state->slots[i].is_saved && !value_is_on_stack(state->slots[i].value))
            remove_slot(state, i);
    if (state->slot_count < MAX_SLOTS)
        state->slots[state->slot_count++] =
            (StackSlot){(int32_t)offset, size, is_saved_register(execution, value, through_sp),
                        state->epoch, value};
}

static void add_phi_input(Execution *execution, AbstractValue merged, AbstractValue value) {
    GArray *phi_inputs = execution->function->phi_inputs;
    uint32_t *last = &execution->terms->all[merged.term].last_input;
    if (!value_equal(merged, value) &&
        !(*last && value_equal(g_array_index(phi_inputs, PhiInput, *last - 1).value, value)))
        *last = g_array_append_val(phi_inputs, ((PhiInput){*last, value}))->len;
}

// Two elements of one table merge to an element of it, since a compiler may compute the address of
// a switch's entry before a loop. Returns false if the values are not such elements.
static bool merge_elements(Execution *execution, AbstractValue *old, AbstractValue new,
                           AbstractValue block, unsigned number) {
    AbstractTerm a = *value_get_term(execution->terms, *old),
                 b = *value_get_term(execution->terms, new);
    if (a.kind != TERM_INDEXED || b.kind != TERM_INDEXED || old->addend != new.addend ||
        !value_equal(a.b, b.b) || a.a.addend || b.a.addend)
        return false;
    AbstractTerm first = *value_get_term(execution->terms, a.a),
                 second = *value_get_term(execution->terms, b.a);
    if (first.kind != TERM_SCALED || second.kind != TERM_SCALED || !value_equal(first.b, second.b))
        return false;
    AbstractValue index = value_build(execution->terms, TERM_PHI, 1, block, value_number(number));
    add_phi_input(execution, index, first.a);
    add_phi_input(execution, index, second.a);
    AbstractValue offset = value_build(execution->terms, TERM_SCALED, 0, index, first.b);
    old->term = value_build(execution->terms, TERM_INDEXED, 0, offset, a.b).term;
    return true;
}

// On AVR a pair of registers is merged as a word, so that a pointer in it stays whole.
static bool merge_register(Execution *execution, AbstractState *into, uint32_t block,
                           unsigned number, bool is_pair) {
    AbstractValue *old = &into->registers[number], *new = &execution->state.registers[number];
    if (value_equal(old[0], new[0]) && (!is_pair || value_equal(old[1], new[1])))
        return false;
    AbstractValue before = is_pair ? value_join(execution->terms, old[0], old[1]) : *old;
    if (!is_pair && merge_elements(execution, old, *new, value_number(block), number))
        return !value_equal(before, *old);
    AbstractValue merged =
        value_build(execution->terms, TERM_PHI, 0, value_number(block), value_number(number));
    add_phi_input(execution, merged, is_pair ? execution_read_word(execution, number) : *new);
    if (value_equal(before, merged))
        return false;
    add_phi_input(execution, merged, before);
    if (is_pair)
        set_word(execution, into->registers, number, merged);
    else
        *old = merged;
    return true;
}

// Returns whether `into` changed.
static bool merge_slot(Execution *execution, StackSlot *into, const StackSlot *from,
                       uint32_t block) {
    if (value_equal(into->value, from->value))
        return false;
    AbstractValue before = into->value;
    into->value = value_build(execution->terms, TERM_PHI, into->size, value_number(block),
                              value_number(into->offset));
    add_phi_input(execution, into->value, from->value);
    add_phi_input(execution, into->value, before);
    return !value_equal(before, into->value);
}

static bool merge_slots(Execution *execution, AbstractState *into, uint32_t block, uint32_t epoch) {
    constexpr uint32_t STALE = UINT32_MAX;
    const AbstractState *from = &execution->state;
    unsigned kept = 0, count = into->slot_count;
    bool changed = false;
    for (unsigned i = 0; i < count; i++) {
        StackSlot slot = into->slots[i];
        const StackSlot *other = i < from->slot_count && from->slots[i].offset == slot.offset
                                     ? &from->slots[i]
                                     : find_slot(from, slot.offset, slot.size);
        // A phi of single bytes would separate the two halves of an AVR pointer.
        if (!other || other->size != slot.size || other->is_saved != slot.is_saved ||
            (slot.size == 1 && !value_equal(other->value, slot.value)))
            continue;
        changed |= merge_slot(execution, &slot, other, block);
        bool was_current = slot.epoch == into->epoch,
             is_current = was_current && other->epoch == from->epoch;
        changed |= was_current && !is_current && !slot.is_saved;
        slot.epoch = is_current ? epoch : STALE;
        into->slots[kept++] = slot;
    }
    into->slot_count = kept;
    return changed || kept != count;
}

bool state_merge(Execution *execution, AbstractState *into, uint32_t block) {
    const Isa *isa = execution->program->isa;
    const AbstractState *from = &execution->state;
    uint32_t epoch = into->epoch == from->epoch ? into->epoch : UINT32_MAX - 1 - block;
    bool changed = merge_slots(execution, into, block, epoch) || epoch != into->epoch;
    into->epoch = epoch;
    for (unsigned i = 0; i < isa->register_count; i++) {
        bool is_pair = isa->has_byte_registers && i >= 2 && i < 32;
        changed |= merge_register(execution, into, block, i, is_pair);
        i += is_pair;
    }
    if (into->compared && !(from->compared && value_equal(from->left, into->left) &&
                            value_equal(from->right, into->right))) {
        into->compared = false;
        changed = true;
    }
    if (into->limited && !(from->limited && from->limit <= into->limit &&
                           value_equal(from->limited_value, into->limited_value))) {
        into->limited = false;
        changed = true;
    }
    return changed;
}
