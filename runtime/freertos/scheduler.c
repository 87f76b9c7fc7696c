// The ready rings, the choice of the next task, critical sections and the scheduler's start.
#include "kernel.h"

#if defined traceTASK_SWITCHED_IN || defined traceTASK_SWITCHED_OUT || defined traceTASK_CREATE || \
    defined traceTASK_INCREMENT_TICK || defined traceQUEUE_SEND
#warning "--rtos=freertos does not call the trace macros, such as traceTASK_SWITCHED_IN"
#endif

#ifndef configIDLE_TASK_NAME
#define configIDLE_TASK_NAME "IDLE"
#endif

#if configUSE_POSIX_ERRNO
int FreeRTOS_errno;
#endif

static uint32_t *get_ready_word(UBaseType_t priority) {
    return &kernel.ready_bits[configMAX_PRIORITIES > 32 ? priority / 32 : 0];
}

static uint32_t get_ready_bit(UBaseType_t priority) {
    return 1U << (configMAX_PRIORITIES > 32 ? priority % 32 : priority);
}

NS_INLINE static inline void add_ready(Task *task) {
    UBaseType_t priority = task->priority;
    *get_ready_word(priority) |= get_ready_bit(priority);
    append_link(&kernel.ready[priority], &task->link);
    task->state = TASK_READY;
}

NS_INLINE static inline void remove_ready(Task *task) {
    UBaseType_t priority = task->priority;
    if (remove_link(&kernel.ready[priority], &task->link))
        *get_ready_word(priority) &= ~get_ready_bit(priority);
}

// The idle task is always ready.
NS_INLINE static inline UBaseType_t get_top_priority(void) {
    unsigned index = (configMAX_PRIORITIES - 1) / 32;
    while (index && !kernel.ready_bits[index])
        index--;
    return 32 * index + 31 - __builtin_clz(kernel.ready_bits[index]);
}

static void detach_task(Task *task) {
    if (task->state == TASK_READY)
        remove_ready(task);
    else if (task->state == TASK_BLOCKED && task->wait_queue)
        remove_link(task->wait_queue, &task->link);
    task->has_timeout = false;
}

// `task` must be blocked or suspended, and in no wait queue.
NS_INLINE static inline void ready_task(Task *task, BaseType_t *woken) {
    add_ready(task);
    task->has_timeout = false;
    if (!woken || task->priority <= kernel.current->priority)
        return;
    if (woken != PREEMPT)
        *woken = pdTRUE;
    else if (configUSE_PREEMPTION && kernel.is_started)
        port_request_switch();
}

static void wake_task(Task *task, BaseType_t *woken) {
    if (task->wait_queue)
        remove_link(task->wait_queue, &task->link);
    ready_task(task, woken);
}

// A waiting task keeps its position in its wait queue.
static void change_priority(Task *task, UBaseType_t priority) {
    bool is_ready = task->state == TASK_READY;
    if (is_ready)
        remove_ready(task);
    task->priority = priority;
    if (is_ready)
        add_ready(task);
}

static void preempt_if_outranked(void) {
    if (configUSE_PREEMPTION && kernel.is_started && get_top_priority() > kernel.current->priority)
        port_request_switch();
}

NS_INLINE static inline void exchange_task_state([[maybe_unused]] Task *previous,
                                                 [[maybe_unused]] Task *next) {
#if configGENERATE_RUN_TIME_STATS
    configRUN_TIME_COUNTER_TYPE now = get_run_time();
    previous->run_time += now - kernel.switch_time;
    kernel.switch_time = now;
#endif
#if configUSE_POSIX_ERRNO
    previous->error_number = FreeRTOS_errno;
    FreeRTOS_errno = next->error_number;
#endif
#if configUSE_NEWLIB_REENTRANT
    _impure_ptr = &next->library_state;
#endif
}

// A task that is still ready goes behind the others of its priority.
NS_INLINE static inline Task *find_next_task(Task *previous) {
    ns_rtos_ring *ring = &kernel.ready[previous->priority];
    if (get_first_task(ring) == previous)
        ring->first = previous->link.next;
    return get_first_task(&kernel.ready[get_top_priority()]);
}

NS_INLINE static inline void set_current_task(Task *task) {
    exchange_task_state(kernel.current, task);
    kernel.current = task;
}

// If another task holds the stack of the next one, it has the same priority, and runs until its
// next suspension point.
__attribute__((used)) uint32_t *ns_rtos_exchange_context(uint32_t *saved_pointer) {
    Task *task = kernel.current;
    Stack *stack = task->stack;
#if configCHECK_FOR_STACK_OVERFLOW
    if (saved_pointer < (uint32_t *)(stack + 1) || (!task->frame && stack->holder != task))
        vApplicationStackOverflowHook(task, task->name);
#endif
    stack->saved_pointer = saved_pointer;
    if (NS_UNLIKELY(kernel.suspension_depth)) {
        kernel.has_deferred_switch = true;
        return saved_pointer;
    }
    port_set_mask(PORT_MASKED);
    task = find_next_task(task);
    stack = task->stack;
    if (ns_rtos_shares_stacks) {
        Task *holder = stack->holder;
        kernel.is_slice_over = false;
        if (!holder) {
            stack->holder = task;
        } else if (NS_UNLIKELY(holder != task)) {
            kernel.is_slice_over = true;
            task = holder;
        }
    }
    set_current_task(task);
    port_unmask_after_switch();
    return stack->saved_pointer;
}

void ns_rtos_switch(UBaseType_t mask) {
    port_request_switch();
    unlock_kernel(mask);
}

void ns_rtos_yield(void) {
    port_yield();
}

NS_INLINE void vPortYield(void) {
    ns_rtos_yield();
}

NS_INLINE void ns_rtos_request_switch(void) {
    port_request_switch();
}

NS_INLINE UBaseType_t ns_rtos_lock(void) {
    return lock_kernel();
}

NS_INLINE void ns_rtos_unlock(UBaseType_t mask) {
    unlock_kernel(mask);
}

NS_INLINE void ns_rtos_disable_interrupts(void) {
    port_set_mask(PORT_MASKED);
}

NS_INLINE void ns_rtos_enable_interrupts(void) {
    unlock_kernel(0);
}

void vPortEnterCritical(void) {
    port_set_mask(PORT_MASKED);
    kernel.critical_depth++;
}

void vPortExitCritical(void) {
    NS_REQUIRE(kernel.critical_depth, "taskEXIT_CRITICAL");
    if (!--kernel.critical_depth && kernel.is_started)
        unlock_kernel(0);
}

BaseType_t xTaskGetSchedulerState(void) {
    portMEMORY_BARRIER();
    return !kernel.is_started        ? taskSCHEDULER_NOT_STARTED
           : kernel.suspension_depth ? taskSCHEDULER_SUSPENDED
                                     : taskSCHEDULER_RUNNING;
}

// 0 if another task is ready.
static TickType_t get_idle_ticks(void) {
    ns_rtos_link *idle_link = &kernel.idle_task->link;
    return get_top_priority() || idle_link->next != idle_link
               ? 0
               : kernel.next_deadline - kernel.tick_count;
}

eSleepModeStatus eTaskConfirmSleepModeStatus(void) {
    return !get_idle_ticks() || kernel.deferred_ticks || kernel.has_deferred_switch ? eAbortSleep
           : kernel.timeouts.first ? eStandardSleep
                                   : eNoTasksWaitingTimeout;
}

static void run_idle_task(void *) {
    for (;;) {
        free_deleted_tasks();
        ns_rtos_link *link = &kernel.idle_task->link;
        if (!configUSE_PREEMPTION ||
            (configIDLE_SHOULD_YIELD && *(ns_rtos_link *volatile *)&link->next != link))
            port_yield();
#if configUSE_IDLE_HOOK
        vApplicationIdleHook();
#endif
#if configUSE_TICKLESS_IDLE
        vTaskSuspendAll();
        TickType_t idle_ticks = get_idle_ticks();
#ifdef configPRE_SUPPRESS_TICKS_AND_SLEEP_PROCESSING
        configPRE_SUPPRESS_TICKS_AND_SLEEP_PROCESSING(idle_ticks);
#endif
        if (idle_ticks >= configEXPECTED_IDLE_TIME_BEFORE_SLEEP) {
            portSUPPRESS_TICKS_AND_SLEEP(idle_ticks);
        }
        xTaskResumeAll();
#endif
        portMEMORY_BARRIER();
    }
}

TaskHandle_t xTaskGetIdleTaskHandle(void) {
    return kernel.idle_task;
}

void vTaskStartScheduler(void) {
    static Task idle_task;
    static StackType_t idle_stack[configMINIMAL_STACK_SIZE];
    declare_link_support();
    port_set_mask(PORT_MASKED);
    kernel.idle_task =
        xTaskCreateStatic(run_idle_task, configIDLE_TASK_NAME, configMINIMAL_STACK_SIZE, nullptr,
                          tskIDLE_PRIORITY, idle_stack, &idle_task);
#if configUSE_TIMERS
    create_timer_task();
#endif
#if configGENERATE_RUN_TIME_STATS
    portCONFIGURE_TIMER_FOR_RUN_TIME_STATS();
#endif
    // As in FreeRTOS, the newest of the most urgent tasks runs first.
    ns_rtos_ring *ring = &kernel.ready[get_top_priority()];
    ring->first = ring->first->previous;
    kernel.current = kernel.idle_task;
    kernel.next_deadline = kernel.tick_count - 1;
    kernel.critical_depth = 0;
    kernel.is_started = true;
    port_start_scheduler();
}
