// Runs the tasks that share a stack. Each is a nostack task, and holds the stack only while it runs
// or is pre-empted. src/rtos/sharing.c proves that none suspends in a critical section, with the
// scheduler suspended, or with a mutex; so a task that has no stack never inherits a priority.
#include "kernel.h"

#include <nostack/task.h>

NS_INLINE void ns_rtos_suspend(UBaseType_t) {
    NS_REQUIRE(!kernel.current->mutex_count, "a mutex that the link did not see taken");
    ns_suspend();
}

NS_INLINE void ns_rtos_yield_stack(void) {
    port_set_mask(PORT_MASKED);
    ns_suspend();
}

// The link adds a call of this to each loop that has no small bound.
NS_INLINE void ns_rtos_end_slice(void) {
    if (NS_UNLIKELY(*(volatile bool *)&kernel.is_slice_over) && !port_is_masked() &&
        !kernel.suspension_depth)
        ns_rtos_yield_stack();
}

// A task suspends with the lock held. If the next one has the same stack, no context is switched.
void ns_rtos_run_shared_stack(void *) {
    for (Task *task = kernel.current; ns_resume(task->frame);) {
        Stack *stack = task->stack;
        task = find_next_task(task);
        if (__builtin_expect(task->stack == stack, 1)) {
            stack->holder = task;
            kernel.is_slice_over = false;
            set_current_task(task);
            port_set_mask(0);
        } else {
            stack->holder = nullptr;
            ns_rtos_switch(0);
            task = kernel.current;
        }
    }
    ns_rtos_report_return();
}
