// Dinic's maximum flow. Each vertex is two nodes, joined by an arc whose capacity is its cost.
#include "layout/min_cut.h"

#include "support/array.h"

enum {
    SOURCE,
    SINK,
    FIRST_NODE,
    NONE = -1,
};

// Arcs come in pairs: arc ^ 1 is the reverse arc.
typedef struct {
    int to, next;
    int64_t capacity;
} Arc;

struct MinCut {
    GArray *arcs;
    unsigned nodes;
    int *first, *current, *level, *pending;
};

#define ARC(cut, i) (&g_array_index((cut)->arcs, Arc, i))

MinCut *cut_new(unsigned vertices) {
    MinCut *cut = g_new(MinCut, 1);
    unsigned nodes = FIRST_NODE + 2 * vertices;
    int *numbers = g_new(int, (size_t)4 * nodes);
    *cut = (MinCut){ARRAY_OF(Arc),      nodes, numbers, numbers + nodes, numbers + 2 * nodes,
                    numbers + 3 * nodes};
    for (unsigned i = 0; i < nodes; i++)
        cut->first[i] = NONE;
    return cut;
}

void cut_free(MinCut *cut) {
    g_array_unref(cut->arcs);
    g_free(cut->first);
    g_free(cut);
}

static int get_input_node(unsigned vertex) {
    return FIRST_NODE + 2 * (int)vertex;
}

static void add_arc(MinCut *cut, int from, int to, int64_t capacity) {
    Arc pair[] = {{to, cut->first[from], capacity}, {from, cut->first[to], 0}};
    cut->first[from] = (int)cut->arcs->len;
    cut->first[to] = (int)cut->arcs->len + 1;
    g_array_append_vals(cut->arcs, pair, 2);
}

void cut_add_vertex(MinCut *cut, unsigned vertex, int64_t cost, bool is_source, bool is_sink) {
    add_arc(cut, get_input_node(vertex), get_input_node(vertex) + 1, cost);
    if (is_source)
        add_arc(cut, SOURCE, get_input_node(vertex), CUT_INFINITE);
    if (is_sink)
        add_arc(cut, get_input_node(vertex) + 1, SINK, CUT_INFINITE);
}

void cut_add_edge(MinCut *cut, unsigned from, unsigned to) {
    add_arc(cut, get_input_node(from) + 1, get_input_node(to), CUT_INFINITE);
}

// Labels the nodes with their distance from the source, and returns whether the sink is reachable.
// Any arc to the sink is admissible, so that one phase serves paths of many lengths.
static bool find_levels(MinCut *cut) {
    for (unsigned i = 0; i < cut->nodes; i++) {
        cut->level[i] = NONE;
        cut->current[i] = cut->first[i];
    }
    unsigned count = 1;
    cut->pending[0] = SOURCE;
    cut->level[SOURCE] = 0;
    for (unsigned i = 0; i < count; i++) {
        int node = cut->pending[i];
        for (int arc = cut->first[node]; node != SINK && arc != NONE; arc = ARC(cut, arc)->next) {
            int to = ARC(cut, arc)->to;
            if (ARC(cut, arc)->capacity && cut->level[to] == NONE) {
                cut->level[to] = cut->level[node] + 1;
                cut->pending[count++] = to;
            }
        }
    }
    return cut->level[SINK] != NONE;
}

static void find_blocking_flow(MinCut *cut) {
    int *path = cut->pending, length = 0, node = SOURCE;
    while (cut->current[SOURCE] != NONE) {
        if (node == SINK) {
            int64_t flow = CUT_INFINITE;
            for (int i = 0; i < length; i++)
                flow = MIN(flow, ARC(cut, path[i])->capacity);
            for (int i = 0; i < length; i++) {
                ARC(cut, path[i])->capacity -= flow;
                ARC(cut, path[i] ^ 1)->capacity += flow;
            }
            length = 0;
            node = SOURCE;
        }
        int arc = cut->current[node];
        if (arc == NONE) {
            node = ARC(cut, path[--length] ^ 1)->to;
            cut->current[node] = ARC(cut, cut->current[node])->next;
        } else if (ARC(cut, arc)->capacity &&
                   (ARC(cut, arc)->to == SINK ||
                    cut->level[ARC(cut, arc)->to] == cut->level[node] + 1)) {
            path[length++] = arc;
            node = ARC(cut, arc)->to;
        } else {
            cut->current[node] = ARC(cut, arc)->next;
        }
    }
}

void cut_solve(MinCut *cut) {
    while (find_levels(cut))
        find_blocking_flow(cut);
}

bool cut_contains(const MinCut *cut, unsigned vertex) {
    return cut->level[get_input_node(vertex)] != NONE &&
           cut->level[get_input_node(vertex) + 1] == NONE;
}
