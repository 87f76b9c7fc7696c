// Restricts the solver to what can affect a watcher. A node is demanded if its whole set is needed,
// and then so are the nodes that flow into it. An object is tracked if all accesses to it are
// needed, and then pointers to it are propagated everywhere. So are constants, which can reach any
// object within their function. Any other element stays where it is.
#include "check/points_to/solver_internal.h"

void demand_node(Solver *solver, uint32_t id) {
    SolverNode *node = solver_get_node(solver, id);
    if (id != NO_NODE && !node->is_demanded)
        g_array_append_val(solver->newly_demanded, id);
    node->is_demanded = true;
}

static void propagate_object(Solver *solver, uint32_t id) {
    MemoryObject *object = solver_get_object(solver, id);
    if (!object->is_propagated)
        g_array_append_val(solver->newly_tracked, id);
    object->is_propagated = true;
}

// A static object can also be reached from the object after it, from nameless data before it, and
// from the start of an array that the linker built.
static void track_object(Solver *solver, uint32_t id) {
    MemoryObject *object = solver_get_object(solver, id);
    if (id < FIRST_OBJECT || object->is_tracked)
        return;
    object->is_tracked = object->is_propagated = true;
    g_array_append_val(solver->newly_tracked, id);
    if (object->kind == OBJECT_SPARE && !solver_get_object(solver, TRACKED_SPARE_RAM)->is_tracked) {
        solver_get_object(solver, TRACKED_SPARE_RAM)->is_tracked = true;
        propagate_object(solver, TRACKED_SPARE_RAM);
    }
    if (id + 1 < solver->static_end)
        propagate_object(solver, id + 1);
    bool is_in_run = true;
    for (uint32_t other = id - 1; id < solver->static_end && other >= FIRST_OBJECT; other--) {
        const MemoryObject *before = solver_get_object(solver, other);
        is_in_run &= before->size == object->size;
        if (before->section != object->section || before[1].has_label)
            break;
        if (is_in_run || before->has_label || (other == id - 1 && !before->symbol))
            propagate_object(solver, other);
    }
}

void demand_object(Solver *solver, uint32_t id) {
    if (!object_is_read_only(solver_get_object(solver, id)))
        track_object(solver, id);
}

// Pointers in initial data are found by loading from the objects that hold them.
void demand_init(Solver *solver) {
    const CodeProgram *program = solver->program;
    MemoryObject *system = solver_get_object(solver, TRACKED_SYSTEM);
    system->is_tracked = system->is_propagated = true;

    for (uint32_t id = FIRST_OBJECT; id < solver->static_end; id++) {
        const GArray *offsets = objects_get_pointer_offsets(solver, id);
        for (uint32_t i = 0, value; i < offsets->len; i++) {
            uint32_t at =
                solver_get_object(solver, id)->address + g_array_index(offsets, uint32_t, i);
            image_read(program->image, at, program->isa->pointer_size, &value);
            uint32_t target = objects_find(solver, constant_get_data_address(solver, value));
            target = !target && constant_is_spare_ram(solver, value) ? TRACKED_SPARE_RAM : target;
            MemoryObject *object = solver_get_object(solver, target);
            if (target) {
                object->holders =
                    object->holders ? object->holders : g_array_new(false, false, sizeof id);
                g_array_append_val(object->holders, id);
            } else if (constant_is_system(solver, value)) {
                track_object(solver, id);
            }
        }
    }
}

static void follow_demand(Solver *solver, uint32_t id) {
    const SolverNode *node = solver_get_node(solver, id);
    if (!node->is_store_cell)
        demand_object(solver, node->object);

    for (uint32_t i = 0; i < solver_get_node(solver, id)->source_count; i++) {
        EdgeReference source = solver_get_node(solver, id)->sources[i];
        demand_node(solver, source.node);
        solver_replay_edge(solver, source);
    }
    for (uint32_t i = 0; i < solver_get_node(solver, id)->edge_count; i++)
        if (solver_get_node(solver, id)->edges[i].kind == EDGE_STORE)
            solver_replay_edge(solver, (EdgeReference){id, i});
}

static void follow_tracking(Solver *solver, uint32_t id) {
    const GArray *held = solver_get_object(solver, id)->held_elements;
    for (size_t i = 0, count = held ? held->len : 0; i < count; i++)
        solver_replay_element(solver, g_array_index(held, HeldElement, i));
    const MemoryObject *object = solver_get_object(solver, id);
    for (size_t i = 0; object->is_tracked && object->holders && i < object->holders->len; i++)
        track_object(solver, g_array_index(object->holders, uint32_t, i));
}

bool demand_follow_one(Solver *solver) {
    GArray *work = solver->newly_demanded->len ? solver->newly_demanded : solver->newly_tracked;
    if (work->len == 0)
        return false;
    uint32_t id = g_array_index(work, uint32_t, work->len - 1);
    g_array_set_size(work, work->len - 1);
    (work == solver->newly_demanded ? follow_demand : follow_tracking)(solver, id);
    return true;
}
