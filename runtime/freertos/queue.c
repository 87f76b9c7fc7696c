// Queues and queue sets. An attempt with a `timeout` above 0 may give BLOCKED.
#include "kernel.h"

// Whole words are copied without the C library, whose smallest memcpy moves single bytes.
NS_INLINE static inline void copy_item(void *to, const void *from, size_t size) {
    typedef uint32_t __attribute__((may_alias)) Word;
    if (NS_UNLIKELY(((uintptr_t)to | (uintptr_t)from | size) % sizeof(Word))) {
        __builtin_memcpy(to, from, size);
        return;
    }
    volatile Word *target = to; // or the optimizer would call memcpy
    const Word *source = from, *end = (const Word *)((const char *)from + size);
#pragma clang loop unroll(disable)
    do
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): `size` is that of the item
        *target++ = *source++;
    while (source != end);
}

NS_INLINE static inline void wake_first_waiter(ns_rtos_ring *wait_queue, BaseType_t *woken) {
    if (wait_queue->first)
        wake_task(get_first_task(wait_queue), woken);
}

// Needs the lock, and keeps it only if it returns BLOCKED.
static BaseType_t block_or_fail(ns_rtos_ring *wait_queue, TickType_t timeout, UBaseType_t mask) {
    if (!timeout) {
        unlock_kernel(mask);
        return pdFAIL;
    }
    require_unmasked_task(mask);
    block_current(wait_queue, timeout);
    return BLOCKED;
}

QueueHandle_t xQueueGenericCreateStatic(UBaseType_t length, UBaseType_t item_size, uint8_t *storage,
                                        StaticQueue_t *queue, uint8_t type) {
    configASSERT(length && queue && (storage || !item_size));
    mask_until_start();
    *queue = (StaticQueue_t){.length = length,
                             .item_size = item_size,
                             .type = type,
                             .is_mutex = type == queueQUEUE_TYPE_MUTEX ||
                                         type == queueQUEUE_TYPE_RECURSIVE_MUTEX,
                             .is_static = true};
    if (item_size) {
        queue->data.items.read = queue->data.items.write = queue->data.items.start = storage;
        queue->data.items.end = storage + length * item_size;
    }
    return queue;
}

#if configSUPPORT_DYNAMIC_ALLOCATION
QueueHandle_t xQueueGenericCreate(UBaseType_t length, UBaseType_t item_size, uint8_t type) {
    size_t bytes;
    configASSERT(length);
    if (!length || __builtin_mul_overflow(length, item_size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(StaticQueue_t), &bytes))
        return nullptr;
    QueueHandle_t queue = pvPortMalloc(bytes);
    if (queue)
        xQueueGenericCreateStatic(length, item_size, (uint8_t *)(queue + 1), queue, type)
            ->is_static = false;
    return queue;
}
#endif

BaseType_t xQueueGetStaticBuffers(QueueHandle_t queue, uint8_t **storage,
                                  StaticQueue_t **queue_buffer) {
    if (!queue->is_static)
        return pdFALSE;
    if (storage)
        *storage = queue->item_size ? queue->data.items.start : nullptr;
    *queue_buffer = queue;
    return pdTRUE;
}

void vQueueDelete([[maybe_unused]] QueueHandle_t queue) {
    vQueueUnregisterQueue(queue);
#if configSUPPORT_DYNAMIC_ALLOCATION
    if (!queue->is_static)
        vPortFree(queue);
#endif
}

BaseType_t xQueueReset(QueueHandle_t queue) {
    UBaseType_t mask = lock_kernel();
    queue->count = 0;
    if (queue->item_size)
        queue->data.items.read = queue->data.items.write;
    wake_first_waiter(&queue->senders, PREEMPT);
    unlock_kernel(mask);
    return pdPASS;
}

NS_INLINE static inline uint8_t *get_next_item(QueueHandle_t queue, uint8_t *item) {
    item += queue->item_size;
    return item == queue->data.items.end ? queue->data.items.start : item;
}

NS_INLINE static inline void store_item(QueueHandle_t queue, const void *item,
                                        BaseType_t position) {
    uint8_t *slot = queue->data.items.write;
    if (position == queueSEND_TO_FRONT) {
        slot = queue->data.items.read;
        slot = (slot == queue->data.items.start ? queue->data.items.end : slot) - queue->item_size;
        queue->data.items.read = slot;
    } else {
        queue->data.items.write = get_next_item(queue, slot);
    }
    copy_item(slot, item, queue->item_size);
}

// Counts a new item. A set's member announces it by an item in the set.
NS_INLINE static inline void publish_item(QueueHandle_t queue, BaseType_t *woken) {
    queue->count++;
#if configUSE_QUEUE_SETS
    if (NS_UNLIKELY(queue->set)) {
        QueueHandle_t member = queue;
        queue = queue->set;
        configASSERT(queue->count < queue->length);
        if (queue->count == queue->length)
            return;
        __builtin_memcpy(queue->data.items.write, &member, sizeof member);
        queue->data.items.write = get_next_item(queue, queue->data.items.write);
        queue->count++;
    }
#endif
    wake_first_waiter(&queue->receivers, woken);
}

static BaseType_t try_send(QueueHandle_t queue, const void *item, BaseType_t position,
                           TickType_t timeout, BaseType_t *woken) {
    configASSERT(queue && (position != queueOVERWRITE || queue->length == 1));
    UBaseType_t mask = lock_kernel();
    bool is_full = queue->count == queue->length;
    if (is_full && position != queueOVERWRITE)
        return block_or_fail(&queue->senders, timeout, mask);
    if (queue->item_size)
        store_item(queue, item, position);
    if (!is_full)
        publish_item(queue, woken);
    unlock_kernel(mask);
    return pdPASS;
}

BaseType_t xQueueGenericSend(QueueHandle_t queue, const void *item, TickType_t timeout,
                             BaseType_t position) {
    if (NS_UNLIKELY(!item) && queue->is_mutex)
        return xQueueSemaphoreGive(queue); // as FreeRTOS's own headers give a mutex
    BaseType_t result;
    while ((result = try_send(queue, item, position, timeout, PREEMPT)) == BLOCKED)
        timeout = wait_for_wakeup(timeout);
    return result;
}

BaseType_t xQueueGenericSendFromISR(QueueHandle_t queue, const void *item, BaseType_t *woken,
                                    BaseType_t position) {
    return try_send(queue, item, position, 0, woken);
}

static BaseType_t try_receive(QueueHandle_t queue, void *item, TickType_t timeout,
                              BaseType_t *woken) {
    configASSERT(queue);
    UBaseType_t mask = lock_kernel();
    if (!queue->count)
        return block_or_fail(&queue->receivers, timeout, mask);
    queue->count--;
    if (queue->item_size) {
        uint8_t *slot = queue->data.items.read;
        queue->data.items.read = get_next_item(queue, slot);
        copy_item(item, slot, queue->item_size);
    }
    wake_first_waiter(&queue->senders, woken);
    unlock_kernel(mask);
    return pdPASS;
}

BaseType_t xQueueReceive(QueueHandle_t queue, void *item, TickType_t timeout) {
    BaseType_t result;
    while ((result = try_receive(queue, item, timeout, PREEMPT)) == BLOCKED)
        timeout = wait_for_wakeup(timeout);
    return result;
}

BaseType_t xQueueReceiveFromISR(QueueHandle_t queue, void *item, BaseType_t *woken) {
    return try_receive(queue, item, 0, woken);
}

// The item stays, so the next waiter may have it too.
static BaseType_t try_peek(QueueHandle_t queue, void *item, TickType_t timeout, BaseType_t *woken) {
    UBaseType_t mask = lock_kernel();
    if (!queue->count)
        return block_or_fail(&queue->receivers, timeout, mask);
    if (queue->item_size)
        copy_item(item, queue->data.items.read, queue->item_size);
    if (woken)
        wake_first_waiter(&queue->receivers, woken);
    unlock_kernel(mask);
    return pdPASS;
}

BaseType_t xQueuePeek(QueueHandle_t queue, void *item, TickType_t timeout) {
    BaseType_t result;
    while ((result = try_peek(queue, item, timeout, PREEMPT)) == BLOCKED)
        timeout = wait_for_wakeup(timeout);
    return result;
}

BaseType_t xQueuePeekFromISR(QueueHandle_t queue, void *item) {
    return try_peek(queue, item, 0, nullptr);
}

UBaseType_t uxQueueMessagesWaiting(QueueHandle_t queue) {
    portMEMORY_BARRIER();
    return queue->count;
}

UBaseType_t uxQueueSpacesAvailable(QueueHandle_t queue) {
    return queue->length - uxQueueMessagesWaiting(queue);
}

UBaseType_t uxQueueGetQueueLength(QueueHandle_t queue) {
    return queue->length;
}

UBaseType_t uxQueueGetQueueItemSize(QueueHandle_t queue) {
    return queue->item_size;
}

#if configUSE_TRACE_FACILITY
uint8_t ucQueueGetQueueType(QueueHandle_t queue) {
    return queue->type;
}

UBaseType_t uxQueueGetQueueNumber(QueueHandle_t queue) {
    return queue->number;
}

void vQueueSetQueueNumber(QueueHandle_t queue, UBaseType_t number) {
    queue->number = number;
}
#endif

#if configUSE_QUEUE_SETS
// Only an empty queue can join or leave a set.
static BaseType_t move_to_set(QueueHandle_t member, QueueHandle_t old_set, QueueHandle_t new_set) {
    UBaseType_t mask = lock_kernel();
    bool can_move = member->set == old_set && !member->count;
    if (can_move)
        member->set = new_set;
    unlock_kernel(mask);
    return can_move;
}

BaseType_t xQueueAddToSet(QueueSetMemberHandle_t member, QueueSetHandle_t set) {
    return move_to_set(member, nullptr, set);
}

BaseType_t xQueueRemoveFromSet(QueueSetMemberHandle_t member, QueueSetHandle_t set) {
    return move_to_set(member, set, nullptr);
}

QueueSetMemberHandle_t xQueueSelectFromSet(QueueSetHandle_t set, TickType_t timeout) {
    QueueHandle_t member = nullptr;
    xQueueReceive(set, &member, timeout);
    return member;
}

QueueSetMemberHandle_t xQueueSelectFromSetFromISR(QueueSetHandle_t set) {
    QueueHandle_t member = nullptr;
    xQueueReceiveFromISR(set, &member, nullptr);
    return member;
}
#endif

#if configQUEUE_REGISTRY_SIZE
typedef struct {
    const char *name;
    QueueHandle_t queue;
} RegistryEntry;

static RegistryEntry registry[configQUEUE_REGISTRY_SIZE];

static RegistryEntry *find_registry_entry(QueueHandle_t queue) {
    for (unsigned i = 0; i < configQUEUE_REGISTRY_SIZE; i++)
        if (registry[i].queue == queue)
            return &registry[i];
    return nullptr;
}

void vQueueAddToRegistry(QueueHandle_t queue, const char *name) {
    RegistryEntry *entry = find_registry_entry(queue);
    if (name && (entry || (entry = find_registry_entry(nullptr))))
        *entry = (RegistryEntry){name, queue};
}

void vQueueUnregisterQueue(QueueHandle_t queue) {
    RegistryEntry *entry = find_registry_entry(queue);
    if (entry)
        *entry = (RegistryEntry){};
}

const char *pcQueueGetName(QueueHandle_t queue) {
    RegistryEntry *entry = find_registry_entry(queue);
    return entry ? entry->name : nullptr;
}
#endif
