// Traces one bit of an abstract value back to constants and to reads of a system register.
#include "check/interpret/bits.h"

constexpr unsigned MAX_DEPTH = 64;
constexpr int MAX_STEPS = 4096;

typedef struct {
    const CodeFunction *function;
    uint32_t term, mask;
} TraceFrame;

typedef struct {
    uint32_t system_register;
    GHashTable *call_sites;
    int steps_left;
    unsigned depth;
    TraceFrame path[MAX_DEPTH];
} Tracer;

static unsigned trace_value(Tracer *tracer, const CodeFunction *function, AbstractValue value,
                            uint32_t mask);

static unsigned invert(unsigned values) {
    return (values & (BIT_ZERO | BIT_SAVED)) << 1 | (values & (BIT_ONE | BIT_INVERTED)) >> 1;
}

static unsigned trace_argument(Tracer *tracer, const CodeFunction *function, unsigned number,
                               uint32_t mask) {
    const Isa *isa = function->terms.isa;
    const GArray *sites =
        tracer->call_sites ? g_hash_table_lookup(tracer->call_sites, function) : nullptr;
    unsigned index = 0, values = 0;
    while (index < isa->argument_count && isa->arguments[index] != number)
        index++;
    if (!sites || index == isa->argument_count || function->is_handler)
        return BIT_UNKNOWN;
    for (size_t i = 0; i < sites->len; i++) {
        const MachineCallSite *site = &g_array_index(sites, MachineCallSite, i);
        values |= trace_value(tracer, site->caller, site->call->arguments[index], mask);
    }
    return values;
}

static unsigned trace_result(Tracer *tracer, const CodeFunction *function,
                             const AbstractTerm *result, uint32_t mask) {
    unsigned values = 0;
    for (size_t i = 0; tracer->call_sites && i < function->calls->len; i++) {
        const CodeCall *call = &g_array_index(function->calls, CodeCall, i);
        if (call->address != result->a.addend)
            continue;
        if (!call->callee || call->callee->unresolved->len)
            return BIT_UNKNOWN;
        const GArray *returned = call->callee->returned;
        for (size_t j = result->size; j < returned->len; j += function->terms.isa->result_count)
            values |=
                trace_value(tracer, call->callee, g_array_index(returned, AbstractValue, j), mask);
    }
    return values ? values : BIT_UNKNOWN;
}

static unsigned trace_term(Tracer *tracer, const CodeFunction *function, AbstractValue value,
                           uint32_t mask) {
    const AbstractTerm *term = value_get_term(&function->terms, value);
    bool is_in_operand = term->b.addend & mask;
    unsigned values = 0;
    switch (term->kind) {
    case TERM_ENTRY:
        return trace_argument(tracer, function, value.term - TERM_ENTRY, mask);
    case TERM_RESULT:
        return trace_result(tracer, function, term, mask);
    case TERM_SYSTEM:
        return term->a.addend == tracer->system_register ? BIT_SAVED : BIT_UNKNOWN;
    case TERM_PHI:
        if (function->progress != FUNCTION_DONE)
            return BIT_UNKNOWN;
        EACH_PHI_INPUT (input, function, term)
            values |= trace_value(tracer, function, input->value, mask);
        return values;
    case TERM_SELECT:
    case TERM_BLEND:
        return trace_value(tracer, function, term->a, mask) |
               trace_value(tracer, function, term->b, mask);
    case TERM_MASKED:
        return is_in_operand ? trace_value(tracer, function, term->a, mask) : BIT_ZERO;
    case TERM_TAGGED:
        return is_in_operand ? BIT_ONE : trace_value(tracer, function, term->a, mask);
    case TERM_FLIPPED:
        values = trace_value(tracer, function, term->a, mask);
        return is_in_operand ? invert(values) : values;
    case TERM_RELOAD:
        if (term->version && function_may_alias_slot(function, (int32_t)term->b.addend))
            return BIT_UNKNOWN;
        return trace_value(tracer, function, term->a, mask);
    case TERM_PAIR:
        return mask > UINT8_MAX ? trace_value(tracer, function, term->b, mask >> 8)
                                : trace_value(tracer, function, term->a, mask);
    case TERM_HIGH:
        return trace_value(tracer, function, term->a, mask << 8);
    case TERM_EXTENDED:
    case TERM_LOW:
        return mask > UINT8_MAX ? BIT_UNKNOWN : trace_value(tracer, function, term->a, mask);
    default:
        return BIT_UNKNOWN;
    }
}

static unsigned trace_value(Tracer *tracer, const CodeFunction *function, AbstractValue value,
                            uint32_t mask) {
    if (value_is_constant(value))
        return value.addend & mask ? BIT_ONE : BIT_ZERO;
    if (value.addend || tracer->depth == MAX_DEPTH || tracer->steps_left-- <= 0)
        return BIT_UNKNOWN;
    // A cycle adds no value of its own, unless it inverts the bit.
    bool may_invert = false;
    for (unsigned i = tracer->depth; i-- > 0;) {
        TraceFrame frame = tracer->path[i];
        may_invert |=
            value_get_term(&frame.function->terms, (AbstractValue){frame.term, 0})->kind ==
            TERM_FLIPPED;
        if (frame.function == function && frame.term == value.term && frame.mask == mask)
            return may_invert ? BIT_UNKNOWN : 0;
    }
    tracer->path[tracer->depth++] = (TraceFrame){function, value.term, mask};
    unsigned values = trace_term(tracer, function, value, mask);
    tracer->depth--;
    return values;
}

unsigned bit_trace(const CodeFunction *function, const SystemWrite *write, uint32_t mask,
                   GHashTable *call_sites) {
    Tracer tracer = {
        .system_register = write->number, .call_sites = call_sites, .steps_left = MAX_STEPS};
    return trace_value(&tracer, function, write->value, mask);
}
