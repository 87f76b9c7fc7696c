// Semaphores, and mutexes with FreeRTOS's priority inheritance: it is not transitive, and lasts
// until the holder has given all its mutexes.
#include "kernel.h"

static QueueHandle_t set_initial_count(QueueHandle_t semaphore, UBaseType_t count) {
    if (semaphore)
        semaphore->count = count;
    return semaphore;
}

QueueHandle_t xQueueCreateMutexStatic(uint8_t type, StaticQueue_t *mutex) {
    return set_initial_count(xQueueGenericCreateStatic(1, 0, nullptr, mutex, type), 1);
}

QueueHandle_t xQueueCreateCountingSemaphoreStatic(UBaseType_t limit, UBaseType_t count,
                                                  StaticQueue_t *semaphore) {
    configASSERT(count <= limit);
    return count > limit
               ? nullptr
               : set_initial_count(xQueueGenericCreateStatic(limit, 0, nullptr, semaphore,
                                                             queueQUEUE_TYPE_COUNTING_SEMAPHORE),
                                   count);
}

#if configSUPPORT_DYNAMIC_ALLOCATION
QueueHandle_t xQueueCreateMutex(uint8_t type) {
    return set_initial_count(xQueueGenericCreate(1, 0, type), 1);
}

QueueHandle_t xQueueCreateCountingSemaphore(UBaseType_t limit, UBaseType_t count) {
    configASSERT(count <= limit);
    return count > limit
               ? nullptr
               : set_initial_count(
                     xQueueGenericCreate(limit, 0, queueQUEUE_TYPE_COUNTING_SEMAPHORE), count);
}
#endif

// After a timeout, a holder of no other mutex keeps only the priority of the first waiter.
static void update_inheritance(QueueHandle_t mutex, bool is_waiting) {
    Task *holder = mutex->data.mutex.holder,
         *waiter = is_waiting ? kernel.current : get_first_task(&mutex->receivers);
    UBaseType_t priority = configMAX(holder->base_priority, waiter ? waiter->priority : 0);
    if (is_waiting ? priority > holder->priority
                   : priority < holder->priority && holder->mutex_count == 1)
        change_priority(holder, priority);
}

// Needs the lock, and releases it.
NS_INLINE static inline void take_available(QueueHandle_t semaphore, UBaseType_t mask) {
    semaphore->count--;
    Task *task = kernel.current;
    if (semaphore->is_mutex && task) {
        semaphore->data.mutex.holder = task;
        task->mutex_count++;
    }
    port_set_mask(mask);
}

// Needs the lock, and keeps it only if it returns BLOCKED.
__attribute__((noinline)) static BaseType_t try_take(QueueHandle_t semaphore, TickType_t timeout,
                                                     UBaseType_t mask) {
    if (semaphore->count) {
        take_available(semaphore, mask);
        return pdPASS;
    }
    if (semaphore->data.mutex.holder)
        update_inheritance(semaphore, timeout);
    return block_or_fail(&semaphore->receivers, timeout, mask);
}

__attribute__((noinline)) static BaseType_t
wait_for_semaphore(QueueHandle_t semaphore, TickType_t timeout, UBaseType_t mask) {
    BaseType_t result;
    for (; (result = try_take(semaphore, timeout, mask)) == BLOCKED; mask = lock_kernel())
        timeout = wait_for_wakeup(timeout);
    return result;
}

BaseType_t xQueueSemaphoreTake(QueueHandle_t semaphore, TickType_t timeout) {
    configASSERT(semaphore && !semaphore->item_size);
    UBaseType_t mask = lock_kernel();
    if (__builtin_expect(semaphore->count != 0, 1)) {
        take_available(semaphore, mask);
        return pdPASS;
    }
    if (timeout)
        return wait_for_semaphore(semaphore, timeout, mask);
    port_set_mask(mask);
    return pdFAIL;
}

static void end_inheritance(Task *holder) {
    change_priority(holder, holder->base_priority);
    if (configUSE_PREEMPTION)
        port_request_switch();
}

// Needs the lock, and releases it.
__attribute__((noinline)) static void finish_contended_give(QueueHandle_t semaphore, Task *holder,
                                                            BaseType_t *woken, UBaseType_t mask) {
    if (holder && !holder->mutex_count && holder->priority != holder->base_priority)
        end_inheritance(holder);
    publish_item(semaphore, woken);
    unlock_kernel(mask);
}

NS_INLINE static inline BaseType_t give_semaphore(QueueHandle_t semaphore, BaseType_t *woken) {
    configASSERT(semaphore && !semaphore->item_size);
    UBaseType_t mask = lock_kernel();
    Task *holder = semaphore->data.mutex.holder;
    if (holder) {
        configASSERT(woken == PREEMPT && (holder == kernel.current || !kernel.is_started));
        semaphore->data.mutex.holder = nullptr;
        holder->mutex_count--;
    } else if (semaphore->count == semaphore->length) {
        port_set_mask(mask);
        return pdFAIL;
    }
    if (NS_UNLIKELY((holder && holder->priority != holder->base_priority) ||
                    semaphore->receivers.first || is_in_set(semaphore))) {
        finish_contended_give(semaphore, holder, woken, mask);
    } else {
        semaphore->count++;
        port_set_mask(mask);
    }
    return pdPASS;
}

BaseType_t xQueueSemaphoreGive(QueueHandle_t semaphore) {
    return give_semaphore(semaphore, PREEMPT);
}

BaseType_t xQueueGiveFromISR(QueueHandle_t semaphore, BaseType_t *woken) {
    return give_semaphore(semaphore, woken);
}

// `depth` counts the takes after the first. Before any task exists, a mutex has no holder.
static bool is_held_by_current(QueueHandle_t mutex) {
    return !mutex->count && (mutex->data.mutex.holder == kernel.current || !kernel.is_started);
}

BaseType_t xQueueTakeMutexRecursive(QueueHandle_t mutex, TickType_t timeout) {
    if (!is_held_by_current(mutex))
        return xQueueSemaphoreTake(mutex, timeout);
    mutex->data.mutex.depth++;
    return pdPASS;
}

BaseType_t xQueueGiveMutexRecursive(QueueHandle_t mutex) {
    if (!is_held_by_current(mutex))
        return pdFAIL;
    if (!mutex->data.mutex.depth)
        return xQueueSemaphoreGive(mutex);
    mutex->data.mutex.depth--;
    return pdPASS;
}

TaskHandle_t xQueueGetMutexHolder(QueueHandle_t mutex) {
    portMEMORY_BARRIER();
    return mutex->is_mutex ? mutex->data.mutex.holder : nullptr;
}
