// StackBounds recursion from the facts, or finds a cycle to show that has none. A cycle of tail
// calls needs no fact, since they take no stack.
#include "check/cycles_internal.h"

#include "support/array.h"
#include "support/scc.h"

#include <string.h>

bool iterator_next_callee(const StackBounds *bounds, CalleeIterator *at) {
    for (; !bounds->of[at->function->index].stated && at->calls_done < at->function->calls->len;
         at->calls_done++, at->targets_done = 0) {
        at->call = &g_array_index(at->function->calls, CodeCall, at->calls_done);
        size_t count =
            at->call->by_pointer ? at->call->targets->len : at->call->kind != CALL_NEW_STACK;
        if (at->targets_done < count) {
            at->callee = at->call->by_pointer ? at->call->targets->pdata[at->targets_done]
                                              : at->call->callee;
            at->targets_done++;
            return true;
        }
    }
    return false;
}

static uint64_t get_stated_activations(const StackBounds *bounds, const CodeFunction *function) {
    const Fact *fact = entries_find_fact(bounds->entries, FACT_RECURSION, function);
    return fact ? fact->number : 0;
}

// The shortest way round a component that takes a given call, and no function that has a bound.
static CheckReason describe_cycle(const StackBounds *bounds, CalleeIterator first) {
    CheckReason reason = {UNRESOLVED_RECURSION, first.function, first.call->address,
                          .cycle = g_ptr_array_new()};
    g_autoptr(GHashTable) arrival = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_hash_table_insert(arrival, first.callee, g_memdup2(&first, sizeof first));
    g_ptr_array_add(queue, first.callee);
    for (size_t i = 0; i < queue->len; i++) {
        for (CalleeIterator at = {.function = queue->pdata[i]};
             iterator_next_callee(bounds, &at);) {
            if (bounds->of[at.callee->index].component !=
                    bounds->of[first.function->index].component ||
                g_hash_table_contains(arrival, at.callee) ||
                get_stated_activations(bounds, at.callee))
                continue;
            g_hash_table_insert(arrival, at.callee, g_memdup2(&at, sizeof at));
            g_ptr_array_add(queue, at.callee);
        }
    }
    CodeFunction *function = first.function;
    do {
        const CalleeIterator *at = g_hash_table_lookup(arrival, function);
        function = at->function;
        reason.indirect_caller = at->call->by_pointer ? function : reason.indirect_caller;
        g_ptr_array_insert(reason.cycle, 0, function);
    } while (function != first.function);
    return reason;
}

typedef struct {
    GPtrArray *callees;
    const GPtrArray *component;
} CycleVertex;

static const GPtrArray *get_vertex_callees(void *vertex) {
    return ((CycleVertex *)vertex)->callees;
}

// The call that takes most stack among those on a cycle that no fact bounds, or nullptr.
static const InnerCall *find_unbounded(const StackBounds *bounds, const GArray *inner) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GHashTable) vertex_of = g_hash_table_new(nullptr, nullptr);
    GPtrArray *vertices = arena_new_list(arena);
    const InnerCall *calls = (const InnerCall *)inner->data, *found = nullptr;
    for (size_t i = 0; i < inner->len; i++) {
        CodeFunction *caller = calls[i].at.function;
        if (g_hash_table_contains(vertex_of, caller))
            continue;
        CycleVertex *vertex = ARENA_NEW(arena, CycleVertex, 1);
        vertex->callees = arena_new_list(arena);
        g_hash_table_insert(vertex_of, caller, vertex);
        g_ptr_array_add(vertices, vertex);
    }
    for (size_t i = 0; i < inner->len; i++)
        if (!get_stated_activations(bounds, calls[i].at.function))
            g_ptr_array_add(
                ((CycleVertex *)g_hash_table_lookup(vertex_of, calls[i].at.function))->callees,
                g_hash_table_lookup(vertex_of, calls[i].at.callee));
    GPtrArray *components = scc_find(arena, vertices, get_vertex_callees);
    EACH (GPtrArray *, component, components)
        EACH (CycleVertex *, vertex, component)
            vertex->component = component;
    for (size_t i = 0; i < inner->len; i++) {
        const CycleVertex *from = g_hash_table_lookup(vertex_of, calls[i].at.function);
        const CycleVertex *to = g_hash_table_lookup(vertex_of, calls[i].at.callee);
        if (from->callees->len && from->component == to->component &&
            calls[i].depth > (found ? found->depth : 0))
            found = &calls[i];
    }
    return found;
}

// A fact counts the activations in a cycle of the real program. Where a pointer's targets were
// inferred, the component may be several such cycles, with other functions between them: then each
// needs its own fact, and all add up.
double cycles_bound_recursion(StackBounds *bounds, CodeFunction **members, size_t count,
                              const GArray *inner, StackBound *all) {
    const InnerCall *calls = (const InnerCall *)inner->data;
    uint64_t max_depth = 0, own = 0, maximum = 0, pieces = 1;
    double between = 0, sum = 0;
    bool is_inferred = false;
    for (size_t i = 0; i < inner->len; i++) {
        const CodeFunction *caller = calls[i].at.function;
        is_inferred |= calls[i].at.call->by_pointer &&
                       !entries_find_fact(bounds->entries, FACT_TARGETS, caller);
        max_depth = MAX(max_depth, calls[i].depth);
        own = MAX(own, calls[i].depth);
        if (i + 1 < inner->len && calls[i + 1].at.function == caller)
            continue;
        between += get_stated_activations(bounds, caller) ? 0 : (double)own;
        own = 0;
    }
    if (!max_depth)
        return 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t stated = get_stated_activations(bounds, members[i]);
        maximum = MAX(maximum, stated);
        sum += (double)stated;
        // gcc may split one function of the source into two, of which one calls the other.
        pieces = count > 1 && strstr(members[i]->name, ".part.") ? 2 : pieces;
    }
    const InnerCall *unbounded = is_inferred || !maximum ? find_unbounded(bounds, inner) : nullptr;
    if (unbounded) {
        all->is_complete = false;
        CheckReason reason = describe_cycle(bounds, unbounded->at);
        g_array_append_val(bounds->reasons, reason);
        return 0;
    }
    all->activations = maximum * pieces;
    if (is_inferred && count > 1)
        return (double)max_depth * sum * (double)pieces + between;
    return (double)max_depth * (double)(all->activations - 1);
}
