// Compares the minimum vertex cut with an enumeration of all vertex subsets, on random graphs.
#include "layout/min_cut.h"

#include <stdlib.h>

constexpr int MAX_VERTICES = 9;

typedef struct {
    int count;
    unsigned sources, sinks, successors[MAX_VERTICES]; // bit sets
    int64_t costs[MAX_VERTICES];
} TestGraph;

static bool separates(const TestGraph *graph, unsigned removed) {
    unsigned reached = graph->sources & ~removed;
    for (int round = 0; round < graph->count; round++)
        for (int i = 0; i < graph->count; i++)
            if (reached >> i & 1)
                reached |= graph->successors[i] & ~removed;
    return !(reached & graph->sinks);
}

static int64_t sum_costs(const TestGraph *graph, unsigned vertices) {
    int64_t sum = 0;
    for (int i = 0; i < graph->count; i++)
        sum += vertices >> i & 1 ? graph->costs[i] : 0;
    return sum;
}

static void test_seed(unsigned seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    TestGraph graph = {.count = g_rand_int_range(random, 1, MAX_VERTICES + 1)};
    g_autoptr(MinCut) cut = cut_new(graph.count);
    for (int i = 0; i < graph.count; i++) {
        bool is_source = !g_rand_int_range(random, 0, 4), is_sink = !g_rand_int_range(random, 0, 4);
        graph.sources |= is_source << i;
        graph.sinks |= is_sink << i;
        graph.costs[i] = g_rand_int_range(random, 1, 20);
        cut_add_vertex(cut, i, graph.costs[i], is_source, is_sink);
        for (int j = 0; j < graph.count; j++)
            if (!g_rand_int_range(random, 0, 3)) {
                graph.successors[i] |= 1U << j;
                cut_add_edge(cut, i, j);
            }
    }
    cut_solve(cut);
    unsigned chosen = 0;
    for (int i = 0; i < graph.count; i++)
        chosen |= cut_contains(cut, i) << i;
    int64_t minimum = INT64_MAX;
    for (unsigned subset = 0; subset < 1U << graph.count; subset++)
        if (separates(&graph, subset))
            minimum = MIN(minimum, sum_costs(&graph, subset));
    if (!separates(&graph, chosen) || sum_costs(&graph, chosen) != minimum)
        g_error("seed %u: the cut %#x is not a minimum cut", seed, chosen);
}

int main(int, char **argv) {
    for (unsigned long seed = strtoul(argv[1], nullptr, 10); seed > 0; seed--)
        test_seed(seed);
}
