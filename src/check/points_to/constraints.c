// Gives each term a node, with edges from the terms and the memory that it is computed from.
#include "check/points_to/constraints_internal.h"

constexpr uint32_t MAX_FIELD_OFFSET = 0x10000;

static void free_function_nodes(void *pointer) {
    FunctionNodes *nodes = pointer;
    if (!nodes)
        return;
    g_free(nodes->of_term);
    g_array_unref(nodes->callers);
    g_array_unref(nodes->argument_reads);
    g_free(nodes);
}

void constraints_init(Constraints *constraints, CodeProgram *program, uint32_t boot_vectors,
                      uint32_t boot_vectors_size) {
    *constraints = (Constraints){
        .functions = g_ptr_array_new_with_free_func(free_function_nodes),
        .pending_functions = g_ptr_array_new(),
        .pending_terms = g_array_new(false, false, sizeof(PendingTerm)),
        .store_sites = g_array_new(false, false, sizeof(StoreSite)),
    };
    solver_init(&constraints->solver, program, boot_vectors, boot_vectors_size);
}

void constraints_clear(Constraints *constraints) {
    solver_clear(&constraints->solver);
    g_ptr_array_unref(constraints->functions);
    g_ptr_array_unref(constraints->pending_functions);
    g_array_unref(constraints->pending_terms);
    g_array_unref(constraints->store_sites);
    id_map_clear(&constraints->system_nodes);
    id_map_clear(&constraints->load_nodes);
}

FunctionNodes *constraints_get_function(Constraints *constraints, CodeFunction *function) {
    Solver *solver = &constraints->solver;
    if (function->index >= constraints->functions->len)
        g_ptr_array_set_size(constraints->functions, (int)function->index + 1);
    if (constraints->functions->pdata[function->index])
        return constraints->functions->pdata[function->index];
    program_interpret(solver->program, function);
    FunctionNodes *nodes = constraints->functions->pdata[function->index] = g_new(FunctionNodes, 1);
    *nodes = (FunctionNodes){.function = function,
                             .of_term = g_new0(uint32_t, function->terms.count),
                             .frame = objects_new(solver, OBJECT_FRAME, function),
                             .callers = g_array_new(false, false, sizeof(Binding)),
                             .argument_reads = g_array_new(false, false, sizeof(SolverEvent))};
    for (unsigned i = 0; i < solver->program->isa->result_count; i++)
        nodes->results[i] = solver_new_node(solver);
    g_ptr_array_add(constraints->pending_functions, nodes);
    return nodes;
}

uint32_t constraints_get_system_node(Constraints *constraints, uint32_t number) {
    uint32_t *node = id_map_insert(&constraints->system_nodes, (IdMapKey){.a = number});
    if (!*node)
        *node = solver_new_node(&constraints->solver);
    return *node;
}

uint32_t constraints_add_site(Constraints *constraints, CodeFunction *function, uint32_t address) {
    return g_array_append_val(constraints->store_sites, ((StoreSite){function, address}))->len - 1;
}

static const AbstractTerm *get_term(const FunctionNodes *nodes, AbstractValue value) {
    return value_get_term(&nodes->function->terms, value);
}

static uint32_t get_term_node(Constraints *constraints, FunctionNodes *nodes, uint32_t term) {
    term = term >= FIRST_UNKNOWN ? TERM_NUMBER : term; // which has no other use for its node
    if (!nodes->of_term[term]) {
        nodes->of_term[term] = solver_new_node(&constraints->solver);
        g_array_append_val(constraints->pending_terms, ((PendingTerm){nodes, term}));
    }
    return nodes->of_term[term];
}

// `index + constant` is an element of the array at the constant, or a field far into a structure.
static void add_indexed(Constraints *constraints, FunctionNodes *nodes, uint32_t node,
                        AbstractValue index, AbstractValue constant) {
    Solver *solver = &constraints->solver;
    const Isa *isa = solver->program->isa;
    Span span = index_get_span(nodes->function, index);
    span.offset += constant.addend;
    uint32_t addend =
        isa->has_byte_registers ? (uint32_t)(int16_t)constant.addend : constant.addend;
    bool is_integer = index_is_integer(nodes->function, index);
    bool is_array =
        (is_integer && (constant.term == TERM_ADDRESS || isa->architecture == ISA_X86)) ||
        MIN(addend, -addend) >= MAX_FIELD_OFFSET ||
        (constant.term == TERM_ADDRESS &&
         (objects_find(solver, constant_get_data_address(solver, addend)) ||
          objects_find(solver, constant.addend)));
    is_array &=
        isa->has_byte_registers || addend > UINT8_MAX; // an offset, though from a literal pool
    solver_add_class(solver, node, VALUE_SUM);
    if (is_array)
        solver_add(solver, node, (Pointer){OBJECT_ABSOLUTE, span, .strength = POINTER_STRONG});
    if (is_array && !isa->has_byte_registers && constant_is_code(solver, addend))
        solver_add(solver, node,
                   (Pointer){OBJECT_ABSOLUTE, {.offset = addend}, .strength = POINTER_FRAGMENT});
    uint32_t start_offset = index_get_start_offset(nodes->function, index);
    if (is_array && (int32_t)start_offset < 0)
        solver_get_object(solver, objects_find(solver, constant_get_data_address(solver, addend)))
            ->follows_indexed_end = true;
    span.offset += start_offset;
    if (is_array)
        solver_add(solver, node, (Pointer){OBJECT_ABSOLUTE, .span = span});
    // An offset in bytes may be the distance to any other variable, in either direction.
    if (is_array && !is_integer && span.stride == 1 && span.is_unchecked)
        solver_add(solver, node,
                   (Pointer){OBJECT_ABSOLUTE, .span = {span.offset, -1, .is_unchecked = true}});
    // The start of a memory region plus an integer rebuilds a pointer that was compressed.
    if (!span.count && addend % MAX_FIELD_OFFSET == 0)
        solver_add_class(solver, node, VALUE_EXPOSED);
    // With an array, an integer in `index` is an index. A partner with no integer stops it.
    if (is_integer && is_array)
        get_term_node(constraints, nodes, index.term); // which exposes any address in it
    else
        solver_connect(solver, get_term_node(constraints, nodes, index.term),
                       (SolverEdge){EDGE_ADD, .other = node,
                                    .partner = is_array ? solver->exposed_stores : NO_NODE,
                                    .span.offset = addend + index.addend});
}

// x86 has a whole address in a displacement.
static bool has_array_address(const Constraints *constraints, AbstractValue value) {
    return constraints->solver.program->isa->architecture == ISA_X86 && value.term >= TERM_RETURN &&
           MIN(value.addend, -value.addend) >= MAX_FIELD_OFFSET;
}

uint32_t constraints_get_node(Constraints *constraints, FunctionNodes *nodes, AbstractValue value) {
    Solver *solver = &constraints->solver;
    if (value_is_constant(value) && value.addend == 0)
        return NO_NODE;
    if (value.term >= TERM_RETURN && value.addend == 0)
        return get_term_node(constraints, nodes, value.term);
    uint32_t node = solver_new_node(solver);
    if (value_is_constant(value)) {
        solver_add(solver, node, constant_classify(solver, value));
    } else if (value_is_on_stack(value)) {
        solver_add(solver, node, (Pointer){nodes->frame, .span.offset = value.addend});
    } else if (has_array_address(constraints, value)) {
        add_indexed(constraints, nodes, node, (AbstractValue){value.term, 0},
                    (AbstractValue){TERM_ADDRESS, value.addend});
    } else {
        solver_add_class(solver, node, VALUE_OFFSET);
        solver_connect(solver, get_term_node(constraints, nodes, value.term),
                       (SolverEdge){EDGE_ADD, .other = node, .span.offset = value.addend});
    }
    return node;
}

static void connect_access(Constraints *constraints, FunctionNodes *nodes, AbstractValue at,
                           SolverEdge edge) {
    Solver *solver = &constraints->solver;
    if (edge.other == NO_NODE)
        return;
    // A vector register is transferred a word at a time.
    unsigned size = edge.size, word = solver->program->isa->pointer_size;
    edge.size = MIN(size, word);
    for (unsigned offset = 0; offset < size; offset += word, at.addend += word) {
        if (value_is_on_stack(at) || value_is_constant(at)) {
            memory_access(solver,
                          (Pointer){value_is_constant(at) ? OBJECT_ABSOLUTE : nodes->frame,
                                    .span.offset = at.addend},
                          &edge);
        } else if (has_array_address(constraints, at)) {
            solver_connect(solver, constraints_get_node(constraints, nodes, at), edge);
        } else {
            edge.span.offset = at.addend;
            solver_connect(solver, get_term_node(constraints, nodes, at.term), edge);
        }
    }
}

// The interpreter sees a loop's second iteration before it knows that it is a loop.
static bool is_later_iteration(const CodeFunction *function, uint32_t phi, AbstractValue value,
                               int32_t step) {
    EACH_PHI_INPUT (input, function, &function->terms.all[phi])
        if (value_equal(value_add_constant(&function->terms, input->value, step), value))
            return true;
    return false;
}

static void define_phi(Constraints *constraints, FunctionNodes *nodes, uint32_t phi,
                       uint32_t node) {
    Solver *solver = &constraints->solver;
    int32_t step = index_get_loop_step(nodes->function, phi);
    if (step)
        solver_add_class(solver, node, VALUE_OFFSET);
    EACH_PHI_INPUT (input, nodes->function, &nodes->function->terms.all[phi]) {
        AbstractValue value = input->value;
        if (step && is_later_iteration(nodes->function, phi, value, step))
            continue;
        if (!step)
            solver_add_copy(solver, constraints_get_node(constraints, nodes, value), node, 0);
        else if (value.term == TERM_ADDRESS &&
                 value.addend > UINT8_MAX) // it may lie before its array
            solver_add(solver, node,
                       (Pointer){OBJECT_ABSOLUTE,
                                 {value.addend, .stride = (int16_t)step},
                                 .strength = POINTER_STRONG});
        else if (value.term != phi)
            solver_connect(solver, constraints_get_node(constraints, nodes, value),
                           (SolverEdge){EDGE_ADD, .other = node, .span.stride = (int16_t)step});
    }
}

static void add_summand(Constraints *constraints, FunctionNodes *nodes, uint32_t node,
                        AbstractValue base, AbstractValue index) {
    const CodeFunction *function = nodes->function;
    bool is_index_integer = index_is_integer(function, index);
    if (index_is_integer(function, base)) {
        get_term_node(constraints, nodes, base.term);

        if (is_index_integer)
            solver_add_class(&constraints->solver, node, VALUE_UNKNOWN);
        return;
    }
    solver_connect(&constraints->solver, constraints_get_node(constraints, nodes, base),
                   (SolverEdge){EDGE_ADD, .other = node,
                                .partner = is_index_integer
                                               ? NO_NODE
                                               : constraints_get_node(constraints, nodes, index),
                                .span = index_get_span(function, index)});
}

static void destroy_operand(Constraints *constraints, FunctionNodes *nodes, uint32_t node,
                            AbstractValue operand) {
    if (operand.term >= TERM_RETURN)
        operand.addend = 0;
    if (operand.term != TERM_NUMBER || operand.addend >= MAX_FIELD_OFFSET)
        solver_connect(&constraints->solver, constraints_get_node(constraints, nodes, operand),
                       (SolverEdge){EDGE_DESTROY, .other = node});
}

// The solver is flow-insensitive, so all loads from one address give the same.
static void define_load(Constraints *constraints, FunctionNodes *nodes, const AbstractTerm *term,
                        uint32_t node) {
    bool is_flash = term->kind == TERM_LOAD_FLASH;
    uint32_t *first =
        id_map_insert(&constraints->load_nodes,
                      (IdMapKey){nodes->function->index << 9 | term->size << 1 | is_flash,
                                 term->a.term, term->a.addend});
    if (*first) {
        solver_add_copy(&constraints->solver, *first, node, 0);
        return;
    }
    *first = node;
    connect_access(
        constraints, nodes, term->a,
        (SolverEdge){is_flash ? EDGE_LOAD_FLASH : EDGE_LOAD, .size = term->size, .other = node});
}

static void define_reload(Constraints *constraints, FunctionNodes *nodes, const AbstractTerm *term,
                          uint32_t node) {
    Solver *solver = &constraints->solver;
    solver_add_copy(solver, constraints_get_node(constraints, nodes, term->a), node, 0);
    if (nodes->function->lowest_escape != INT32_MAX)
        solver_add_copy(solver,
                        cells_get_node(solver, nodes->frame, (Span){.offset = term->b.addend},
                                       MIN(term->size, solver->program->isa->pointer_size),
                                       CELL_OWN_LOAD),
                        node, 0);
}

static bool is_argument(const Isa *isa, uint32_t term) {
    for (unsigned i = 0; i < isa->argument_count; i++)
        if (term == TERM_ENTRY + (uint32_t)isa->arguments[i])
            return true;
    return false;
}

static void define_arithmetic(Constraints *constraints, FunctionNodes *nodes,
                              const AbstractTerm *term, uint32_t node) {
    Solver *solver = &constraints->solver;
    if ((term->kind == TERM_EXTENDED && term->size == 1) ||
        (term->kind == TERM_MASKED && term->b.addend == UINT8_MAX)) {
        solver_add_copy(solver, constraints_get_node(constraints, nodes, term->a), node,
                        FILTER_FRAGMENT | FILTER_MAKE_SMALL);
        return;
    }
    bool is_byte = (term->kind == TERM_MASKED && term->b.addend <= UINT8_MAX) ||
                   (term->kind == TERM_PAIR && value_equal(term->b, value_number(0)));
    solver_add_class(solver, node, is_byte ? VALUE_SMALL : VALUE_UNKNOWN);
    // Neither a pointer that is subtracted nor its lowest bits can give it back.
    if ((term->kind == TERM_SCALED && (int16_t)term->b.addend == -1) ||
        (term->kind == TERM_MASKED && term->b.addend < UINT8_MAX))
        return;
    destroy_operand(constraints, nodes, node, term->a);
    destroy_operand(constraints, nodes, node, term->b);
}

static void define_term(Constraints *constraints, FunctionNodes *nodes, uint32_t id) {
    Solver *solver = &constraints->solver;
    const AbstractTerm *term = &nodes->function->terms.all[id];
    uint32_t node = nodes->of_term[id];
    switch (term->kind) {
    case TERM_NUMBER: // stands for TERM_UNKNOWN
    case TERM_ENTRY:
        if (!is_argument(solver->program->isa, id))
            solver_add_class(solver, node, VALUE_UNKNOWN);
        return;
    case TERM_RETURN:
        solver_add_class(solver, node, VALUE_RETURN_ADDRESS);
        return;
    case TERM_RESULT: // gets its edges from the call
        return;
    case TERM_SYSTEM:
        solver_add_copy(solver, constraints_get_system_node(constraints, term->a.addend), node, 0);
        if (term->a.addend != RISCV_MTVEC && term->a.addend != RISCV_MTVT &&
            term->a.addend != RISCV_JVT)
            solver_add_class(solver, node, VALUE_UNKNOWN);
        return;
    case TERM_PHI:
        define_phi(constraints, nodes, id, node);
        return;
    case TERM_LOAD:
    case TERM_LOAD_SIGNED:
    case TERM_LOAD_FLASH:
        define_load(constraints, nodes, term, node);
        return;
    case TERM_RELOAD:
        define_reload(constraints, nodes, term, node);
        return;
    case TERM_INDEXED:
        add_indexed(constraints, nodes, node, term->a, term->b);
        return;
    case TERM_SUM:
        solver_add_class(solver, node, VALUE_SUM);
        add_summand(constraints, nodes, node, term->a, term->b);
        add_summand(constraints, nodes, node, term->b, term->a);
        return;
    case TERM_BLEND:
        solver_add_class(solver, node, VALUE_UNKNOWN);
        [[fallthrough]];
    case TERM_SELECT:
        solver_add_copy(solver, constraints_get_node(constraints, nodes, term->b), node, 0);
        [[fallthrough]];
    case TERM_BOUNDED:
    case TERM_LOW:
        solver_add_copy(solver, constraints_get_node(constraints, nodes, term->a), node, 0);
        return;
    case TERM_HIGH: // the low byte stands for the word
        return;
    case TERM_MASKED:
    case TERM_TAGGED:
        if (solver->program->isa->has_byte_registers ||
            (term->kind == TERM_MASKED ? ~term->b.addend : term->b.addend) >= MAX_FIELD_OFFSET)
            break;
        if (term->kind == TERM_TAGGED && get_term(nodes, term->a)->kind != TERM_SYSTEM &&
            term->b.addend > 3)
            solver_add_class(solver, node, VALUE_OFFSET);
        solver_connect(solver, constraints_get_node(constraints, nodes, term->a),
                       (SolverEdge){term->kind == TERM_MASKED ? EDGE_AND : EDGE_OR, .other = node,
                                    .span.offset = term->b.addend});
        return;
    default:
        break;
    }
    define_arithmetic(constraints, nodes, term, node);
}

void constraints_define_terms(Constraints *constraints) {
    GArray *pending = constraints->pending_terms;
    while (pending->len) {
        PendingTerm next = g_array_index(pending, PendingTerm, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        define_term(constraints, next.nodes, next.term);
    }
}

// A narrow store truncates its value anyway, and may be the start of a pointer that is copied.
static uint32_t get_stored_node(Constraints *constraints, FunctionNodes *nodes,
                                const CodeStore *store) {
    AbstractValue value = store->value;
    for (const AbstractTerm *term; (term = get_term(nodes, value))->kind == TERM_EXTENDED &&
                                   term->size >= store->size && !value.addend;)
        value = term->a;
    if (value.term == TERM_NUMBER && store->size < 4 &&
        !nodes->function->terms.isa->has_byte_registers)
        value = value_number(MIN(value.addend, UINT8_MAX + 1U)); // only its class matters
    return constraints_get_node(constraints, nodes, value);
}

static uint32_t get_escaped_node(Constraints *constraints, uint32_t from) {
    if (from == NO_NODE)
        return from;
    uint32_t node = solver_new_node(&constraints->solver);
    solver_connect(&constraints->solver, from, (SolverEdge){EDGE_ESCAPE, .other = node});
    return node;
}

static bool is_constant_table(Solver *solver, uint32_t address) {
    uint32_t id = objects_find(solver, address);
    const MemoryObject *object = solver_get_object(solver, id);
    return object->symbol && !object->section->writable && objects_may_hold_pointers(solver, id);
}

// Whether an address is computed from integers, and so may have been rebuilt.
static bool is_rebuilt_address(const FunctionNodes *nodes, AbstractValue at) {
    const AbstractTerm *term = get_term(nodes, value_as_stored(&nodes->function->terms, at));
    return term->kind == TERM_FLIPPED || term->kind == TERM_OTHER || term->kind == TERM_SCALED ||
           term->kind == TERM_SHIFTED || term->kind == TERM_PAIR ||
           ((term->kind == TERM_TAGGED || term->kind == TERM_INDEXED) && term->b.addend &&
            term->b.addend % MAX_FIELD_OFFSET == 0);
}

// On AVR the cell of a word is that of its low byte, so a store of the high byte alone needs one.
static void add_high_byte_store(Constraints *constraints, FunctionNodes *nodes, size_t index) {
    constexpr size_t NEARBY = 8;
    const CodeFunction *function = nodes->function;
    const CodeStore *stores = (const CodeStore *)function->stores->data;
    AbstractValue low = value_add_constant(&function->terms, stores[index].at, -1U);
    const AbstractTerm *value =
        get_term(nodes, value_as_stored(&function->terms, stores[index].value));
    if (value->kind == TERM_HIGH || term_is_load(value) ||
        value_equal(stores[index].value, value_number(0)) || !value_is_constant(low) ||
        !objects_find(&constraints->solver,
                      constant_get_data_address(&constraints->solver, low.addend)))
        return;
    for (size_t i = index - MIN(index, NEARBY); i < MIN(index + NEARBY, function->stores->len); i++)
        if (value_equal(stores[i].at, low))
            return;
    connect_access(
        constraints, nodes, low,
        (SolverEdge){EDGE_STORE, 1,
                     .other = constraints_get_node(constraints, nodes, value_number(1))});
}

void constraints_add_stores(Constraints *constraints, FunctionNodes *nodes) {
    Solver *solver = &constraints->solver;
    CodeFunction *function = nodes->function;
    for (size_t i = 0; i < function->stores->len; i++) {
        const CodeStore *store = &g_array_index(function->stores, CodeStore, i);
        if (store->at.term == TERM_STACK)
            continue;
        // The solver does the same for a function. The address may be an integer.
        if (store->at.term >= TERM_RETURN && store->value.term == TERM_ADDRESS &&
            is_constant_table(solver, store->value.addend))
            demand_node(solver, get_term_node(constraints, nodes, store->at.term));
        uint32_t value = get_stored_node(constraints, nodes, store);
        const Isa *isa = solver->program->isa;
        if (isa->has_byte_registers)
            add_high_byte_store(constraints, nodes, i);
        bool is_word = store->size >= 4 || isa->has_byte_registers;
        if (is_word && is_rebuilt_address(nodes, store->at))
            solver_add_copy(solver, get_escaped_node(constraints, value), solver->exposed_stores,
                            FILTER_NO_WEAK | FILTER_NO_CLASSES);
        // A global register variable may point anywhere.
        solver->exposes_all |= is_word && value != NO_NODE &&
                               get_term(nodes, store->at)->kind == TERM_ENTRY &&
                               isa->callee_saved >> (store->at.term - TERM_ENTRY) % 64 & 1 &&
                               !is_argument(isa, store->at.term);
        // A system register takes note of zero too.
        if (value == NO_NODE && value_is_constant(store->at) &&
            constant_is_system(solver, store->at.addend))
            value = solver_new_node(solver);
        connect_access(
            constraints, nodes, store->at,
            (SolverEdge){EDGE_STORE, .size = store->size,
                         .other = get_escaped_node(constraints, value),
                         .partner = constraints_add_site(constraints, function, store->address)});
    }
    if (function->lowest_escape != INT32_MAX)
        constraints_add_own_stores(constraints, nodes);
    for (size_t i = 0; i < function->returned->len; i++)
        solver_connect(solver,
                       constraints_get_node(constraints, nodes,
                                            g_array_index(function->returned, AbstractValue, i)),
                       (SolverEdge){EDGE_ESCAPE, .filter = FILTER_EXPOSE_FRAGMENTS,
                                    .other = nodes->results[i % solver->program->isa->result_count],
                                    .partner = constraints->has_recursion ? 0 : nodes->frame});
}

void constraints_add_own_stores(Constraints *constraints, FunctionNodes *nodes) {
    Solver *solver = &constraints->solver;
    const GArray *stores = nodes->function->stores;
    unsigned word = solver->program->isa->pointer_size;
    if (nodes->has_own_stores)
        return;
    nodes->has_own_stores = true;
    for (size_t i = 0; i < stores->len; i++) {
        const CodeStore *store = &g_array_index(stores, CodeStore, i);
        uint32_t value =
            store->at.term == TERM_STACK ? get_stored_node(constraints, nodes, store) : NO_NODE;
        for (unsigned offset = 0; value != NO_NODE && offset < store->size; offset += word)
            solver_add_copy(solver, value,
                            cells_get_node(solver, nodes->frame,
                                           (Span){.offset = store->at.addend + offset},
                                           MIN(store->size, word), CELL_OWN_STORE),
                            0);
    }
}
