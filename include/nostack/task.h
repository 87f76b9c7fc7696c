// Tasks: ordinary blocking C with no stack. Any function may call ns_suspend, at any depth, and
// the compiler works out the bytes that a task needs to hold what outlives the wait.
#ifndef NOSTACK_TASK_H
#define NOSTACK_TASK_H

#include <nostack/compiler.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ns_task ns_task;

typedef enum {
    NS_TASK_SUSPENDED, // not started yet, or waiting in ns_suspend
    NS_TASK_RUNNING,
    NS_TASK_RETURNED,
    NS_TASK_CANCELLED,
    NS_TASK_FAILED, // it passed its pool limit, and was unwound as if cancelled
} ns_task_state;

// The bytes that one running fn needs. Fixed at link time, so not a constant expression.
NS_ONLY_NOSTACK_ size_t ns_task_size(void (*fn)(void *)) __attribute__((const, nothrow));

// Makes a task that will call fn(arg), in memory aligned as by malloc or taken from
// NS_TASK_MEMORY. Returns NULL if size is too small. The result need not equal memory.
NS_ONLY_NOSTACK_ ns_task *ns_task_init(void *memory, size_t size, void (*fn)(void *), void *arg)
    __attribute__((nothrow));

// Runs the task to its next suspension. False once it has ended.
NS_ONLY_NOSTACK_ bool ns_resume(ns_task *task);

// Returns to whoever resumed this task.
NS_ONLY_NOSTACK_ void ns_suspend(void);

// Unwinds a task that is not running: runs its cleanup handlers and frees its pool. Like
// ns_resume, false once it has ended; true if a handler suspended, so that it must be resumed.
bool ns_cancel(ns_task *task);

ns_task_state ns_task_status(const ns_task *task) __attribute__((pure, nothrow));

// Static or local memory for count tasks, one every ns_task_size(fn) bytes. The compiler sets the
// real size, so sizeof does not give it.
#define NS_TASK_MEMORY(name, fn, count)                                                            \
    unsigned char name[1] __attribute__((annotate("ns_task_memory", (fn), (size_t)(count))))

// Makes task number index in memory from NS_TASK_MEMORY. Inlining tells the analysis which task.
__attribute__((always_inline)) static inline ns_task *
ns_task_init_at(void *memory, size_t index, void (*fn)(void *), void *arg) {
    size_t size = ns_task_size(fn);
    return ns_task_init((unsigned char *)memory + index * size, size, fn, arg);
}

// Fails the build, naming the largest variables, if ns_task_size(fn) is above bytes.
#define NS_TASK_LIMIT(fn, bytes)                                                                   \
    static const char ns_task_limit_##fn                                                           \
        __attribute__((unused, used, annotate("ns_task_limit", (fn), (size_t)(bytes)))) = 0

#ifdef __cplusplus
}
#endif

#endif
