// The abstract value of a register within one function: a symbolic term plus a constant. Terms are
// hash-consed for each function, so two values are equal if their term ids and addends are.
#pragma once

#include "check/isa/isa.h"

typedef struct {
    uint32_t term, addend;
} AbstractValue;

typedef enum : uint8_t {
    // For these the kind is also the term's id.
    TERM_NUMBER,        // zero
    TERM_ADDRESS,       // zero too, but the constant was materialized as addresses are
    TERM_STACK,         // SP on entry
    TERM_DYNAMIC_STACK, // that, less an allocation of unknown size
    TERM_RETURN,        // the return address
    TERM_ENTRY,         // a register on entry; its id is TERM_ENTRY + the register

    TERM_UNKNOWN,     // a value that depends on no other; it has an id but no table entry
    TERM_PHI,         // one of the inputs that the CodeFunction lists
    TERM_RESULT,      // result `size` of the call at the constant a
    TERM_SYSTEM,      // the system register whose number is the constant a
    TERM_LOAD,        // the `size` bytes at a
    TERM_LOAD_SIGNED, //
    TERM_LOAD_FLASH,  //
    TERM_RELOAD,      // a, read back from the stack slot b: a pointer may have changed it there
    TERM_INDEXED,     // a + the constant b, which may be the address of an array
    TERM_SUM,         // a + b
    TERM_SCALED,      // a * the constant b
    TERM_SHIFTED,     // a >> the constant b
    TERM_MASKED,      // a & the constant b
    TERM_TAGGED,      // a | the constant b
    TERM_FLIPPED,     // a ^ the constant b
    TERM_EXTENDED,    // the low `size` bytes of a
    TERM_BOUNDED,     // a, which a range check showed to be at most the constant b
    TERM_SELECT,      // a or b
    TERM_BLEND,       // each bit is that of a or that of b
    TERM_OTHER,       // any other function of a and b
    TERM_LOW,         // AVR: the bytes of the word a
    TERM_HIGH,        //
    TERM_PAIR,        // AVR: the word of the unrelated bytes a and b
} TermKind;

typedef struct {
    TermKind kind;
    uint8_t size;
    AbstractValue a, b;
    uint32_t version;    // distinguishes reads of one location that may give different values
    uint32_t last_input; // TERM_PHI: 1 + its index in the CodeFunction's `phi_inputs`
} AbstractTerm;

typedef struct {
    const Isa *isa;
    AbstractTerm *all;
    uint32_t count, capacity;
    uint32_t *buckets; // open-addressed hash table of term ids, twice the capacity
} TermTable;

void terms_init(TermTable *terms, const Isa *isa);
void terms_seal(TermTable *terms); // no more will be built
void terms_clear(TermTable *terms);

constexpr uint32_t FIRST_UNKNOWN = 1U << 30;

static inline const AbstractTerm *value_get_term(const TermTable *terms, AbstractValue value) {
    static const AbstractTerm unknown = {.kind = TERM_UNKNOWN};
    return value.term >= FIRST_UNKNOWN ? &unknown : &terms->all[value.term];
}

static inline AbstractValue value_number(uint32_t number) {
    return (AbstractValue){TERM_NUMBER, number};
}

// `tag` distinguishes one unknown value from another.
static inline AbstractValue value_unknown(uint32_t tag) {
    return (AbstractValue){FIRST_UNKNOWN | tag, 0};
}

static inline bool value_is_constant(AbstractValue value) {
    return value.term <= TERM_ADDRESS;
}

static inline bool value_is_on_stack(AbstractValue value) {
    return value.term == TERM_STACK || value.term == TERM_DYNAMIC_STACK;
}

static inline bool value_equal(AbstractValue a, AbstractValue b) {
    return a.term == b.term && a.addend == b.addend;
}

static inline bool term_is_load(const AbstractTerm *term) {
    return term->kind >= TERM_LOAD && term->kind <= TERM_LOAD_FLASH;
}

static inline AbstractValue value_add_constant(const TermTable *terms, AbstractValue value,
                                               uint32_t addend) {
    value.addend += addend;
    if (terms->isa->pointer_size == 2)
        value.addend =
            value_is_constant(value) ? (uint16_t)value.addend : (uint32_t)(int16_t)value.addend;
    return value;
}

AbstractValue value_intern(TermTable *terms, AbstractTerm term);
AbstractValue value_build(TermTable *terms, TermKind kind, unsigned size, AbstractValue a,
                          AbstractValue b);

// Arithmetic, with constant folding.
AbstractValue value_add(TermTable *terms, AbstractValue a, AbstractValue b);
AbstractValue value_scale(TermTable *terms, AbstractValue a, uint32_t factor);
AbstractValue value_mask(TermTable *terms, AbstractValue a, uint32_t mask);

// Looks through reloads. The result equals `value` provided that the slots were the compiler's own,
// as they are for a saved SP or the address of a jump table.
AbstractValue value_as_stored(const TermTable *terms, AbstractValue value);

// Looks only through reloads that no call or store through a pointer can have changed.
AbstractValue value_forward(const TermTable *terms, AbstractValue value);

// AVR's words and bytes.
AbstractValue value_get_byte(TermTable *terms, AbstractValue word, TermKind half);
AbstractValue value_join(TermTable *terms, AbstractValue low, AbstractValue high);
