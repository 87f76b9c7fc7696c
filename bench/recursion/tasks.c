// The peer under test: nostack's tasks.
#include "../tasks/tasks.c" // NOLINT(bugprone-suspicious-include)

static uint64_t call_depth;

static uint64_t recurse(uint64_t depth, uint64_t x) {
    uint64_t local = x * 3 + depth;
    if (depth > 1)
        return (recurse(depth - 1, local) >> 1) + local;
    yield(local);
    return local;
}

static void recurser(void *seed) {
    uint64_t value = recurse(call_depth, (uintptr_t)seed);
    mailbox = value;
}

#include "drive.h"
