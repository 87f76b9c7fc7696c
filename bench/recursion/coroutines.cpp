// The same recursion as C++20 coroutines with pooled frames.
#include "../tasks/coroutines.cpp" // NOLINT(bugprone-suspicious-include)

static uint64_t call_depth;

static call recurse(uint64_t depth, uint64_t x) {
    uint64_t local = x * 3 + depth;
    if (depth > 1)
        co_return (co_await recurse(depth - 1, local) >> 1) + local;
    co_await yield(local);
    co_return local;
}

static task recurser(void *seed) {
    uint64_t value = co_await recurse(call_depth, reinterpret_cast<uintptr_t>(seed));
    mailbox = value;
}

#include "drive.h"
