// The peer under test: nostack's tasks.
#include "pool.h"

#include <nostack/task.h>

#define SUSPEND ns_suspend
#include "blocking.h"

typedef ns_task *handle;

// The workloads have one task at a time or never free any, so the latest block is the one to free.
static void *latest;
static size_t latest_size;

static inline handle start(void (*fn)(void *), void *argument) {
    latest_size = (ns_task_size(fn) + 15) & ~(size_t)15;
    latest = pool_take(latest_size);
    return ns_task_init(latest, latest_size, fn, argument);
}

static inline void destroy(handle task) {
    (void)task;
    pool_give(latest, latest_size);
}

#define START start
#define resume ns_resume
#include "drive.h"
