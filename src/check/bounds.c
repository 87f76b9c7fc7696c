// Adds frames up along the call graph, from the leaves, one component at a time.
#include "check/bounds_internal.h"

#include "check/cycles_internal.h"

#include <math.h>

static void clear_reason(void *pointer) {
    g_clear_pointer(&((CheckReason *)pointer)->cycle, g_ptr_array_unref);
}

void bounds_add_reason(StackBounds *bounds, UnresolvedKind kind, CodeFunction *function,
                       uint32_t address) {
    g_array_append_val(bounds->reasons, ((CheckReason){kind, function, .address = address}));
}

void bounds_init(StackBounds *bounds, const CheckEntries *entries) {
    size_t count = entries->program->functions->len;
    *bounds = (StackBounds){entries, g_new0(StackBound, count),
                            count,   g_array_new(false, false, sizeof(CheckReason)),
                            0,       false};
    g_array_set_clear_func(bounds->reasons, clear_reason);
    for (size_t i = 0; i < entries->unresolved_vectors->len; i++) {
        CodeLocation location = g_array_index(entries->unresolved_vectors, CodeLocation, i);
        bounds_add_reason(bounds, UNRESOLVED_VECTORS, location.function, location.address);
    }
    for (size_t i = 0; i < entries->unknown_facts->len; i++)
        g_array_append_val(
            bounds->reasons,
            ((CheckReason){.kind = UNRESOLVED_FACT, .fact = entries->unknown_facts->pdata[i]}));
}

void bounds_clear(StackBounds *bounds) {
    for (size_t i = 0; i < bounds->count; i++)
        g_clear_pointer(&bounds->of[i].new_stacks, g_ptr_array_unref);
    g_free(bounds->of);
    g_array_unref(bounds->reasons);
}

// Bytes of variable-length arrays, if a fact bounds them. Each is rounded up and aligned.
static uint64_t get_allocation_bytes(StackBounds *bounds, CodeFunction *function) {
    const Fact *fact = entries_find_fact(bounds->entries, FACT_ALLOCATION, function);
    uint64_t site_count = 0;
    for (size_t i = 0; i < function->unresolved->len; i++) {
        const Unresolved *item = &g_array_index(function->unresolved, Unresolved, i);
        if (item->kind == UNRESOLVED_CONTEXT_SWITCH && entries_has_fact(bounds->entries, FACT_TASK))
            continue;
        if (item->kind == UNRESOLVED_ALLOCATION && fact) {
            site_count++;
            continue;
        }
        bounds->of[function->index].is_complete = false;
        g_array_append_val(bounds->reasons, ((CheckReason){item->kind, function, item->address,
                                                           .detail = item->detail}));
    }
    unsigned alignment = bounds->entries->program->isa->alignment;
    return site_count ? fact->number + site_count * 2 * (alignment - 1) : 0;
}

static void add_new_stack(StackBound *bound, CodeCall *call) {
    bound->new_stacks = bound->new_stacks ? bound->new_stacks : g_ptr_array_new();
    if (!g_ptr_array_find(bound->new_stacks, call, nullptr))
        g_ptr_array_add(bound->new_stacks, call);
}

static void inherit(StackBound *bound, const StackBound *callee) {
    bound->is_complete &= callee->is_complete;

    for (size_t i = 0; callee->new_stacks && i < callee->new_stacks->len; i++)
        add_new_stack(bound, callee->new_stacks->pdata[i]);
}

// The deepest that a function gets without calling another of its component. Such calls are added
// to `inner`.
static void bound_alone(StackBounds *bounds, CodeFunction *function, GArray *inner) {
    StackBound *bound = &bounds->of[function->index];
    bound->is_complete = true;

    uint64_t extra = bound->stated ? 0 : get_allocation_bytes(bounds, function);
    bound->bytes = bound->own = bound->stated ? bound->stated->number : function->frame + extra;
    for (size_t i = 0; !bound->stated && i < function->calls->len; i++)
        if (g_array_index(function->calls, CodeCall, i).kind == CALL_NEW_STACK)
            add_new_stack(bound, &g_array_index(function->calls, CodeCall, i));
    for (CalleeIterator at = {.function = function}; iterator_next_callee(bounds, &at);) {
        const StackBound *callee = &bounds->of[at.callee->index];
        uint64_t depth = at.call->kind == CALL_TAIL ? 0 : MAX(at.call->depth, 0) + extra;
        if (callee->component == bound->component) {
            g_array_append_val(inner, ((InnerCall){at, depth}));
            continue;
        }
        inherit(bound, callee);
        if (at.call->on_process_stack && !bounds->merges_process_stack)
            continue;
        if (depth + callee->bytes > bound->bytes ||
            (depth + callee->bytes == bound->bytes && !bound->next && depth)) {
            bound->bytes = depth + callee->bytes;
            bound->own = depth;
            bound->next = at.callee;
            bound->by_pointer = at.call->by_pointer;
        }
    }
}

static void bound_component(StackBounds *bounds, CodeFunction **members, size_t count) {
    constexpr int MAX_BYTES_SHIFT = 48; // more than any memory, and far from overflow
    g_autoptr(GArray) inner = g_array_new(false, false, sizeof(InnerCall));
    for (size_t i = 0; i < count; i++)
        bounds->of[members[i]->index].component = members[0]->index + 1;
    CodeFunction *deepest = members[0];
    StackBound all = {.is_complete = true};
    for (size_t i = 0; i < count; i++) {
        bound_alone(bounds, members[i], inner);
        inherit(&all, &bounds->of[members[i]->index]);
        if (bounds->of[members[i]->index].bytes > bounds->of[deepest->index].bytes)
            deepest = members[i];
    }
    StackBound *last = &bounds->of[deepest->index];
    uint64_t recursion_bytes =
        (uint64_t)fmin(cycles_bound_recursion(bounds, members, count, inner, &all),
                       (double)(1ULL << MAX_BYTES_SHIFT));
    last->bytes = MIN(last->bytes + recursion_bytes, 1ULL << MAX_BYTES_SHIFT);
    last->own += recursion_bytes;
    last->activations = all.activations;
    for (size_t i = 0; i < count; i++) {
        StackBound *bound = &bounds->of[members[i]->index];
        inherit(bound, &all);
        if (bound != last) {
            bound->bytes = last->bytes;
            bound->own = 0;
            bound->next = deepest;
            bound->by_pointer = false;
        }
    }
    g_clear_pointer(&all.new_stacks, g_ptr_array_unref);
}

static void enter(StackBounds *bounds, CodeFunction *function, GArray *path, GPtrArray *open) {
    StackBound *bound = &bounds->of[function->index];
    bound->order = bound->lowest = ++bounds->visited;
    bound->stated = entries_find_fact(bounds->entries, FACT_STACK, function);
    // What is stated of the C library's start-up code does not include the program itself.
    if (bound->stated && function->is_import && function->calls->len) {
        g_array_index(function->calls, CodeCall, 0).depth =
            (int32_t)MIN(bound->stated->number, INT32_MAX);
        g_array_set_size(function->unresolved, 0);
        bound->stated = nullptr;
    }
    g_array_append_val(path, ((CalleeIterator){.function = function}));
    g_ptr_array_add(open, function);
}

const StackBound *bounds_compute(StackBounds *bounds, CodeFunction *root) {
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(CalleeIterator));
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    if (!bounds->of[root->index].order)
        enter(bounds, root, path, open);
    while (path->len) {
        CalleeIterator *at = &g_array_index(path, CalleeIterator, path->len - 1);
        CodeFunction *function = at->function;
        StackBound *bound = &bounds->of[function->index];
        if (iterator_next_callee(bounds, at)) {
            const StackBound *callee = &bounds->of[at->callee->index];
            if (!callee->order)
                enter(bounds, at->callee, path, open);
            else if (!callee->component)
                bound->lowest = MIN(bound->lowest, callee->order);
            continue;
        }
        g_array_set_size(path, path->len - 1);
        if (bound->lowest < bound->order) {
            StackBound *caller =
                &bounds->of[g_array_index(path, CalleeIterator, path->len - 1).function->index];
            caller->lowest = MIN(caller->lowest, bound->lowest);
            continue;
        }
        size_t first = open->len - 1;
        while (open->pdata[first] != function)
            first--;
        bound_component(bounds, (CodeFunction **)open->pdata + first, open->len - first);
        g_ptr_array_set_size(open, (int)first);
    }
    return &bounds->of[root->index];
}
