// Keeps one copy of each function on a board. There, entries cannot share islands: each would be
// charged for the stack of the others, and a library's callback would close a false cycle. So the
// planned functions are partitioned into regions. A call within a region is a jump, and a call into
// another is a native call of a stub.
#include "transform/canonicalize/internal.h"

// With --stack=none, all calls stay jumps if the clones that this needs add no more instructions.
constexpr uint64_t CLONING_BUDGET_PERCENT = 3;
constexpr uint64_t MIN_CLONING_BUDGET = 100;

// A stub cannot suspend or unwind its caller.
static bool requires_jump(const GraphNode *callee) {
    return callee->suspends || callee->needs_frames;
}

static bool is_planned(const Canonicalizer *canonicalizer, const GraphNode *node) {
    return canonicalize_get_symbol(canonicalizer, node)->is_planned;
}

bool regions_is_jump(const Canonicalizer *canonicalizer, const GraphNode *caller,
                     const GraphNode *callee) {
    if (!is_planned(canonicalizer, caller) || !is_planned(canonicalizer, callee) ||
        canonicalize_get_symbol(canonicalizer, callee)->is_guarded)
        return false;
    const void **regions = canonicalizer->regions;
    return !regions || requires_jump(callee) || regions[caller->index] == regions[callee->index];
}

bool regions_is_called_natively(const Canonicalizer *canonicalizer, const GraphNode *node) {
    EACH (const GraphNode *, caller, node->callers)
        if (!regions_is_jump(canonicalizer, caller, node))
            return true;
    // A host keeps a working stub for every pointer, in case one gets past the analysis.
    return node->escapes || node->needs_stub ||
           (node->address_taken && canonicalizer->settings->hosted &&
            !(node->is_task && node->suspends));
}

// Visits what `roots` reach by jumps, and returns the size of what earlier visits reached too.
static uint64_t count_cloned_instructions(const Canonicalizer *canonicalizer, GPtrArray *roots,
                                          unsigned *last_visits, unsigned visit) {
    uint64_t size = 0;
    EACH (const GraphNode *, node, roots) {
        if (last_visits[node->index] == visit)
            continue;
        size += last_visits[node->index] ? node->size : 0;
        last_visits[node->index] = visit;
        EACH (GraphNode *, callee, node->callees)
            if (regions_is_jump(canonicalizer, node, callee))
                g_ptr_array_add(roots, callee);
    }
    g_ptr_array_set_size(roots, 0);
    return size;
}

static bool is_cloning_within_budget(const Canonicalizer *canonicalizer) {
    const GPtrArray *nodes = canonicalizer->graph->nodes;
    g_autofree unsigned *last_visits = g_new0(unsigned, nodes->len);
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    uint64_t total = 0;
    EACH (GraphNode *, node, nodes) {
        total += node->size;
        if (node->is_task)
            g_ptr_array_add(roots, node);
    }
    uint64_t budget = MAX(total * CLONING_BUDGET_PERCENT / 100, MIN_CLONING_BUDGET);
    unsigned visit = 1;
    uint64_t cloned = count_cloned_instructions(canonicalizer, roots, last_visits, visit);
    EACH (GraphNode *, node, nodes)
        if (cloned <= budget && is_planned(canonicalizer, node) &&
            regions_is_called_natively(canonicalizer, node)) {
            g_ptr_array_add(roots, node);
            cloned += count_cloned_instructions(canonicalizer, roots, last_visits, ++visit);
        }
    return cloned <= budget;
}

// The region of all the callers of an SCC, if they have the same one; otherwise nullptr.
// All tasks are callers in one region.
static const void *find_common_region(const Canonicalizer *canonicalizer,
                                      const GPtrArray *component, const void **regions) {
    const void *tasks = canonicalizer->program->tasks, *common = nullptr;
    EACH (const GraphNode *, node, component) {
        if (regions_is_called_natively(canonicalizer, node) ||
            (node->is_task && common && common != tasks))
            return nullptr;
        common = node->is_task ? tasks : common;
        EACH (const GraphNode *, caller, node->callers) {
            if (caller->cycle == component)
                continue;
            if (!regions[caller->index] || (common && common != regions[caller->index]))
                return nullptr;
            common = regions[caller->index];
        }
    }
    return common;
}

void assign_regions(Canonicalizer *canonicalizer) {
    const Settings *settings = canonicalizer->settings;
    bool merges = settings->stack_mode == STACK_NONE;
    if (settings->hosted || canonicalizer->program->is_traced ||
        (merges && is_cloning_within_budget(canonicalizer)))
        return;
    const CallGraph *graph = canonicalizer->graph;
    const void **regions = ARENA_NEW(canonicalizer->ir->arena, const void *, graph->nodes->len);
    for (guint i = graph->components->len; i-- > 0;) {
        const GPtrArray *component = graph->components->pdata[i];
        const void *region =
            merges ? find_common_region(canonicalizer, component, regions) : nullptr;
        // What requires a jump is cloned for its callers, so it has no region of its own.
        if (!region && !(requires_jump(component->pdata[0]) &&
                         ((GraphNode *)component->pdata[0])->callers->len))
            region = component;
        EACH (const GraphNode *, node, component)
            regions[node->index] = region;
    }
    canonicalizer->regions = regions;
}
