// Creates and deletes tasks. The link redirects each creation whose function is a constant to an
// ns_rtos_create function, with a TaskCode in place of that function.
#include "kernel.h"

#include <nostack/task.h>

#if configUSE_NEWLIB_REENTRANT
#include <string.h> // for _REENT_INIT_PTR
#endif

// src/rtos/creation.c builds these.
typedef struct {
    TaskFunction_t function; // as the application names it
    TaskFunction_t entry; // calls it, and is the root of its bound; negated, unless it has a frame
    uintptr_t bytes;      // of its stack, plus 1 if that is no bound; or of its frame
} TaskCode;

typedef struct {
    TaskCode code;
    Stack *stack;
} SharedTaskCode;

// For functions that reach a creation in a variable. The last has no function.
extern const TaskCode ns_rtos_task_codes[];
extern const TaskCode ns_rtos_shared_stack_code;

constexpr uint32_t UNUSED_STACK_WORD = 0xa5a5a5a5;

void ns_rtos_report_return(void) {
    ns_fault(NS_FAULT_MISUSE, "a task's function returned");
}

// An entry loads its argument, so that the analyses of pointers see where it comes from.
void *ns_rtos_get_argument(void) {
    return kernel.current->data.argument;
}

static void initialize_stack(Stack *stack, size_t bytes, TaskFunction_t entry, void *argument) {
    uint32_t *top =
        (uint32_t *)((char *)stack + bytes) - ((uintptr_t)stack + bytes) % PORT_STACK_ALIGNMENT / 4;
    if (INCLUDE_uxTaskGetStackHighWaterMark || INCLUDE_uxTaskGetStackHighWaterMark2 ||
        configUSE_TRACE_FACILITY)
        for (uint32_t *word = (uint32_t *)(stack + 1); word < top; word++)
            *word = UNUSED_STACK_WORD;
    *stack = (Stack){port_create_context(top, entry, argument), nullptr};
}

UBaseType_t uxTaskGetStackHighWaterMark(TaskHandle_t task) {
    const uint32_t *words = (uint32_t *)(get_task_or_current(task)->stack + 1);
    UBaseType_t count = 0;
    while (words[count] == UNUSED_STACK_WORD)
        count++;
    return count;
}

configSTACK_DEPTH_TYPE uxTaskGetStackHighWaterMark2(TaskHandle_t task) {
    return uxTaskGetStackHighWaterMark(task);
}

static void initialize_task(Task *task, const char *name, UBaseType_t priority) {
    configASSERT(priority < configMAX_PRIORITIES);
    *task = (Task){};
    task->priority = task->base_priority = configMIN(priority, configMAX_PRIORITIES - 1);
    for (unsigned i = 0; name && name[i] && i < configMAX_TASK_NAME_LEN - 1; i++)
        task->name[i] = name[i];
#if configUSE_NEWLIB_REENTRANT
    _REENT_INIT_PTR(&task->library_state);
#endif
}

static void start_task(Task *task) {
    mask_until_start();
    UBaseType_t mask = lock_kernel();
    kernel.task_count++;
#if configUSE_TRACE_FACILITY
    static UBaseType_t creation_count;
    task->creation_index = ++creation_count;
#endif
#if configUSE_TRACE_FACILITY || INCLUDE_xTaskGetHandle
    append_link(&kernel.all_tasks, &task->list_link);
#endif
    add_ready(task);
    if (!kernel.is_started && (!kernel.current || task->priority >= kernel.current->priority))
        kernel.current = task;
    preempt_if_outranked();
    unlock_kernel(mask);
}

static void attach_stack(Task *task, void *memory, size_t bytes, const TaskCode *code,
                         void *argument) {
    task->stack = memory;
    task->data.argument = argument;
    initialize_stack(task->stack, bytes, code->entry, argument);
    task->stack->holder = task;
}

// A function that was not compiled with the program has no entry, and no bound.
static TaskCode find_task_code(TaskFunction_t function) {
    for (const TaskCode *code = ns_rtos_task_codes; code->function; code++)
        if (code->function == function)
            return *code;
    return (TaskCode){function, (TaskFunction_t) - (uintptr_t)function,
                      sizeof(Stack) + PORT_CONTEXT_BYTES + 1};
}

#if configSUPPORT_DYNAMIC_ALLOCATION
static Task *allocate_task(size_t bytes, const char *name, UBaseType_t priority,
                           TaskHandle_t *handle) {
    Task *task = pvPortMalloc(sizeof *task + bytes);
    if (!task)
        return nullptr;
    initialize_task(task, name, priority);
    task->allocation_flags = TASK_IS_ON_HEAP;
    if (handle)
        *handle = task;
    return task;
}

// The bytes that align what follows a task on the heap.
constexpr size_t TASK_PADDING = -sizeof(Task) % 8;

BaseType_t ns_rtos_create(const TaskCode *code, const char *name,
                          configSTACK_DEPTH_TYPE stack_depth, void *argument, UBaseType_t priority,
                          TaskHandle_t *handle) {
    size_t bytes =
        code->bytes % 2 ? code->bytes - 1 + stack_depth * sizeof(StackType_t) : code->bytes;
    Task *task = allocate_task(TASK_PADDING + bytes, name, priority, handle);
    if (!task)
        return errCOULD_NOT_ALLOCATE_REQUIRED_MEMORY;
    attach_stack(task, (char *)(task + 1) + TASK_PADDING, bytes, code, argument);
    start_task(task);
    return pdPASS;
}

BaseType_t xTaskCreate(TaskFunction_t function, const char *name,
                       configSTACK_DEPTH_TYPE stack_depth, void *argument, UBaseType_t priority,
                       TaskHandle_t *handle) {
    TaskCode code = find_task_code(function);
    return ns_rtos_create(&code, name, stack_depth, argument, priority, handle);
}
#endif

// `memory` has the `bytes` that the link chose, or is the application's own buffer.
TaskHandle_t ns_rtos_create_in(const TaskCode *code, const char *name, size_t bytes, void *argument,
                               UBaseType_t priority, void *memory, Task *task) {
    initialize_task(task, name, priority);
#if configSUPPORT_STATIC_ALLOCATION
    task->stack_buffer = memory;
#endif
    attach_stack(task, memory, bytes, code, argument);
    start_task(task);
    return task;
}

// For a buffer that the link could not resize. If it is smaller than the bound, the stack goes on
// the heap.
TaskHandle_t ns_rtos_create_static(const TaskCode *code, const char *name,
                                   configSTACK_DEPTH_TYPE stack_depth, void *argument,
                                   UBaseType_t priority, StackType_t *stack_buffer, Task *task) {
    if (!stack_buffer || !task)
        return nullptr;
    size_t bytes = stack_depth * sizeof(StackType_t);
    if (code->bytes % 2 || bytes - (uintptr_t)(stack_buffer + stack_depth) % 8 >= code->bytes)
        return ns_rtos_create_in(code, name, bytes, argument, priority, stack_buffer, task);
    void *memory = nullptr;
#if configSUPPORT_DYNAMIC_ALLOCATION
    memory = pvPortMalloc(code->bytes);
#endif
    NS_REQUIRE(memory, "xTaskCreateStatic, with a stack buffer that is too small");
    vTaskSuspendAll();
    ns_rtos_create_in(code, name, code->bytes, argument, priority, memory, task);
    task->allocation_flags = STACK_IS_ON_HEAP;
#if configSUPPORT_STATIC_ALLOCATION
    task->stack_buffer = stack_buffer;
#endif
    xTaskResumeAll();
    return task;
}

TaskHandle_t xTaskCreateStatic(TaskFunction_t function, const char *name,
                               configSTACK_DEPTH_TYPE stack_depth, void *argument,
                               UBaseType_t priority, StackType_t *stack_buffer, Task *task) {
    TaskCode code = find_task_code(function);
    return ns_rtos_create_static(&code, name, stack_depth, argument, priority, stack_buffer, task);
}

#if configSUPPORT_STATIC_ALLOCATION
BaseType_t xTaskGetStaticBuffers(TaskHandle_t task, StackType_t **stack_buffer,
                                 Task **task_buffer) {
    task = get_task_or_current(task);
    if (task->allocation_flags & TASK_IS_ON_HEAP)
        return pdFALSE;
    *stack_buffer = task->stack_buffer;
    *task_buffer = task;
    return pdTRUE;
}
#endif

static void initialize_shared_stack(Stack *stack) {
    initialize_stack(stack, ns_rtos_shared_stack_code.bytes, ns_rtos_shared_stack_code.entry,
                     nullptr);
}

static void attach_frame(Task *task, void *memory, const SharedTaskCode *shared, void *argument) {
    task->frame = ns_task_init(memory, shared->code.bytes, shared->code.entry, argument);
    NS_REQUIRE(task->frame, "ns_task_init");
    task->stack = shared->stack;
    vTaskSuspendAll();
    if (!task->stack->saved_pointer)
        initialize_shared_stack(task->stack);
    start_task(task);
    xTaskResumeAll();
}

#if configSUPPORT_DYNAMIC_ALLOCATION
BaseType_t ns_rtos_create_shared(const SharedTaskCode *shared, const char *name,
                                 configSTACK_DEPTH_TYPE, void *argument, UBaseType_t priority,
                                 TaskHandle_t *handle) {
    Task *task = allocate_task(TASK_PADDING + shared->code.bytes, name, priority, handle);
    if (!task)
        return errCOULD_NOT_ALLOCATE_REQUIRED_MEMORY;
    attach_frame(task, (char *)(task + 1) + TASK_PADDING, shared, argument);
    return pdPASS;
}
#endif

TaskHandle_t ns_rtos_create_shared_in(const SharedTaskCode *shared, const char *name, size_t,
                                      void *argument, UBaseType_t priority, void *memory,
                                      Task *task) {
    initialize_task(task, name, priority);
#if configSUPPORT_STATIC_ALLOCATION
    task->stack_buffer = memory;
#endif
    attach_frame(task, memory, shared, argument);
    return task;
}

void ns_rtos_declare_support(int allows_sharing, ...);

// Keeps the functions that only the link calls, until it erases this call.
static void declare_link_support(void) {
    ns_rtos_declare_support(configNOSTACK_SHARE_STACKS,
#if configSUPPORT_DYNAMIC_ALLOCATION
                            ns_rtos_create, ns_rtos_create_shared,
#endif
                            ns_rtos_create_in, ns_rtos_create_static, ns_rtos_create_shared_in,
                            ns_rtos_get_argument, ns_rtos_report_return, ns_rtos_run_shared_stack,
                            ns_rtos_suspend, ns_rtos_yield_stack, ns_rtos_end_slice);
}

static void free_task(Task *task) {
    UBaseType_t mask = lock_kernel();
    kernel.task_count--;
#if configUSE_TRACE_FACILITY || INCLUDE_xTaskGetHandle
    remove_link(&kernel.all_tasks, &task->list_link);
#endif
    unlock_kernel(mask);
#if configUSE_NEWLIB_REENTRANT
    _reclaim_reent(&task->library_state);
#endif
#if configSUPPORT_DYNAMIC_ALLOCATION
    if (task->allocation_flags)
        vPortFree(task->allocation_flags == TASK_IS_ON_HEAP ? (void *)task : task->stack);
#endif
}

static void free_deleted_tasks(void) {
    for (Task *task; (task = get_first_task(&kernel.deleted));) {
        UBaseType_t mask = lock_kernel();
        remove_link(&kernel.deleted, &task->link);
        unlock_kernel(mask);
        free_task(task);
    }
}

// Needs the lock.
static void mark_deleted(Task *task) {
    detach_task(task);
    cancel_timeout(task);
    task->state = TASK_DELETED;
}

static void delete_other_task(Task *task) {
    vTaskSuspendAll();
    UBaseType_t mask = lock_kernel();
    mark_deleted(task);
    if (kernel.current == task) // before the scheduler starts
        kernel.current = nullptr;
    unlock_kernel(mask);
    if (ns_rtos_shares_stacks && task->frame && task->stack->holder == task)
        initialize_shared_stack(task->stack);
    xTaskResumeAll();
    free_task(task);
}

// The idle task frees a task that deletes itself.
void vTaskDelete(TaskHandle_t task) {
    task = get_task_or_current(task);
    if (task != kernel.current || !kernel.is_started) {
        delete_other_task(task);
        return;
    }
    configASSERT(!kernel.suspension_depth);
    UBaseType_t mask = lock_kernel();
    mark_deleted(task);
    append_link(&kernel.deleted, &task->link);
    ns_rtos_switch(mask);
}
