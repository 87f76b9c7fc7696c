// The cheapest set of vertices that every path from a source to a sink must pass.
#pragma once

#include <glib.h>
#include <stdint.h>

#define CUT_INFINITE (INT64_MAX / 4)

typedef struct MinCut MinCut;

MinCut *cut_new(unsigned vertices);
void cut_free(MinCut *cut);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MinCut, cut_free)

// A source or a sink may itself be chosen.
void cut_add_vertex(MinCut *cut, unsigned vertex, int64_t cost, bool is_source, bool is_sink);
void cut_add_edge(MinCut *cut, unsigned from, unsigned to);
// Of equally cheap sets, takes the one nearest the sources. Reverse the graph for the other.
void cut_solve(MinCut *cut);
bool cut_contains(const MinCut *cut, unsigned vertex);
