// Compilers fold the constant in `table[i - k]` into the table's address, which then lies anywhere.
// With no range check to say where the index starts, the access may be meant for another table.
#include "check/points_to/solver_internal.h"

#include <stdlib.h>

constexpr uint32_t MAX_NEAR_ELEMENTS = 8;
constexpr uint32_t MAX_BIAS_ELEMENTS = 64;

// Classes of the objects that an index with no range check may be meant for.
enum {
    BIAS_UNREAD = 1, // nothing else reads them
    BIAS_ANY = 2,    // the object at the address does not explain the access
};

bool biases_is_array_of(Solver *solver, uint32_t id, uint32_t stride) {
    const MemoryObject *object = solver_get_object(solver, id);
    return object->size > stride && object->size % stride == 0 &&
           objects_may_hold_pointers(solver, id);
}

// The array that an access is meant for, if `address` lies a few elements before it and cannot be
// in an array of its own. Otherwise 0.
uint32_t biases_find_array(Solver *solver, uint32_t address, uint32_t stride) {
    uint32_t id = objects_find(solver, address);

    if (stride < solver->program->isa->pointer_size ||
        (id ? biases_is_array_of(solver, id, stride)
            : !image_find_section(solver->program->image, address)))
        return 0;
    for (uint32_t next = objects_find_next(solver, address);
         next < solver->static_end &&
         solver_get_object(solver, next)->address - address <= MAX_NEAR_ELEMENTS * stride;
         next++)
        if (biases_is_array_of(solver, next, stride) ||
            (!id && solver_get_object(solver, next)->symbol &&
             objects_may_hold_pointers(solver, next)))
            return next;
    return 0;
}

static bool starts_array(Solver *solver, const UncheckedAccess *access, uint32_t address) {
    uint32_t stride = abs(access->span.stride);
    return access->object &&
           address - solver_get_object(solver, access->object)->address < stride &&
           biases_is_array_of(solver, access->object, stride);
}

static bool is_unread(const MemoryObject *object) {
    return object->follows_indexed_end ||
           (!object->reader && !object->has_other_reader && !object->holders);
}

// A table that nothing reads shows that some access nearby has a bias.
static bool has_unread_table(Solver *solver, uint32_t address, uint32_t stride) {
    for (uint32_t id = objects_find_next(solver, address);
         id < solver->static_end &&
         solver_get_object(solver, id)->address - address <= MAX_BIAS_ELEMENTS * stride;
         id++)
        if (is_unread(solver_get_object(solver, id)) && solver_get_object(solver, id)->symbol &&
            objects_get_pointer_offsets(solver, id)->len &&
            solver_get_object(solver, id)->size > stride)
            return true;
    return false;
}

static void apply_bias(Solver *solver, const UncheckedAccess *access, uint32_t address) {

    uint32_t stride = abs(access->span.stride);
    uint32_t word = solver->program->isa->pointer_size;
    Span span = access->span;
    span.is_unchecked = true;
    bool is_plausible =
        starts_array(solver, access, address) && !has_unread_table(solver, address, stride);
    for (uint32_t id = FIRST_OBJECT; id < solver->static_end && solver->steps_left-- > 0; id++) {
        const MemoryObject *object = solver_get_object(solver, id);
        if (id == access->object || object->size < (span.stride == -1 ? 1 : 2) * word ||
            object->is_boot_vectors || !memory_is_in_address_space(solver, id, &access->edge))
            continue;
        bool is_near = object->address - address <= MAX_NEAR_ELEMENTS * stride ||
                       address - (object->address + object->size) < stride;
        bool is_unexplained = access->edge.kind != EDGE_STORE && is_unread(object) &&
                              (is_near || (object->symbol && object->size > stride));
        bool is_indexed = object->indexed_stride == stride;
        bool is_similar =
            access->tried == BIAS_ANY && object->size > stride &&
            (is_plausible ? is_near && !is_indexed
                          : is_near || is_indexed ||
                                (object->size % stride == 0 &&
                                 object->address - address <= MAX_BIAS_ELEMENTS * stride));
        if ((is_unexplained || is_similar ||
             (span.stride == -1 && access->edge.kind != EDGE_STORE)) &&
            objects_may_hold_pointers(solver, id))
            memory_access_object(solver, id, span, &access->edge,
                                 FILTER_WEAK | FILTER_NO_CLASSES |
                                     (is_near ? 0 : FILTER_CODE_ONLY));
    }
}

bool biases_apply(Solver *solver) {
    bool has_applied = false;
    for (size_t i = 0; i < solver->unchecked_accesses->len && solver->steps_left > 0; i++) {
        UncheckedAccess *access = &g_array_index(solver->unchecked_accesses, UncheckedAccess, i);
        uint32_t address = access->edge.kind == EDGE_LOAD_FLASH
                               ? (uint16_t)access->span.offset
                               : constant_get_data_address(solver, access->span.offset);
        bool is_explained = starts_array(solver, access, address) &&
                            (access->edge.kind == EDGE_STORE ||
                             !solver_get_object(solver, access->object)->has_other_reader) &&
                            !has_unread_table(solver, address, abs(access->span.stride));
        unsigned class = is_explained ? BIAS_UNREAD : BIAS_ANY;
        bool is_needed = access->edge.kind == EDGE_STORE ||
                         solver_get_node(solver, access->edge.other)->is_demanded;
        if (!is_needed || class <= access->tried ||
            (!access->span.is_unchecked &&
             biases_is_array_of(solver, access->object, abs(access->span.stride))))
            continue;
        access->tried = class;
        apply_bias(solver, access, address);
        has_applied = true;
    }
    return has_applied;
}
