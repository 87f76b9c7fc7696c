// Queues, queue sets and the registry.
#ifndef QUEUE_H
#define QUEUE_H

#include "task.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct QueueDefinition *QueueHandle_t, *QueueSetHandle_t, *QueueSetMemberHandle_t;

#define queueSEND_TO_BACK ((BaseType_t)0)
#define queueSEND_TO_FRONT ((BaseType_t)1)
#define queueOVERWRITE ((BaseType_t)2)

#define queueQUEUE_TYPE_BASE ((uint8_t)0)
#define queueQUEUE_TYPE_MUTEX ((uint8_t)1)
#define queueQUEUE_TYPE_COUNTING_SEMAPHORE ((uint8_t)2)
#define queueQUEUE_TYPE_BINARY_SEMAPHORE ((uint8_t)3)
#define queueQUEUE_TYPE_RECURSIVE_MUTEX ((uint8_t)4)
#define queueQUEUE_TYPE_SET ((uint8_t)5)

QueueHandle_t xQueueGenericCreate(UBaseType_t length, UBaseType_t item_size, uint8_t type);
QueueHandle_t xQueueGenericCreateStatic(UBaseType_t length, UBaseType_t item_size, uint8_t *storage,
                                        StaticQueue_t *queue, uint8_t type);
BaseType_t xQueueGetStaticBuffers(QueueHandle_t queue, uint8_t **storage,
                                  StaticQueue_t **queue_buffer);
void vQueueDelete(QueueHandle_t queue);
BaseType_t xQueueReset(QueueHandle_t queue);
#define xQueueCreate(length, item_size) xQueueGenericCreate(length, item_size, queueQUEUE_TYPE_BASE)
#define xQueueCreateStatic(length, item_size, storage, queue)                                      \
    xQueueGenericCreateStatic(length, item_size, storage, queue, queueQUEUE_TYPE_BASE)

BaseType_t xQueueGenericSend(QueueHandle_t queue, const void *item, TickType_t timeout,
                             BaseType_t position);
BaseType_t xQueueGenericSendFromISR(QueueHandle_t queue, const void *item, BaseType_t *woken,
                                    BaseType_t position);
#define xQueueSend(queue, item, timeout) xQueueSendToBack(queue, item, timeout)
#define xQueueSendToBack(queue, item, timeout)                                                     \
    xQueueGenericSend(queue, item, timeout, queueSEND_TO_BACK)
#define xQueueSendToFront(queue, item, timeout)                                                    \
    xQueueGenericSend(queue, item, timeout, queueSEND_TO_FRONT)
#define xQueueOverwrite(queue, item) xQueueGenericSend(queue, item, 0, queueOVERWRITE)
#define xQueueSendFromISR(queue, item, woken) xQueueSendToBackFromISR(queue, item, woken)
#define xQueueSendToBackFromISR(queue, item, woken)                                                \
    xQueueGenericSendFromISR(queue, item, woken, queueSEND_TO_BACK)
#define xQueueSendToFrontFromISR(queue, item, woken)                                               \
    xQueueGenericSendFromISR(queue, item, woken, queueSEND_TO_FRONT)
#define xQueueOverwriteFromISR(queue, item, woken)                                                 \
    xQueueGenericSendFromISR(queue, item, woken, queueOVERWRITE)

BaseType_t xQueueReceive(QueueHandle_t queue, void *item, TickType_t timeout);
BaseType_t xQueueReceiveFromISR(QueueHandle_t queue, void *item, BaseType_t *woken);
BaseType_t xQueuePeek(QueueHandle_t queue, void *item, TickType_t timeout);
BaseType_t xQueuePeekFromISR(QueueHandle_t queue, void *item);

UBaseType_t uxQueueMessagesWaiting(QueueHandle_t queue);
UBaseType_t uxQueueSpacesAvailable(QueueHandle_t queue);
UBaseType_t uxQueueGetQueueLength(QueueHandle_t queue);
UBaseType_t uxQueueGetQueueItemSize(QueueHandle_t queue);
#define uxQueueMessagesWaitingFromISR uxQueueMessagesWaiting
#define xQueueIsQueueEmptyFromISR(queue) ((BaseType_t)(uxQueueMessagesWaiting(queue) == 0))
#define xQueueIsQueueFullFromISR(queue) ((BaseType_t)(uxQueueSpacesAvailable(queue) == 0))
uint8_t ucQueueGetQueueType(QueueHandle_t queue);
UBaseType_t uxQueueGetQueueNumber(QueueHandle_t queue);
void vQueueSetQueueNumber(QueueHandle_t queue, UBaseType_t number);

#define xQueueCreateSet(length)                                                                    \
    xQueueGenericCreate(length, sizeof(QueueHandle_t), queueQUEUE_TYPE_SET)
#define xQueueCreateSetStatic(length, storage, queue)                                              \
    xQueueGenericCreateStatic(length, sizeof(QueueHandle_t), storage, queue, queueQUEUE_TYPE_SET)
BaseType_t xQueueAddToSet(QueueSetMemberHandle_t member, QueueSetHandle_t set);
BaseType_t xQueueRemoveFromSet(QueueSetMemberHandle_t member, QueueSetHandle_t set);
QueueSetMemberHandle_t xQueueSelectFromSet(QueueSetHandle_t set, TickType_t timeout);
QueueSetMemberHandle_t xQueueSelectFromSetFromISR(QueueSetHandle_t set);

#if configQUEUE_REGISTRY_SIZE
void vQueueAddToRegistry(QueueHandle_t queue, const char *name);
void vQueueUnregisterQueue(QueueHandle_t queue);
const char *pcQueueGetName(QueueHandle_t queue);
#else
#define vQueueAddToRegistry(queue, name) ((void)0)
#define vQueueUnregisterQueue(queue) ((void)0)
#endif

#ifdef __cplusplus
}
#endif

#endif
