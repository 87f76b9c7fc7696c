// What the kernel's files share. They are compiled as one unit, with the project's configuration.
//
// One lock, the interrupt mask, guards the ready rings, the wait queues and every object. No code
// holds it while it iterates over tasks: a loop suspends the scheduler, and locks for each step.
// A task that is woken repeats its operation, so a more urgent task may take the item first.
#pragma once

#include <FreeRTOS.h>
#include <event_groups.h>
#include <nostack/fault.h>
#include <semphr.h>
#include <stream_buffer.h>

#define NS_INLINE __attribute__((always_inline))
#define NS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NS_REQUIRE(condition, message)                                                             \
    (NS_UNLIKELY(!(condition)) ? ns_fault(NS_FAULT_MISUSE, message) : (void)0)
#define BLOCKING_MISUSE "a wait with the scheduler or interrupts disabled"
#define NS_CONTAINER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

#ifdef __riscv
#include "riscv.h"
#else
#include "cortex_m.h"
#endif

NS_INLINE static inline UBaseType_t lock_kernel(void) {
    UBaseType_t mask = port_get_mask();
    port_set_mask(PORT_MASKED);
    return mask;
}

NS_INLINE static inline void unlock_kernel(UBaseType_t mask) {
    port_restore_mask(mask);
}

static_assert(configMAX_PRIORITIES <= 256, "--rtos=freertos supports at most 256 priorities");

typedef StaticTask_t Task;

enum {
    TASK_READY,
    TASK_BLOCKED,
    TASK_SUSPENDED,
    TASK_DELETED,
};

enum {
    WAKE_EVENT,
    WAKE_TIMEOUT,
    WAKE_ABORT,
};

// The bits of a task's `allocation_flags`.
enum {
    TASK_IS_ON_HEAP = 1, // with its stack or frame, which follows it
    STACK_IS_ON_HEAP = 2,
};

enum {
    NOTIFICATION_NONE,
    NOTIFICATION_AWAITED,
    NOTIFICATION_PENDING,
};

// The lowest bytes of a stack.
typedef struct ns_rtos_stack {
    uint32_t *saved_pointer;
    Task *holder; // nullptr if the stack is shared, and no task is running or pre-empted on it
} Stack;

typedef struct {
    ns_rtos_ring ready[configMAX_PRIORITIES];
    Task *current;
    uint32_t suspension_depth;
    uint32_t ready_bits[(configMAX_PRIORITIES + 31) / 32];
    TickType_t tick_count, next_deadline, deferred_ticks;
    ns_rtos_ring timeouts; // unordered; a task that was woken stays until its link is next used
    ns_rtos_ring deleted, all_tasks;
    Task *idle_task;
    UBaseType_t task_count, critical_depth;
#if configGENERATE_RUN_TIME_STATS
    configRUN_TIME_COUNTER_TYPE switch_time;
#endif
    bool is_started, has_deferred_switch;
    bool is_slice_over; // the current task holds a shared stack that another task needs
} Kernel;

static Kernel kernel = {.tick_count = configINITIAL_TICK_COUNT};

// The link defines this, so that a program with no shared stack has no code for one.
extern const bool ns_rtos_shares_stacks;

// Links `link` before `next`.
NS_INLINE static inline void insert_link(ns_rtos_link *link, ns_rtos_link *next) {
    ns_rtos_link *previous = next->previous;
    *link = (ns_rtos_link){next, previous};
    previous->next = next->previous = link;
}

NS_INLINE static inline void append_link(ns_rtos_ring *ring, ns_rtos_link *link) {
    if (ring->first)
        insert_link(link, ring->first);
    else
        ring->first = link->next = link->previous = link;
}

// Returns whether the ring is now empty.
NS_INLINE static inline bool remove_link(ns_rtos_ring *ring, ns_rtos_link *link) {
    ns_rtos_link *next = link->next, *previous = link->previous;
    if (next == link) {
        ring->first = nullptr;
        return true;
    }
    previous->next = next;
    next->previous = previous;
    if (ring->first == link)
        ring->first = next;
    return false;
}

// nullptr after the last link.
static inline ns_rtos_link *get_next_link(const ns_rtos_ring *ring, const ns_rtos_link *link) {
    return link->next == ring->first ? nullptr : link->next;
}

static inline Task *get_first_task(const ns_rtos_ring *ring) {
    return (Task *)ring->first;
}

static inline Task *get_task_or_current(TaskHandle_t task) {
    return task ? task : kernel.current;
}

static inline bool is_in_set([[maybe_unused]] QueueHandle_t queue) {
#if configUSE_QUEUE_SETS
    return queue->set;
#else
    return false;
#endif
}

static inline TickType_t get_tick_count(void) {
    return *(volatile TickType_t *)&kernel.tick_count;
}

#if configGENERATE_RUN_TIME_STATS
static inline configRUN_TIME_COUNTER_TYPE get_run_time(void) {
    configRUN_TIME_COUNTER_TYPE time;
#ifdef portALT_GET_RUN_TIME_COUNTER_VALUE
    portALT_GET_RUN_TIME_COUNTER_VALUE(time);
#else
    time = portGET_RUN_TIME_COUNTER_VALUE();
#endif
    return time;
}
#endif

// Until the scheduler starts, this leaves interrupts masked, on which handlers that use the API
// rely.
static inline void mask_until_start(void) {
    if (!kernel.is_started)
        port_set_mask(PORT_MASKED);
}

// Where an operation reports that it has readied a more urgent task: an interrupt handler's flag,
// nullptr to discard it, or this value to switch to that task.
#define PREEMPT ((BaseType_t *)1)

// Only a task's call can request a switch, which must then come before its next instruction.
NS_INLINE static inline void unlock_after_wakeup(UBaseType_t mask, const BaseType_t *woken) {
    if (__builtin_constant_p(woken == PREEMPT) && woken != PREEMPT)
        port_set_mask(mask);
    else
        unlock_kernel(mask);
}

// The result of an attempt that has blocked the task, and has kept the lock for ns_rtos_switch.
constexpr BaseType_t BLOCKED = -1;

// scheduler.c. These need the lock.
static void add_ready(Task *task);
static void remove_ready(Task *task);
static void detach_task(Task *task);
static void wake_task(Task *task, BaseType_t *woken);
static void ready_task(Task *task, BaseType_t *woken);
static void change_priority(Task *task, UBaseType_t priority);
static UBaseType_t get_top_priority(void);
static void preempt_if_outranked(void);
static Task *find_next_task(Task *previous);
static void set_current_task(Task *task);

// Needs the lock, and releases it once the current task runs again. A function that can reach this
// is copied for the tasks that share stacks, and the copy calls ns_rtos_suspend instead.
void ns_rtos_switch(UBaseType_t mask);
// The same with no lock, for a task that stays ready. The copy calls ns_rtos_yield_stack.
void ns_rtos_yield(void);

// wait.c. These need the lock.
static void require_unmasked_task(UBaseType_t mask);
static void block_task(ns_rtos_ring *wait_queue, TickType_t timeout);
static void block_current(ns_rtos_ring *wait_queue, TickType_t timeout);
static bool resume_scheduler(UBaseType_t mask);
static void cancel_timeout(Task *task);
static TickType_t wait_for_wakeup(TickType_t timeout);

// lifetime.c
static void free_deleted_tasks(void);
static void declare_link_support(void);

// shared_stack.c
void ns_rtos_suspend(UBaseType_t mask);
void ns_rtos_yield_stack(void);
void ns_rtos_end_slice(void);
void ns_rtos_run_shared_stack(void *);

// queue.c. These need the lock.
static void wake_first_waiter(ns_rtos_ring *wait_queue, BaseType_t *woken);
static BaseType_t block_or_fail(ns_rtos_ring *wait_queue, TickType_t timeout, UBaseType_t mask);
static void publish_item(QueueHandle_t queue, BaseType_t *woken);

// timers.c
static void create_timer_task(void);

// The port. A new context calls the negated address `entry` with `argument`.
static uint32_t *port_create_context(uint32_t *stack_top, TaskFunction_t entry, void *argument);
[[noreturn]] static void port_start_scheduler(void);

void vApplicationStackOverflowHook(TaskHandle_t task, char *name);
[[noreturn]] void ns_rtos_report_return(void);
uint32_t *ns_rtos_exchange_context(uint32_t *saved_pointer);
