// Inspects the frames of running code and of suspended tasks. The answers come from the compiler's
// plan, which only a program that calls one of these functions carries.
#ifndef NOSTACK_TRACE_H
#define NOSTACK_TRACE_H

#include <nostack/task.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *function, *file;
    unsigned line; // 0 if the optimiser has merged several
} ns_call;

// Lists the active calls of this thread, innermost first, up to `capacity`. Returns their
// total count. Inlined functions are listed, and native ones are not.
size_t ns_backtrace(ns_call *calls, size_t capacity) __attribute__((nothrow));
// The same for a task. One that is running or has ended has none.
size_t ns_task_backtrace(const ns_task *task, ns_call *calls, size_t capacity)
    __attribute__((nothrow));

// These print to the standard error of a host, and through ns_fault_write on a board.
void ns_backtrace_print(void) __attribute__((nothrow));
void ns_task_backtrace_print(const ns_task *task) __attribute__((nothrow));
// The start-up code of nostack's own boards defines this. Other firmware may.
void ns_fault_write(const char *text);

// Receives each word that may be a pointer, and is not null. It may also be an integer, be stale,
// or point into the middle of an object, so check it against the heap.
typedef void ns_pointer_visitor(void *pointer, void *context);

// Visits what the frames of this thread still need, with those of the tasks that it is running.
// False if it could not see them all, as happens in the handler of a signal or an interrupt.
bool ns_walk_pointers(ns_pointer_visitor *visit, void *context) __attribute__((nothrow));
// The same for a task. One that is running or has ended has none.
void ns_task_walk_pointers(const ns_task *task, ns_pointer_visitor *visit, void *context)
    __attribute__((nothrow));

#ifdef __cplusplus
}
#endif

#endif
