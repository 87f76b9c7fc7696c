// Propagates elements along edges until no set grows.
#include "check/points_to/solver_internal.h"

#include <string.h>

constexpr int64_t MAX_STEPS = 100000000;
constexpr uint64_t CACHED_CODE_BYTES = 1 << 15;
constexpr uint32_t SHORT_SET = 8;
constexpr uint32_t DROPPED = UINT32_MAX;

uint32_t solver_new_node(Solver *solver) {
    g_array_set_size(solver->nodes, solver->nodes->len + 1);
    return solver->nodes->len - 1;
}

// A step takes longer in a large program, whose sets do not fit the cache.
static int64_t get_step_limit(const Image *image) {
    uint64_t code = 0;
    for (size_t i = 0; i < image->sections->len; i++) {
        const ImageSection *section = &g_array_index(image->sections, ImageSection, i);
        code += section->executable ? section->size : 0;
    }
    return MAX_STEPS / (int64_t)MIN(1 + code / CACHED_CODE_BYTES, 32);
}

void solver_init(Solver *solver, CodeProgram *program, uint32_t boot_vectors,
                 uint32_t boot_vectors_size) {
    *solver = (Solver){
        .program = program,
        .nodes = g_array_new(false, true, sizeof(SolverNode)),
        .elements = g_array_new(false, false, sizeof(Pointer)),
        .objects = g_array_new(false, true, sizeof(MemoryObject)),
        .element_objects = g_array_new(false, true, sizeof(uint32_t)),
        .newly_demanded = g_array_new(false, false, sizeof(uint32_t)),
        .newly_tracked = g_array_new(false, false, sizeof(uint32_t)),
        .exposed_values = g_array_new(false, false, sizeof(uint32_t)),
        .queue = g_array_new(false, false, sizeof(uint32_t)),
        .unchecked_accesses = g_array_new(false, false, sizeof(UncheckedAccess)),
        .events = g_array_new(false, false, sizeof(SolverEvent)),
        .steps_left = get_step_limit(program->image),
    };
    solver_new_node(solver); // NO_NODE
    solver->exposed_contents = solver_new_node(solver);
    solver->exposed_pointers = solver_new_node(solver);
    for (uint32_t class = 0; class < OBJECT_ABSOLUTE; class++) // each is its own id
        g_array_append_val(solver->elements, ((Pointer){.object = class}));
    g_array_set_size(solver->element_objects, OBJECT_ABSOLUTE);
    solver->exposed_stores = solver_new_node(solver);
    objects_divide(solver, boot_vectors, boot_vectors_size);
    solver_connect(solver, solver->exposed_pointers,
                   (SolverEdge){EDGE_DESTROY, .other = solver_new_node(solver)});
    demand_init(solver);
}

void solver_clear(Solver *solver) {
    for (size_t i = 0; i < solver->nodes->len; i++) {
        SolverNode *node = solver_get_node(solver, i);
        g_free(node->elements);
        g_free(node->bits);
        g_free(node->edges);
        g_free(node->sources);
    }
    for (size_t i = 0; i < solver->objects->len; i++) {
        MemoryObject *object = solver_get_object(solver, i);
        g_clear_pointer(&object->pointer_offsets, g_array_unref);
        g_clear_pointer(&object->held_elements, g_array_unref);
        g_clear_pointer(&object->holders, g_array_unref);
        g_clear_pointer(&object->cells, g_array_unref);
        g_clear_pointer(&object->strided_cells, g_array_unref);
    }
    GArray *arrays[] = {solver->nodes,           solver->elements,           solver->objects,
                        solver->queue,           solver->unchecked_accesses, solver->events,
                        solver->element_objects, solver->newly_demanded,     solver->newly_tracked,
                        solver->exposed_values};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    IdMap *maps[] = {&solver->element_ids, &solver->cell_nodes, &solver->known_edges,
                     &solver->regions};
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
        id_map_clear(maps[i]);
}

// Reserves one more item in an array whose capacity is the next power of two.
static void *reserve_item(void *items, uint32_t count, size_t size) {
    return count & (count - 1) || count == 1 ? items
                                             : g_realloc_n(items, MAX(2 * (size_t)count, 2), size);
}

static void set_bit(Solver *solver, SolverNode *node, uint32_t id) {
    if (id / 64 >= node->word_count) {
        uint32_t count = id / 64 + 1 + node->word_count / 2;
        node->bits = g_renew(uint64_t, node->bits, count);
        memset(node->bits + node->word_count, 0, (count - node->word_count) * sizeof *node->bits);
        solver->steps_left -= count - node->word_count;
        node->word_count = count;
    }
    node->bits[id / 64] |= 1ULL << id % 64;
}

static bool contains_id(const SolverNode *node, uint32_t id) {
    if (node->bits)
        return id / 64 < node->word_count && node->bits[id / 64] >> id % 64 & 1;
    for (uint32_t i = 0; i < node->element_count; i++)
        if (node->elements[i] == id)
            return true;
    return false;
}

static Pointer get_element(const Solver *solver, uint32_t id) {
    return g_array_index(solver->elements, Pointer, id);
}

static MemoryObject *get_element_object(const Solver *solver, uint32_t element) {
    return solver_get_object(solver, g_array_index(solver->element_objects, uint32_t, element));
}

// A tracked pointer in memory is found again only by loads from there.
static void note_tracked_element(Solver *solver, uint32_t node, uint32_t element) {
    if (solver_get_node(solver, node)->is_store_cell &&
        get_element_object(solver, element)->is_tracked)
        demand_object(solver, solver_get_node(solver, node)->object);
}

static void hold_element(Solver *solver, uint32_t node, uint32_t element) {
    MemoryObject *object = get_element_object(solver, element);
    if (object->is_tracked) {
        note_tracked_element(solver, node, element);
    } else if (object != solver_get_object(solver, 0)) {
        if (!object->held_elements)
            object->held_elements = g_array_new(false, false, sizeof(HeldElement));
        g_array_append_val(object->held_elements, ((HeldElement){node, element}));
    }
}

static void add_id(Solver *solver, uint32_t to, uint32_t id) {
    SolverNode *node = solver_get_node(solver, to);
    solver->steps_left--;
    if (contains_id(node, id))
        return;
    for (uint32_t i = 0; node->element_count == SHORT_SET && i < SHORT_SET; i++)
        set_bit(solver, node, node->elements[i]);
    if (node->bits)
        set_bit(solver, node, id);
    node->elements = reserve_item(node->elements, node->element_count, sizeof(uint32_t));
    node->elements[node->element_count++] = id;
    PointerStrength strength = get_element(solver, id).strength;
    if (strength != POINTER_WEAK)
        node->classes |=
            1U << (strength == POINTER_FRAGMENT ? VALUE_SUM : MIN(id, OBJECT_ABSOLUTE));
    if (!node->is_queued)
        g_array_append_val(solver->queue, to);
    node->is_queued = true;
    hold_element(solver, to, id);
}

// The age is not part of the key, so an element keeps the one that it was first made with.
static IdMapKey get_key(Pointer pointer) {
    return (IdMapKey){pointer.object, pointer.span.offset,
                      span_pack_shape(pointer.span) | (uint32_t)pointer.strength << 30};
}

static uint32_t intern_element(Solver *solver, Pointer pointer) {
    if (pointer_is_class(pointer))
        return pointer.object;
    uint32_t *id = id_map_insert(&solver->element_ids, get_key(pointer));
    solver->steps_left--;
    if (*id)
        return *id;
    uint32_t object = pointer_find_object(solver, pointer);
    if (!object)
        object = constant_is_system(solver, pointer.span.offset)      ? TRACKED_SYSTEM
                 : constant_is_spare_ram(solver, pointer.span.offset) ? TRACKED_SPARE_RAM
                                                                      : 0;
    g_array_append_val(solver->element_objects, object);
    return *id = g_array_append_val(solver->elements, pointer)->len - 1;
}

void solver_add(Solver *solver, uint32_t node, Pointer pointer) {
    if (node != NO_NODE)
        add_id(solver, node, intern_element(solver, pointer));
}

bool solver_has_element(const Solver *solver, Pointer pointer) {
    return id_map_get(&solver->element_ids, get_key(pointer));
}

bool solver_contains(const Solver *solver, uint32_t node, Pointer pointer) {
    uint32_t id = id_map_get(&solver->element_ids, get_key(pointer));
    return id && contains_id(solver_get_node(solver, node), id);
}

static bool is_class_dropped(uint32_t class, unsigned filter) {
    if (filter & FILTER_READ_ONLY || (filter & FILTER_NO_CLASSES && class != VALUE_EXPOSED))
        return true;
    if (class == VALUE_EXTERNAL_CODE || class == VALUE_EXPOSED || class == VALUE_ANY_VECTOR)
        return false;
    return filter & FILTER_NO_INTEGERS ||
           (filter & FILTER_NO_SMALL && (class == VALUE_SMALL || class == VALUE_OFFSET)) ||
           (filter & FILTER_NO_INITIAL && class == VALUE_INITIAL_DATA);
}

static bool is_read_only(const Solver *solver, Pointer pointer) {
    const ImageSection *section =
        solver_get_object(solver, pointer_find_object(solver, pointer))->section;
    return pointer_is_code(solver, pointer) || (section && !section->writable);
}

// Only a strong pointer has an offset. Returns false if the object is not worth a weak one.
static bool widen_to_object(Solver *solver, Pointer *pointer) {
    if (pointer_is_code(solver, *pointer))
        return true;
    uint32_t id = pointer_find_object(solver, *pointer);

    if (!id)
        return !pointer->span.stride;
    pointer->object = id;
    pointer->span = objects_get_span(solver, id);
    return objects_may_hold_pointers(solver, id);
}

// Returns false if the filter drops the element.
static bool apply_filter(Solver *solver, Pointer *pointer, unsigned filter) {
    if (pointer_is_class(*pointer)) {
        uint32_t class = pointer->object;
        if (filter & FILTER_MAKE_SMALL && class != VALUE_INITIAL_DATA &&
            is_class_dropped(class, FILTER_NO_INTEGERS))
            pointer->object = VALUE_SMALL;
        return !is_class_dropped(class, filter);
    }
    bool is_strong = pointer_is_strong(*pointer);
    if ((filter & FILTER_NO_WEAK && !is_strong) ||
        (filter & FILTER_CODE_ONLY && !pointer_is_code(solver, *pointer)) ||
        (filter & FILTER_READ_ONLY && !is_read_only(solver, *pointer)))
        return false;
    if (filter & FILTER_FRAGMENT)
        pointer->strength = POINTER_FRAGMENT;
    else if (filter & (is_strong ? FILTER_WEAKEN : FILTER_REBUILD))
        pointer->strength = POINTER_WEAK;
    return !is_strong || pointer_is_strong(*pointer) || widen_to_object(solver, pointer);
}

void solver_add_filtered(Solver *solver, uint32_t node, Pointer pointer, unsigned filter) {
    if (apply_filter(solver, &pointer, filter))
        solver_add(solver, node, pointer);
}

static void copy_element(Solver *solver, uint32_t node, uint32_t id, unsigned filter) {
    FilterResult *cached =
        &solver->filter_cache[(id * 31 + filter * 2654435761U) % FILTER_CACHE_SIZE];
    if (filter && (cached->id != id || cached->filter != filter)) {
        Pointer pointer = get_element(solver, id);
        *cached = (FilterResult){
            id, filter,
            apply_filter(solver, &pointer, filter) ? intern_element(solver, pointer) : DROPPED};
    }
    if (!filter || cached->result != DROPPED)
        add_id(solver, node, filter ? cached->result : id);
}

static bool is_strong_constant(Pointer pointer) {
    return pointer.object == OBJECT_ABSOLUTE && pointer_is_strong(pointer);
}

static void propagate(Solver *solver, uint32_t id, const SolverEdge *edge) {
    Pointer pointer = get_element(solver, id);
    if (get_element_object(solver, id)->is_collapsed && pointer_is_strong(pointer) &&
        pointer.span.count != SPAN_COLLAPSED &&
        (pointer.object != OBJECT_ABSOLUTE || pointer.span.stride)) {
        MemoryObject *object = get_element_object(solver, id);
        if (!object->collapsed_id)
            object->collapsed_id = intern_element(
                solver, objects_get_collapsed(
                            solver, g_array_index(solver->element_objects, uint32_t, id)));
        id = object->collapsed_id;
        pointer = get_element(solver, id);
    }
    if (edge->kind == EDGE_COPY) {
        copy_element(solver, edge->other, id, edge->filter);
    } else if (edge->kind == EDGE_ESCAPE && pointer.object != OBJECT_ABSOLUTE) {
        if (pointer.strength == POINTER_FRAGMENT && edge->filter) {
            memory_expose(solver, pointer.object);
            solver_add_class(solver, edge->other, VALUE_EXPOSED);
        } else if (!edge->partner || pointer.object != edge->partner)
            add_id(solver, edge->other, id);
    } else if (edge->kind == EDGE_DEMAND) {
        if (get_element_object(solver, id)->is_tracked ||
            (is_strong_constant(pointer) && pointer_is_code(solver, pointer)))
            demand_node(solver, edge->other);
    } else if (edge->kind == EDGE_WATCH) {
        g_array_append_val(solver->events, ((SolverEvent){EVENT_WATCHED, pointer, *edge}));
    } else if (edge->kind < EDGE_LOAD) {
        arithmetic_apply_edge(solver, pointer, edge);
    } else {
        solver->steps_left -= 2;
        memory_access(solver, pointer, edge);
    }
}

// Whether an edge takes all elements, and not only the tracked ones.
static bool is_active(const Solver *solver, uint32_t from, const SolverEdge *edge) {
    return edge->kind == EDGE_WATCH ||
           (edge->kind != EDGE_DEMAND &&
            solver_get_node(solver, edge->kind == EDGE_STORE ? from : edge->other)->is_demanded);
}

// Sends a range of a node's elements along an edge. A plain copy of many takes 64 at a time.
static void propagate_range(Solver *solver, uint32_t from, uint32_t first, uint32_t last,
                            SolverEdge edge) {
    const SolverNode *node = solver_get_node(solver, from);
    bool takes_all = is_active(solver, from, &edge);
    if (!takes_all || edge.kind != EDGE_COPY || edge.filter || !node->bits ||
        last - first < node->word_count / 2) {
        for (uint32_t i = first; i < last && solver->steps_left-- > 0; i++) {
            uint32_t id = solver_get_node(solver, from)->elements[i];
            if (takes_all || get_element_object(solver, id)->is_propagated ||
                is_strong_constant(get_element(solver, id)))
                propagate(solver, id, &edge);
        }
        return;
    }
    const SolverNode *to = solver_get_node(solver, edge.other);
    solver->steps_left -= 1 + node->word_count / 8;
    for (uint32_t word = 0; word < node->word_count; word++)
        for (uint64_t added = node->bits[word] & ~(word < to->word_count ? to->bits[word] : 0);
             added; added &= added - 1)
            add_id(solver, edge.other, 64 * word + __builtin_ctzll(added));
}

void solver_replay_edge(Solver *solver, EdgeReference edge) {
    const SolverNode *node = solver_get_node(solver, edge.node);
    propagate_range(solver, edge.node, 0, node->propagated_count, node->edges[edge.index]);
}

void solver_replay_element(Solver *solver, HeldElement held) {
    note_tracked_element(solver, held.node, held.element);
    for (uint32_t i = 0;
         i < solver_get_node(solver, held.node)->edge_count && solver->steps_left-- > 0; i++) {
        SolverEdge edge = solver_get_node(solver, held.node)->edges[i];
        if (edge.kind != EDGE_WATCH)
            propagate(solver, held.element, &edge);
    }
}

void solver_connect(Solver *solver, uint32_t from, SolverEdge edge) {
    if (from == NO_NODE || (edge.other == NO_NODE && edge.kind != EDGE_WATCH) ||
        solver->steps_left <= 0)
        return;
    SolverNode *node = solver_get_node(solver, from);
    EdgeReference reference = {from, node->edge_count};
    node->edges = reserve_item(node->edges, node->edge_count, sizeof(SolverEdge));
    node->edges[node->edge_count++] = edge;
    solver->steps_left -= 4;
    if (is_active(solver, from, &edge))
        demand_node(solver, from);
    if (edge.kind < EDGE_STORE && !is_active(solver, from, &edge)) {
        SolverNode *to = solver_get_node(solver, edge.other);
        to->sources = reserve_item(to->sources, to->source_count, sizeof reference);
        to->sources[to->source_count++] = reference;
    }
    solver_replay_edge(solver, reference);
    if (edge.kind == EDGE_STORE)
        solver_connect(solver, edge.other, (SolverEdge){EDGE_DEMAND, .other = from});
}

void solver_add_copy(Solver *solver, uint32_t from, uint32_t to, unsigned filter) {
    solver_connect(solver, from, (SolverEdge){EDGE_COPY, .filter = filter, .other = to});
}

void solver_solve(Solver *solver) {
    while (solver->steps_left > 0) {
        if (demand_follow_one(solver))
            continue;
        if (solver->queue_head == solver->queue->len)
            break;
        uint32_t id = g_array_index(solver->queue, uint32_t, solver->queue_head++);
        SolverNode *node = solver_get_node(solver, id);
        // Edges that are added meanwhile get all of these elements as they are added.
        uint32_t first = node->propagated_count, last = node->element_count;
        uint32_t edge_count = node->edge_count;
        node->propagated_count = last;
        node->is_queued = false;
        for (uint32_t i = 0; i < edge_count && solver->steps_left > 0; i++)
            propagate_range(solver, id, first, last, solver_get_node(solver, id)->edges[i]);
    }
    g_array_set_size(solver->queue, 0);
    solver->queue_head = 0;
}
