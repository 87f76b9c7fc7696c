#include "analysis/solver.h"

#include "support/array.h"

#include <stdlib.h>

// The objects of a larger set escape, which keeps the work linear.
constexpr int MAX_OBJECTS = 48;
constexpr int MAX_TYPED_OBJECTS = 512;
// The budget of the exact analysis: FREE_STEPS, plus STEPS_PER_SET for each set. Past it, an object
// escapes when it joins a set that is not empty.
constexpr int FREE_STEPS = 1 << 20;
constexpr int TYPED_STEPS = 1 << 22; // more, for unoptimized code
constexpr int STEPS_PER_SET = 8;
// After this many changes, a range of offsets is taken to grow for ever.
constexpr int EXACT_JOINS = 2;

typedef struct Pointee {
    struct Pointee *next;
    PointsToObject *object;
    Offsets offsets;
    unsigned joins;
    bool is_in_buffer; // it points into a member with no pointers
    bool fresh;        // not yet passed on
} Pointee;

typedef enum {
    COPY,
    COPY_FUNCTIONS,
    COPY_ADDRESSES,
    CAST,
    SHIFT,
    LOAD,
    STORE,
    WATCH,
} ConstraintKind;

typedef struct Constraint {
    struct Constraint *next;
    ConstraintKind kind;
    TypeHint hint;
    PointsToSet *other;
    Offsets offsets;
    int64_t size;
    void *watch;
} Constraint;

struct PointsToSet {
    Pointee *pointees;
    Constraint *constraints;
    uint64_t *functions, *fresh_functions;
    unsigned pointee_count;
    bool unknown, fresh_unknown, opaque, fresh_opaque, queued;
};

// How unlikely a store is to give a load its pointer. A load reads the stores up to its own level.
typedef enum : unsigned char {
    LEVEL_POINTER,
    LEVEL_OTHER_TYPE,
    LEVEL_BUFFER
} AccessLevel;

// The bytes of an object that some loads read, or some stores write.
typedef struct {
    PointsToObject *object;
    Offsets offsets;
    int64_t size;
    bool written;
    AccessLevel level;
    PointsToSet *set;
} PointsToCell;

struct PointsToObject {
    GPtrArray *cells[2]; // read, written
    bool is_constant, escaped, is_pool_block;
};

typedef struct {
    PointsToSet *to, *from;
} CopyEdge;

struct PointsToSolver {
    Arena *arena;
    unsigned words; // in a set of functions
    int64_t steps_left;
    bool trusts_types;
    SolverWatcher *watcher;
    void *context;
    PointsToSet *escaped_set, *unknown, *opaque;
    GQueue *changed;
    GPtrArray *escaping;
    GHashTable *cells, *edges;
};

static int64_t compute_gcd(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

static int64_t compute_modulo(int64_t value, int64_t stride) {
    return (value % stride + stride) % stride;
}

Offsets offsets_multiples(int64_t stride) {
    return stride ? (Offsets){-(UNBOUNDED / stride) * stride, UNBOUNDED, stride} : OFFSET(0);
}

Offsets offsets_add(Offsets left, Offsets right) {
    Offsets sum = {left.low + right.low, MIN(left.high + right.high, UNBOUNDED),
                   compute_gcd(left.stride, right.stride)};
    if (left.high == UNBOUNDED || right.high == UNBOUNDED)
        sum.high = UNBOUNDED;
    if (sum.low < -UNBOUNDED / 2 || sum.low > UNBOUNDED / 2) {
        if (!sum.stride)
            return ANY_OFFSET;
        sum.low = offsets_multiples(sum.stride).low + compute_modulo(sum.low, sum.stride);
    }
    return sum;
}

// An access has no negative offsets. A pointer may, since a constant may still be added to it.
static Offsets clamp_to_object(Offsets offsets) {
    if (offsets.low < 0 && offsets.stride) {
        offsets.low = compute_modulo(offsets.low, offsets.stride);
        offsets.high = MAX(offsets.high, offsets.low);
    }
    return offsets;
}

static bool widen_pointee(Pointee *pointee, Offsets more) {
    Offsets old = pointee->offsets;
    Offsets wider = {MIN(old.low, more.low), MAX(old.high, more.high),
                     compute_gcd(compute_gcd(old.stride, more.stride), old.low - more.low)};
    if (wider.low == old.low && wider.high == old.high && wider.stride == old.stride)
        return false;
    if (++pointee->joins > EXACT_JOINS) {
        if (wider.high > old.high)
            wider.high = UNBOUNDED;
        if (wider.low < old.low)
            wider.low = (wider.low < 0 ? offsets_multiples(wider.stride).low : 0) +
                        compute_modulo(wider.low, wider.stride);
    }
    pointee->offsets = wider;
    return true;
}

static void enqueue_set(PointsToSolver *solver, PointsToSet *set) {
    if (!set->queued)
        g_queue_push_tail(solver->changed, set);
    set->queued = true;
}

static void add_unknown(PointsToSolver *solver, PointsToSet *set) {
    if (set->unknown)
        return;
    set->unknown = set->fresh_unknown = true;
    enqueue_set(solver, set);
}

static void add_opaque(PointsToSolver *solver, PointsToSet *set) {
    if (set->opaque)
        return;
    set->opaque = set->fresh_opaque = true;
    enqueue_set(solver, set);
}

static void add_pointee(PointsToSolver *solver, PointsToSet *set, PointsToObject *object,
                        Offsets offsets, bool is_in_buffer) {
    Pointee *pointee = set->pointees;
    while (pointee && (pointee->object != object || pointee->is_in_buffer != is_in_buffer))
        pointee = pointee->next;
    bool is_full =
        solver->steps_left < 0
            ? set->pointees || set->unknown
            : set->pointee_count == (solver->trusts_types ? MAX_TYPED_OBJECTS : MAX_OBJECTS);
    if (!pointee && (set == solver->escaped_set || is_full)) {
        if (!object->escaped)
            g_ptr_array_add(solver->escaping, object);
        object->escaped = true;
        add_unknown(solver, set);
        return;
    }
    if (!pointee) {
        pointee = ARENA_NEW(solver->arena, Pointee, 1);
        *pointee = (Pointee){.next = set->pointees,
                             .object = object,
                             .offsets = offsets,
                             .is_in_buffer = is_in_buffer};
        set->pointees = pointee;
        set->pointee_count++;
    } else if (!widen_pointee(pointee, offsets)) {
        return;
    }
    pointee->fresh = true;
    enqueue_set(solver, set);
}

static void add_functions(PointsToSolver *solver, PointsToSet *set, unsigned word, uint64_t bits) {
    if (!bits)
        return;
    if (!set->functions) {
        set->functions = ARENA_NEW(solver->arena, uint64_t, 2 * solver->words);
        set->fresh_functions = set->functions + solver->words;
    }
    bits &= ~set->functions[word];
    set->functions[word] |= bits;
    set->fresh_functions[word] |= bits;
    if (bits)
        enqueue_set(solver, set);
}

static guint hash_cell(gconstpointer key) {
    const PointsToCell *cell = key;
    return g_direct_hash(cell->object) * 31 + cell->offsets.low * 7 + cell->offsets.stride +
           cell->written;
}

static gboolean cells_equal(gconstpointer left, gconstpointer right) {
    const PointsToCell *a = left, *b = right;
    return a->object == b->object && a->offsets.low == b->offsets.low &&
           a->offsets.high == b->offsets.high && a->offsets.stride == b->offsets.stride &&
           a->size == b->size && a->written == b->written && a->level == b->level;
}

static guint hash_edge(gconstpointer key) {
    const CopyEdge *edge = key;
    return g_direct_hash(edge->to) * 40503 + g_direct_hash(edge->from);
}

static gboolean edges_equal(gconstpointer left, gconstpointer right) {
    const CopyEdge *a = left, *b = right;
    return a->to == b->to && a->from == b->from;
}

static bool cells_overlap(const PointsToCell *a, const PointsToCell *b) {
    if (a->offsets.low >= b->offsets.high + b->size || b->offsets.low >= a->offsets.high + a->size)
        return false;
    int64_t stride = compute_gcd(a->offsets.stride, b->offsets.stride);
    if (!stride)
        return true;
    int64_t distance = compute_modulo(b->offsets.low - a->offsets.low, stride);
    return distance < a->size || stride - distance < b->size;
}

static PointsToSet *find_cell(PointsToSolver *solver, PointsToCell key) {
    key.offsets = clamp_to_object(key.offsets);
    PointsToCell *cell = g_hash_table_lookup(solver->cells, &key);
    if (cell)
        return cell->set;
    cell = ARENA_NEW(solver->arena, PointsToCell, 1);
    *cell = key;
    cell->set = ARENA_NEW(solver->arena, PointsToSet, 1);
    g_hash_table_add(solver->cells, cell);
    g_ptr_array_add(cell->object->cells[cell->written], cell);
    EACH (PointsToCell *, other, cell->object->cells[!cell->written]) {
        const PointsToCell *read = cell->written ? other : cell,
                           *written = cell->written ? cell : other;
        if (written->level <= read->level && cells_overlap(read, written))
            solver_copy(solver, read->set, written->set);
    }
    return cell->set;
}

static void copy_once(PointsToSolver *solver, PointsToSet *to, PointsToSet *from, TypeHint hint) {
    CopyEdge key = {to, from};
    if (g_hash_table_contains(solver->edges, &key))
        return;
    CopyEdge *edge = ARENA_NEW(solver->arena, CopyEdge, 1);
    *edge = key;
    g_hash_table_add(solver->edges, edge);
    (hint == HINT_FUNCTIONS ? solver_copy_functions : solver_copy)(solver, to, from);
}

static void propagate_unknown(PointsToSolver *solver, const Constraint *constraint) {
    if (constraint->kind == STORE)
        copy_once(solver, solver->escaped_set, constraint->other, constraint->hint);
    else if (constraint->kind == WATCH)
        solver->watcher(solver->context, constraint->watch, SOLVER_UNKNOWN);
    else if (constraint->hint == HINT_FUNCTIONS)
        return;
    // An index keeps its object, or any length from native code would lose its buffer.
    else if (constraint->kind != COPY_ADDRESSES)

        add_unknown(solver, constraint->other);
}

static void propagate_opaque(PointsToSolver *solver, const Constraint *constraint) {
    if (constraint->kind == WATCH)
        solver->watcher(solver->context, constraint->watch, SOLVER_OPAQUE);
    else if (constraint->kind == CAST)
        add_unknown(solver, constraint->other);
    else if (constraint->kind != STORE && constraint->kind != COPY_ADDRESSES &&
             !(constraint->kind == LOAD && solver->trusts_types))
        add_opaque(solver, constraint->other);
}

static AccessLevel get_load_level(TypeHint hint, const Pointee *pointee) {
    if (hint == HINT_MEMBER)
        return LEVEL_POINTER;
    if (pointee->is_in_buffer)
        return LEVEL_BUFFER;
    return hint == HINT_POINTER ? LEVEL_OTHER_TYPE : LEVEL_BUFFER;
}

static AccessLevel get_store_level(TypeHint hint, const Pointee *pointee, Offsets offsets) {
    if (hint == HINT_NONE)
        return LEVEL_POINTER;
    if (hint == HINT_OVERWRITE)
        return offsets.stride && !pointee->is_in_buffer ? LEVEL_POINTER : LEVEL_BUFFER;
    if (offsets.stride && pointee->is_in_buffer)
        return LEVEL_BUFFER;
    // A pool's free list, and lists by a common prefix, view blocks as the wrong type.
    if (hint == HINT_MEMBER && pointee->object->is_pool_block)
        return LEVEL_BUFFER;
    return hint == HINT_POINTER ? LEVEL_POINTER : LEVEL_OTHER_TYPE;
}

static void propagate_pointee(PointsToSolver *solver, const Constraint *constraint,
                              const Pointee *pointee) {
    if (constraint->kind == WATCH)
        propagate_opaque(solver, constraint);
    if (constraint->kind == COPY_FUNCTIONS || constraint->kind == WATCH ||
        (constraint->kind == STORE && pointee->object->is_constant &&
         constraint->hint != HINT_NONE && constraint->hint != HINT_INITIALIZER))
        return;
    if (--solver->steps_left < 0 && pointee->object->escaped) {
        propagate_unknown(solver, constraint);
        return;
    }
    Offsets offsets = constraint->kind == COPY ? pointee->offsets
                                               : offsets_add(pointee->offsets, constraint->offsets);
    PointsToCell cell = {pointee->object,
                         offsets,
                         constraint->size,
                         constraint->kind == STORE,
                         constraint->kind == STORE
                             ? get_store_level(constraint->hint, pointee, offsets)
                             : get_load_level(constraint->hint, pointee),
                         nullptr};
    if (constraint->kind == LOAD)
        copy_once(solver, constraint->other, find_cell(solver, cell), constraint->hint);
    else if (constraint->kind == STORE)
        copy_once(solver, find_cell(solver, cell), constraint->other, constraint->hint);
    else
        add_pointee(solver, constraint->other, pointee->object, offsets,
                    constraint->hint == HINT_ENTERS_BUFFER ||
                        (pointee->is_in_buffer && constraint->hint != HINT_LEAVES_BUFFER));
}

static void propagate_functions(PointsToSolver *solver, const Constraint *constraint, unsigned word,
                                uint64_t bits) {
    if (constraint->kind == WATCH)
        for (; bits; bits &= bits - 1)
            solver->watcher(solver->context, constraint->watch, word * 64 + __builtin_ctzll(bits));
    else if (solver->trusts_types && (constraint->kind == LOAD || constraint->hint == HINT_MEMBER ||
                                      constraint->hint == HINT_ENTERS_BUFFER))
        return;
    else if (constraint->kind != LOAD && constraint->kind != STORE)
        add_functions(solver, constraint->other, word, bits);
    // An offset from a function, or a word of its code, is no function's address.
    if (bits &&
        (constraint->kind == LOAD ||
         (constraint->kind != STORE && (constraint->offsets.low || constraint->offsets.high))))
        add_opaque(solver, constraint->other);
}

// A new rule catches up on what the set has already passed to its other rules.
static void add_constraint(PointsToSolver *solver, PointsToSet *set, Constraint key) {
    if (!set || (!key.other && key.kind != WATCH))
        return;
    Constraint *constraint = ARENA_NEW(solver->arena, Constraint, 1);
    *constraint = key;
    constraint->next = set->constraints;
    set->constraints = constraint;
    for (Pointee *pointee = set->pointees; pointee; pointee = pointee->next)
        if (!pointee->fresh)
            propagate_pointee(solver, constraint, pointee);
    if (set->unknown && !set->fresh_unknown)
        propagate_unknown(solver, constraint);
    if (set->opaque && !set->fresh_opaque)
        propagate_opaque(solver, constraint);
    for (unsigned word = 0; set->functions && word < solver->words; word++)
        propagate_functions(solver, constraint, word,
                            set->functions[word] & ~set->fresh_functions[word]);
}

static void propagate_set(PointsToSolver *solver, PointsToSet *set) {
    set->queued = false;
    for (Pointee *pointee = set->pointees; pointee; pointee = pointee->next) {
        if (!pointee->fresh)
            continue;
        pointee->fresh = false;
        for (Constraint *constraint = set->constraints; constraint; constraint = constraint->next)
            propagate_pointee(solver, constraint, pointee);
    }
    if (set->fresh_unknown) {
        set->fresh_unknown = false;
        for (Constraint *constraint = set->constraints; constraint; constraint = constraint->next)
            propagate_unknown(solver, constraint);
    }
    if (set->fresh_opaque) {
        set->fresh_opaque = false;
        for (Constraint *constraint = set->constraints; constraint; constraint = constraint->next)
            propagate_opaque(solver, constraint);
    }
    for (unsigned word = 0; set->functions && word < solver->words; word++) {
        uint64_t bits = set->fresh_functions[word];
        set->fresh_functions[word] = 0;
        for (Constraint *constraint = set->constraints; bits && constraint;
             constraint = constraint->next)
            propagate_functions(solver, constraint, word, bits);
    }
}

static void escape_object(PointsToSolver *solver, PointsToObject *object) {
    PointsToCell all = {.object = object, .offsets = ANY_OFFSET, .size = 1, .level = LEVEL_BUFFER};
    solver_copy(solver, solver->escaped_set, find_cell(solver, all));
    all.written = true;
    all.level = LEVEL_POINTER;
    if (!object->is_constant)
        add_unknown(solver, find_cell(solver, all));
}

void solver_run(PointsToSolver *solver) {
    while (solver->escaping->len || solver->changed->length) {
        if (solver->escaping->len)
            escape_object(solver, array_pop(solver->escaping));
        else
            propagate_set(solver, g_queue_pop_head(solver->changed));
    }
}

PointsToSolver *solver_new(Arena *arena, unsigned function_count, SolverWatcher *watcher,
                           void *context) {
    PointsToSolver *solver = ARENA_NEW(arena, PointsToSolver, 1);
    GDestroyNotify free_table = (GDestroyNotify)g_hash_table_unref;
    *solver = (PointsToSolver){
        .arena = arena,
        .words = function_count / 64 + 1,
        .steps_left = FREE_STEPS,

        .watcher = watcher,
        .context = context,
        .escaped_set = ARENA_NEW(arena, PointsToSet, 1),
        .unknown = ARENA_NEW(arena, PointsToSet, 1),
        .opaque = ARENA_NEW(arena, PointsToSet, 1),
        .changed = arena_adopt(arena, g_queue_new(), (GDestroyNotify)g_queue_free),
        .escaping = arena_new_list(arena),
        .cells = arena_adopt(arena, g_hash_table_new(hash_cell, cells_equal), free_table),
        .edges = arena_adopt(arena, g_hash_table_new(hash_edge, edges_equal), free_table),
    };
    solver->unknown->unknown = solver->opaque->opaque = true;
    return solver;
}

void solver_trust_types(PointsToSolver *solver) {
    solver->trusts_types = true;
    solver->steps_left += TYPED_STEPS;
}

PointsToSet *solver_new_set(PointsToSolver *solver) {
    solver->steps_left += STEPS_PER_SET;
    return ARENA_NEW(solver->arena, PointsToSet, 1);
}

PointsToObject *solver_new_object(PointsToSolver *solver, bool is_constant) {
    PointsToObject *object = ARENA_NEW(solver->arena, PointsToObject, 1);
    *object =
        (PointsToObject){.cells = {arena_new_list(solver->arena), arena_new_list(solver->arena)},
                         .is_constant = is_constant};
    return object;
}

PointsToObject *solver_new_pool_block(PointsToSolver *solver) {
    PointsToObject *object = solver_new_object(solver, false);
    object->is_pool_block = true;
    return object;
}

PointsToSet *solver_get_escaped_set(const PointsToSolver *solver) {
    return solver->escaped_set;
}

PointsToSet *solver_get_unknown_set(const PointsToSolver *solver) {
    return solver->unknown;
}

PointsToSet *solver_get_opaque_set(const PointsToSolver *solver) {
    return solver->opaque;
}

void solver_add_object(PointsToSolver *solver, PointsToSet *set, PointsToObject *object) {
    if (set)
        add_pointee(solver, set, object, OFFSET(0), false);
}

void solver_add_function(PointsToSolver *solver, PointsToSet *set, unsigned function) {
    add_functions(solver, set, function / 64, 1ULL << function % 64);
}

void solver_copy(PointsToSolver *solver, PointsToSet *to, PointsToSet *from) {
    add_constraint(solver, from, (Constraint){.kind = COPY, .other = to});
}

void solver_copy_functions(PointsToSolver *solver, PointsToSet *to, PointsToSet *from) {
    add_constraint(solver, from, (Constraint){.kind = COPY_FUNCTIONS, .other = to});
}

void solver_cast(PointsToSolver *solver, PointsToSet *to, PointsToSet *from) {
    add_constraint(solver, from, (Constraint){.kind = CAST, .other = to});
}

void solver_copy_addresses(PointsToSolver *solver, PointsToSet *to, PointsToSet *from) {
    add_constraint(solver, from,
                   (Constraint){.kind = COPY_ADDRESSES, .other = to, .offsets = ANY_OFFSET});
}

void solver_shift(PointsToSolver *solver, PointsToSet *to, PointsToSet *from, Offsets by,
                  TypeHint hint) {
    add_constraint(solver, from,
                   (Constraint){.kind = SHIFT, .hint = hint, .other = to, .offsets = by});
}

void solver_load(PointsToSolver *solver, PointsToSet *to, PointsToSet *address, Offsets at,
                 int64_t size, TypeHint hint) {
    add_constraint(
        solver, address,
        (Constraint){.kind = LOAD, .hint = hint, .other = to, .offsets = at, .size = size});
}

void solver_store(PointsToSolver *solver, PointsToSet *from, PointsToSet *address, Offsets at,
                  int64_t size, TypeHint hint) {
    add_constraint(
        solver, address,
        (Constraint){.kind = STORE, .hint = hint, .other = from, .offsets = at, .size = size});
}

void solver_watch(PointsToSolver *solver, PointsToSet *set, void *watch) {
    add_constraint(solver, set, (Constraint){.kind = WATCH, .watch = watch});
}

bool solver_is_empty(const PointsToSet *set) {
    return !set->pointees && !set->functions && !set->unknown;
}

bool solver_is_opaque(const PointsToSet *set) {
    return set->opaque;
}

bool solver_may_point_to(const PointsToSet *set, const PointsToObject *object) {
    for (const Pointee *pointee = set->pointees; pointee; pointee = pointee->next)
        if (pointee->object == object)
            return true;
    return set->unknown && object->escaped;
}
