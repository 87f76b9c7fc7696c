// The timer task. It alone changes the ring of active timers, on the commands in its queue.
#include "kernel.h"

#if configUSE_TIMERS
#ifndef configTIMER_SERVICE_TASK_NAME
#define configTIMER_SERVICE_TASK_NAME "Tmr Svc"
#endif

constexpr int TIMER_CALL = -1;

typedef struct {
    int operation;
    void *object; // the timer, or the pointer of a pended call
    uint32_t value;
    PendedFunction_t function;
} TimerCommand;

static Task timer_task;
static ns_rtos_ring active_timers;
static TimerCommand timer_commands[configTIMER_QUEUE_LENGTH];
static StaticQueue_t timer_queue = {
    .length = configTIMER_QUEUE_LENGTH,
    .item_size = sizeof(TimerCommand),
    .data.items = {(uint8_t *)timer_commands, (uint8_t *)timer_commands, (uint8_t *)timer_commands,
                   (uint8_t *)(timer_commands + configTIMER_QUEUE_LENGTH)}};

// The link makes these two calls direct.
void ns_rtos_call_timer(TimerCallbackFunction_t callback, TimerHandle_t timer) {
    callback(timer);
}

void ns_rtos_call_pended(PendedFunction_t function, void *pointer, uint32_t value) {
    function(pointer, value);
}

static void stop_timer(TimerHandle_t timer) {
    if (timer->is_active)
        remove_link(&active_timers, &timer->link);
    timer->is_active = false;
}

static void start_timer(TimerHandle_t timer, TickType_t start) {
    if (timer->is_active)
        remove_link(&active_timers, &timer->link);
    timer->start = start;
    timer->is_active = true;
    append_link(&active_timers, &timer->link);
}

// Negative if the timer is overdue.
static int64_t get_remaining_ticks(TimerHandle_t timer, TickType_t now) {
    return (int64_t)timer->period - (TickType_t)(now - timer->start);
}

// A timer that reloads runs its callback once for each period that has passed.
static void run_timer_if_due(TimerHandle_t timer) {
    for (TickType_t now = get_tick_count();
         timer->is_active && get_remaining_ticks(timer, now) <= 0;) {
        if (timer->reloads)
            start_timer(timer, timer->start + timer->period);
        else
            stop_timer(timer);
        ns_rtos_call_timer(timer->callback, timer);
    }
}

static TimerHandle_t find_next_timer(TickType_t now) {
    TimerHandle_t next = nullptr;
    for (ns_rtos_link *link = active_timers.first; link; link = get_next_link(&active_timers, link))
        if (!next || get_remaining_ticks((TimerHandle_t)link, now) < get_remaining_ticks(next, now))
            next = (TimerHandle_t)link;
    return next;
}

static void run_timer_command(const TimerCommand *command) {
    TimerHandle_t timer = command->object;
    switch (command->operation) {
    case TIMER_CALL:
        ns_rtos_call_pended(command->function, command->object, command->value);
        break;
    case NS_RTOS_TIMER_START:
        start_timer(timer, command->value);
        run_timer_if_due(timer);
        break;
    case NS_RTOS_TIMER_SET_PERIOD:
        NS_REQUIRE(command->value, "a timer period of 0");
        timer->period = command->value;
        start_timer(timer, get_tick_count());
        break;
    default:
        stop_timer(timer);
#if configSUPPORT_DYNAMIC_ALLOCATION
        if (command->operation == NS_RTOS_TIMER_DELETE && !timer->is_static)
            vPortFree(timer);
#endif
    }
}

// Returns at once if a tick has come since `now`.
static void wait_for_timer_command(TickType_t now, TickType_t timeout) {
    UBaseType_t mask = lock_kernel();
    if (timer_queue.count || now != kernel.tick_count) {
        unlock_kernel(mask);
        return;
    }
    block_current(&timer_queue.receivers, timeout);
    ns_rtos_switch(mask);
}

static void run_timer_task(void *) {
#if configUSE_DAEMON_TASK_STARTUP_HOOK
    vApplicationDaemonTaskStartupHook();
#endif
    for (;;) {
        TickType_t now = get_tick_count();
        TimerHandle_t timer = find_next_timer(now);
        int64_t timeout = timer ? get_remaining_ticks(timer, now) : portMAX_DELAY;
        if (timeout <= 0)
            run_timer_if_due(timer);
        else
            wait_for_timer_command(now,
                                   timer ? configMIN(timeout, portMAX_DELAY / 2) : portMAX_DELAY);
        for (TimerCommand command; xQueueReceive(&timer_queue, &command, 0);)
            run_timer_command(&command);
    }
}

static void create_timer_task(void) {
    static StackType_t timer_stack[configTIMER_TASK_STACK_DEPTH];
    xTaskCreateStatic(run_timer_task, configTIMER_SERVICE_TASK_NAME, configTIMER_TASK_STACK_DEPTH,
                      nullptr, configTIMER_TASK_PRIORITY, timer_stack, &timer_task);
}

TaskHandle_t xTimerGetTimerDaemonTaskHandle(void) {
    return &timer_task;
}

TimerHandle_t xTimerCreateStatic(const char *name, TickType_t period, BaseType_t reloads, void *id,
                                 TimerCallbackFunction_t callback, StaticTimer_t *timer) {
    NS_REQUIRE(period, "a timer period of 0");
    *timer = (StaticTimer_t){.name = name,
                             .period = period,
                             .id = id,
                             .callback = callback,
                             .reloads = reloads != pdFALSE,
                             .is_static = true};
    return timer;
}

#if configSUPPORT_DYNAMIC_ALLOCATION
TimerHandle_t xTimerCreate(const char *name, TickType_t period, BaseType_t reloads, void *id,
                           TimerCallbackFunction_t callback) {
    TimerHandle_t timer = pvPortMalloc(sizeof *timer);
    if (timer)
        xTimerCreateStatic(name, period, reloads, id, callback, timer)->is_static = false;
    return timer;
}
#endif

BaseType_t xTimerGetStaticBuffer(TimerHandle_t timer, StaticTimer_t **buffer) {
    if (timer->is_static)
        *buffer = timer;
    return timer->is_static;
}

static BaseType_t send_timer_command(const TimerCommand *command, TickType_t timeout) {
    return xQueueSend(&timer_queue, command,
                      xTaskGetSchedulerState() == taskSCHEDULER_RUNNING ? timeout : 0);
}

BaseType_t ns_rtos_send_timer_command(TimerHandle_t timer, int operation, TickType_t value,
                                      TickType_t timeout) {
    configASSERT(timer);
    return send_timer_command(&(TimerCommand){operation, timer, value, nullptr}, timeout);
}

BaseType_t ns_rtos_send_timer_command_from_isr(TimerHandle_t timer, int operation, TickType_t value,
                                               BaseType_t *woken) {
    TimerCommand command = {operation, timer, value, nullptr};
    return xQueueSendFromISR(&timer_queue, &command, woken);
}

BaseType_t xTimerPendFunctionCall(PendedFunction_t function, void *pointer, uint32_t value,
                                  TickType_t timeout) {
    return send_timer_command(&(TimerCommand){TIMER_CALL, pointer, value, function}, timeout);
}

BaseType_t xTimerPendFunctionCallFromISR(PendedFunction_t function, void *pointer, uint32_t value,
                                         BaseType_t *woken) {
    TimerCommand command = {TIMER_CALL, pointer, value, function};
    return xQueueSendFromISR(&timer_queue, &command, woken);
}

BaseType_t xTimerIsTimerActive(TimerHandle_t timer) {
    portMEMORY_BARRIER();
    return timer->is_active;
}

const char *pcTimerGetName(TimerHandle_t timer) {
    return timer->name;
}

void *pvTimerGetTimerID(TimerHandle_t timer) {
    portMEMORY_BARRIER();
    return timer->id;
}

void vTimerSetTimerID(TimerHandle_t timer, void *id) {
    timer->id = id;
    portMEMORY_BARRIER();
}

BaseType_t xTimerGetReloadMode(TimerHandle_t timer) {
    portMEMORY_BARRIER();
    return timer->reloads;
}

void vTimerSetReloadMode(TimerHandle_t timer, BaseType_t reloads) {
    timer->reloads = reloads != pdFALSE;
    portMEMORY_BARRIER();
}

TickType_t xTimerGetPeriod(TimerHandle_t timer) {
    portMEMORY_BARRIER();
    return timer->period;
}

TickType_t xTimerGetExpiryTime(TimerHandle_t timer) {
    portMEMORY_BARRIER();
    return timer->start + timer->period;
}

#if configUSE_TRACE_FACILITY
UBaseType_t uxTimerGetTimerNumber(TimerHandle_t timer) {
    return timer->number;
}

void vTimerSetTimerNumber(TimerHandle_t timer, UBaseType_t number) {
    timer->number = number;
}
#endif
#endif
