// The control of tasks, and queries about them.
#include "kernel.h"

static void suspend_task(Task *task) {
    detach_task(task);
    task->state = TASK_SUSPENDED;
    task->wait_queue = nullptr;
    for (unsigned i = 0; i < configTASK_NOTIFICATION_ARRAY_ENTRIES; i++)
        if (task->notification_states[i] == NOTIFICATION_AWAITED)
            task->notification_states[i] = NOTIFICATION_NONE;
}

void vTaskSuspend(TaskHandle_t task) {
    UBaseType_t mask = lock_kernel();
    task = get_task_or_current(task);
    suspend_task(task);
    if (task == kernel.current && kernel.is_started) {
        configASSERT(!kernel.suspension_depth);
        ns_rtos_switch(mask);
    } else {
        unlock_kernel(mask);
    }
}

static void resume_task(Task *task, BaseType_t *woken) {
    configASSERT(task);
    UBaseType_t mask = lock_kernel();
    if (task->state == TASK_SUSPENDED)
        wake_task(task, woken);
    unlock_kernel(mask);
}

void vTaskResume(TaskHandle_t task) {
    resume_task(task, PREEMPT);
}

BaseType_t xTaskResumeFromISR(TaskHandle_t task) {
    BaseType_t woken = pdFALSE;
    resume_task(task, &woken);
    return woken;
}

// An inherited priority stays, unless the new one is higher.
void vTaskPrioritySet(TaskHandle_t task, UBaseType_t priority) {
    configASSERT(priority < configMAX_PRIORITIES);
    priority = configMIN(priority, configMAX_PRIORITIES - 1);
    UBaseType_t mask = lock_kernel();
    task = get_task_or_current(task);
    UBaseType_t old_priority = task->priority;
    if (priority > old_priority || (priority < old_priority && old_priority == task->base_priority))
        change_priority(task, priority);
    task->base_priority = priority;
    if (configUSE_PREEMPTION && kernel.is_started && task == kernel.current &&
        task->priority < old_priority)
        port_request_switch();
    preempt_if_outranked();
    unlock_kernel(mask);
}

UBaseType_t uxTaskPriorityGet(TaskHandle_t task) {
    portMEMORY_BARRIER();
    return get_task_or_current(task)->priority;
}

UBaseType_t uxTaskBasePriorityGet(TaskHandle_t task) {
    portMEMORY_BARRIER();
    return get_task_or_current(task)->base_priority;
}

eTaskState eTaskGetState(TaskHandle_t task) {
    static_assert(eReady + TASK_DELETED == eDeleted);
    portMEMORY_BARRIER();
    return task == kernel.current ? eRunning : eReady + task->state;
}

TaskHandle_t xTaskGetCurrentTaskHandle(void) {
    portMEMORY_BARRIER();
    return kernel.current;
}

char *pcTaskGetName(TaskHandle_t task) {
    return get_task_or_current(task)->name;
}

UBaseType_t uxTaskGetNumberOfTasks(void) {
    portMEMORY_BARRIER();
    return kernel.task_count;
}

#if configUSE_TRACE_FACILITY || INCLUDE_xTaskGetHandle
// The scheduler must be suspended. Returns the first task for nullptr, and nullptr for the last.
static Task *get_next_task(Task *task) {
    ns_rtos_link *link =
        task ? get_next_link(&kernel.all_tasks, &task->list_link) : kernel.all_tasks.first;
    return link ? NS_CONTAINER(link, Task, list_link) : nullptr;
}

TaskHandle_t xTaskGetHandle(const char *name) {
    vTaskSuspendAll();
    Task *task = get_next_task(nullptr);
    while (task && __builtin_strcmp(task->name, name) != 0)
        task = get_next_task(task);
    xTaskResumeAll();
    return task;
}
#endif

#if configNUM_THREAD_LOCAL_STORAGE_POINTERS
void vTaskSetThreadLocalStoragePointer(TaskHandle_t task, BaseType_t index, void *value) {
    if ((UBaseType_t)index < configNUM_THREAD_LOCAL_STORAGE_POINTERS)
        get_task_or_current(task)->local_pointers[index] = value;
}

void *pvTaskGetThreadLocalStoragePointer(TaskHandle_t task, BaseType_t index) {
    portMEMORY_BARRIER();
    return (UBaseType_t)index < configNUM_THREAD_LOCAL_STORAGE_POINTERS
               ? get_task_or_current(task)->local_pointers[index]
               : nullptr;
}
#endif

#if configUSE_APPLICATION_TASK_TAG
void vTaskSetApplicationTaskTag(TaskHandle_t task, TaskHookFunction_t tag) {
    get_task_or_current(task)->tag = tag;
}

TaskHookFunction_t xTaskGetApplicationTaskTag(TaskHandle_t task) {
    portMEMORY_BARRIER();
    return get_task_or_current(task)->tag;
}

// The link makes this call direct.
BaseType_t ns_rtos_call_tag(TaskHookFunction_t hook, void *argument) {
    return hook(argument);
}

BaseType_t xTaskCallApplicationTaskHook(TaskHandle_t task, void *argument) {
    TaskHookFunction_t hook = xTaskGetApplicationTaskTag(task);
    return hook ? ns_rtos_call_tag(hook, argument) : pdFAIL;
}
#endif

#if configGENERATE_RUN_TIME_STATS
configRUN_TIME_COUNTER_TYPE ulTaskGetRunTimeCounter(TaskHandle_t task) {
    portMEMORY_BARRIER();
    return get_task_or_current(task)->run_time;
}

configRUN_TIME_COUNTER_TYPE ulTaskGetRunTimePercent(TaskHandle_t task) {
    configRUN_TIME_COUNTER_TYPE one_percent = get_run_time() / 100;
    return one_percent ? ulTaskGetRunTimeCounter(task) / one_percent : 0;
}
#endif

#if configUSE_TRACE_FACILITY
UBaseType_t uxTaskGetTaskNumber(TaskHandle_t task) {
    return task ? task->number : 0;
}

void vTaskSetTaskNumber(TaskHandle_t task, UBaseType_t number) {
    if (task)
        task->number = number;
}

void vTaskGetInfo(TaskHandle_t task, TaskStatus_t *status, BaseType_t measures_stack,
                  eTaskState state) {
    task = get_task_or_current(task);
    *status = (TaskStatus_t){
        .xHandle = task,
        .pcTaskName = task->name,
        .xTaskNumber = task->creation_index,
        .eCurrentState = state == eInvalid || task == kernel.current ? eTaskGetState(task) : state,
        .uxCurrentPriority = task->priority,
        .uxBasePriority = task->base_priority,
        .pxStackBase = (StackType_t *)(task->stack + 1),
        .usStackHighWaterMark = measures_stack ? uxTaskGetStackHighWaterMark(task) : 0};
#if configGENERATE_RUN_TIME_STATS
    status->ulRunTimeCounter = task->run_time;
#endif
}

UBaseType_t uxTaskGetSystemState(TaskStatus_t *statuses, UBaseType_t capacity,
                                 configRUN_TIME_COUNTER_TYPE *total_run_time) {
    UBaseType_t count = 0;
    vTaskSuspendAll();
    for (Task *task = nullptr; capacity >= kernel.task_count && (task = get_next_task(task));)
        vTaskGetInfo(task, &statuses[count++], pdTRUE, eInvalid);
    if (total_run_time)
#if configGENERATE_RUN_TIME_STATS
        *total_run_time = get_run_time();
#else
        *total_run_time = 0;
#endif
    xTaskResumeAll();
    return count;
}
#endif

#if configUSE_TRACE_FACILITY && configUSE_STATS_FORMATTING_FUNCTIONS
int snprintf(char *buffer, size_t size, const char *format, ...);

// A row starts with the task's name, padded to the longest that is possible.
static void format_tasks(char *buffer, size_t size, bool shows_run_time) {
    size_t length = 0;
    if (size)
        *buffer = 0;
    vTaskSuspendAll();
    for (Task *task = nullptr; length < size && (task = get_next_task(task));) {
        char cells[48];
        if (!shows_run_time)
            snprintf(cells, sizeof cells, "%c\t%u\t%u\t%u", "XRBSD"[eTaskGetState(task)],
                     task->priority, (unsigned)uxTaskGetStackHighWaterMark(task),
                     (unsigned)task->creation_index);
#if configGENERATE_RUN_TIME_STATS
        unsigned percent = ulTaskGetRunTimePercent(task);
        if (shows_run_time)
            snprintf(cells, sizeof cells, "%lu\t\t%s%u%%", (unsigned long)task->run_time,
                     percent ? "" : "<", configMAX(percent, 1));
#endif
        length += snprintf(buffer + length, size - length, "%-*s\t%s\r\n",
                           configMAX_TASK_NAME_LEN - 1, task->name, cells);
    }
    xTaskResumeAll();
}

void vTaskListTasks(char *buffer, size_t size) {
    format_tasks(buffer, size, false);
}

#if configGENERATE_RUN_TIME_STATS
void vTaskGetRunTimeStatistics(char *buffer, size_t size) {
    format_tasks(buffer, size, true);
}
#endif
#endif
