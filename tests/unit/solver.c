// Compares the points-to solver with a naive fixed point over exact offsets, on random constraints.
// The solver must find every function and flag that the naive one does. Without shifts, which it
// widens to ranges, it must find no others.
#include "analysis/solver.h"

#include <stdlib.h>

constexpr int SET_COUNT = 10;
constexpr int OBJECT_COUNT = 4;
constexpr int FIELD_COUNT = 4;
constexpr int FIELD_BYTES = 4;
constexpr int FUNCTION_COUNT = 6;
constexpr int CONSTRAINT_COUNT = 30;

// A naive set has a bit for each field of each object, then one for each function, then the flags.
constexpr int FIRST_FUNCTION = OBJECT_COUNT * FIELD_COUNT;
constexpr unsigned FIELDS = (1U << FIRST_FUNCTION) - 1;
constexpr unsigned FUNCTIONS = ((1U << FUNCTION_COUNT) - 1) << FIRST_FUNCTION;
constexpr unsigned UNKNOWN = 1U << (FIRST_FUNCTION + FUNCTION_COUNT);
constexpr unsigned OPAQUE = UNKNOWN << 1;

typedef enum {
    ADD_OBJECT,
    ADD_FUNCTION,
    COPY,
    LOAD,
    STORE,
    NATIVE,
    CONSTANT,
    SHIFT
} TestKind;

typedef struct {
    TestKind kind;
    int to, from, operand;
} TestConstraint;

typedef struct {
    unsigned sets[SET_COUNT], memory[FIRST_FUNCTION], escaped;
} NaiveState;

static void apply_naively(NaiveState *state, TestConstraint constraint) {
    unsigned *to = &state->sets[constraint.to], from = state->sets[constraint.from];
    int field = constraint.operand % FIELD_COUNT;
    switch (constraint.kind) {
    case ADD_OBJECT:
        *to |= 1U << constraint.operand % OBJECT_COUNT * FIELD_COUNT;
        return;
    case ADD_FUNCTION:
        *to |= 1U << (FIRST_FUNCTION + constraint.operand % FUNCTION_COUNT);
        return;
    case COPY:
        *to |= from;
        return;
    case NATIVE:
        state->escaped |= from;
        *to |= UNKNOWN;
        return;
    case CONSTANT:
        *to |= OPAQUE;
        return;
    case LOAD:
        *to |= (from & (UNKNOWN | OPAQUE)) | (from & FUNCTIONS ? OPAQUE : 0);
        break;
    case STORE:
        state->escaped |= from & UNKNOWN ? *to : 0;
        break;
    case SHIFT:
        *to |= (from & ~FIELDS) | (field && from & FUNCTIONS ? OPAQUE : 0);
        break;
    }
    for (int i = 0; i < FIRST_FUNCTION; i++) {
        if (!(from >> i & 1) || i % FIELD_COUNT + field >= FIELD_COUNT)
            continue;
        if (constraint.kind == STORE)
            state->memory[i + field] |= *to;
        else
            *to |= constraint.kind == LOAD ? state->memory[i + field] : 1U << (i + field);
    }
}

// Native code may read and write every field of an object that has escaped.
static void escape_naively(NaiveState *state) {
    for (int i = 0; i < FIRST_FUNCTION; i++)
        if (state->escaped >> i / FIELD_COUNT * FIELD_COUNT & ((1U << FIELD_COUNT) - 1)) {
            state->escaped |= state->memory[i];
            state->memory[i] |= UNKNOWN;
        }
}

static void add_to_solver(PointsToSolver *solver, PointsToSet **sets, PointsToObject **objects,
                          TestConstraint constraint) {
    PointsToSet *to = sets[constraint.to], *from = sets[constraint.from];
    Offsets offset = OFFSET(constraint.operand % FIELD_COUNT * FIELD_BYTES);
    switch (constraint.kind) {
    case ADD_OBJECT:
        solver_add_object(solver, to, objects[constraint.operand % OBJECT_COUNT]);
        break;
    case ADD_FUNCTION:
        solver_add_function(solver, to, constraint.operand % FUNCTION_COUNT);
        break;
    case COPY:
        solver_copy(solver, to, from);
        break;
    case NATIVE:
        solver_copy(solver, solver_get_escaped_set(solver), from);
        solver_copy(solver, to, solver_get_unknown_set(solver));
        break;
    case CONSTANT:
        solver_copy(solver, to, solver_get_opaque_set(solver));
        break;
    case LOAD:
        solver_load(solver, to, from, offset, FIELD_BYTES, HINT_NONE);
        break;
    case STORE:
        solver_store(solver, to, from, offset, FIELD_BYTES, HINT_NONE);
        break;
    case SHIFT:
        solver_shift(solver, to, from, offset, HINT_NONE);
        break;
    }
}

static void record_target(void *, void *watch, unsigned function) {
    *(unsigned *)watch |= function == SOLVER_UNKNOWN  ? UNKNOWN
                          : function == SOLVER_OPAQUE ? OPAQUE
                                                      : 1U << (FIRST_FUNCTION + function);
}

static void test_seed(unsigned seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Arena) arena = arena_new();
    PointsToSolver *solver = solver_new(arena, FUNCTION_COUNT, record_target, nullptr);
    PointsToSet *sets[SET_COUNT];
    PointsToObject *objects[OBJECT_COUNT];
    unsigned found[SET_COUNT] = {}, found_escaped = 0;
    solver_watch(solver, solver_get_escaped_set(solver), &found_escaped);
    for (int i = 0; i < SET_COUNT; i++)
        solver_watch(solver, sets[i] = solver_new_set(solver), &found[i]);
    for (int i = 0; i < OBJECT_COUNT; i++)
        objects[i] = solver_new_object(solver, false);
    bool has_shifts = seed % 2;
    TestConstraint constraints[CONSTRAINT_COUNT];
    for (int i = 0; i < CONSTRAINT_COUNT; i++) {
        TestKind kind = g_rand_int_range(random, 0, SHIFT + has_shifts);
        // Flags spread quickly, and would hide the rest.
        if ((kind == NATIVE || kind == CONSTANT) && g_rand_int_range(random, 0, 4))
            kind = kind == NATIVE ? LOAD : STORE;
        constraints[i] = (TestConstraint){kind, g_rand_int_range(random, 0, SET_COUNT),
                                          g_rand_int_range(random, 0, SET_COUNT),
                                          g_rand_int_range(random, 0, 12)};
        add_to_solver(solver, sets, objects, constraints[i]);
        if (!g_rand_int_range(random, 0, 8))
            solver_run(solver);
    }
    solver_run(solver);

    NaiveState state = {}, previous;
    do {
        previous = state;
        for (int i = 0; i < CONSTRAINT_COUNT; i++)
            apply_naively(&state, constraints[i]);
        escape_naively(&state);
    } while (memcmp(&state, &previous, sizeof state) != 0);
    for (int i = 0; i < SET_COUNT; i++) {
        unsigned expected = (state.sets[i] & ~FIELDS) | (state.sets[i] & FIELDS ? OPAQUE : 0);
        if (has_shifts ? expected & ~found[i] : expected != found[i])
            g_error("seed %u: set %d is %#x, expected %#x", seed, i, found[i], expected);
    }
    if (state.escaped & FUNCTIONS & ~found_escaped)
        g_error("seed %u: an escaped function is missing", seed);
}

int main(int, char **argv) {
    for (unsigned long seed = strtoul(argv[1], nullptr, 10); seed > 0; seed--)
        test_seed(seed);
}
