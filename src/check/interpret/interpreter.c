// Abstract interpretation of each function to a fixed point. Paths merge only where they agree on
// SP, so SP is exact everywhere, and the frame is its lowest value.
#include "check/interpret/interpreter_internal.h"

#include <string.h>

constexpr int MAX_DEPTHS = 48;
constexpr int MAX_HELPER_INSTRUCTIONS = 40;
constexpr int MAX_INVALID_PATHS = 256;
constexpr uint32_t MANY_SOURCES = UINT32_MAX;

struct CodeBlock {
    uint32_t address, index;
    uint32_t source, source_visit; // the only block that leads here, or MANY_SOURCES
    uint32_t visit;
    bool queued;
    CodeBlock *next; // at the same address
    AbstractState *state;
};

static void block_free(void *pointer) {
    g_free(((CodeBlock *)pointer)->state);
    g_free(pointer);
}

static void enqueue(Interpreter *interpreter, CodeBlock *block) {
    if (block->queued)
        return;
    block->queued = true;
    g_ptr_array_add(interpreter->queue, block);
    CodeBlock **heap = (CodeBlock **)interpreter->queue->pdata;
    size_t at = interpreter->queue->len - 1;
    for (; at && heap[(at - 1) / 2]->address > block->address; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = block;
}

static CodeBlock *dequeue(Interpreter *interpreter) {
    CodeBlock *first = g_ptr_array_steal_index_fast(interpreter->queue, 0);
    CodeBlock **heap = (CodeBlock **)interpreter->queue->pdata;
    size_t count = interpreter->queue->len;
    for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->address < heap[child]->address;
        if (heap[child]->address >= heap[at]->address)
            break;
        CodeBlock *lower = heap[child];
        heap[child] = heap[at];
        heap[at] = lower;
    }
    first->queued = false;
    return first;
}

// The marks for the section that holds an address. Functions start blocks from the outset.
static uint8_t *get_leaders(CodeProgram *program, const ImageSection *section) {
    const Image *image = program->image;
    uint8_t **leaders = &program->leaders[section - (const ImageSection *)image->sections->data];
    if (*leaders)
        return *leaders;
    *leaders = g_malloc0(section->size);
    for (size_t i = 0; i < image->functions->len; i++) {
        uint32_t offset =
            ((const ImageSymbol *)image->functions->pdata[i])->address - section->address;
        if (offset < section->size)
            (*leaders)[offset] = true;
    }
    for (size_t i = 0; i < image->mapping_symbols->len; i++) {
        uint64_t mark = g_array_index(image->mapping_symbols, uint64_t, i);
        if (mark & 1 && (mark >> 1) - section->address < section->size)
            (*leaders)[(mark >> 1) - section->address] = true;
    }
    return *leaders;
}

static void save_state(CodeBlock *block, const AbstractState *state) {
    // Blocks hold only the slots in use, and merging never adds one.
    block->state = g_realloc(block->state, state_get_size(state));
    memcpy(block->state, state, state_get_size(state));
}

static void add_block(Interpreter *interpreter, uint32_t address, CodeBlock *next) {
    CodeBlock *block = g_new0(CodeBlock, 1);
    *block =
        (CodeBlock){.address = address,
                    .index = interpreter->blocks->len,
                    .source = interpreter->current ? interpreter->current->index : MANY_SOURCES,
                    .source_visit = interpreter->execution.visit,
                    .next = next};
    save_state(block, &interpreter->execution.state);
    g_ptr_array_add(interpreter->blocks, block);
    g_hash_table_insert(interpreter->blocks_at, GUINT_TO_POINTER(address), block);
    const ImageSection *section =
        image_find_section(interpreter->execution.program->image, address);
    if (section && section->bytes)
        get_leaders(interpreter->execution.program, section)[address - section->address] = true;
    enqueue(interpreter, block);
}

static void update_block(Interpreter *interpreter, CodeBlock *block) {
    Execution *execution = &interpreter->execution;
    if (block->source == interpreter->current->index && block->source_visit != execution->visit) {
        block->source_visit = execution->visit;
        if (block->state->slot_count == execution->state.slot_count &&
            memcmp(block->state, &execution->state, state_get_size(&execution->state)) ==
                0) // NOLINT: padding can only cost a visit
            return;
        save_state(block, &execution->state);
        enqueue(interpreter, block);
        return;
    }
    if (block->source != interpreter->current->index)
        block->source = MANY_SOURCES;
    if (state_merge(execution, block->state, block->index))
        enqueue(interpreter, block);
}

// A loop moves SP in each iteration.
static void widen_stack_pointer(Interpreter *interpreter, uint32_t address, AbstractValue first) {
    Execution *execution = &interpreter->execution;
    AbstractValue *sp = &execution->state.registers[execution->program->isa->sp], drifted = *sp;
    int64_t drift = (int64_t)(int32_t)first.addend - (int32_t)sp->addend;
    if (drift < 0) {
        execution_add_unresolved(execution, UNRESOLVED_UNBALANCED, drift / MAX_DEPTHS);
        return;
    }
    execution_add_unresolved(execution, UNRESOLVED_ALLOCATION, 0);
    *sp = (AbstractValue){TERM_DYNAMIC_STACK, first.addend};
    interpreter_add_edge(interpreter, address);
    *sp = drifted;
}

void interpreter_add_edge(Interpreter *interpreter, uint32_t address) {
    const AbstractState *state = &interpreter->execution.state;
    unsigned sp = interpreter->execution.program->isa->sp, depths = 0;
    CodeBlock *list = g_hash_table_lookup(interpreter->blocks_at, GUINT_TO_POINTER(address));
    AbstractValue first = state->registers[sp];
    for (CodeBlock *block = list; block; block = block->next) {
        const AbstractState *other = block->state;
        if (other->helper_site != state->helper_site || other->it_state != state->it_state ||
            other->it_outcome != state->it_outcome ||
            other->on_process_stack != state->on_process_stack || other->main_sp != state->main_sp)
            continue;
        first = other->registers[sp];
        if (value_equal(first, state->registers[sp])) {
            update_block(interpreter, block);
            return;
        }
        depths++;
    }
    if (depths < MAX_DEPTHS ||
        value_equal(state->registers[sp], (AbstractValue){TERM_DYNAMIC_STACK, first.addend}))
        add_block(interpreter, address, list);
    else
        widen_stack_pointer(interpreter, address, first);
}

bool interpreter_has_summary(Interpreter *interpreter, CodeFunction *function) {
    if (function->progress != FUNCTION_NEW)
        return true;
    if (interpreter->current->address == interpreter->execution.in.address)
        enqueue(interpreter, interpreter->current);
    else
        interpreter_add_edge(interpreter, interpreter->execution.in.address);
    interpreter->awaited = function;
    return false;
}

// Thumb's IT makes up to four instructions conditional. The path forks once for all of them, and
// again only if one of them sets the flags.
static void fork_it_block(Interpreter *interpreter) {
    Execution *execution = &interpreter->execution;
    AbstractState before;
    memcpy(&before, &execution->state, offsetof(AbstractState, slots));
    for (unsigned fails = 0; fails < 2; fails++) {
        memcpy(&execution->state, &before, offsetof(AbstractState, slots));
        execution->state.it_outcome = fails ? IT_FAILS : IT_HOLDS;
        execution->in.has_own_comparison = false;
        if (execution_assume(execution,
                             thumb_decode_condition((before.it_state >> 4 & ~1U) | fails)))
            interpreter_add_edge(interpreter, execution->in.address);
    }
}

static bool execute_conditional(Interpreter *interpreter) {
    Execution *execution = &interpreter->execution;
    AbstractState *state = &execution->state;
    uint8_t now = state->it_state;
    if (state->it_outcome == IT_UNDECIDED) {
        fork_it_block(interpreter);
        return false;
    }
    if ((state->it_outcome == IT_FAILS) == (now >> 4 & 1)) {
        if (!execute_instruction(execution)) {
            control_replace_stack(interpreter);
            return false;
        }
        if (!control_follow(interpreter))
            return false;
        state->it_outcome = execution->in.preserves_flags ? state->it_outcome : IT_UNDECIDED;
    }
    state->it_state = now & 7 ? (now & 0xe0) | (now << 1 & 0x1f) : 0;
    if (state->it_state)
        return true;
    state->it_outcome = IT_UNDECIDED;
    interpreter_add_edge(interpreter, execution->in.address + execution->in.size);
    return false;
}

static bool interpret_instruction(Interpreter *interpreter, uint32_t address) {
    Execution *execution = &interpreter->execution;
    bool decoded =
        program_decode(execution->program, address, execution->state.it_state, &execution->in);
    // After a spurious label, the number of invalid paths could be very large.
    if (!decoded || execution->program->steps_left == 0 ||
        execution->invalid_path_count > MAX_INVALID_PATHS) {
        execution_add_unresolved(execution,
                                 decoded ? UNRESOLVED_TOO_COMPLEX : UNRESOLVED_UNDECODABLE, 0);
        interpreter->returns = true;
        interpreter->preserved &= execution->program->isa->callee_saved;
        return false;
    }
    execution->program->steps_left--;
    interpreter->instructions++;
    if (execution->state.it_state)
        return execute_conditional(interpreter);
    execution->state.it_state = execution->in.it_state;
    if (execute_instruction(execution))
        return execution->in.flow == FLOW_NEXT || control_follow(interpreter);
    control_replace_stack(interpreter);
    return false;
}

static void visit(Interpreter *interpreter, CodeBlock *block) {
    Execution *execution = &interpreter->execution;
    interpreter->current = block;
    interpreter->outdated->data[block->visit] = true;
    block->visit = execution->visit = interpreter->outdated->len;
    g_byte_array_append(interpreter->outdated, &(uint8_t){false}, 1);
    memcpy(&execution->state, block->state, state_get_size(block->state));
    uint32_t address = execution->in.address = block->address;
    if (!control_enter_block(interpreter, address))
        return;
    const ImageSection *section = image_find_section(execution->program->image, address);
    const uint8_t *leaders = get_leaders(execution->program, section);
    while (interpret_instruction(interpreter, address)) {
        address += execution->in.size;
        if (address - section->address >= section->size || leaders[address - section->address]) {
            interpreter_add_edge(interpreter, address);
            return;
        }
    }
}

static Interpreter *interpreter_new(CodeProgram *program, CodeFunction *function) {
    Interpreter *interpreter = g_new0(Interpreter, 1);
    function->progress = FUNCTION_IN_PROGRESS;
    terms_init(&function->terms, program->isa);
    interpreter->execution.program = program;
    interpreter->execution.function = function;
    interpreter->execution.terms = &function->terms;
    interpreter->blocks = g_ptr_array_new_with_free_func(block_free);
    interpreter->blocks_at = g_hash_table_new(nullptr, nullptr);
    interpreter->queue = g_ptr_array_new();
    interpreter->outdated = g_byte_array_append(g_byte_array_new(), &(uint8_t){true}, 1);
    interpreter->table_entries = g_array_new(false, false, sizeof(uint32_t));
    interpreter->preserved = ~0ULL;
    state_init(&interpreter->execution);
    add_block(interpreter, function->address, nullptr);
    return interpreter;
}

static void interpreter_free(Interpreter *interpreter) {
    g_ptr_array_unref(interpreter->blocks);
    g_hash_table_unref(interpreter->blocks_at);
    g_ptr_array_unref(interpreter->queue);
    g_byte_array_unref(interpreter->outdated);
    g_array_unref(interpreter->table_entries);
    g_free(interpreter);
}

// Each kind of record starts with the number of its visit.
static void drop_outdated(const Interpreter *interpreter, GArray *records) {
    size_t size = g_array_get_element_size(records), kept = 0;
    for (size_t i = 0; i < records->len; i++) {
        char *record = records->data + i * size;
        if (!interpreter->outdated->data[*(uint32_t *)record])
            memmove(records->data + kept++ * size, record, size);
    }
    g_array_set_size(records, kept);
}

static void lower_to(int32_t *lowest, AbstractValue value) {
    if (value_is_on_stack(value))
        *lowest = MIN(*lowest, (int32_t)value.addend);
}

// gcc adds an index to the top of the frame, and the array's offset only afterwards.
static void lower_to_array(int32_t *lowest, const TermTable *terms, AbstractValue address) {
    const AbstractTerm *sum = value_get_term(terms, address);
    if (sum->kind == TERM_SUM)
        lower_to(lowest, value_add_constant(terms, value_as_stored(terms, sum->a), address.addend));
}

// The lowest address in its frame that a function uses other than to load and store there.
static int32_t find_lowest_escape(const CodeFunction *function) {
    int32_t lowest = INT32_MAX;
    for (size_t i = 0; i < function->terms.count; i++) {
        const AbstractTerm *term = &function->terms.all[i];
        if (term_is_load(term))
            lower_to_array(&lowest, &function->terms, term->a);
        if (term->kind > TERM_RELOAD && term->kind != TERM_LOW && term->kind != TERM_HIGH) {
            lower_to(&lowest, term->a);
            lower_to(&lowest, term->b);
        }
    }
    for (size_t i = 0; i < function->phi_inputs->len; i++)
        lower_to(&lowest, g_array_index(function->phi_inputs, PhiInput, i).value);
    for (size_t i = 0; i < function->stores->len; i++) {
        const CodeStore *store = &g_array_index(function->stores, CodeStore, i);
        lower_to(&lowest, store->value);
        lower_to_array(&lowest, &function->terms, store->at);
    }
    for (size_t i = 0; i < function->calls->len; i++)
        for (unsigned j = 0; j < function->terms.isa->argument_count; j++)
            lower_to(&lowest, g_array_index(function->calls, CodeCall, i).arguments[j]);
    return lowest;
}

static void summarize(const Interpreter *interpreter) {
    CodeFunction *function = interpreter->execution.function;
    const Isa *isa = interpreter->execution.program->isa;
    drop_outdated(interpreter, function->calls);
    drop_outdated(interpreter, function->stores);
    drop_outdated(interpreter, function->system_writes);
    drop_outdated(interpreter, function->transfers);
    drop_outdated(interpreter, function->unresolved);
    terms_seal(&function->terms);
    function->lowest_escape = find_lowest_escape(function);
    function->progress = FUNCTION_DONE;
    function->returns = interpreter->returns;
    function->popped_argument_bytes = interpreter->popped_argument_bytes;
    function->preserved = interpreter->preserved | isa->callee_saved;
    bool is_helper =
        interpreter->breaks_convention && interpreter->instructions <= MAX_HELPER_INSTRUCTIONS;
    for (size_t i = 0; i < function->calls->len; i++)
        is_helper &= g_array_index(function->calls, CodeCall, i).kind == CALL_JUMP_IN_FRAME;
    function->is_helper |= is_helper;
}

// A table was read on into what turned out to be the next one.
static bool overran_a_table(const Interpreter *interpreter) {
    for (size_t i = 0; i < interpreter->table_entries->len; i++)
        if (g_hash_table_contains(
                interpreter->execution.program->table_starts,
                GUINT_TO_POINTER(g_array_index(interpreter->table_entries, uint32_t, i))))
            return true;
    return false;
}

void program_interpret(CodeProgram *program, CodeFunction *function) {
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    if (function->progress == FUNCTION_NEW)
        g_ptr_array_add(waiting, interpreter_new(program, function));
    while (waiting->len) {
        Interpreter *interpreter = waiting->pdata[waiting->len - 1];
        if (interpreter->queue->len) {
            visit(interpreter, dequeue(interpreter));
            if (interpreter->awaited)
                g_ptr_array_add(waiting,
                                interpreter_new(program, g_steal_pointer(&interpreter->awaited)));
            continue;
        }
        g_ptr_array_set_size(waiting, (int)waiting->len - 1);
        if (overran_a_table(interpreter)) {
            function_reset(interpreter->execution.function);
            g_ptr_array_add(waiting, interpreter_new(program, interpreter->execution.function));
        } else {
            summarize(interpreter);
        }
        interpreter_free(interpreter);
    }
}
