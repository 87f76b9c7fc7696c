// Blocking, timeouts, the tick, and the suspension of the scheduler.
#include "kernel.h"

NS_INLINE static inline void require_unmasked_task(UBaseType_t mask) {
    NS_REQUIRE(!(mask | kernel.suspension_depth), BLOCKING_MISUSE);
}

static void cancel_timeout(Task *task) {
    if (task->timeout_link.next)
        remove_link(&kernel.timeouts, &task->timeout_link);
    task->timeout_link.next = nullptr;
}

NS_INLINE static inline void advance_deadline(TickType_t ticks) {
    if (ticks < kernel.next_deadline - kernel.tick_count)
        kernel.next_deadline = kernel.tick_count + ticks;
}

// Tasks with one deadline wake in the order in which they blocked.
NS_INLINE static inline void start_timeout(Task *task, TickType_t timeout) {
    ns_rtos_link *next = task->timeout_link.next;
    if (!next || next != kernel.timeouts.first) {
        cancel_timeout(task);
        append_link(&kernel.timeouts, &task->timeout_link);
    }
    task->deadline = kernel.tick_count + timeout;
    advance_deadline(timeout);
}

// Moves the last waiter ahead of those of lower priority. If an interrupt handler wakes a waiter
// meanwhile, it may have chosen the wrong one, so `task` wakes too.
__attribute__((noinline)) static void sort_waiter(Task *task) {
    ns_rtos_ring *wait_queue = task->wait_queue;
    kernel.suspension_depth++;
    while (get_first_task(wait_queue) != task &&
           ((Task *)task->link.previous)->priority < task->priority) {
        ns_rtos_link *previous = task->link.previous;
        remove_link(wait_queue, &task->link);
        insert_link(&task->link, previous);
        if (wait_queue->first == previous)
            wait_queue->first = &task->link;
        ns_rtos_link *first = wait_queue->first;
        unlock_kernel(0);
        port_set_mask(PORT_MASKED);
        if (wait_queue->first != first) {
            if (task->state == TASK_BLOCKED)
                wake_task(task, nullptr);
            break;
        }
    }
    resume_scheduler(0);
}

NS_INLINE static inline void block_task(ns_rtos_ring *wait_queue, TickType_t timeout) {
    Task *task = kernel.current;
    remove_ready(task);
    task->state = TASK_BLOCKED;
    task->has_timeout = timeout != portMAX_DELAY;
    task->wake_reason = WAKE_EVENT;
    task->wait_queue = wait_queue;
    if (timeout != portMAX_DELAY)
        start_timeout(task, timeout);
    if (!wait_queue)
        return;
    bool has_waiters = wait_queue->first;
    append_link(wait_queue, &task->link);
    if (has_waiters && ((Task *)task->link.previous)->priority < task->priority)
        sort_waiter(task);
}

// The same, for the callers that need no copy of their own.
static void block_current(ns_rtos_ring *wait_queue, TickType_t timeout) {
    block_task(wait_queue, timeout);
}

// Follows block_current. Returns what is left of `timeout`.
NS_INLINE static inline TickType_t wait_for_wakeup(TickType_t timeout) {
    ns_rtos_switch(0);
    Task *task = kernel.current;
    if (NS_UNLIKELY(task->wake_reason != WAKE_EVENT)) {
        task->wake_reason = WAKE_EVENT;
        return 0;
    }
    if (timeout == portMAX_DELAY)
        return timeout;
    TickType_t remaining = task->deadline - get_tick_count();
    return remaining <= timeout ? remaining : 0;
}

// No task runs meanwhile, and interrupt handlers leave the ring of timeouts alone.
static void expire_timeouts(void) {
    kernel.next_deadline = kernel.tick_count - 1;
    for (ns_rtos_link *link = kernel.timeouts.first, *next; link; link = next) {
        next = get_next_link(&kernel.timeouts, link);
        Task *task = NS_CONTAINER(link, Task, timeout_link);
        UBaseType_t mask = lock_kernel();
        if (task->has_timeout && task->deadline == kernel.tick_count) {
            task->wake_reason = WAKE_TIMEOUT;
            wake_task(task, nullptr);
        }
        unlock_kernel(mask);
        if (task->has_timeout)
            advance_deadline(task->deadline - kernel.tick_count);
        else
            cancel_timeout(task);
    }
}

// Returns whether another task should run.
static bool advance_tick(void) {
    if (++kernel.tick_count == kernel.next_deadline)
        expire_timeouts();
    Task *task = kernel.current;
    return configUSE_PREEMPTION && (get_top_priority() > task->priority ||
                                    (configUSE_TIME_SLICING && task->link.next != &task->link));
}

BaseType_t xTaskIncrementTick(void) {
    bool should_switch = false;
    if (!kernel.is_started)
        return pdFALSE;
    if (kernel.suspension_depth)
        kernel.deferred_ticks++;
    else
        should_switch = advance_tick();
#if configUSE_TICK_HOOK
    vApplicationTickHook();
    should_switch |= configUSE_PREEMPTION && get_top_priority() > kernel.current->priority;
#endif
    return should_switch;
}

// Releases the lock to `mask` for each deferred tick. Returns whether another task should run.
static bool resume_scheduler(UBaseType_t mask) {
    if (kernel.suspension_depth > 1 || !kernel.is_started) {
        kernel.suspension_depth--;
        return false;
    }
    bool should_switch = false;
    while (kernel.deferred_ticks) {
        kernel.deferred_ticks--;
        unlock_kernel(mask);
        should_switch |= advance_tick();
        port_set_mask(PORT_MASKED);
    }
    should_switch |= kernel.has_deferred_switch ||
                     (configUSE_PREEMPTION && get_top_priority() > kernel.current->priority);
    kernel.has_deferred_switch = false;
    kernel.suspension_depth = 0;
    return should_switch;
}

// A task that pre-empts this one restores the depth, so the update need not be atomic.
void vTaskSuspendAll(void) {
    portMEMORY_BARRIER();
    kernel.suspension_depth++;
    portMEMORY_BARRIER();
}

BaseType_t xTaskResumeAll(void) {
    NS_REQUIRE(kernel.suspension_depth, "xTaskResumeAll");
    mask_until_start();
    UBaseType_t mask = lock_kernel();
    bool should_switch = resume_scheduler(mask);
    if (should_switch)
        port_request_switch();
    unlock_kernel(mask);
    return should_switch;
}

BaseType_t xTaskCatchUpTicks(TickType_t ticks) {
    vTaskSuspendAll();
    UBaseType_t mask = lock_kernel();
    kernel.deferred_ticks += ticks;
    unlock_kernel(mask);
    return xTaskResumeAll();
}

// The tick of the next deadline is deferred, so that it wakes its tasks.
void vTaskStepTick(TickType_t ticks) {
    UBaseType_t mask = lock_kernel();
    TickType_t step = configMIN(ticks, kernel.next_deadline - kernel.tick_count - 1);
    kernel.tick_count += step;
    kernel.deferred_ticks += ticks - step;
    unlock_kernel(mask);
}

// Like every query, this is a barrier even when it is inlined, as a call of a library would be.
TickType_t xTaskGetTickCount(void) {
    portMEMORY_BARRIER();
    return get_tick_count();
}

TickType_t xTaskGetTickCountFromISR(void) {
    return xTaskGetTickCount();
}

// In a critical section, the delay takes effect when the section ends.
static void block_for_delay(TickType_t ticks) {
    NS_REQUIRE(kernel.is_started && !kernel.suspension_depth && kernel.current->state == TASK_READY,
               "a delay outside a running task");
    if (ticks)
        block_current(nullptr, ticks);
}

void vTaskDelay(TickType_t ticks) {
    UBaseType_t mask = lock_kernel();
    block_for_delay(ticks);
    ns_rtos_switch(mask);
}

BaseType_t xTaskDelayUntil(TickType_t *previous_wake_time, TickType_t period) {
    configASSERT(period);
    UBaseType_t mask = lock_kernel();
    TickType_t elapsed = kernel.tick_count - *previous_wake_time;
    bool is_early = elapsed < period;
    *previous_wake_time += period;
    block_for_delay(is_early ? period - elapsed : 0);
    ns_rtos_switch(mask);
    return is_early;
}

BaseType_t xTaskAbortDelay(TaskHandle_t task) {
    UBaseType_t mask = lock_kernel();
    bool is_blocked = task->state == TASK_BLOCKED;
    if (is_blocked) {
        task->wake_reason = WAKE_ABORT;
        wake_task(task, PREEMPT);
    }
    unlock_kernel(mask);
    return is_blocked;
}

void vTaskSetTimeOutState(TimeOut_t *state) {
    *state = (TimeOut_t){.xTimeOnEntering = get_tick_count()};
}

BaseType_t xTaskCheckForTimeOut(TimeOut_t *state, TickType_t *timeout) {
    if (kernel.current->wake_reason == WAKE_ABORT) {
        kernel.current->wake_reason = WAKE_EVENT;
        return pdTRUE;
    }
    if (*timeout == portMAX_DELAY)
        return pdFALSE;
    TickType_t elapsed = get_tick_count() - state->xTimeOnEntering;
    state->xTimeOnEntering += elapsed;
    *timeout -= configMIN(elapsed, *timeout);
    return !*timeout;
}
