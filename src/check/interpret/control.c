// Follows calls, jumps and returns. A jump into other code is a tail call if the stack is as that
// code expects it. Otherwise, as for a shared prologue, the code is interpreted as part of this
// function.
#include "check/interpret/interpreter_internal.h"

#include <string.h>

// Arguments beyond these are matched to calls flow-insensitively.
constexpr int MAX_ARGUMENT_BYTES = 64;

static bool is_in_function(const Execution *execution, uint32_t address) {
    return address - execution->function->start <
           execution->function->end - execution->function->start;
}

static AbstractValue get_stack_pointer(const Execution *execution) {
    return execution->state.registers[execution->program->isa->sp];
}

static CodeCall *add_call(Execution *execution, CallKind kind, CodeFunction *callee,
                          AbstractValue pointer) {
    const Isa *isa = execution->program->isa;
    int64_t depth = (kind == CALL_PLAIN ? isa->return_address_size : 0) -
                    (int64_t)(int32_t)get_stack_pointer(execution).addend;
    const AbstractState *state = &execution->state;
    GArray *slots = execution->function->call_slots;
    CodeCall call = {.visit = execution->visit,
                     .address = execution->in.address,
                     .instruction = execution->in.address,
                     .kind = kind,
                     .depth = (int32_t)CLAMP(depth, INT32_MIN, INT32_MAX),
                     .process_depth = (int32_t)CLAMP(depth + state->main_sp, 0, INT32_MAX),
                     .on_process_stack = state->on_process_stack,
                     .by_pointer = !callee,
                     .pointer = pointer,
                     .callee = callee,
                     .first_slot = slots->len};
    for (unsigned i = 0; i < state->slot_count; i++)
        if (!state->slots[i].is_saved && state->slots[i].offset + depth < MAX_ARGUMENT_BYTES)
            g_array_append_val(slots, state->slots[i]);
    call.slot_count = slots->len - call.first_slot;
    for (unsigned i = 0; i < isa->argument_count; i++)
        call.arguments[i] = execution_read_word(execution, isa->arguments[i]);
    g_array_append_val(execution->function->calls, call);
    return &g_array_index(execution->function->calls, CodeCall,
                          execution->function->calls->len - 1);
}

static void record_transfer(Execution *execution, uint32_t target) {
    if (execution->in.target.reg != NO_REGISTER)
        g_array_append_val(execution->function->transfers,
                           ((CodeTransfer){execution->visit, execution->in.address, target}));
}

static void add_return(Interpreter *interpreter) {
    Execution *execution = &interpreter->execution;
    const Isa *isa = execution->program->isa;
    interpreter->returns = true;
    if (execution->state.on_process_stack)
        execution->function->effects |= EFFECT_CHANGES_CALLER_STACK;
    for (unsigned i = 0; i < MIN(isa->register_count, 32); i += 1 + isa->has_byte_registers) {
        AbstractValue value = execution_read_word(execution, i);
        if (value_equal(value, (AbstractValue){TERM_ENTRY + i, 0}))
            continue;
        interpreter->preserved &= ~((isa->has_byte_registers ? 3ULL : 1ULL) << i);
        bool is_special =
            i == isa->sp || i == isa->register_count - 1U || isa->architecture != ISA_THUMB;
        interpreter->breaks_convention |= isa->return_address_size >= 4
                                              ? value.term == TERM_RETURN
                                              : !is_special && isa->callee_saved >> i & 1;
    }
    for (unsigned i = 0; i < isa->result_count; i++) {
        AbstractValue result = execution_read_word(execution, isa->results[i]);
        g_array_append_val(execution->function->returned, result);
    }
}

static void add_exit_call(Interpreter *interpreter, CallKind kind, CodeFunction *callee,
                          AbstractValue pointer) {
    CodeCall *call = add_call(&interpreter->execution, kind, callee, pointer);
    if (callee && !callee->returns)
        return;
    interpreter->popped_argument_bytes =
        callee ? callee->popped_argument_bytes : interpreter->popped_argument_bytes;
    execution_finish_call(&interpreter->execution, call, callee);
    add_return(interpreter);
}

// What cannot be followed is taken to return, so that the rest of the program is still examined.
static void assume_return(Interpreter *interpreter) {
    interpreter->returns = true;
    interpreter->preserved &= interpreter->execution.program->isa->callee_saved;
}

static void abandon_path(Interpreter *interpreter, UnresolvedKind kind, int64_t detail) {
    execution_add_unresolved(&interpreter->execution, kind, detail);
    assume_return(interpreter);
}

void control_replace_stack(Interpreter *interpreter) {
    Execution *execution = &interpreter->execution;
    AbstractValue top = get_stack_pointer(execution);
    if (!value_is_constant(top)) {
        const GArray *unresolved = execution->function->unresolved;
        interpreter->returns |=
            unresolved->len &&
            g_array_index(unresolved, Unresolved, unresolved->len - 1).visit == execution->visit;
        return;
    }
    CodeFunction *rest =
        program_get_function(execution->program, execution->in.address + execution->in.size);
    if (!rest->on_new_stack) {
        rest->on_new_stack = true;
        g_free(rest->name);
        rest->name = g_strdup(execution->function->name);
    }
    execution->state.registers[execution->program->isa->sp] = (AbstractValue){TERM_STACK, 0};
    add_call(execution, CALL_NEW_STACK, rest, top)->stack_top = top.addend;
    // Start-up code comes back only by way of a jump to itself, but a helper that sets SP returns.
    interpreter->returns |= execution->function->symbol && !execution->function->on_new_stack;
    interpreter->preserved &= execution->program->isa->callee_saved;
}

// Whether only padding lies between an address and the end of the code.
static bool is_end_of_code(const Execution *execution, uint32_t address) {
    constexpr int MAX_PADDING = 16;
    bool was_in_function = is_in_function(execution, address - 1);
    IsaInstruction next;
    for (unsigned i = 0; i < MAX_PADDING; i++, address += next.size) {
        if ((was_in_function && !is_in_function(execution, address)) ||
            !program_is_code(execution->program, address))
            return true;
        if (!program_decode(execution->program, address, false, &next) || !next.is_padding)
            return false;
    }
    return false;
}

// A helper that was called and leaves by a tail call makes a call for the function.
static bool call_from_helper(Interpreter *interpreter, CodeFunction *callee, AbstractValue target) {
    constexpr int MAX_CALL_SIZE = 8;
    Execution *execution = &interpreter->execution;
    const Isa *isa = execution->program->isa;
    AbstractValue back = value_as_stored(execution->terms, execution_get_return_address(execution));
    uint32_t address = (back.addend & ~(uint32_t)isa->code_tag) << isa->code_shift;
    if (!execution->state.helper_site || !value_is_constant(back) ||
        address - execution->state.helper_site - 1 >= MAX_CALL_SIZE)
        return false;
    execution->state.registers[isa->sp] = value_add_constant(
        execution->terms, get_stack_pointer(execution), isa->return_address_size);
    CodeCall *call = add_call(execution, CALL_PLAIN, callee, target);
    call->address = execution->in.address = execution->state.helper_site;
    execution_finish_call(execution, call, callee);
    execution->state.helper_site = 0;
    execution->state.compared = false;
    if ((!callee || callee->returns) &&
        (!is_end_of_code(execution, address) || isa->has_byte_registers))
        interpreter_add_edge(interpreter, address);
    return true;
}

bool control_enter_block(Interpreter *interpreter, uint32_t address) {
    Execution *execution = &interpreter->execution;
    // On AVR this is a restart, which sets SP afresh and is an entry of its own.
    if (execution->program->isa->has_byte_registers && address == 0 &&
        execution->function->address != 0)
        return false;
    if (!program_is_code(execution->program, address)) {
        abandon_path(interpreter,
                     image_marks_as_data(execution->program->image, address) &&
                             image_find_section(execution->program->image, address)
                         ? UNRESOLVED_UNDECODABLE
                         : UNRESOLVED_OUTSIDE,
                     address);
        return false;
    }
    const ImageSymbol *symbol = address == execution->function->address
                                    ? nullptr
                                    : image_find_symbol_at(execution->program->image, address);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION || execution->state.it_state)
        return true;
    CodeFunction *other = program_get_function(execution->program, address);
    if (other->is_helper || strstr(other->name, ".cold"))
        return true;
    if (!interpreter_has_summary(interpreter, other))
        return false;
    if (!other->is_helper && call_from_helper(interpreter, other, value_number(0)))
        return false;
    bool is_tail = execution_can_tail_call(execution);
    if (other->is_helper || (!is_tail && (other->returns || other->unresolved->len)))
        return true;
    add_exit_call(interpreter, is_tail ? CALL_TAIL : CALL_PLAIN, other, value_number(0));
    return false;
}

// A path that the compiler knows to be unreachable may lead to the literal pool after the code.
static bool is_literal_pool(const Execution *execution, uint32_t address) {
    const CodeProgram *program = execution->program;
    IsaInstruction padding;
    if (!program->image->mapping_symbols->len || !is_in_function(execution, address - 1))
        return false;
    return image_marks_as_data(program->image, address) ||
           (address % 4 && image_marks_as_data(program->image, address + 2) &&
            program_decode(program, address, false, &padding) && padding.is_padding);
}

static void jump_to(Interpreter *interpreter, uint32_t target) {
    Execution *execution = &interpreter->execution;
    AbstractState *state = &execution->state;
    uint32_t site = state->helper_site;
    record_transfer(execution, target);
    if (is_literal_pool(execution, target))
        return;
    if (!program_is_code(execution->program, target)) {
        abandon_path(interpreter, UNRESOLVED_OUTSIDE, target);
        return;
    }
    // Shared code is interpreted separately for each entering instruction, so that its return
    // address is known.
    if (is_in_function(execution, execution->in.address) && !is_in_function(execution, target))
        state->helper_site = execution->in.address;
    else if (is_in_function(execution, target) &&
             (!is_in_function(execution, execution->in.address) ||
              execution->in.target.reg != NO_REGISTER))
        state->helper_site = 0;
    state->it_state = 0;
    state->it_outcome = IT_UNDECIDED;
    interpreter_add_edge(interpreter, target);
    state->helper_site = site;
}

static CodeFunction *find_import(const Execution *execution, AbstractValue pointer) {
    const AbstractTerm *term = value_get_term(execution->terms, pointer);
    if (term->kind != TERM_LOAD)
        return nullptr;
    // An i386 stub finds its slot through EBX, which callers point at the table of slots.
    const ImageSymbol *table =
        value_get_term(execution->terms, term->a)->kind == TERM_ENTRY &&
                !execution->function->symbol
            ? image_find_symbol_named(execution->program->image, "_GLOBAL_OFFSET_TABLE_")
            : nullptr;
    if (!table && !value_is_constant(term->a))
        return nullptr;
    uint32_t slot = term->a.addend + (table ? table->address : 0);
    const char *name =
        g_hash_table_lookup(execution->program->image->imports, GUINT_TO_POINTER(slot));
    return name ? program_get_import(execution->program, slot, name) : nullptr;
}

static void call_helper(Interpreter *interpreter, uint32_t target) {
    constexpr int FAR = 1800; // beyond the reach of a plain branch, Thumb-1 jumps with BL
    Execution *execution = &interpreter->execution;
    const Isa *isa = execution->program->isa;
    AbstractValue back = {TERM_ADDRESS,
                          (execution->in.address + execution->in.size) >> isa->code_shift |
                              isa->code_tag};
    if (execution->in.link == isa->link)
        execution_push_return_address(execution, back);
    else
        execution->state.registers[execution->in.link] = back;
    if (execution->in.link != isa->link) // so that it is not taken for a tail call
        program_get_function(execution->program, target)->is_helper = true;
    bool is_far_jump = execution->program->image->has_functions &&
                       is_in_function(execution, target) && isa->architecture == ISA_THUMB &&
                       execution->function->end - execution->function->start > FAR;
    execution->state.helper_site =
        is_far_jump ? execution->state.helper_site : execution->in.address;
    execution->state.it_state = 0;
    execution->state.it_outcome = IT_UNDECIDED;
    interpreter_add_edge(interpreter, target);
}

// A shared library's function is called by way of a nameless stub.
static CodeFunction *skip_stub(CodeFunction *function) {
    CodeFunction *next =
        function->calls->len == 1 ? g_array_index(function->calls, CodeCall, 0).callee : nullptr;
    return next && next->is_import && !function->symbol ? next : function;
}

// Returns nullptr if the call was dealt with in another way.
static CodeFunction *find_callee(Interpreter *interpreter, uint32_t target) {
    Execution *execution = &interpreter->execution;
    const Isa *isa = execution->program->isa;
    const Image *image = execution->program->image;
    const ImageSymbol *symbol = image_find_symbol_at(image, target);
    bool is_inner = isa->architecture == ISA_THUMB && image->has_functions &&
                    target != execution->function->start &&
                    (!symbol || symbol->kind != SYMBOL_FUNCTION) &&
                    is_in_function(execution, target);
    if (execution->in.link == isa->link && !is_inner) {
        CodeFunction *callee = program_get_function(execution->program, target);
        if (!callee->is_helper && !interpreter_has_summary(interpreter, callee))
            return nullptr;
        if (!callee->is_helper)
            return skip_stub(callee);
    }
    call_helper(interpreter, target);
    return nullptr;
}

static uint32_t get_constant_target(const Execution *execution, AbstractValue target) {
    return execution->in.target.reg == NO_REGISTER
               ? execution->in.target.addend
               : program_get_code_address(execution->program, target.addend);
}

static bool follow_call(Interpreter *interpreter, AbstractValue target) {
    Execution *execution = &interpreter->execution;
    CodeFunction *callee = find_import(execution, target);
    bool is_outside = value_is_constant(target) &&
                      !program_is_code(execution->program, get_constant_target(execution, target));
    if (value_is_constant(target))
        record_transfer(execution, get_constant_target(execution, target));
    if (is_outside)
        execution_add_unresolved(execution, UNRESOLVED_OUTSIDE,
                                 get_constant_target(execution, target));
    else if (value_is_constant(target) &&
             !(callee = find_callee(interpreter, get_constant_target(execution, target))))
        return false;
    CodeCall *made = add_call(execution, CALL_PLAIN, callee, target);
    made->is_external = is_outside;
    if (callee && !callee->returns)
        return false;
    // The compiler may know better than we do that a call never returns. Only AVR's hand-written
    // functions run on from a call into the next function.
    if (is_end_of_code(execution, execution->in.address + execution->in.size) &&
        !(execution->program->isa->has_byte_registers && callee &&
          execution_can_tail_call(execution)))
        return false;
    execution_finish_call(execution, made, callee);
    execution->state.compared = execution->in.preserves_flags = false;
    if (callee && strstr(callee->name, "setjmp"))
        state_drop_variables(&execution->state);
    return true;
}

static void return_to_caller(Interpreter *interpreter) {
    Execution *execution = &interpreter->execution;
    AbstractValue sp = get_stack_pointer(execution);
    int64_t left =
        (execution->in.flow == FLOW_RETURN
             ? execution->program->isa->return_address_size + execution->in.popped_argument_bytes
             : 0) -
        (int64_t)(int32_t)sp.addend;
    // On AVR a function may pop its return address and jump to it.
    if (execution->in.flow == FLOW_JUMP)
        left += execution->program->isa->return_address_size;
    if ((left != 0 || sp.term != TERM_STACK) && !execution->function->on_new_stack)
        execution_add_unresolved(execution, UNRESOLVED_UNBALANCED, left);
    interpreter->popped_argument_bytes = execution->in.popped_argument_bytes;
    add_return(interpreter);
}

static bool jump_by_table(Interpreter *interpreter, AbstractValue target) {
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(uint32_t));
    if (!jump_table_find_labels(&interpreter->execution, target, labels,
                                interpreter->table_entries))
        return false;
    interpreter->execution.state.limited = false;
    for (size_t i = 0; i < labels->len; i++)
        if (!is_end_of_code(&interpreter->execution, g_array_index(labels, uint32_t, i)))
            jump_to(interpreter, g_array_index(labels, uint32_t, i));
    return true;
}

static void jump_by_pointer(Interpreter *interpreter, AbstractValue target) {
    Execution *execution = &interpreter->execution;
    CodeFunction *import = find_import(execution, target);
    execution->function->has_indirect_jump |= !import;
    for (size_t i = 0; !import && i < execution->function->labels->len; i++)
        jump_to(interpreter, g_array_index(execution->function->labels, uint32_t, i));
    if (execution_can_tail_call(execution) || import) {
        add_exit_call(interpreter, CALL_TAIL, import, target);
    } else {
        add_call(execution, CALL_JUMP_IN_FRAME, nullptr, target);
        assume_return(interpreter);
    }
}

// An instruction in the form of a return, whose target was not seen to be the return address.
static void return_indirectly(Interpreter *interpreter, AbstractValue target) {
    Execution *execution = &interpreter->execution;
    const Isa *isa = execution->program->isa;
    const AbstractTerm *term = value_get_term(execution->terms, target);
    bool is_balanced = get_stack_pointer(execution).addend ==
                       isa->return_address_size + execution->in.popped_argument_bytes;
    interpreter->breaks_convention = true;
    if (execution->function->is_handler && isa->architecture == ISA_THUMB &&
        term->kind != TERM_PHI) {
        execution_add_unresolved(execution, UNRESOLVED_CONTEXT_SWITCH, 0);
        return_to_caller(interpreter);
    } else if (!is_balanced && !execution->function->on_new_stack) {
        return_to_caller(interpreter);
    } else if (term->kind == TERM_PHI) {
        add_call(execution, CALL_JUMP_IN_FRAME, nullptr, target)->may_return = true;
        return_to_caller(interpreter);
    } else {
        jump_by_pointer(interpreter, target);
    }
}

static void follow_jump(Interpreter *interpreter, AbstractValue target) {
    constexpr uint32_t EXCEPTION_RETURN = 0xffffff00;
    constexpr uint32_t TO_PROCESS_STACK = 4;
    Execution *execution = &interpreter->execution;
    const Isa *isa = execution->program->isa;
    bool looks_like_return = execution->in.flow == FLOW_RETURN;
    AbstractValue stored = looks_like_return || execution->state.helper_site
                               ? value_as_stored(execution->terms, target)
                               : target;
    // A helper that leaves by a tail call has a pointer to follow, wherever it kept it.
    if (!looks_like_return && !is_in_function(execution, get_constant_target(execution, stored)))
        stored = target;
    if (value_equal(target, (AbstractValue){TERM_RETURN, 0})) {
        return_to_caller(interpreter);
    } else if (isa->architecture == ISA_THUMB && value_is_constant(stored) &&
               stored.addend >= EXCEPTION_RETURN) {
        if (stored.addend & TO_PROCESS_STACK)
            execution_add_unresolved(execution, UNRESOLVED_CONTEXT_SWITCH, 0);
        return_to_caller(interpreter);
    } else if (value_is_constant(stored)) {
        jump_to(interpreter, get_constant_target(execution, stored));
    } else if ((!looks_like_return && call_from_helper(interpreter, nullptr, target)) ||
               jump_by_table(interpreter, target)) {
        return;
    } else if (looks_like_return) {
        return_indirectly(interpreter, target);
    } else {
        jump_by_pointer(interpreter, target);
    }
}

// RISC-V code lowers its privilege by returning from a trap that never came, to an address that it
// chose or was given. A handler's address comes from the hardware, perhaps by way of memory, and
// points-to analysis reports any function that it can also be.
static void return_from_trap(Interpreter *interpreter) {
    Execution *execution = &interpreter->execution;
    IsaOperand operand = execution->in.target;
    AbstractValue target =
        value_as_stored(execution->terms, execution_read_operand(execution, operand));
    bool is_constant = operand.reg != NO_REGISTER && value_is_constant(target);
    bool is_argument = value_get_term(execution->terms, target)->kind == TERM_ENTRY &&
                       target.term != TERM_ENTRY + (uint32_t)operand.reg;
    execution->function->follows_trap_return |= is_constant || is_argument;
    if (is_constant)
        jump_to(interpreter, target.addend);
    else if (is_argument)
        jump_by_pointer(interpreter, target);
    else
        return_to_caller(interpreter);
}

static void follow_branch(Interpreter *interpreter) {
    Execution *execution = &interpreter->execution;
    AbstractState before;
    memcpy(&before, &execution->state, offsetof(AbstractState, slots));
    if (execution_assume(execution, execution->in.condition))
        jump_to(interpreter, execution->in.target.addend);
    memcpy(&execution->state, &before, offsetof(AbstractState, slots));
    if (execution_assume(execution, execution->in.condition ^ 1))
        interpreter_add_edge(interpreter, execution->in.address + execution->in.size);
}

bool control_follow(Interpreter *interpreter) {
    Execution *execution = &interpreter->execution;
    switch (execution->in.flow) {
    case FLOW_NEXT:
        return true;
    case FLOW_CALL:
        return follow_call(interpreter, execution_read_operand(execution, execution->in.target));
    case FLOW_BRANCH:
        follow_branch(interpreter);
        return false;
    case FLOW_JUMP:
    case FLOW_RETURN:
        follow_jump(interpreter, execution_read_operand(execution, execution->in.target));
        return false;
    case FLOW_TRAP_RETURN:
        return_from_trap(interpreter);
        return false;
    default:
        return false;
    }
}
