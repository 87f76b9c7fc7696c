// Memory cells. A cell stands for the loads or the stores of one size at a span of offsets in one
// object, and each store cell is connected to every load cell that it may overlap.
//
// Machine code does not show where an array ends. So an access that steps through bytes with no
// known limit may reach all that follows its first element, and pointers always pass that way, as
// weak ones. Integers pass only where it starts, or where it is a store that starts with a
// variable.
#include "check/points_to/solver_internal.h"

#include <stdlib.h>
#include <string.h>

constexpr int64_t UNBOUNDED = 1LL << 40;
constexpr int NO_ALIAS = -1;

typedef struct {
    Span span; // from the start of the object
    uint8_t size;
    CellKind kind;
    uint32_t node;
} MemoryCell;

typedef struct {
    int64_t start, end;
} ByteRange;

static bool is_store(const MemoryCell *cell) {
    return cell->kind == CELL_STORE || cell->kind == CELL_OWN_STORE;
}

static ByteRange get_range(const MemoryCell *cell) {
    if (cell->span.count == SPAN_COLLAPSED)
        return (ByteRange){(int32_t)cell->span.offset, UNBOUNDED};
    int64_t first = (int32_t)cell->span.offset, stride = cell->span.stride;
    int64_t last = first + (cell->span.count ? (cell->span.count - 1) * stride
                                             : ((stride > 0) - (stride < 0)) * UNBOUNDED);
    return (ByteRange){MIN(first, last), MAX(first, last) + cell->size};
}

static bool do_ranges_overlap(ByteRange a, ByteRange b) {
    return a.start < b.end && b.start < a.end;
}

// How far into an element of `a` an element of `b` can start, if their ranges overlap.
static int64_t get_phase(const MemoryCell *a, const MemoryCell *b) {
    int64_t distance = (int64_t)(int32_t)b->span.offset - (int32_t)a->span.offset;
    int64_t stride = compute_gcd(abs(a->span.stride), abs(b->span.stride));
    return stride ? (distance % stride + stride) % stride : distance < 0 ? UNBOUNDED : distance;
}

static bool do_phases_overlap(const MemoryCell *a, const MemoryCell *b) {
    return get_phase(a, b) < a->size || get_phase(b, a) < b->size;
}

// Whether `cell` reaches `other` with its first element, or within a known limit.
static bool is_pinned(const MemoryCell *cell, const MemoryCell *other) {
    MemoryCell first = {{.offset = cell->span.offset}, .size = cell->size};
    return !cell->span.stride || cell->span.count ||
           (do_ranges_overlap(get_range(&first), get_range(other)) &&
            do_phases_overlap(&first, other));
}

static bool is_bytewise(const Isa *isa, const MemoryCell *cell) {
    return (cell->span.stride && abs(cell->span.stride) < isa->pointer_size) ||
           cell->size < (isa->has_byte_registers ? 1 : 4);
}

// No pointer reaches the registers that are spilled below a frame's variables.
static bool is_spill_slot(const MemoryObject *object, const MemoryCell *cell) {
    return object->function && cell->kind >= CELL_OWN_LOAD &&
           !function_may_alias_slot(object->function, (int32_t)cell->span.offset);
}

// No array crosses a frame's return address, but a loop may start one step before its array.
static bool is_argument(const MemoryObject *object, const MemoryCell *cell) {
    const CodeFunction *function = object->function;
    return function && function->calls->len &&
           (int32_t)cell->span.offset >=
               function->arguments_offset + (cell->span.stride < 0) -
                   (cell->span.stride == 4 && function->arguments_offset < 0 ? 4 : 0);
}

// The Filter for what passes from `store` to `load`, or NO_ALIAS.
static int get_alias_filter(const Isa *isa, const MemoryObject *object, const MemoryCell *store,
                            const MemoryCell *load) {
    if (!do_phases_overlap(store, load) || is_argument(object, store) != is_argument(object, load))
        return NO_ALIAS;
    if (!do_ranges_overlap(get_range(store), get_range(load))) {
        const MemoryCell *indexed = store->span.is_unchecked ? store : load;
        bool is_spill =
            is_spill_slot(object, store) || is_spill_slot(object, load) ||
            (store->kind == CELL_OWN_STORE && load->size < 4 && !isa->has_byte_registers);
        return indexed->span.is_unchecked && !(is_spill && is_bytewise(isa, indexed)) ? FILTER_WEAK
                                                                                      : NO_ALIAS;
    }
    int filter = get_phase(store, load) ? FILTER_WEAKEN : 0;
    // In a pool, neither access has a known offset, so no array's end can lie between them.
    if (store->span.is_unchecked && load->span.is_unchecked &&
        (abs(load->span.stride) == 1 || (store->span.offset == 0 && is_bytewise(isa, store))) &&
        !store->span.count && !load->span.count && object->kind != OBJECT_FRAME)
        return is_bytewise(isa, store) && store->size < 4 ? FILTER_WEAKEN : filter;
    bool covers_variable = store->span.offset == 0 && store->span.stride > 0 &&
                           (object->symbol || object->kind == OBJECT_HEAP);
    if (!is_pinned(store, load)) {
        if ((store->span.stride < 0 && is_spill_slot(object, load)) ||
            (is_bytewise(isa, store) && !covers_variable))
            return FILTER_WEAK;
        filter |= FILTER_NO_SMALL | (is_bytewise(isa, store) ? FILTER_WEAKEN : 0);
    }
    if (!is_pinned(load, store)) {
        if ((load->span.stride < 0 && is_spill_slot(object, store)) || is_bytewise(isa, load) ||
            (is_bytewise(isa, store) && !covers_variable))
            return FILTER_WEAK;
        filter |= FILTER_NO_SMALL;
    } else if (load->span.stride && is_bytewise(isa, load) && !is_bytewise(isa, store)) {
        filter |= FILTER_MAKE_SMALL; // so that a copy does not spread it over the destination
    }
    return filter;
}

static void connect_if_aliased(Solver *solver, const MemoryObject *object, const MemoryCell *a,
                               const MemoryCell *b) {
    solver->steps_left--;
    if (is_store(a) == is_store(b) || (a->kind >= CELL_OWN_LOAD && b->kind >= CELL_OWN_LOAD))
        return;
    const MemoryCell *store = is_store(a) ? a : b, *load = is_store(a) ? b : a;
    int filter = get_alias_filter(solver->program->isa, object, store, load);
    if (filter != NO_ALIAS)
        solver_add_copy(solver, store->node, load->node,
                        filter | (store->size < 4 && load->size >= 4 ? FILTER_REBUILD : 0));
}

static void connect_all(Solver *solver, const MemoryObject *object, const MemoryCell *cell,
                        const GArray *others) {
    for (size_t i = 0; others && solver->steps_left > 0 && i < others->len; i++)
        connect_if_aliased(solver, object, cell, &g_array_index(others, MemoryCell, i));
}

// Exact cells are listed in order of offset.
static size_t find_first_cell(const GArray *cells, int64_t offset) {
    size_t low = 0, high = cells->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((int32_t)g_array_index(cells, MemoryCell, middle).span.offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert_cell(Solver *solver, MemoryObject *object, const MemoryCell *cell) {
    GArray **list = cell->span.stride ? &object->strided_cells : &object->cells;
    *list = *list ? *list : g_array_new(false, false, sizeof(MemoryCell));
    connect_all(solver, object, cell, object->strided_cells);
    if (cell->span.stride) {
        connect_all(solver, object, cell, object->cells);
        g_array_append_val(*list, *cell);
        return;
    }
    int64_t offset = (int32_t)cell->span.offset;
    size_t end = find_first_cell(*list, offset + cell->size);
    for (size_t i = find_first_cell(*list, offset - solver->program->isa->pointer_size); i < end;
         i++)
        connect_if_aliased(solver, object, cell, &g_array_index(*list, MemoryCell, i));
    g_array_insert_val(*list, find_first_cell(*list, offset), *cell);
}

static bool is_text(const MemoryObject *object, uint32_t offset, unsigned size) {
    const uint8_t *bytes = object->section->bytes + (object->address - object->section->address);
    for (uint32_t i = 0; i < size && offset + i < object->size; i++)
        if (!g_ascii_isprint(bytes[offset + i]) && !g_ascii_isspace(bytes[offset + i]) &&
            (bytes[offset + i] || i == 0))
            return false;
    return true;
}

static void add_initial_word(Solver *solver, const MemoryObject *object, const MemoryCell *load,
                             uint32_t offset, unsigned filter) {
    const CodeProgram *program = solver->program;
    const Isa *isa = program->isa;
    uint32_t address = object->address + offset, value;
    MemoryCell store = {
        {.offset = offset}, isa->has_byte_registers ? 1 : isa->pointer_size, CELL_STORE, NO_NODE};
    int alias = get_alias_filter(isa, object, &store, load);
    solver->steps_left--;
    if (alias == NO_ALIAS)
        return;
    filter |= alias;
    if (g_hash_table_contains(program->image->imports, GUINT_TO_POINTER(address))) {
        solver_add_filtered(solver, load->node, (Pointer){.object = VALUE_UNKNOWN}, filter);
        return;
    }
    if (!image_read(program->image, address, MIN(isa->pointer_size, object->size - offset),
                    &value) ||
        !value)
        return;
    Pointer element = constant_classify(solver, (AbstractValue){TERM_ADDRESS, value});
    // The end of a string equals a low address.
    bool is_in_text = is_text(object, offset, isa->pointer_size) &&
                      (element.object == VALUE_EXTERNAL_CODE ||
                       (is_bytewise(isa, load) && offset != load->span.offset && offset >= 2 &&
                        is_text(object, offset - 2, 3)));
    if (is_in_text || (element.object == VALUE_EXTERNAL_CODE &&
                       (get_phase(&store, load) || (address % 4 && !isa->has_byte_registers))))
        element = (Pointer){.object = VALUE_UNKNOWN};
    if (element.object == OBJECT_ABSOLUTE)
        element = pointer_bind(solver, element);
    solver_add_filtered(solver, load->node, element, filter);
}

static void add_initial_contents(Solver *solver, uint32_t id, const MemoryCell *load) {
    const Isa *isa = solver->program->isa;
    const GArray *offsets = objects_get_pointer_offsets(solver, id);
    const MemoryObject *object = solver_get_object(solver, id);
    int64_t first = (int32_t)load->span.offset;
    // The handlers of a copy of the table stay in their own vectors.
    if (object->is_boot_vectors && load->span.stride) {
        solver_add_class(solver, load->node, VALUE_ANY_VECTOR);
        return;
    }
    bool starts_in_pointer = false;
    for (size_t i = 0; i < offsets->len && solver->steps_left > 0; i++) {
        uint32_t offset = g_array_index(offsets, uint32_t, i);
        starts_in_pointer |= (uint64_t)(first - offset) < isa->pointer_size;
        add_initial_word(solver, object, load, offset, 0);
    }
    if (is_bytewise(isa, load) && load->size < 4 && !isa->has_byte_registers) {
        if (!starts_in_pointer)
            solver_add_class(solver, load->node, load->size == 1 ? VALUE_SMALL : VALUE_UNKNOWN);
        return;
    }
    // A nameless table has no known end, and is followed by other constants.
    ByteRange range = get_range(load);
    int64_t stride = is_bytewise(isa, load) ? 0 : load->span.stride;
    for (int64_t at = first; at >= range.start && at < range.end && solver->steps_left > 0;
         at += stride) {
        if (at >= 0 && at < object->size)
            add_initial_word(
                solver, object, load, at,
                object->symbol || load->span.count || at == first ? 0 : FILTER_NO_INTEGERS);
        if (!stride || (stride > 0 ? at >= object->size : at < 0))
            break;
    }
}

uint32_t cells_get_node(Solver *solver, uint32_t id, Span span, unsigned size, CellKind kind) {
    const Isa *isa = solver->program->isa;
    MemoryObject *object = solver_get_object(solver, id);
    // On AVR a byte stands for the word that starts with it.
    MemoryCell cell = {span, isa->has_byte_registers ? 1 : size, kind, NO_NODE};
    cell.span.offset -= object->address;
    if (isa->has_byte_registers)
        cell.span.offset = (uint32_t)(int16_t)cell.span.offset;
    uint32_t *known = id_map_insert(&solver->cell_nodes,
                                    (IdMapKey){id << 4 | cell.size, cell.span.offset,
                                               span_pack_shape(span) | (uint32_t)kind << 29});
    if (*known)
        return *known;
    cell.node = *known = solver_new_node(solver);
    SolverNode *node = solver_get_node(solver, cell.node);
    node->object = id;
    node->is_store_cell = is_store(&cell);
    insert_cell(solver, object, &cell);
    if (kind != CELL_LOAD)
        return cell.node;
    if (object->kind == OBJECT_FRAME)
        g_array_append_val(solver->events,
                           ((SolverEvent){EVENT_FRAME_READ,
                                          {id, .span = cell.span},
                                          {.size = cell.size, .other = cell.node}}));
    else if (object->kind == OBJECT_STATIC && object->section->bytes)
        add_initial_contents(solver, id, &cell);
    return cell.node;
}
