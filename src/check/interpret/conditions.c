// Refines the abstract state with the outcome of a comparison.
#include "check/interpret/state_internal.h"

static bool evaluate_condition(IsaCondition condition, uint32_t left, uint32_t right) {
    bool answers[] = {left == right, (left < right), (left > right),
                      ((int32_t)left < (int32_t)right), ((int32_t)left > (int32_t)right)};
    return answers[condition / 2] != condition % 2;
}

static bool is_decided(const Execution *execution, IsaCondition condition, AbstractValue left,
                       AbstractValue right) {
    if (left.term == TERM_STACK && right.term == TERM_STACK)
        return condition <= IF_NOT_EQUAL;
    // Values are followed in 32 bits, but x86 compares in any width.
    if (execution->program->isa->return_address_size >= 4)
        return left.term == TERM_ADDRESS && right.term == TERM_ADDRESS && condition <= IF_NOT_EQUAL;
    return value_is_constant(left) && value_is_constant(right) && condition < IF_OTHER;
}

// So that a failed allocation does not return the block that it would have been.
static void assume_zero(Execution *execution, AbstractValue value) {
    const Isa *isa = execution->program->isa;
    TermKind kind = value_get_term(execution->terms, value)->kind;
    if (isa->architecture == ISA_X86 || (kind != TERM_RESULT && kind != TERM_LOAD) || value.addend)
        return;
    for (unsigned i = 0; i < isa->register_count - 1U; i++)
        if (value_equal(execution->state.registers[i], value))
            execution->state.registers[i] = value_number(0);
}

bool execution_assume(Execution *execution, IsaCondition condition) {
    AbstractState *state = &execution->state;
    AbstractValue left = state->left, right = state->right;
    if (execution->in.has_own_comparison) {
        left = execution_read_operand(execution, execution->in.left);
        right = execution_read_operand(execution, execution->in.right);
    } else if (!state->compared) {
        return true;
    }
    if (is_decided(execution, condition, left, right))
        return evaluate_condition(condition, left.addend, right.addend);
    if (condition == IF_EQUAL && value_equal(right, value_number(0)))
        assume_zero(execution, left);
    bool upper_on_right =
        value_is_constant(right) && (condition == IF_BELOW || condition == IF_NOT_ABOVE);
    bool upper_on_left =
        value_is_constant(left) && (condition == IF_ABOVE || condition == IF_NOT_BELOW);
    if (upper_on_right || upper_on_left) {
        state->limited = true;
        state->limited_value = upper_on_right ? left : right;
        state->limit = (upper_on_right ? right : left).addend - (condition % 2 == 0);
    }
    return true;
}
