// Asks a compiler which options it supports. The result is cached.
#pragma once

#include <glib.h>

// Returns the set of those `candidates` that `command` rejects or reports as having no effect. The
// command must succeed without them. The caller frees the set.
GHashTable *probe_find_unsupported(const GPtrArray *command, const GPtrArray *candidates);
