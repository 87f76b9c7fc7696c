// A task may resume another. Unless tasks can resume each other in a cycle, each has a level, and
// resumes only tasks of higher levels.
#include "analysis/call_graph.h"
#include "support/scc.h"

typedef struct {
    const GraphNode *node;
    GPtrArray *successors; // NestingVertex: its callees, and the tasks that it resumes
} NestingVertex;

static const GPtrArray *get_successors(void *vertex) {
    return ((NestingVertex *)vertex)->successors;
}

static GPtrArray *find_components(Arena *arena, const CallGraph *graph) {
    NestingVertex *vertices = ARENA_NEW(arena, NestingVertex, graph->nodes->len);
    GPtrArray *all = arena_new_list(arena);
    EACH (const GraphNode *, node, graph->nodes) {
        NestingVertex *vertex = &vertices[node->index];
        *vertex = (NestingVertex){node, arena_new_list(arena)};
        EACH (const GraphNode *, callee, node->callees)
            g_ptr_array_add(vertex->successors, &vertices[callee->index]);
        EACH (const GraphNode *, task, node->resumes)
            g_ptr_array_add(vertex->successors, &vertices[task->index]);
        g_ptr_array_add(all, vertex);
    }
    return scc_find(arena, all, get_successors);
}

static void raise_levels(unsigned *levels, const GPtrArray *nodes, unsigned level) {
    EACH (const GraphNode *, node, nodes)
        levels[node->index] = MAX(levels[node->index], level);
}

const unsigned *graph_compute_task_levels(const Ir *ir, const CallGraph *graph) {
    g_autoptr(Arena) arena = arena_new();
    const GPtrArray *components = find_components(arena, graph);
    unsigned *levels = ARENA_NEW(ir->arena, unsigned, graph->nodes->len);
    for (guint i = components->len; i-- > 0;) {
        const GPtrArray *component = components->pdata[i];
        unsigned level = 0;
        EACH (const NestingVertex *, vertex, component)
            level = MAX(level, MAX(levels[vertex->node->index], vertex->node->is_task));
        EACH (const NestingVertex *, vertex, component) {
            levels[vertex->node->index] = MAX(levels[vertex->node->index], level);
            raise_levels(levels, vertex->node->callees, level);
            raise_levels(levels, vertex->node->resumes, level + 1);
        }
        EACH (const NestingVertex *, vertex, component)
            if (levels[vertex->node->index] > level)
                return ARENA_NEW(ir->arena, unsigned, graph->nodes->len);
    }
    return levels;
}
