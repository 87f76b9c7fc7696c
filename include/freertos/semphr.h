// Semaphores and mutexes, which are queues whose items have no bytes.
#ifndef SEMAPHORE_H
#define SEMAPHORE_H

#include "queue.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef QueueHandle_t SemaphoreHandle_t;

QueueHandle_t xQueueCreateMutex(uint8_t type);
QueueHandle_t xQueueCreateMutexStatic(uint8_t type, StaticQueue_t *mutex);
QueueHandle_t xQueueCreateCountingSemaphore(UBaseType_t limit, UBaseType_t count);
QueueHandle_t xQueueCreateCountingSemaphoreStatic(UBaseType_t limit, UBaseType_t count,
                                                  StaticQueue_t *semaphore);
BaseType_t xQueueSemaphoreTake(QueueHandle_t semaphore, TickType_t timeout);
BaseType_t xQueueSemaphoreGive(QueueHandle_t semaphore);
BaseType_t xQueueGiveFromISR(QueueHandle_t semaphore, BaseType_t *woken);
BaseType_t xQueueTakeMutexRecursive(QueueHandle_t mutex, TickType_t timeout);
BaseType_t xQueueGiveMutexRecursive(QueueHandle_t mutex);
TaskHandle_t xQueueGetMutexHolder(QueueHandle_t mutex);

#define vSemaphoreCreateBinary(semaphore) ((void)((semaphore) = xSemaphoreCreateCounting(1, 1)))
#define xSemaphoreCreateBinary() xQueueGenericCreate(1, 0, queueQUEUE_TYPE_BINARY_SEMAPHORE)
#define xSemaphoreCreateBinaryStatic(semaphore)                                                    \
    xQueueGenericCreateStatic(1, 0, NULL, semaphore, queueQUEUE_TYPE_BINARY_SEMAPHORE)
#define xSemaphoreCreateCounting(limit, count) xQueueCreateCountingSemaphore(limit, count)
#define xSemaphoreCreateCountingStatic(limit, count, semaphore)                                    \
    xQueueCreateCountingSemaphoreStatic(limit, count, semaphore)
#define xSemaphoreCreateMutex() xQueueCreateMutex(queueQUEUE_TYPE_MUTEX)
#define xSemaphoreCreateMutexStatic(mutex) xQueueCreateMutexStatic(queueQUEUE_TYPE_MUTEX, mutex)
#define xSemaphoreCreateRecursiveMutex() xQueueCreateMutex(queueQUEUE_TYPE_RECURSIVE_MUTEX)
#define xSemaphoreCreateRecursiveMutexStatic(mutex)                                                \
    xQueueCreateMutexStatic(queueQUEUE_TYPE_RECURSIVE_MUTEX, mutex)
#define xSemaphoreGetStaticBuffer(semaphore, buffer) xQueueGetStaticBuffers(semaphore, NULL, buffer)
#define vSemaphoreDelete(semaphore) vQueueDelete(semaphore)

#define xSemaphoreTake(semaphore, timeout) xQueueSemaphoreTake(semaphore, timeout)
#define xSemaphoreGive(semaphore) xQueueSemaphoreGive(semaphore)
#define xSemaphoreTakeRecursive(mutex, timeout) xQueueTakeMutexRecursive(mutex, timeout)
#define xSemaphoreGiveRecursive(mutex) xQueueGiveMutexRecursive(mutex)
#define xSemaphoreTakeFromISR(semaphore, woken) xQueueReceiveFromISR(semaphore, NULL, woken)
#define xSemaphoreGiveFromISR(semaphore, woken) xQueueGiveFromISR(semaphore, woken)

#define xSemaphoreGetMutexHolder(mutex) xQueueGetMutexHolder(mutex)
#define xSemaphoreGetMutexHolderFromISR(mutex) xQueueGetMutexHolder(mutex)
#define uxSemaphoreGetCount(semaphore) uxQueueMessagesWaiting(semaphore)
#define uxSemaphoreGetCountFromISR(semaphore) uxQueueMessagesWaiting(semaphore)

#ifdef __cplusplus
}
#endif

#endif
