// Task notifications.
#include "kernel.h"

NS_INLINE static inline BaseType_t notify_task(Task *task, UBaseType_t index, uint32_t value,
                                               eNotifyAction action, uint32_t *previous,
                                               BaseType_t *woken) {
    configASSERT(task && index < configTASK_NOTIFICATION_ARRAY_ENTRIES);
    UBaseType_t mask = lock_kernel();
    uint32_t *notification = &task->notifications[index];
    unsigned state = task->notification_states[index];
    bool is_rejected = action == eSetValueWithoutOverwrite && state == NOTIFICATION_PENDING;
    if (previous)
        *previous = *notification;
    if (action == eSetBits)
        *notification |= value;
    else if (action == eIncrement)
        ++*notification;
    else if (action != eNoAction && !is_rejected)
        *notification = value;
    task->notification_states[index] = NOTIFICATION_PENDING;
    if (state == NOTIFICATION_AWAITED && task->state == TASK_BLOCKED)
        ready_task(task, woken);
    unlock_after_wakeup(mask, woken);
    return !is_rejected;
}

BaseType_t xTaskGenericNotify(TaskHandle_t task, UBaseType_t index, uint32_t value,
                              eNotifyAction action, uint32_t *previous) {
    return notify_task(task, index, value, action, previous, PREEMPT);
}

BaseType_t xTaskGenericNotifyFromISR(TaskHandle_t task, UBaseType_t index, uint32_t value,
                                     eNotifyAction action, uint32_t *previous, BaseType_t *woken) {
    return notify_task(task, index, value, action, previous, woken);
}

void vTaskGenericNotifyGiveFromISR(TaskHandle_t task, UBaseType_t index, BaseType_t *woken) {
    notify_task(task, index, 0, eIncrement, nullptr, woken);
}

// Needs the lock, and returns with it.
NS_INLINE static inline void wait_for_notification(UBaseType_t index, TickType_t timeout,
                                                   UBaseType_t mask) {
    require_unmasked_task(mask);
    kernel.current->notification_states[index] = NOTIFICATION_AWAITED;
    block_task(nullptr, timeout);
    ns_rtos_switch(0);
    port_set_mask(PORT_MASKED);
}

uint32_t ulTaskGenericNotifyTake(UBaseType_t index, BaseType_t clears, TickType_t timeout) {
    configASSERT(index < configTASK_NOTIFICATION_ARRAY_ENTRIES);
    UBaseType_t mask = lock_kernel();
    if (!kernel.current->notifications[index] && timeout)
        wait_for_notification(index, timeout, mask);
    Task *task = kernel.current;
    uint32_t value = task->notifications[index];
    task->notifications[index] = clears || !value ? 0 : value - 1;
    task->notification_states[index] = NOTIFICATION_NONE;
    port_set_mask(mask);
    return value;
}

BaseType_t xTaskGenericNotifyWait(UBaseType_t index, uint32_t entry_mask, uint32_t exit_mask,
                                  uint32_t *value, TickType_t timeout) {
    configASSERT(index < configTASK_NOTIFICATION_ARRAY_ENTRIES);
    UBaseType_t mask = lock_kernel();
    if (kernel.current->notification_states[index] != NOTIFICATION_PENDING) {
        kernel.current->notifications[index] &= ~entry_mask;
        if (timeout)
            wait_for_notification(index, timeout, mask);
    }
    Task *task = kernel.current;
    bool is_pending = task->notification_states[index] == NOTIFICATION_PENDING;
    if (value)
        *value = task->notifications[index];
    if (is_pending)
        task->notifications[index] &= ~exit_mask;
    task->notification_states[index] = NOTIFICATION_NONE;
    port_set_mask(mask);
    return is_pending;
}

BaseType_t xTaskGenericNotifyStateClear(TaskHandle_t task, UBaseType_t index) {
    configASSERT(index < configTASK_NOTIFICATION_ARRAY_ENTRIES);
    UBaseType_t mask = lock_kernel();
    uint8_t *state = &get_task_or_current(task)->notification_states[index];
    bool is_pending = *state == NOTIFICATION_PENDING;
    if (is_pending)
        *state = NOTIFICATION_NONE;
    port_set_mask(mask);
    return is_pending;
}

uint32_t ulTaskGenericNotifyValueClear(TaskHandle_t task, UBaseType_t index, uint32_t bits) {
    configASSERT(index < configTASK_NOTIFICATION_ARRAY_ENTRIES);
    UBaseType_t mask = lock_kernel();
    uint32_t *notification = &get_task_or_current(task)->notifications[index],
             value = *notification;
    *notification = value & ~bits;
    port_set_mask(mask);
    return value;
}
