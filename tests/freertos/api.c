// Checks each call of the API against its documented behaviour. FreeRTOS's own kernel passes too.
#define HAS_INTERRUPT
#include "support.h"

enum {
    LOW = 1,
    MAIN = 3,
    HIGH = 40
};

#define COUNT_TICKS(statement)                                                                     \
    ({                                                                                             \
        TickType_t start = xTaskGetTickCount();                                                    \
        statement;                                                                                 \
        xTaskGetTickCount() - start;                                                               \
    })

extern int FreeRTOS_errno;

static TaskHandle_t main_task, helper;
static QueueHandle_t queue;
static SemaphoreHandle_t mutex;
static EventGroupHandle_t group;
static StreamBufferHandle_t stream;
static volatile uint32_t result, step, tick_hook_count, idle_hook_count, failed_allocation_count;
static void (*volatile interrupt_action)(BaseType_t *woken);

void vApplicationTickHook(void) {
    tick_hook_count++;
}

void vApplicationIdleHook(void) {
    idle_hook_count++;
}

void vApplicationMallocFailedHook(void) {
    failed_allocation_count++;
}

void IRQ0_Handler(void) {
    BaseType_t woken = pdFALSE;
    CHECK(xPortIsInsideInterrupt());
    interrupt_action(&woken);
    portYIELD_FROM_ISR(woken);
}

static void run_in_interrupt(void (*action)(BaseType_t *)) {
    interrupt_action = action;
    pend_interrupt(0);
}

// The function is a variable here, so the link must find all that it can be.
static void start_helper(TaskFunction_t function, UBaseType_t priority) {
    result = step = 0;
    CHECK(xTaskCreate(function, "helper", STACK_WORDS, NULL, priority, &helper) == pdPASS);
}

static void count_forever(void *unused) {
    for (;;)
        result++;
}

static void suspend_repeatedly(void *unused) {
    for (;; step++)
        vTaskSuspend(NULL);
}

static void resume_from_interrupt(BaseType_t *woken) {
    *woken = xTaskResumeFromISR(helper);
    CHECK(*woken && uxTaskPriorityGetFromISR(helper) == HIGH &&
          uxTaskBasePriorityGetFromISR(helper) == HIGH);
}

static void delay_then_delete(void *unused) {
    result = COUNT_TICKS(vTaskDelay(50));
    vTaskDelete(NULL);
}

static void test_task_control(void) {
    start_helper(count_forever, LOW);
    CHECK(!result && eTaskGetState(helper) == eReady && eTaskGetState(main_task) == eRunning);
    CHECK(COUNT_TICKS(vTaskDelay(2)) == 2 && result);
    vTaskSuspend(helper);
    result = 0;
    vTaskDelay(1);
    CHECK(!result && eTaskGetState(helper) == eSuspended);
    vTaskResume(helper);
    vTaskPrioritySet(helper, MAIN);
    while (!result) // ends by time slicing
        continue;
    vTaskDelete(helper);

    start_helper(suspend_repeatedly, HIGH);
    vTaskResume(helper);
    CHECK(step == 1);
    run_in_interrupt(resume_from_interrupt);
    CHECK(step == 2);
    vTaskSuspendAll();
    vTaskResume(helper);
    CHECK(step == 2 && xTaskGetSchedulerState() == taskSCHEDULER_SUSPENDED);
    CHECK(xTaskResumeAll() && step == 3 && xTaskGetSchedulerState() == taskSCHEDULER_RUNNING);
    taskENTER_CRITICAL();
    taskENTER_CRITICAL();
    vTaskResume(helper);
    taskEXIT_CRITICAL();
    CHECK(step == 3);
    taskEXIT_CRITICAL();
    CHECK(step == 4);
    vTaskPrioritySet(NULL, HIGH + 1);
    vTaskResume(helper);
    CHECK(step == 4 && uxTaskPriorityGet(NULL) == HIGH + 1);
    vTaskPrioritySet(NULL, MAIN);
    CHECK(step == 5);
    vTaskDelete(helper);
}

static void test_time(void) {
    start_helper(delay_then_delete, HIGH);
    vTaskDelay(3);
    CHECK(eTaskGetState(helper) == eBlocked && xTaskAbortDelay(helper) && result == 3);
    CHECK(eTaskGetState(helper) == eDeleted && !xTaskAbortDelay(main_task));
    TickType_t time = xTaskGetTickCount();
    vTaskDelay(2);
    CHECK(COUNT_TICKS(CHECK(xTaskDelayUntil(&time, 20))) == 18 && time == xTaskGetTickCount());
    vTaskDelay(3);
    CHECK(!xTaskDelayUntil(&time, 2) && idle_hook_count);
    CHECK(tick_hook_count == xTaskGetTickCount() - configINITIAL_TICK_COUNT);

    TimeOut_t state;
    TickType_t timeout = 5;
    vTaskSetTimeOutState(&state);
    vTaskDelay(2);
    CHECK(!xTaskCheckForTimeOut(&state, &timeout) && timeout == 3);
    vTaskDelay(3);
    CHECK(xTaskCheckForTimeOut(&state, &timeout) && !timeout);

    start_helper(delay_then_delete, HIGH);
    CHECK(xTaskCatchUpTicks(60) && result == 60);
    time = xTaskGetTickCount();
    vTaskSuspendAll();
    for (uint32_t count = tick_hook_count; tick_hook_count != count + 2;)
        CHECK(xTaskGetTickCount() == time);
    xTaskResumeAll();
    CHECK(xTaskGetTickCount() == time + 2 && pdTICKS_TO_MS(pdMS_TO_TICKS(50)) == 50);
}

static BaseType_t return_argument(void *argument) {
    return (BaseType_t)argument;
}

static void set_errno(void *unused) {
    for (FreeRTOS_errno = 7;; vTaskSuspend(NULL))
        result = FreeRTOS_errno;
}

static void test_task_queries(void) {
    static StaticTask_t task, *found_task;
    static StackType_t stack[STACK_WORDS], *found_stack;
    FreeRTOS_errno = 3;
    helper = xTaskCreateStatic(set_errno, "too long a name", STACK_WORDS, NULL, HIGH, stack, &task);
    CHECK(result == 7 && FreeRTOS_errno == 3 && xTaskGetCurrentTaskHandle() == main_task);
    CHECK(xTaskGetStaticBuffers(helper, &found_stack, &found_task) && found_task == &task &&
          found_stack == stack);
    CHECK(!xTaskGetStaticBuffers(main_task, &found_stack, &found_task));
    CHECK(!strcmp(pcTaskGetName(helper), "too lon") && xTaskGetHandle("too lon") == helper &&
          !xTaskGetHandle("none"));
    CHECK(xTaskGetHandle("IDLE") == xTaskGetIdleTaskHandle() &&
          xTaskGetHandle("Tmr Svc") == xTimerGetTimerDaemonTaskHandle());
    vTaskSetThreadLocalStoragePointer(helper, 1, &task);
    CHECK(pvTaskGetThreadLocalStoragePointer(helper, 1) == &task &&
          !pvTaskGetThreadLocalStoragePointer(NULL, 1));
    vTaskSetApplicationTaskTag(helper, return_argument);
    CHECK(xTaskGetApplicationTaskTag(helper) == return_argument &&
          xTaskCallApplicationTaskHook(helper, (void *)9) == 9 &&
          !xTaskCallApplicationTaskHook(NULL, (void *)9));
    vTaskSetTaskNumber(helper, 11);
    CHECK(uxTaskGetTaskNumber(helper) == 11 && uxTaskGetStackHighWaterMark(helper) > 100 &&
          uxTaskGetStackHighWaterMark2(helper) < STACK_WORDS);

    static TaskStatus_t statuses[4];
    uint32_t total;
    vTaskDelay(5);
    CHECK(uxTaskGetNumberOfTasks() == 4 && !uxTaskGetSystemState(statuses, 3, NULL));
    CHECK(uxTaskGetSystemState(statuses, 4, &total) == 4 && total >= 500);
    vTaskGetInfo(helper, statuses, pdFALSE, eInvalid);
    CHECK(statuses->xHandle == helper && statuses->eCurrentState == eSuspended &&
          statuses->uxBasePriority == HIGH);
    CHECK(ulTaskGetIdleRunTimeCounter() >= 500 && ulTaskGetIdleRunTimePercent() <= 100);
    static char text[200];
    vTaskListTasks(text, sizeof text);
    CHECK(strstr(text, "too lon\tS\t40\t") && strstr(text, "main   \tX\t3\t"));
    vTaskGetRunTimeStatistics(text, sizeof text);
    CHECK(strstr(text, "too lon\t0\t\t<1%\r\n"));
    vTaskDelete(helper);
}

static void take_notifications(void *unused) {
    for (;;)
        result += ulTaskNotifyTakeIndexed(1, pdTRUE, portMAX_DELAY);
}

static void notify_from_interrupt(BaseType_t *woken) {
    uint32_t previous;
    vTaskNotifyGiveIndexedFromISR(helper, 1, woken);
    CHECK(xTaskNotifyAndQueryIndexedFromISR(helper, 1, 4, eSetBits, &previous, NULL) &&
          previous == 1 && *woken);
}

static void test_notifications(void) {
    uint32_t value;
    CHECK(COUNT_TICKS(CHECK(!xTaskNotifyWait(0, 0, &value, 2))) == 2 &&
          !ulTaskNotifyTake(pdTRUE, 0));
    CHECK(xTaskNotify(main_task, 6, eSetValueWithoutOverwrite) &&
          !xTaskNotify(main_task, 9, eSetValueWithoutOverwrite));
    CHECK(xTaskNotifyAndQuery(main_task, 1, eSetBits, &value) && value == 6);
    CHECK(xTaskNotifyWait(7, 2, &value, 0) && value == 7 && ulTaskNotifyValueClear(NULL, 4) == 5);
    CHECK(!xTaskNotifyWait(1, 0, &value, 1) && !value);
    CHECK(xTaskNotify(main_task, 2, eSetValueWithOverwrite) && xTaskNotifyGive(main_task) &&
          xTaskNotify(main_task, 0, eNoAction));
    CHECK(xTaskNotifyStateClear(NULL) && !xTaskNotifyStateClear(NULL));
    CHECK(ulTaskNotifyTake(pdFALSE, 0) == 3 && ulTaskNotifyTake(pdTRUE, 0) == 2 &&
          !ulTaskNotifyTake(pdTRUE, 1));
    start_helper(take_notifications, HIGH);
    xTaskNotifyGive(helper);
    CHECK(!result && xTaskNotifyGiveIndexed(helper, 1) && result == 1);
    run_in_interrupt(notify_from_interrupt);
    CHECK(result == 6);
    vTaskDelete(helper);
}

static void receive_items(void *unused) {
    for (uint8_t item[3]; xQueueReceive(queue, item, portMAX_DELAY);)
        result = result * 10 + *item;
}

static void send_items(void *unused) {
    for (;; step++)
        xQueueSend(queue, "\7bc", portMAX_DELAY);
}

static void use_queue_from_interrupt(BaseType_t *woken) {
    char item[3];
    CHECK(xQueueIsQueueEmptyFromISR(queue) && !xQueuePeekFromISR(queue, item) &&
          !xQueueReceiveFromISR(queue, item, woken) && !*woken);
    CHECK(xQueueSendFromISR(queue, "\2bc", woken) && *woken &&
          xQueueSendToFrontFromISR(queue, "\1bc", NULL));
    CHECK(xQueueIsQueueFullFromISR(queue) && !xQueueSendToBackFromISR(queue, "\3bc", NULL) &&
          uxQueueMessagesWaitingFromISR(queue) == 2);
    CHECK(xQueuePeekFromISR(queue, item) && *item == 1);
}

static void test_queues(void) {
    static StaticQueue_t memory, *found_memory;
    static uint8_t storage[6], *found_storage;
    char item[3];
    queue = xQueueCreateStatic(2, 3, storage, &memory);
    CHECK(xQueueGetStaticBuffers(queue, &found_storage, &found_memory) &&
          found_storage == storage && found_memory == &memory);
    CHECK(uxQueueGetQueueLength(queue) == 2 && uxQueueGetQueueItemSize(queue) == 3 &&
          ucQueueGetQueueType(queue) == queueQUEUE_TYPE_BASE);
    vQueueSetQueueNumber(queue, 5);
    vQueueAddToRegistry(queue, "queue");
    CHECK(uxQueueGetQueueNumber(queue) == 5 && !strcmp(pcQueueGetName(queue), "queue"));
    CHECK(COUNT_TICKS(CHECK(!xQueueReceive(queue, item, 2) && !xQueuePeek(queue, item, 1))) == 3);
    CHECK(xQueueSendToBack(queue, "ab", 0) && xQueueSendToFront(queue, "cd", 0) &&
          !uxQueueSpacesAvailable(queue));
    CHECK(COUNT_TICKS(CHECK(xQueueSend(queue, "ef", 2) == errQUEUE_FULL)) == 2);
    CHECK(xQueuePeek(queue, item, 0) && !strcmp(item, "cd") && xQueueReceive(queue, item, 0) &&
          !strcmp(item, "cd"));
    start_helper(send_items, HIGH);
    CHECK(step == 1 && xQueueReceive(queue, item, 0) && !strcmp(item, "ab") && step == 2);
    CHECK(xQueueReset(queue) && step == 4);
    vTaskDelete(helper);
    CHECK(xQueueReset(queue) && !uxQueueMessagesWaiting(queue));
    start_helper(receive_items, HIGH);
    run_in_interrupt(use_queue_from_interrupt);
    CHECK(result == 12);
    vTaskDelete(helper);
    vQueueDelete(queue);
    CHECK(!pcQueueGetName(queue));
}

static void test_queue_sets(void) {
    QueueSetHandle_t set = xQueueCreateSet(2);
    QueueHandle_t mailbox = xQueueCreate(1, sizeof(int));
    SemaphoreHandle_t semaphore = xSemaphoreCreateBinary();
    int item = 1;
    CHECK(xQueueAddToSet(mailbox, set) && !xQueueAddToSet(mailbox, set) &&
          xQueueAddToSet(semaphore, set));
    CHECK(COUNT_TICKS(CHECK(!xQueueSelectFromSet(set, 2))) == 2);
    CHECK(xSemaphoreGive(semaphore) && xQueueOverwrite(mailbox, &item) &&
          xQueueOverwriteFromISR(mailbox, &(int){2}, NULL));
    CHECK(!xQueueRemoveFromSet(mailbox, set) && xQueueSelectFromSet(set, 0) == semaphore);
    CHECK(xQueueSelectFromSetFromISR(set) == mailbox && !xQueueSelectFromSet(set, 0));
    CHECK(xQueueReceive(mailbox, &item, 0) && item == 2 && xQueueRemoveFromSet(mailbox, set));
    vQueueDelete(set);
    vQueueDelete(mailbox);
    vSemaphoreDelete(semaphore);
}

static void take_mutex(void *unused) {
    for (;; vTaskSuspend(NULL)) {
        result = xSemaphoreTake(mutex, 3);
        if (result)
            xSemaphoreGive(mutex);
        step++;
    }
}

static void test_semaphores(void) {
    static StaticSemaphore_t memory, *found_memory;
    SemaphoreHandle_t semaphore = xSemaphoreCreateCountingStatic(2, 1, &memory);
    CHECK(xSemaphoreGetStaticBuffer(semaphore, &found_memory) && found_memory == &memory);
    CHECK(xSemaphoreGiveFromISR(semaphore, NULL) && !xSemaphoreGive(semaphore) &&
          uxSemaphoreGetCount(semaphore) == 2);
    CHECK(xSemaphoreTakeFromISR(semaphore, NULL) && xSemaphoreTake(semaphore, 0) &&
          COUNT_TICKS(CHECK(!xSemaphoreTake(semaphore, 2))) == 2);
    semaphore = xSemaphoreCreateBinaryStatic(&memory);
    CHECK(!xSemaphoreTake(semaphore, 0) && xSemaphoreGive(semaphore) && !xSemaphoreGive(semaphore));
    semaphore = xSemaphoreCreateRecursiveMutexStatic(&memory);
    CHECK(!xSemaphoreGiveRecursive(semaphore) && xSemaphoreTakeRecursive(semaphore, 0) &&
          xSemaphoreTakeRecursive(semaphore, 0));
    CHECK(xSemaphoreGiveRecursive(semaphore) && xSemaphoreGetMutexHolder(semaphore) == main_task);
    CHECK(xSemaphoreGiveRecursive(semaphore) && !xSemaphoreGetMutexHolder(semaphore) &&
          !xSemaphoreGiveRecursive(semaphore));

    mutex = xSemaphoreCreateMutex();
    CHECK(xSemaphoreTake(mutex, 0) && !xSemaphoreTake(mutex, 0));
    start_helper(take_mutex, HIGH);
    CHECK(uxTaskPriorityGet(NULL) == HIGH && uxTaskBasePriorityGet(NULL) == MAIN);
    vTaskDelay(4);
    CHECK(step == 1 && !result && uxTaskPriorityGet(NULL) == MAIN);
    vTaskResume(helper);
    CHECK(xSemaphoreTakeRecursive(semaphore, 0) && xSemaphoreGiveRecursive(semaphore) &&
          uxTaskPriorityGet(NULL) == HIGH);
    CHECK(xSemaphoreGive(mutex) && step == 2 && result && uxTaskPriorityGet(NULL) == MAIN);
    vTaskDelete(helper);
    vSemaphoreDelete(mutex);
}

static void wait_for_events(void *unused) {
    result = xEventGroupWaitBits(group, 3, pdTRUE, pdTRUE, portMAX_DELAY);
    result = xEventGroupSync(group, 0x10, 0x30, portMAX_DELAY);
    result = xEventGroupWaitBits(group, 0x80, pdFALSE, pdFALSE, portMAX_DELAY);
    vTaskDelete(NULL);
}

static void use_events_from_interrupt(BaseType_t *woken) {
    CHECK(xEventGroupClearBitsFromISR(group, 4) && xEventGroupSetBitsFromISR(group, 8, NULL));
    CHECK(xEventGroupGetBitsFromISR(group) == 4);
    *woken = pdTRUE;
}

static void test_event_groups(void) {
    static StaticEventGroup_t memory, *found_memory;
    CHECK(xEventGroupGetStaticBuffer(xEventGroupCreateStatic(&memory), &found_memory) &&
          found_memory == &memory);
    group = xEventGroupCreate();
    vEventGroupSetNumber(group, 6);
    start_helper(wait_for_events, HIGH);
    CHECK(uxEventGroupGetNumber(group) == 6 && xEventGroupSetBits(group, 5) == 5 && !result);
    CHECK(COUNT_TICKS(CHECK(xEventGroupWaitBits(group, 3, pdTRUE, pdTRUE, 2) == 5)) == 2);
    xEventGroupSetBits(group, 2);
    CHECK(result == 7 && xEventGroupGetBits(group) == 0x14);
    CHECK(xEventGroupSync(group, 0x20, 0x30, 0) == 0x34 && result == 0x34 &&
          xEventGroupGetBits(group) == 4);
    run_in_interrupt(use_events_from_interrupt);
    CHECK(xEventGroupClearBits(group, 8) == 8 && !xEventGroupGetBits(group));
    vEventGroupDelete(group);
    CHECK(!result);
}

static void receive_bytes(void *unused) {
    for (char bytes[8];;)
        result = xStreamBufferReceive(stream, bytes, sizeof bytes, portMAX_DELAY);
}

static void send_bytes_from_interrupt(BaseType_t *woken) {
    CHECK(xStreamBufferSendFromISR(stream, "c", 1, woken) == 1 && *woken);
}

static void count_completion(StreamBufferHandle_t buffer, BaseType_t is_in_interrupt,
                             BaseType_t *woken) {
    step += 1 + is_in_interrupt;
}

static void test_stream_buffers(void) {
    char bytes[8] = "";
    stream = xStreamBufferCreate(5, 3);
    CHECK(xStreamBufferIsEmpty(stream) &&
          COUNT_TICKS(CHECK(!xStreamBufferReceive(stream, bytes, 1, 2))) == 2);
    CHECK(xStreamBufferSend(stream, "abcd", 4, 0) == 4 &&
          xStreamBufferReceiveFromISR(stream, bytes, 2, NULL) == 2);
    CHECK(COUNT_TICKS(CHECK(xStreamBufferSend(stream, "efgh", 4, 2) == 3)) == 2 &&
          xStreamBufferIsFull(stream));
    CHECK(xStreamBufferReceive(stream, bytes, 8, 0) == 5 && !strcmp(bytes, "cdefg"));
    start_helper(receive_bytes, HIGH);
    CHECK(xStreamBufferSend(stream, "ab", 2, 0) == 2 && !result && !xStreamBufferReset(stream));
    CHECK(xStreamBufferBytesAvailable(stream) == 2 && xStreamBufferSpacesAvailable(stream) == 3);
    run_in_interrupt(send_bytes_from_interrupt);
    CHECK(result == 3 && !xStreamBufferSetTriggerLevel(stream, 6) &&
          xStreamBufferSetTriggerLevel(stream, 1));
    CHECK(xStreamBufferSend(stream, "a", 1, 0) && result == 1);
    vTaskDelete(helper);
    vStreamBufferDelete(stream);

    stream = xStreamBatchingBufferCreate(8, 2);
    CHECK(xStreamBufferSend(stream, "ab", 2, 0) && !xStreamBufferReceive(stream, bytes, 8, 1));
    CHECK(xStreamBufferSend(stream, "c", 1, 0) && xStreamBufferReceive(stream, bytes, 8, 0) == 3);
    vStreamBufferDelete(stream);

    static StaticMessageBuffer_t memory, *found_memory;
    static uint8_t storage[16], *found_storage;
    stream = xMessageBufferCreateStaticWithCallback(sizeof storage, storage, &memory,
                                                    count_completion, count_completion);
    CHECK(xMessageBufferGetStaticBuffers(stream, &found_storage, &found_memory) &&
          found_storage == storage);
    CHECK(!COUNT_TICKS(CHECK(!xMessageBufferSend(stream, "much too long", 13, 5))));
    CHECK(xMessageBufferSend(stream, "abc", 3, 0) == 3 &&
          xMessageBufferSendFromISR(stream, "de", 2, NULL) == 2 && step == 3);
    CHECK(xMessageBufferIsFull(stream) && xMessageBufferSpacesAvailable(stream) == 2 &&
          xMessageBufferNextLengthBytes(stream) == 3);
    CHECK(!xMessageBufferReceive(stream, bytes, 2, 0) &&
          xMessageBufferReceive(stream, bytes, 8, 0) == 3 && step == 4);
    CHECK(!xMessageBufferSendCompletedFromISR(stream, NULL) &&
          !xMessageBufferReceiveCompletedFromISR(stream, NULL));
    CHECK(xMessageBufferReset(stream) && xMessageBufferIsEmpty(stream));
}

static void count_expiry(TimerHandle_t timer) {
    result += (uint32_t)pvTimerGetTimerID(timer);
}

static void add_value(void *pointer, uint32_t value) {
    *(volatile uint32_t *)pointer += value;
}

static void use_timer_from_interrupt(BaseType_t *woken) {
    CHECK(xTimerPendFunctionCallFromISR(add_value, (void *)&step, 2, woken) && *woken && step == 1);
}

static void test_timers(void) {
    static StaticTimer_t memory, *found_memory;
    TimerHandle_t once = xTimerCreateStatic("once", 3, pdFALSE, (void *)100, count_expiry, &memory);
    TimerHandle_t periodic = xTimerCreate("periodic", 2, pdTRUE, NULL, count_expiry);
    CHECK(xTimerGetStaticBuffer(once, &found_memory) &&
          !xTimerGetStaticBuffer(periodic, &found_memory));
    vTimerSetTimerID(periodic, (void *)1);
    vTimerSetTimerNumber(once, 4);
    vTaskDelay(1);
    result = step = 0;
    CHECK(!xTimerIsTimerActive(once) && xTimerStart(once, 0) && xTimerStart(periodic, 0) &&
          xTimerIsTimerActive(once));
    CHECK(xTimerGetExpiryTime(once) == xTaskGetTickCount() + 3 &&
          !strcmp(pcTimerGetName(once), "once") && uxTimerGetTimerNumber(once) == 4);
    vTaskDelay(2);
    CHECK(result == 1 && xTimerReset(once, 0));
    vTaskDelay(2);
    CHECK(result == 2);
    vTaskDelay(1);
    CHECK(result == 102 && !xTimerIsTimerActive(once) && xTimerStop(periodic, 0));
    vTimerSetReloadMode(once, pdTRUE);
    CHECK(uxTimerGetReloadMode(once) && xTimerChangePeriod(once, 1, 0) &&
          xTimerGetPeriod(once) == 1);
    xTaskCatchUpTicks(3);
    CHECK(result == 402);
    taskENTER_CRITICAL();
    CHECK(xTimerStopFromISR(once, NULL) && xTimerChangePeriodFromISR(periodic, 4, NULL) &&
          xTimerStartFromISR(periodic, NULL) && xTimerResetFromISR(periodic, NULL));
    CHECK(!xTimerStopFromISR(periodic, NULL));
    taskEXIT_CRITICAL();
    vTaskDelay(5);
    CHECK(result == 403 && xTimerDelete(periodic, 0) &&
          xTimerPendFunctionCall(add_value, (void *)&step, 1, 0));
    run_in_interrupt(use_timer_from_interrupt);
    CHECK(step == 3);
}

static void test_heap(size_t initial_free_bytes) {
    HeapStats_t statistics;
    vTaskDelay(1);
    CHECK(xPortGetFreeHeapSize() == initial_free_bytes &&
          xPortGetMinimumEverFreeHeapSize() < initial_free_bytes);
    xPortResetHeapMinimumEverFreeHeapSize();
    CHECK(xPortGetMinimumEverFreeHeapSize() == initial_free_bytes);
    char *first = pvPortMalloc(1), *second = pvPortCalloc(3, 5), *third = pvPortMalloc(1);
    CHECK((uintptr_t)second % portBYTE_ALIGNMENT == 0 && !second[14] && !pvPortCalloc(SIZE_MAX, 2));
    vPortFree(second);
    vPortGetHeapStats(&statistics);
    CHECK(statistics.xNumberOfFreeBlocks == 2 && statistics.xSizeOfSmallestFreeBlockInBytes == 24);
    failed_allocation_count = 0;
    second = pvPortMalloc(statistics.xSizeOfLargestFreeBlockInBytes - 8);
    CHECK(second && xTaskCreate(count_forever, "", STACK_WORDS, NULL, LOW, NULL) ==
                        errCOULD_NOT_ALLOCATE_REQUIRED_MEMORY);
    CHECK(!xQueueCreate(1, 1) && !pvPortMalloc(SIZE_MAX) && failed_allocation_count == 3);
    vPortFree(first);
    vPortFree(second);
    vPortFree(third);
    vPortGetHeapStats(&statistics);
    CHECK(statistics.xNumberOfFreeBlocks == 1 &&
          statistics.xAvailableHeapSpaceInBytes == initial_free_bytes);
}

#if __ARM_ARCH_ISA_THUMB >= 2
void IRQ1_Handler(void) {
    result++;
}

static void count_step(BaseType_t *woken) {
    step++;
}

static void test_interrupt_mask(void) {
    result = step = 0;
    enable_interrupt(1, 0);
    UBaseType_t mask = taskENTER_CRITICAL_FROM_ISR();
    run_in_interrupt(count_step);
    pend_interrupt(1);
    CHECK(result == 1 && !step);
    taskEXIT_CRITICAL_FROM_ISR(mask);
    taskDISABLE_INTERRUPTS();
    run_in_interrupt(count_step);
    CHECK(step == 1);
    taskENABLE_INTERRUPTS();
    CHECK(step == 2);
}
#endif

static void run_tests(void *argument) {
    CHECK(argument == &main_task && !xPortIsInsideInterrupt());
    size_t initial_free_bytes = xPortGetFreeHeapSize();
    enable_interrupt(0, configMAX_SYSCALL_INTERRUPT_PRIORITY);
    test_task_control();
    test_time();
    test_task_queries();
    test_notifications();
    test_queues();
    test_queue_sets();
    test_semaphores();
    test_event_groups();
    test_stream_buffers();
    test_timers();
    test_heap(initial_free_bytes);
#if __ARM_ARCH_ISA_THUMB >= 2
    test_interrupt_mask();
#endif
    pass_test();
}

int main(void) {
    CHECK(xTaskGetSchedulerState() == taskSCHEDULER_NOT_STARTED);
    xTaskCreate(run_tests, "main", 2 * STACK_WORDS, &main_task, MAIN, &main_task);
    vTaskStartScheduler();
}
