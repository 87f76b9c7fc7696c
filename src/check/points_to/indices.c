// Finds the range and the stride of an index from its term.
#include "check/points_to/constraints_internal.h"

#include <stdlib.h>

constexpr uint32_t MAX_FIELD_OFFSET = 0x10000;

int32_t index_get_loop_step(const CodeFunction *function, uint32_t phi) {
    uint32_t size = 0;
    bool goes_up = false, goes_down = false;
    EACH_PHI_INPUT (input, function, &function->terms.all[phi]) {
        int32_t step = (int32_t)input->value.addend;
        if (input->value.term != phi)
            continue;
        size = compute_gcd(size, llabs(step));
        goes_up |= step > 0;
        goes_down |= step < 0;
    }
    // A value that moves both ways is no counter; the solver widens it like any other cycle.
    return goes_up && goes_down ? 0 : span_limit_stride(goes_down ? -(int64_t)size : size);
}

// A counter that starts at constants. Returns false for any other phi.
static bool get_counter(const CodeFunction *function, uint32_t phi, Span *span) {
    int32_t step = index_get_loop_step(function, phi);
    int64_t lowest = INT32_MAX, highest = INT32_MIN;
    uint32_t stride = abs(step);
    EACH_PHI_INPUT (input, function, &function->terms.all[phi]) {
        int64_t start = function->terms.isa->has_byte_registers ? (int16_t)input->value.addend
                                                                : (int32_t)input->value.addend;
        if (input->value.term == phi)
            continue;
        if (!value_is_constant(input->value) || llabs(start) >= MAX_FIELD_OFFSET ||
            (input->value.term == TERM_ADDRESS && llabs(start) > UINT8_MAX))
            return false;
        stride = lowest > highest ? stride : compute_gcd(stride, llabs(start - lowest));
        lowest = MIN(lowest, start);
        highest = MAX(highest, start);
    }
    *span = (Span){(uint32_t)(step > 0 ? lowest : highest),
                   .stride = (int16_t)(step > 0 ? (int32_t)stride : -(int32_t)stride)};
    return step && lowest <= highest;
}

static bool is_offset_sum(const CodeFunction *function, const AbstractTerm *term) {
    return term->kind == TERM_INDEXED && term->b.addend <= UINT8_MAX &&
           !function->terms.isa->has_byte_registers;
}

static Span get_span(const CodeFunction *function, AbstractValue index, unsigned depth) {
    constexpr unsigned MAX_DEPTH = 8;
    index = value_forward(&function->terms, index);
    const AbstractTerm *term = value_get_term(&function->terms, index);
    Span span = {.stride = 1, .is_unchecked = true}, counter;
    uint32_t operand = term->b.addend;
    if (term->kind == TERM_BOUNDED) {
        span = (Span){.stride = 1, .count = operand + 1};
    } else if (term->kind == TERM_MASKED && operand) {
        uint32_t unit = operand & -operand;
        span.stride = span_limit_stride(unit);
        if (operand < UINT8_MAX)
            span = (Span){.stride = span.stride, .count = operand / unit + 1};
    } else if (term->kind == TERM_PHI && get_counter(function, index.term, &counter)) {
        span = counter;
    } else if (is_offset_sum(function, term) && depth < MAX_DEPTH) {
        span = get_span(function, term->a, depth + 1);
        span.offset += operand;
    } else if (term->kind == TERM_SCALED && operand && depth < MAX_DEPTH) {
        int64_t factor =
            function->terms.isa->has_byte_registers ? (int16_t)operand : (int32_t)operand;
        span = get_span(function, term->a, depth + 1);
        int64_t stride = span.stride * (factor ? factor : 1);
        span.offset *= operand;
        span.stride = span_limit_stride(stride);
        span.count = span.stride == stride ? span.count : 0;
    }
    // With no known range, it is the whole index that stays within the array.
    span.offset +=
        span.is_unchecked && span.stride && (int32_t)index.addend % span.stride == 0 && depth
            ? 0
            : index.addend;
    return span;
}

Span index_get_span(const CodeFunction *function, AbstractValue index) {
    return get_span(function, index, 0);
}

// Compilers make a loop count up to zero from before the end of its array.
static uint32_t get_negative_start(const CodeFunction *function, AbstractValue index) {
    const AbstractTerm *term = value_get_term(&function->terms, index);
    int32_t lowest = 0;
    if (term->kind == TERM_PHI && index_get_loop_step(function, index.term) > 0)
        EACH_PHI_INPUT (input, function, term)
            lowest = MIN(lowest, input->value.term == index.term || value_is_constant(input->value)
                                     ? 0
                                     : (int32_t)input->value.addend);
    return (uint32_t)lowest;
}

uint32_t index_get_start_offset(const CodeFunction *function, AbstractValue index) {
    const AbstractTerm *term = value_get_term(&function->terms, index);
    if (term->kind == TERM_SCALED)
        return get_negative_start(function, term->a) * term->b.addend;
    uint32_t offset = get_negative_start(function, index);
    if (offset || term->kind != TERM_PHI || index_is_integer(function, index))
        return offset;
    EACH_PHI_INPUT (input, function, term) {
        const AbstractTerm *start = value_get_term(&function->terms, input->value);
        uint32_t addend = input->value.addend + (start->kind == TERM_INDEXED ? start->b.addend : 0);
        if (input->value.term != index.term && addend < MAX_FIELD_OFFSET)
            offset = MAX(offset, addend);
    }
    return offset;
}

bool index_is_integer(const CodeFunction *function, AbstractValue value) {
    const AbstractTerm *term = value_get_term(&function->terms, value);
    Span counter;
    switch (term->kind) {
    case TERM_UNKNOWN:
    case TERM_SCALED:
    case TERM_SHIFTED:
    case TERM_EXTENDED:
    case TERM_BOUNDED:
    case TERM_OTHER:
    case TERM_PAIR:
        return true;
    case TERM_MASKED:
        return term->b.addend < MAX_FIELD_OFFSET;
    case TERM_INDEXED:
        return is_offset_sum(function, term) &&
               value_get_term(&function->terms, term->a)->kind == TERM_SCALED;
    case TERM_PHI:
        return get_counter(function, value.term, &counter);
    default:
        return term_is_load(term) && term->size < MIN(function->terms.isa->pointer_size, 4);
    }
}
