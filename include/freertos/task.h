// Tasks, the scheduler and notifications. A `timeout` is in ticks.
#ifndef INC_TASK_H
#define INC_TASK_H

#include "FreeRTOS.h"

#ifdef __cplusplus
extern "C" {
#endif

#define tskKERNEL_VERSION_NUMBER "V11.1.0"
#define tskKERNEL_VERSION_MAJOR 11
#define tskKERNEL_VERSION_MINOR 1
#define tskKERNEL_VERSION_BUILD 0
#define tskIDLE_PRIORITY ((UBaseType_t)0)
#define tskDEFAULT_INDEX_TO_NOTIFY 0

#define taskSCHEDULER_SUSPENDED ((BaseType_t)0)
#define taskSCHEDULER_NOT_STARTED ((BaseType_t)1)
#define taskSCHEDULER_RUNNING ((BaseType_t)2)

#define taskYIELD() portYIELD()
#define taskENTER_CRITICAL() portENTER_CRITICAL()
#define taskEXIT_CRITICAL() portEXIT_CRITICAL()
#define taskENTER_CRITICAL_FROM_ISR() portSET_INTERRUPT_MASK_FROM_ISR()
#define taskEXIT_CRITICAL_FROM_ISR(mask) portCLEAR_INTERRUPT_MASK_FROM_ISR(mask)
#define taskDISABLE_INTERRUPTS() portDISABLE_INTERRUPTS()
#define taskENABLE_INTERRUPTS() portENABLE_INTERRUPTS()

typedef struct tskTaskControlBlock *TaskHandle_t;
typedef BaseType_t (*TaskHookFunction_t)(void *argument);

typedef enum {
    eRunning,
    eReady,
    eBlocked,
    eSuspended,
    eDeleted,
    eInvalid
} eTaskState;
typedef enum {
    eNoAction,
    eSetBits,
    eIncrement,
    eSetValueWithOverwrite,
    eSetValueWithoutOverwrite
} eNotifyAction;
typedef enum {
    eAbortSleep,
    eStandardSleep,
    eNoTasksWaitingTimeout
} eSleepModeStatus;

typedef struct xTIME_OUT {
    BaseType_t xOverflowCount;
    TickType_t xTimeOnEntering;
} TimeOut_t;

typedef struct xTASK_STATUS {
    TaskHandle_t xHandle;
    const char *pcTaskName;
    UBaseType_t xTaskNumber;
    eTaskState eCurrentState;
    UBaseType_t uxCurrentPriority;
    UBaseType_t uxBasePriority;
    configRUN_TIME_COUNTER_TYPE ulRunTimeCounter;
    StackType_t *pxStackBase;
    configSTACK_DEPTH_TYPE usStackHighWaterMark;
} TaskStatus_t;

// `stack_depth` is used only for a task whose stack the link cannot bound.
BaseType_t xTaskCreate(TaskFunction_t function, const char *name,
                       configSTACK_DEPTH_TYPE stack_depth, void *argument, UBaseType_t priority,
                       TaskHandle_t *handle);
TaskHandle_t xTaskCreateStatic(TaskFunction_t function, const char *name,
                               configSTACK_DEPTH_TYPE stack_depth, void *argument,
                               UBaseType_t priority, StackType_t *stack_buffer, StaticTask_t *task);
BaseType_t xTaskGetStaticBuffers(TaskHandle_t task, StackType_t **stack_buffer,
                                 StaticTask_t **task_buffer);
void vTaskDelete(TaskHandle_t task);
void vTaskSuspend(TaskHandle_t task);
void vTaskResume(TaskHandle_t task);
BaseType_t xTaskResumeFromISR(TaskHandle_t task);
void vTaskPrioritySet(TaskHandle_t task, UBaseType_t priority);
UBaseType_t uxTaskPriorityGet(TaskHandle_t task);
UBaseType_t uxTaskBasePriorityGet(TaskHandle_t task);
#define uxTaskPriorityGetFromISR uxTaskPriorityGet
#define uxTaskBasePriorityGetFromISR uxTaskBasePriorityGet

void vTaskDelay(TickType_t ticks);
BaseType_t xTaskDelayUntil(TickType_t *previous_wake_time, TickType_t period);
#define vTaskDelayUntil(previous_wake_time, period)                                                \
    ((void)xTaskDelayUntil(previous_wake_time, period))
BaseType_t xTaskAbortDelay(TaskHandle_t task);
TickType_t xTaskGetTickCount(void);
TickType_t xTaskGetTickCountFromISR(void);
void vTaskSetTimeOutState(TimeOut_t *state);
BaseType_t xTaskCheckForTimeOut(TimeOut_t *state, TickType_t *timeout);
BaseType_t xTaskCatchUpTicks(TickType_t ticks);
BaseType_t xTaskIncrementTick(void);
void vTaskStepTick(TickType_t ticks);
eSleepModeStatus eTaskConfirmSleepModeStatus(void);

void vTaskStartScheduler(void);
void vTaskSuspendAll(void);
BaseType_t xTaskResumeAll(void);
BaseType_t xTaskGetSchedulerState(void);

TaskHandle_t xTaskGetCurrentTaskHandle(void);
TaskHandle_t xTaskGetIdleTaskHandle(void);
TaskHandle_t xTaskGetHandle(const char *name);
char *pcTaskGetName(TaskHandle_t task);
eTaskState eTaskGetState(TaskHandle_t task);
UBaseType_t uxTaskGetNumberOfTasks(void);
UBaseType_t uxTaskGetStackHighWaterMark(TaskHandle_t task);
configSTACK_DEPTH_TYPE uxTaskGetStackHighWaterMark2(TaskHandle_t task);
void vTaskGetInfo(TaskHandle_t task, TaskStatus_t *status, BaseType_t measures_stack,
                  eTaskState state);
UBaseType_t uxTaskGetSystemState(TaskStatus_t *statuses, UBaseType_t capacity,
                                 configRUN_TIME_COUNTER_TYPE *total_run_time);
UBaseType_t uxTaskGetTaskNumber(TaskHandle_t task);
void vTaskSetTaskNumber(TaskHandle_t task, UBaseType_t number);
void vTaskListTasks(char *buffer, size_t size);
void vTaskGetRunTimeStatistics(char *buffer, size_t size);
#define vTaskList(buffer) vTaskListTasks(buffer, configSTATS_BUFFER_MAX_LENGTH)
#define vTaskGetRunTimeStats(buffer)                                                               \
    vTaskGetRunTimeStatistics(buffer, configSTATS_BUFFER_MAX_LENGTH)
configRUN_TIME_COUNTER_TYPE ulTaskGetRunTimeCounter(TaskHandle_t task);
configRUN_TIME_COUNTER_TYPE ulTaskGetRunTimePercent(TaskHandle_t task);
#define ulTaskGetIdleRunTimeCounter() ulTaskGetRunTimeCounter(xTaskGetIdleTaskHandle())
#define ulTaskGetIdleRunTimePercent() ulTaskGetRunTimePercent(xTaskGetIdleTaskHandle())

void vTaskSetThreadLocalStoragePointer(TaskHandle_t task, BaseType_t index, void *value);
void *pvTaskGetThreadLocalStoragePointer(TaskHandle_t task, BaseType_t index);
void vTaskSetApplicationTaskTag(TaskHandle_t task, TaskHookFunction_t tag);
TaskHookFunction_t xTaskGetApplicationTaskTag(TaskHandle_t task);
#define xTaskGetApplicationTaskTagFromISR xTaskGetApplicationTaskTag
BaseType_t xTaskCallApplicationTaskHook(TaskHandle_t task, void *argument);
#if configUSE_POSIX_ERRNO
extern int FreeRTOS_errno;
#endif

BaseType_t xTaskGenericNotify(TaskHandle_t task, UBaseType_t index, uint32_t value,
                              eNotifyAction action, uint32_t *previous);
BaseType_t xTaskGenericNotifyFromISR(TaskHandle_t task, UBaseType_t index, uint32_t value,
                                     eNotifyAction action, uint32_t *previous, BaseType_t *woken);
void vTaskGenericNotifyGiveFromISR(TaskHandle_t task, UBaseType_t index, BaseType_t *woken);
BaseType_t xTaskGenericNotifyWait(UBaseType_t index, uint32_t entry_mask, uint32_t exit_mask,
                                  uint32_t *value, TickType_t timeout);
uint32_t ulTaskGenericNotifyTake(UBaseType_t index, BaseType_t clears, TickType_t timeout);
BaseType_t xTaskGenericNotifyStateClear(TaskHandle_t task, UBaseType_t index);
uint32_t ulTaskGenericNotifyValueClear(TaskHandle_t task, UBaseType_t index, uint32_t bits);

#define xTaskNotify(task, value, action) xTaskGenericNotify(task, 0, value, action, NULL)
#define xTaskNotifyIndexed(task, index, value, action)                                             \
    xTaskGenericNotify(task, index, value, action, NULL)
#define xTaskNotifyAndQuery(task, value, action, previous)                                         \
    xTaskGenericNotify(task, 0, value, action, previous)
#define xTaskNotifyAndQueryIndexed(task, index, value, action, previous)                           \
    xTaskGenericNotify(task, index, value, action, previous)
#define xTaskNotifyGive(task) xTaskGenericNotify(task, 0, 0, eIncrement, NULL)
#define xTaskNotifyGiveIndexed(task, index) xTaskGenericNotify(task, index, 0, eIncrement, NULL)
#define xTaskNotifyFromISR(task, value, action, woken)                                             \
    xTaskGenericNotifyFromISR(task, 0, value, action, NULL, woken)
#define xTaskNotifyIndexedFromISR(task, index, value, action, woken)                               \
    xTaskGenericNotifyFromISR(task, index, value, action, NULL, woken)
#define xTaskNotifyAndQueryFromISR(task, value, action, previous, woken)                           \
    xTaskGenericNotifyFromISR(task, 0, value, action, previous, woken)
#define xTaskNotifyAndQueryIndexedFromISR(task, index, value, action, previous, woken)             \
    xTaskGenericNotifyFromISR(task, index, value, action, previous, woken)
#define vTaskNotifyGiveFromISR(task, woken) vTaskGenericNotifyGiveFromISR(task, 0, woken)
#define vTaskNotifyGiveIndexedFromISR(task, index, woken)                                          \
    vTaskGenericNotifyGiveFromISR(task, index, woken)
#define xTaskNotifyWait(entry_mask, exit_mask, value, timeout)                                     \
    xTaskGenericNotifyWait(0, entry_mask, exit_mask, value, timeout)
#define xTaskNotifyWaitIndexed(index, entry_mask, exit_mask, value, timeout)                       \
    xTaskGenericNotifyWait(index, entry_mask, exit_mask, value, timeout)
#define ulTaskNotifyTake(clears, timeout) ulTaskGenericNotifyTake(0, clears, timeout)
#define ulTaskNotifyTakeIndexed(index, clears, timeout)                                            \
    ulTaskGenericNotifyTake(index, clears, timeout)
#define xTaskNotifyStateClear(task) xTaskGenericNotifyStateClear(task, 0)
#define xTaskNotifyStateClearIndexed(task, index) xTaskGenericNotifyStateClear(task, index)
#define ulTaskNotifyValueClear(task, bits) ulTaskGenericNotifyValueClear(task, 0, bits)
#define ulTaskNotifyValueClearIndexed(task, index, bits)                                           \
    ulTaskGenericNotifyValueClear(task, index, bits)

#if configUSE_IDLE_HOOK
void vApplicationIdleHook(void);
#endif
#if configUSE_TICK_HOOK
void vApplicationTickHook(void);
#endif
// C projects for FreeRTOS 10 declare `name` as signed.
#if configCHECK_FOR_STACK_OVERFLOW && defined __cplusplus
void vApplicationStackOverflowHook(TaskHandle_t task, char *name);
#endif

#ifdef __cplusplus
}
#endif

#endif
