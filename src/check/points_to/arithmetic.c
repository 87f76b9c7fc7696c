// Arithmetic on the elements of points-to sets, with the widening that keeps the sets finite.
#include "check/points_to/solver_internal.h"

#include <stdlib.h>

constexpr int MAX_STRIDE = 2047;
constexpr unsigned MAX_AGE = 4;
constexpr uint32_t MAX_VARIANTS = 24; // pointers into one object that repeated additions may create

uint32_t compute_gcd(uint32_t a, uint32_t b) {
    return b ? compute_gcd(b, a % b) : a;
}

// Any divisor of a stride covers the same offsets.
int16_t span_limit_stride(int64_t stride) {
    if (llabs(stride) <= MAX_STRIDE)
        return (int16_t)stride;
    int divisor = (int)compute_gcd((uint32_t)llabs(stride), (MAX_STRIDE + 1) / 2);
    return (int16_t)(stride < 0 ? -divisor : divisor);
}

uint32_t pointer_find_object(const Solver *solver, Pointer pointer) {
    if (pointer.object != OBJECT_ABSOLUTE)
        return pointer.object;
    uint32_t id = objects_find(solver, constant_get_data_address(solver, pointer.span.offset));
    if (id || !solver->program->isa->has_byte_registers)
        return id;
    id = objects_find(solver, (uint16_t)pointer.span.offset); // in flash
    return solver_get_object(solver, id)->symbol ? id : 0;
}

bool pointer_is_argument(const Solver *solver, Pointer pointer) {
    const CodeFunction *function = solver_get_object(solver, pointer.object)->function;
    return function &&
           (int32_t)pointer.span.offset >= function->arguments_offset + (pointer.span.stride < 0);
}

bool pointer_is_code(const Solver *solver, Pointer pointer) {
    return pointer.object == OBJECT_ABSOLUTE && !pointer.span.stride &&
           constant_is_code(solver, pointer.span.offset);
}

// Arithmetic that is not modelled gives an integer, from which the address may be rebuilt.
static void destroy_pointer(Solver *solver, uint32_t node, Pointer pointer) {
    if (pointer_is_class(pointer))
        return;
    if (pointer_is_code(solver, pointer))
        solver_add_filtered(solver, node, pointer, FILTER_FRAGMENT);
    if (pointer.strength != POINTER_WEAK &&
        !(pointer_is_strong(pointer) && pointer_is_argument(solver, pointer)))
        memory_expose(solver, pointer_find_object(solver, pointer));
}

// Adds the result of exact arithmetic on a constant.
static void add_constant(Solver *solver, uint32_t node, Pointer operand, Pointer result) {
    if (solver->program->isa->has_byte_registers)
        result.span.offset &= UINT16_MAX;
    if (result.span.offset == 0)
        return;
    Pointer classified =
        constant_classify(solver, (AbstractValue){TERM_ADDRESS, result.span.offset});
    solver_add(solver, node, pointer_is_class(classified) ? classified : result);
    if (pointer_is_class(classified))
        destroy_pointer(solver, node, operand);
}

static Span add_spans(Span a, Span b) {
    Span sum = a.stride ? a : b;
    sum.offset = a.offset + b.offset;
    if (a.stride && b.stride) {
        sum.is_unchecked = a.is_unchecked || b.is_unchecked || (a.stride < 0) != (b.stride < 0);
        int stride = (int)compute_gcd(abs(a.stride), abs(b.stride));
        sum.stride = (int16_t)(a.stride < 0 && b.stride < 0 ? -stride : stride);
        sum.count = 0;
    }
    return sum;
}

static void add_to_class(Solver *solver, uint32_t class, const SolverEdge *edge) {
    constexpr unsigned INTEGERS = 1 << VALUE_SMALL | 1 << VALUE_UNKNOWN | 1 << VALUE_EXTERNAL_CODE;
    if (class == VALUE_ANY_VECTOR || class == VALUE_RETURN_ADDRESS || class == VALUE_INITIAL_DATA)
        class = VALUE_UNKNOWN;
    if (INTEGERS >> class & 1 && edge->partner != NO_NODE) {
        if (!(solver_get_node(solver, edge->partner)->classes & INTEGERS))
            return;
        class = VALUE_UNKNOWN;
    }
    bool stays_small = !edge->span.stride && edge->span.offset + UINT8_MAX <= 2 * UINT8_MAX;
    solver_add_class(solver, edge->other,
                     class == VALUE_SMALL && !stays_small ? VALUE_UNKNOWN : class);
}

// Whether adding a constant is a step along an array, which needs no offset of its own.
static bool is_step(const Solver *solver, Pointer pointer, const SolverEdge *edge, unsigned age) {
    uint32_t size = MIN(edge->span.offset, -edge->span.offset), stride = abs(pointer.span.stride);
    if (stride && !pointer.span.count && size % stride == 0 && size <= MAX(stride, 4) &&
        (pointer.object != OBJECT_ABSOLUTE || stride == 1 ||
         (size == stride &&
          solver_get_object(solver, pointer_find_object(solver, pointer))->size > stride)))
        return true;
    // A pointer that is an earlier result of the same addition is in a cycle.
    return age > MAX_AGE || solver_contains(solver, edge->other, pointer);
}

// Linked lists and overlaid memory would give each set every offset in each object. Variable
// arguments are counted apart from the rest of their frame.
static Pointer limit_variants(Solver *solver, uint32_t id, Pointer pointer) {
    MemoryObject *object = solver_get_object(solver, id);
    bool is_argument = pointer_is_argument(solver, pointer);
    if (solver_has_element(solver, pointer) ||
        ++object->variant_counts[is_argument] <= MAX_VARIANTS)
        return pointer;
    object->is_collapsed |= !is_argument;
    pointer = objects_get_collapsed(solver, id);
    if (is_argument)
        pointer.span = (Span){object->function->arguments_offset, 1, SPAN_COLLAPSED, false};
    return pointer;
}

// Exact addresses outside the file's objects matter only close to where they are made.
static void add_outside(Solver *solver, uint32_t node, Pointer pointer) {
    destroy_pointer(solver, node, pointer);
    if (constant_is_spare_ram(solver, pointer.span.offset))
        solver_add(solver, node,
                   objects_get_collapsed(
                       solver, objects_get_region(solver, constant_get_data_address(
                                                              solver, pointer.span.offset))));
    else
        solver_add_class(solver, node, VALUE_UNKNOWN);
}

static void add_span(Solver *solver, Pointer pointer, const SolverEdge *edge) {
    const Isa *isa = solver->program->isa;
    Span addend = edge->span;
    uint32_t size = MIN(addend.offset, -addend.offset);
    unsigned age = pointer.age + (size == 0 ? 0 : size < isa->pointer_size ? 2 : 1);
    if (size && is_step(solver, pointer, edge, age)) {
        age = MAX_AGE;
        addend.offset = 0;
        addend = add_spans(addend, (Span){.stride = span_limit_stride((int32_t)edge->span.offset)});
    }
    Pointer sum = {pointer.object, add_spans(pointer.span, addend), pointer.strength, age};
    if (isa->has_byte_registers)
        sum.span.offset = pointer.object < solver->static_end ? (uint16_t)sum.span.offset
                                                              : (uint32_t)(int16_t)sum.span.offset;
    uint32_t id = pointer_find_object(solver, pointer);
    bool is_derived = pointer.age || (pointer.span.stride && addend.stride);
    if (!id && is_derived && !constant_is_system(solver, pointer.span.offset)) {
        add_outside(solver, edge->other, pointer);
        return;
    }
    if (id && (pointer.age || pointer.span.stride) && !pointer_is_code(solver, pointer))
        sum = limit_variants(solver, id, sum);
    if (id && is_derived && (pointer.object != OBJECT_ABSOLUTE || abs(pointer.span.stride) <= 1) &&
        !objects_may_hold_pointers(solver, id) && !pointer_is_code(solver, pointer)) {
        solver_add_class(solver, edge->other, VALUE_CONSTANT_DATA);
        return;
    }
    // Only a tag leaves the address of a function one that may be called.
    if (sum.object == OBJECT_ABSOLUTE && !sum.span.stride &&
        (id || size <= 3 || !pointer_is_code(solver, pointer))) {
        add_constant(solver, edge->other, pointer, sum);
        return;
    }
    if (pointer_is_code(solver, pointer))
        destroy_pointer(solver, edge->other, pointer);
    if (id || !pointer_is_code(solver, pointer))
        solver_add(solver, edge->other, sum);
    else
        solver_add_class(solver, edge->other, VALUE_UNKNOWN);
}

// Tags and alignment. Frames and heap blocks are aligned to at least a word.
static void change_bits(Solver *solver, Pointer pointer, const SolverEdge *edge) {
    uint32_t operand = edge->span.offset, changed = edge->kind == EDGE_AND ? ~operand : operand;
    Pointer result = pointer;
    result.span.offset =
        edge->kind == EDGE_AND ? pointer.span.offset & operand : pointer.span.offset | operand;
    if (pointer_is_class(pointer)) {
        if (pointer.object == VALUE_SMALL && result.span.offset > UINT8_MAX)
            result.object = VALUE_UNKNOWN;
        solver_add_class(solver, edge->other, result.object);
        return;
    }
    bool has_address = pointer.object < solver->static_end;
    bool is_exact = (changed < 4 && pointer.span.stride % 4 == 0) ||
                    (has_address && !pointer.span.stride && edge->kind == EDGE_AND);
    if (is_exact && pointer.object == OBJECT_ABSOLUTE && !pointer.span.stride) {
        add_constant(solver, edge->other, pointer, result);
    } else if (is_exact) {
        solver_add(solver, edge->other, result);
    } else {
        SolverEdge addition = {EDGE_ADD, .other = edge->other,
                               .span = {.stride = changed % 4 ? 1 : 4, .is_unchecked = true}};
        if (edge->kind == EDGE_AND) { // rounds up to an aligned offset, after an addition
            addition.span.stride = 4;
            pointer.span.offset &= ~3U;
            pointer.span.stride = (int16_t)(pointer.span.stride % 4 ? 4 : pointer.span.stride);
            pointer.span.count = 0;
        }
        add_span(solver, pointer, &addition);
    }
}

// Within a function, a compiler reaches several variables from the address of one. An address that
// it passes on is a pointer in the source, which stays in its object.
Pointer pointer_bind(Solver *solver, Pointer pointer) {
    uint32_t object = pointer_find_object(solver, pointer);
    if (!object && pointer.span.stride && !constant_is_system(solver, pointer.span.offset) &&
        !constant_is_spare_ram(solver, pointer.span.offset))
        return (Pointer){.object = VALUE_UNKNOWN};
    if (object && !pointer.span.stride && !pointer_is_code(solver, pointer)) {
        pointer.object = object;
        solver_get_object(solver, object)->has_other_reader = true;
    }
    return pointer;
}

static void expose_content(Solver *solver, Pointer pointer, uint32_t node) {
    if (pointer_is_code(solver, pointer))
        solver_add_filtered(solver, node, pointer, FILTER_WEAK | FILTER_REBUILD);
    else if (solver_get_node(solver, node)->is_demanded)
        memory_expose(solver, pointer_find_object(solver, pointer));
}

void arithmetic_apply_edge(Solver *solver, Pointer pointer, const SolverEdge *edge) {
    solver->steps_left -= 2;
    if (edge->kind == EDGE_ESCAPE)
        solver_add(solver, edge->other, pointer_bind(solver, pointer));
    else if (edge->kind == EDGE_DESTROY && edge->filter && !pointer_is_class(pointer))
        expose_content(solver, pointer, edge->other);
    else if (edge->kind == EDGE_DESTROY || pointer.strength == POINTER_FRAGMENT)
        destroy_pointer(solver, edge->other, pointer);
    else if (!pointer_is_strong(pointer) || pointer.span.count == SPAN_COLLAPSED)
        solver_add(solver, edge->other, pointer);
    else if (edge->kind != EDGE_ADD)
        change_bits(solver, pointer, edge);
    else if (pointer_is_class(pointer))
        add_to_class(solver, pointer.object, edge);
    else
        add_span(solver, pointer, edge);
}
