// Finds the objects that a load or a store may access, and connects it to their cells.
#include "check/points_to/solver_internal.h"

#include <stdlib.h>
#include <string.h>

static void connect_once(Solver *solver, uint32_t from, uint32_t to, unsigned filter) {
    if (id_map_add(&solver->known_edges, (IdMapKey){from, to, filter}))
        solver_add_copy(solver, from, to, filter);
}

static void add_loaded_class(Solver *solver, const SolverEdge *edge, uint32_t class,
                             unsigned filter) {
    solver_add_filtered(solver, edge->other, (Pointer){.object = class}, filter);
}

// Only the name of a section shows that start-up code clears it.
static bool has_unknown_contents(const MemoryObject *object) {
    if (object->kind != OBJECT_STATIC)
        return object->kind >= OBJECT_SPARE;
    return !object->section->bytes && !strcasestr(object->section->name, "bss") &&
           !strcasestr(object->section->name, "zero");
}

static bool is_word_access(const Solver *solver, const SolverEdge *edge) {
    return edge->size >= MIN(solver->program->isa->pointer_size, 4);
}

// AVR reads flash with instructions of its own.
bool memory_is_in_address_space(const Solver *solver, uint32_t id, const SolverEdge *edge) {
    const ImageSection *section = solver_get_object(solver, id)->section;
    return !solver->program->isa->has_byte_registers ||
           (section && !section->in_ram) == (edge->kind == EDGE_LOAD_FLASH);
}

void memory_access_object(Solver *solver, uint32_t id, Span span, const SolverEdge *edge,
                          unsigned filter) {
    MemoryObject *object = solver_get_object(solver, id);
    if (object->is_collapsed && span.stride && span.count != SPAN_COLLAPSED)
        span = objects_get_collapsed(solver, id).span;
    if (!(filter & FILTER_NO_INTEGERS) && span.stride)
        object->indexed_stride = abs(span.stride);
    if (edge->kind == EDGE_STORE) {
        if (object_is_read_only(object) ||
            (object->is_boot_vectors && span.stride == 1 && filter & FILTER_WEAKEN))
            return;
        filter |= object->kind == OBJECT_DEVICE ? FILTER_NO_WEAK : 0;
        filter |= object->kind == OBJECT_STATIC && object->section->bytes ? FILTER_NO_INITIAL : 0;
        connect_once(solver, edge->other, cells_get_node(solver, id, span, edge->size, CELL_STORE),
                     filter);
        return;
    }
    if (!(filter & FILTER_NO_INTEGERS)) {
        object->has_other_reader |= object->reader && object->reader != edge->other;
        object->reader = edge->other;
    }
    filter |= !is_word_access(solver, edge)              ? FILTER_FRAGMENT
              : solver->program->isa->has_byte_registers ? FILTER_REBUILD
                                                         : 0;
    // The handlers of a copy of the table stay in their own vectors.
    if (object->is_vector_table && span.stride == 4 && span.offset - object->address <= 8) {
        add_loaded_class(solver, edge, VALUE_ANY_VECTOR, filter);
        return;
    }
    if (has_unknown_contents(object))
        add_loaded_class(solver, edge, VALUE_UNKNOWN, filter);
    connect_once(solver, cells_get_node(solver, id, span, edge->size, CELL_LOAD), edge->other,
                 filter);
}

// A pointer to a variable that is stored there can come back only as an unknown integer.
static void store_to_exposed_memory(Solver *solver, const SolverEdge *edge) {
    if (!is_word_access(solver, edge) && !solver->program->isa->has_byte_registers)
        return;
    if (id_map_add(&solver->known_edges,
                   (IdMapKey){edge->other, solver->exposed_stores, UINT32_MAX - 1}))
        g_array_append_val(solver->exposed_values, edge->other);
    connect_once(solver, edge->other, solver->exposed_pointers,
                 FILTER_NO_WEAK | FILTER_NO_INTEGERS);
}

static void access_unknown_memory(Solver *solver, const SolverEdge *edge, unsigned filter) {
    if (edge->kind != EDGE_STORE)
        add_loaded_class(solver, edge, VALUE_UNKNOWN, filter);
    else if (!(filter & FILTER_WEAKEN))
        store_to_exposed_memory(solver, edge);
}

void memory_expose(Solver *solver, uint32_t id) {
    MemoryObject *object = solver_get_object(solver, id);
    if (!id || object->is_exposed || object->is_boot_vectors ||
        !objects_may_hold_pointers(solver, id))
        return;
    object->is_exposed = true;
    unsigned size = solver->program->isa->pointer_size;
    Span whole = objects_get_span(solver, id);
    memory_access_object(solver, id, whole,
                         &(SolverEdge){EDGE_STORE, size, .other = solver->exposed_stores},
                         FILTER_WEAK);
    // What the object points to is exposed in turn, once a load from exposed memory is demanded.
    uint32_t contents = solver_new_node(solver);
    memory_access_object(solver, id, whole, &(SolverEdge){EDGE_LOAD, size, .other = contents},
                         FILTER_NO_INTEGERS);
    solver_connect(
        solver, contents,
        (SolverEdge){EDGE_DESTROY, .filter = FILTER_WEAKEN, .other = solver->exposed_contents});
}

static void access_outside(Solver *solver, Span span, uint32_t address, const SolverEdge *edge,
                           unsigned filter) {
    const Isa *isa = solver->program->isa;
    bool is_flash = edge->kind == EDGE_LOAD_FLASH;
    if (!is_flash && constant_is_system(solver, span.offset)) {
        g_array_append_val(
            solver->events,
            ((SolverEvent){EVENT_SYSTEM_ACCESS,
                           {OBJECT_ABSOLUTE, span,
                            .strength = filter & FILTER_WEAKEN ? POINTER_WEAK : POINTER_STRONG},
                           *edge}));
    } else if (edge->kind != EDGE_STORE && constant_is_load_address(solver, address)) {
        add_loaded_class(solver, edge, VALUE_INITIAL_DATA, filter);
    } else if (is_flash || (isa->has_byte_registers && span.stride)) {
        access_unknown_memory(solver, edge, filter);
    } else {
        memory_access_object(solver, objects_get_region(solver, address), span, edge, filter);
    }
}

// The linker builds arrays, such as a shell's commands, out of a variable for each element or each
// source file. Either its script marks their ends with labels, or they have the size of an element.
static void access_linker_array(Solver *solver, uint32_t first, Span span, const SolverEdge *edge,
                                unsigned filter) {
    const MemoryObject *object = solver_get_object(solver, first);
    const ImageSection *section = object->section;
    uint32_t size = abs(span.stride), step = span.stride > 0 ? 1 : -1U;
    bool is_labelled = object[span.stride < 0].has_label;
    if (size < solver->program->isa->pointer_size || (edge->kind == EDGE_STORE && !is_labelled) ||
        object->is_boot_vectors || (object->size != size && (!is_labelled || object->size % size)))
        return;
    for (uint32_t id = first + step; id >= FIRST_OBJECT && id < solver->static_end; id += step) {
        object = solver_get_object(solver, id);
        solver->steps_left--;
        if (object->section != section || object->size % size ||
            (is_labelled ? object[span.stride < 0].has_label : object->size != size))
            break;
        memory_access_object(solver, id, span, edge,
                             filter | FILTER_WEAK | (is_labelled ? 0 : FILTER_NO_CLASSES));
    }
}

static void access_range(Solver *solver, Span span, int64_t start, int64_t end,
                         const SolverEdge *edge, unsigned filter) {
    uint32_t low = CLAMP(start, 0, UINT32_MAX), id = objects_find(solver, low);
    for (id = id ? id : objects_find_next(solver, low);
         id < solver->static_end && solver_get_object(solver, id)->address < end &&
         solver->steps_left-- > 0;
         id++)
        memory_access_object(solver, id, span, edge, filter);
}

// `origin` is the address before the instruction's displacement was added.
static void access_array(Solver *solver, Span span, uint32_t address, uint32_t origin,
                         const SolverEdge *edge, unsigned filter) {
    constexpr uint32_t REGION_ALIGNMENT = 0x10000;
    uint32_t id = objects_find(solver, address), stride = abs(span.stride);
    uint32_t biased = span.stride > 0 ? biases_find_array(solver, address, stride) : 0;
    uint32_t meant = (int32_t)(address - origin) < 0 ? objects_find(solver, origin) : 0;
    // With the vector table at address 0, many an integer looks like an element of it.
    bool is_doubtful = biased || (id == solver->boot_vectors && edge->kind == EDGE_STORE) ||
                       (meant && meant != id && solver->program->isa->architecture != ISA_RISCV &&
                        biases_is_array_of(solver, meant, stride));
    if (id) {
        memory_access_object(solver, id, span, edge, filter | (is_doubtful ? FILTER_WEAK : 0));
        access_linker_array(solver, id, span, edge, filter);
    } else if (!biased) {
        access_outside(solver, span, address, edge, filter);
    }
    // A loop may start one element outside its array.
    uint32_t others[] = {biased, meant, objects_find(solver, address + span.stride)};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (others[i] && others[i] != id)
            memory_access_object(solver, others[i], span, edge,
                                 filter | (i == 2 && id ? FILTER_WEAK : 0));
    // The index may be an address, from which the linker has subtracted the start of the region.
    if (span.stride == 1 && edge->size >= 4 && origin % REGION_ALIGNMENT == 0)
        access_range(solver, span, origin, (int64_t)origin + REGION_ALIGNMENT, edge,
                     filter | FILTER_WEAK);
    if ((stride >= solver->program->isa->pointer_size || is_word_access(solver, edge)) &&
        !(filter & FILTER_WEAKEN) && !constant_is_load_address(solver, origin) &&
        id_map_add(&solver->known_edges,
                   (IdMapKey){edge->other, span.offset, span_pack_shape(span) | 1U << 30}))
        g_array_append_val(solver->unchecked_accesses, ((UncheckedAccess){span, *edge, id, 0}));
}

static void access_absolute(Solver *solver, Span span, uint32_t origin, const SolverEdge *edge,
                            unsigned filter) {
    bool is_flash = edge->kind == EDGE_LOAD_FLASH;
    uint32_t address =
        is_flash ? (uint16_t)span.offset : constant_get_data_address(solver, span.offset);
    uint32_t id = objects_find(solver, address);
    if (span.stride && !span.count) {
        access_array(solver, span, address, address - (span.offset - origin), edge, filter);
        return;
    }
    if (!id)
        access_outside(solver, span, address, edge, filter);
    int64_t last = address + (int64_t)span.stride * (MAX(span.count, 1) - 1);
    if (span.stride)
        access_range(solver, span, MIN(address, last), MAX(address, last) + 1, edge, filter);
    else if (id)
        memory_access_object(solver, id, span, edge, filter);
}

// A pointer to the start of a variable may instead point past the end of the one before.
static void access_bound(Solver *solver, uint32_t id, Span span, uint32_t origin,
                         const SolverEdge *edge, unsigned filter) {
    const MemoryObject *object = solver_get_object(solver, id);
    uint32_t address = constant_get_data_address(solver, span.offset);

    uint32_t below = objects_find(solver, object->address - 1);
    if (span.stride) {
        memory_access_object(solver, id, span, edge, filter);
        access_linker_array(solver, id, span, edge, filter);
        bool may_descend = span.stride < 0 || span.is_unchecked;
        if (below && (address < object->address || (may_descend && address == object->address)))
            memory_access_object(solver, below, span, edge,
                                 filter | (span.stride > 0 ? FILTER_WEAK | FILTER_NO_CLASSES : 0));
    } else if (address - object->address < object->size || object->is_boot_vectors) {
        memory_access_object(solver, id, span, edge, filter);
    } else if (!object->symbol || !object->symbol->size ||
               (below && objects_find(solver, address) == below)) {
        access_absolute(solver, span, origin, edge, filter);
    } else if (object->has_label) { // of an array that the linker built
        access_absolute(solver, span, origin, edge, filter | FILTER_WEAK | FILTER_CODE_ONLY);
    }
}

static void access_class(Solver *solver, uint32_t class, const SolverEdge *edge) {
    if (class == VALUE_OFFSET || class == VALUE_SUM)
        return;
    if (class == VALUE_EXPOSED && edge->kind == EDGE_STORE) {
        store_to_exposed_memory(solver, edge);
        return;
    }
    if (class == VALUE_EXPOSED) {
        add_loaded_class(solver, edge, VALUE_EXPOSED, 0);
        if (is_word_access(solver, edge))
            connect_once(solver, solver->exposed_contents, edge->other, 0);
        return;
    }
    if (class == VALUE_LOAD_ADDRESS || class == VALUE_CONSTANT_DATA) {
        if (edge->kind != EDGE_STORE)
            add_loaded_class(solver, edge,
                             class == VALUE_LOAD_ADDRESS ? VALUE_INITIAL_DATA
                             : edge->size == 1           ? VALUE_SMALL
                                                         : VALUE_UNKNOWN,
                             edge->filter);
        return;
    }
    access_unknown_memory(solver, edge, edge->filter);
}

void memory_access(Solver *solver, Pointer pointer, const SolverEdge *edge) {
    if (pointer_is_class(pointer)) {
        access_class(solver, pointer.object, edge);
        return;
    }
    // A fragment is not an address.
    if (pointer.strength == POINTER_FRAGMENT)
        return;
    if (pointer.strength == POINTER_WEAK) {
        if (pointer.object != OBJECT_ABSOLUTE &&
            memory_is_in_address_space(solver, pointer.object, edge))
            memory_access_object(solver, pointer.object, pointer.span, edge,
                                 FILTER_WEAK | FILTER_NO_CLASSES);
        else if (pointer.object == OBJECT_ABSOLUTE && !pointer_is_code(solver, pointer))
            access_absolute(solver, (Span){.offset = pointer.span.offset + edge->span.offset},
                            pointer.span.offset, edge, FILTER_WEAK | FILTER_NO_CLASSES);
        return;
    }
    unsigned filter = edge->filter;
    Span span = pointer.span;
    bool is_static = pointer.object < solver->static_end;
    if (span.count == SPAN_COLLAPSED ||
        (pointer.object != OBJECT_ABSOLUTE && edge->kind != EDGE_LOAD_FLASH &&
         !memory_is_in_address_space(solver, pointer.object, edge))) {
        if (memory_is_in_address_space(solver, pointer.object, edge))
            memory_access_object(solver, pointer.object, span, edge, filter);
        else
            access_unknown_memory(solver, edge, filter);
        return;
    }
    span.offset += edge->span.offset;
    if (pointer.object == OBJECT_ABSOLUTE || (is_static && edge->kind == EDGE_LOAD_FLASH))
        access_absolute(solver, span, pointer.span.offset, edge, filter);
    else if (is_static)
        access_bound(solver, pointer.object, span, pointer.span.offset, edge, filter);
    else if (edge->kind != EDGE_LOAD_FLASH)
        memory_access_object(solver, pointer.object, span, edge, filter);
}

// A sum with no pointer among its operands is an offset from address zero.
bool memory_apply_zero_bases(Solver *solver) {
    constexpr unsigned INTEGERS = 1 << VALUE_SUM | 1 << VALUE_SMALL | 1 << VALUE_UNKNOWN;
    constexpr unsigned POINTERS =
        1 << OBJECT_ABSOLUTE | 1 << VALUE_CONSTANT_DATA | 1 << VALUE_LOAD_ADDRESS;
    bool is_table_at_zero =
        solver->boot_vectors && solver_get_object(solver, solver->boot_vectors)->address == 0;
    bool has_applied = false;
    for (uint32_t id = 0; id < solver->nodes->len && solver->steps_left > 0; id++) {
        unsigned classes = solver_get_node(solver, id)->classes;
        if (!solver_get_node(solver, id)->is_demanded || classes & POINTERS ||
            !(classes & INTEGERS))
            continue;
        for (uint32_t i = 0; i < solver_get_node(solver, id)->edge_count; i++) {
            SolverEdge edge = solver_get_node(solver, id)->edges[i];
            if (!edge_is_access(&edge) ||
                !id_map_add(&solver->known_edges, (IdMapKey){id, i, UINT32_MAX}))
                continue;
            has_applied = true;
            access_unknown_memory(solver, &edge, edge.filter);
            if (is_table_at_zero && edge.kind == EDGE_STORE && edge.size == 4 &&
                !(classes & 1 << VALUE_EXTERNAL_CODE))
                memory_access_object(solver, solver->boot_vectors, (Span){.stride = 4}, &edge,
                                     FILTER_CODE_ONLY | FILTER_NO_WEAK | FILTER_NO_INTEGERS);
        }
    }
    return has_applied;
}

// The values that are stored through integers matter only once an exposed object is read.
bool memory_apply_exposed_stores(Solver *solver) {
    GArray *values = solver->exposed_values;
    size_t node_count = solver->nodes->len;
    for (uint32_t id = FIRST_OBJECT; solver->exposes_all && id < solver->objects->len; id++)
        memory_expose(solver, id);
    if (solver->nodes->len > node_count && solver->steps_left > 0)
        return true;
    if (!solver_get_node(solver, solver->exposed_stores)->is_demanded || solver->steps_left <= 0 ||
        values->len == 0)
        return false;
    for (size_t i = values->len; i-- > 0;) {
        uint32_t id = g_array_index(values, uint32_t, i);
        if (!solver_get_node(solver, id)->is_demanded) {
            demand_node(solver, id);
            continue;
        }
        g_array_remove_index_fast(values, i);
        solver_add_copy(solver, id, solver->exposed_stores, FILTER_NO_WEAK | FILTER_READ_ONLY);
    }
    return true;
}
