// Strongly connected components of any directed graph, found without recursion.
#pragma once

#include "support/arena.h"

// The successors of a vertex, as a list of vertices.
typedef const GPtrArray *SccSuccessors(void *vertex);

// Returns a list of lists of vertices. Each component comes after all those that it reaches.
GPtrArray *scc_find(Arena *arena, const GPtrArray *vertices, SccSuccessors *successors);

// Whether a path leads from the component back into it.
gboolean scc_is_cycle(const GPtrArray *component, SccSuccessors *successors);
