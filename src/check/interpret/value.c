// Builds and simplifies values.
#include "check/interpret/value.h"

constexpr int FIRST_BUILT = TERM_ENTRY + MAX_REGISTERS;
constexpr int INITIAL_CAPACITY = 128;

static const AbstractValue zero = {TERM_NUMBER, 0};

void terms_init(TermTable *terms, const Isa *isa) {
    *terms = (TermTable){isa, g_new0(AbstractTerm, INITIAL_CAPACITY), FIRST_BUILT, INITIAL_CAPACITY,
                         g_new0(uint32_t, 2 * INITIAL_CAPACITY)};
    for (unsigned i = 0; i < FIRST_BUILT; i++)
        terms->all[i].kind = MIN(i, TERM_ENTRY);
}

void terms_seal(TermTable *terms) {
    g_clear_pointer(&terms->buckets, g_free);
    terms->all = g_renew(AbstractTerm, terms->all, terms->count);
}

void terms_clear(TermTable *terms) {
    g_clear_pointer(&terms->buckets, g_free);
    g_clear_pointer(&terms->all, g_free);
}

static uint32_t *find_bucket(const TermTable *terms, const AbstractTerm *term) {
    uint64_t hash = term->kind + 32 * term->size + ((uint64_t)term->version << 16);
    hash = (hash + ((uint64_t)term->a.term << 32) + term->a.addend * 0x101ULL) * 0x9e3779b97f4a7c15;
    hash = (hash + ((uint64_t)term->b.term << 32) + term->b.addend) * 0x9e3779b97f4a7c15;
    for (uint32_t at = hash >> 36;; at++) {
        uint32_t *location = &terms->buckets[at & (2 * terms->capacity - 1)];
        const AbstractTerm *other = &terms->all[*location];
        if (!*location || (other->kind == term->kind && other->size == term->size &&
                           other->version == term->version && value_equal(other->a, term->a) &&
                           value_equal(other->b, term->b)))
            return location;
    }
}

static void grow(TermTable *terms) {
    terms->capacity *= 2;
    terms->all = g_renew(AbstractTerm, terms->all, terms->capacity);
    g_free(terms->buckets);
    terms->buckets = g_new0(uint32_t, 2 * (size_t)terms->capacity);
    for (uint32_t i = FIRST_BUILT; i < terms->count; i++)
        *find_bucket(terms, &terms->all[i]) = i;
}

AbstractValue value_intern(TermTable *terms, AbstractTerm term) {
    if (terms->count == terms->capacity)
        grow(terms);
    uint32_t *bucket = find_bucket(terms, &term);
    if (!*bucket) {
        *bucket = terms->count++;
        terms->all[*bucket] = term;
    }
    return (AbstractValue){*bucket, 0};
}

AbstractValue value_build(TermTable *terms, TermKind kind, unsigned size, AbstractValue a,
                          AbstractValue b) {
    return value_intern(terms, (AbstractTerm){.kind = kind, .size = size, .a = a, .b = b});
}

static AbstractValue make_constant_like(const TermTable *terms, AbstractValue model,
                                        uint32_t number) {
    return value_add_constant(terms, (AbstractValue){model.term, 0}, number);
}

static AbstractValue add_constant(TermTable *terms, AbstractValue a, AbstractValue constant) {
    bool is_small = terms->isa->pointer_size == 2
                        ? constant.addend < 0x40 || constant.addend >= 0xfe00
                        : constant.addend + 0x1000 < 0x2000;
    if (value_is_constant(a))
        a.term = MAX(a.term, constant.term);
    // On AVR every word looks like an address, but no variable is near address 0 or 64 Ki.
    bool is_number = constant.term == TERM_NUMBER || terms->isa->pointer_size == 2;
    if (value_is_constant(a) || value_is_on_stack(a) || (is_small && is_number))
        return value_add_constant(terms, a, constant.addend);
    return value_build(terms, TERM_INDEXED, 0, a, constant);
}

// Splits `value` into a constant factor and `multiplicand`.
static uint32_t split_factor(const TermTable *terms, AbstractValue value,
                             AbstractValue *multiplicand) {
    const AbstractTerm *term = value_get_term(terms, value);
    bool is_multiple = term->kind == TERM_SCALED && value.addend == 0;
    *multiplicand = is_multiple ? term->a : value;
    return is_multiple ? term->b.addend : 1;
}

AbstractValue value_add(TermTable *terms, AbstractValue a, AbstractValue b) {
    if (value_is_constant(b))
        return add_constant(terms, a, b);
    if (value_is_constant(a))
        return add_constant(terms, b, a);
    // Compilers multiply an index by the size of an element with shifts and additions.
    AbstractValue left, right;
    uint32_t factor = split_factor(terms, a, &left) + split_factor(terms, b, &right);
    if (value_equal(left, right) && factor > 1 && factor < INT32_MAX)
        return value_scale(terms, left, factor);
    bool swaps = value_is_on_stack(b);
    return value_build(terms, TERM_SUM, 0, swaps ? b : a, swaps ? a : b);
}

AbstractValue value_scale(TermTable *terms, AbstractValue a, uint32_t factor) {
    if (value_is_constant(a))
        return make_constant_like(terms, a, a.addend * factor);
    if (factor == 1)
        return a;
    AbstractTerm term = *value_get_term(terms, a);
    if (term.kind == TERM_SHIFTED && a.addend == 0 && factor == 1U << term.b.addend)
        return value_mask(terms, term.a, -factor);
    factor *= split_factor(terms, a, &a);
    return value_build(terms, TERM_SCALED, 0, a, value_number(factor));
}

AbstractValue value_mask(TermTable *terms, AbstractValue a, uint32_t mask) {
    if (value_is_constant(a))
        return make_constant_like(terms, a, a.addend & mask);
    if (mask == 0)
        return zero;
    return value_build(terms, TERM_MASKED, 0, a, value_number(mask));
}

AbstractValue value_as_stored(const TermTable *terms, AbstractValue value) {
    for (const AbstractTerm *term; (term = value_get_term(terms, value))->kind == TERM_RELOAD;)
        value = value_add_constant(terms, term->a, value.addend);
    return value;
}

AbstractValue value_forward(const TermTable *terms, AbstractValue value) {
    for (const AbstractTerm *term;
         (term = value_get_term(terms, value))->kind == TERM_RELOAD && !term->version;)
        value = value_add_constant(terms, term->a, value.addend);
    return value;
}

AbstractValue value_get_byte(TermTable *terms, AbstractValue word, TermKind half) {
    if (value_is_constant(word))
        return value_number((half == TERM_HIGH ? word.addend >> 8 : word.addend) & 0xff);
    const AbstractTerm *term = value_get_term(terms, word);
    if (term->kind == TERM_PAIR && word.addend == 0)
        return half == TERM_HIGH ? term->b : term->a;
    return value_build(terms, half, 0, word, zero);
}

static AbstractValue get_read_address(const AbstractTerm *term) {
    return term->kind == TERM_RELOAD ? term->b : term->a;
}

static bool are_adjacent_reads(const TermTable *terms, const AbstractTerm *low,
                               const AbstractTerm *high) {
    return (term_is_load(low) || low->kind == TERM_RELOAD) &&
           (term_is_load(high) || high->kind == TERM_RELOAD) &&
           (low->kind == TERM_LOAD_FLASH) == (high->kind == TERM_LOAD_FLASH) &&
           value_equal(value_add_constant(terms, get_read_address(low), 1), get_read_address(high));
}

static AbstractValue join_bytes(TermTable *terms, AbstractValue low, AbstractValue high,
                                unsigned depth) {
    constexpr unsigned MAX_DEPTH = 64;
    if (value_is_constant(low) && value_is_constant(high))
        return (AbstractValue){TERM_ADDRESS, (low.addend & 0xff) | (high.addend & 0xff) << 8};
    AbstractTerm first = *value_get_term(terms, low), second = *value_get_term(terms, high);
    if (depth == MAX_DEPTH)
        return value_build(terms, TERM_PAIR, 0, low, high);
    if (first.kind == TERM_LOW && second.kind == TERM_HIGH && first.a.term == second.a.term &&
        (first.a.addend - second.a.addend) % 256 == 0)
        return second.a;
    if (first.kind != TERM_RELOAD || second.kind != TERM_RELOAD) {
        if (are_adjacent_reads(terms, &first, &second))
            return value_intern(
                terms, (AbstractTerm){.kind = first.kind == TERM_RELOAD ? TERM_LOAD : first.kind,
                                      .size = 2,
                                      .a = get_read_address(&first),
                                      .version = first.version});
        if (first.kind != TERM_RELOAD && second.kind != TERM_RELOAD)
            return value_build(terms, TERM_PAIR, 0, low, high);
    }
    // Each store of a word also stores its low byte, so the slot of that byte stands for the word.
    AbstractValue stored = join_bytes(terms, first.kind == TERM_RELOAD ? first.a : low,
                                      second.kind == TERM_RELOAD ? second.a : high, depth + 1);
    if (first.kind != TERM_RELOAD)
        return stored;
    first.size = 2;
    first.a = stored;
    return value_intern(terms, first);
}

AbstractValue value_join(TermTable *terms, AbstractValue low, AbstractValue high) {
    return join_bytes(terms, low, high, 0);
}
