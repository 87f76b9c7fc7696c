// <nostack/task.h> on native stacks, so that clang can serve as the oracle for tasks.
#include <nostack/task.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unwind.h>

enum {
    STACK_BYTES = 1 << 23
};

struct ns_task {
    ucontext_t own, resumer;
    void (*function)(void *), *argument;
    ns_task_state state;
    bool started, cancelled;
    struct _Unwind_Exception exception;
};

static _Thread_local ns_task *current;

// A task may have moved to another thread since it last asked.
__attribute__((noinline)) static ns_task *running(void) {
    __asm__ volatile("" ::: "memory");
    return current;
}

static void leave(ns_task_state state) {
    ns_task *task = running();
    task->state = state;
    swapcontext(&task->own, &task->resumer);
}

static void start(void) {
    current->function(current->argument);
    leave(NS_TASK_RETURNED);
}

size_t ns_task_size(void (*fn)(void *)) {
    return fn != NULL;
}

ns_task *ns_task_init(void *memory, size_t size, void (*fn)(void *), void *arg) {
    if (!memory || !size)
        return NULL;
    ns_task *task = calloc(1, sizeof *task + STACK_BYTES);
    *task = (ns_task){.function = fn, .argument = arg};
    getcontext(&task->own);
    task->own.uc_stack = (stack_t){.ss_sp = task + 1, .ss_size = STACK_BYTES};
    makecontext(&task->own, start, 0);
    return task;
}

bool ns_resume(ns_task *task) {
    if (task->state != NS_TASK_SUSPENDED)
        return false;
    ns_task *outer = current;
    current = task;
    task->started = true;
    task->state = NS_TASK_RUNNING;
    swapcontext(&task->resumer, &task->own);
    current = outer;
    return task->state == NS_TASK_SUSPENDED;
}

static _Unwind_Reason_Code stop(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                struct _Unwind_Exception *exception,
                                struct _Unwind_Context *context, void *data) {
    (void)version, (void)kind, (void)exception, (void)context, (void)data;
    if (actions & _UA_END_OF_STACK)
        leave(NS_TASK_CANCELLED);
    return _URC_NO_REASON;
}

void ns_suspend(void) {
    leave(NS_TASK_SUSPENDED);
    ns_task *task = running();
    if (task->cancelled) {
        task->cancelled = false;
        _Unwind_ForcedUnwind(&task->exception, stop, NULL);
    }
}

bool ns_cancel(ns_task *task) {
    if (!task->started)
        task->state = NS_TASK_CANCELLED;
    task->cancelled = true;
    return ns_resume(task);
}

ns_task_state ns_task_status(const ns_task *task) {
    return task->state;
}
