// Software timers and pended calls, which run in the timer task.
#ifndef TIMERS_H
#define TIMERS_H

#include "task.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tmrTimerControl *TimerHandle_t;
typedef void (*TimerCallbackFunction_t)(TimerHandle_t timer);
typedef void (*PendedFunction_t)(void *pointer, uint32_t value);

enum {
    NS_RTOS_TIMER_START,
    NS_RTOS_TIMER_STOP,
    NS_RTOS_TIMER_SET_PERIOD,
    NS_RTOS_TIMER_DELETE
};

TimerHandle_t xTimerCreate(const char *name, TickType_t period, BaseType_t reloads, void *id,
                           TimerCallbackFunction_t callback);
TimerHandle_t xTimerCreateStatic(const char *name, TickType_t period, BaseType_t reloads, void *id,
                                 TimerCallbackFunction_t callback, StaticTimer_t *timer);
BaseType_t xTimerGetStaticBuffer(TimerHandle_t timer, StaticTimer_t **buffer);

BaseType_t ns_rtos_send_timer_command(TimerHandle_t timer, int operation, TickType_t value,
                                      TickType_t timeout);
BaseType_t ns_rtos_send_timer_command_from_isr(TimerHandle_t timer, int operation, TickType_t value,
                                               BaseType_t *woken);
#define xTimerStart(timer, timeout)                                                                \
    ns_rtos_send_timer_command(timer, NS_RTOS_TIMER_START, xTaskGetTickCount(), timeout)
#define xTimerReset(timer, timeout) xTimerStart(timer, timeout)
#define xTimerStop(timer, timeout) ns_rtos_send_timer_command(timer, NS_RTOS_TIMER_STOP, 0, timeout)
#define xTimerChangePeriod(timer, period, timeout)                                                 \
    ns_rtos_send_timer_command(timer, NS_RTOS_TIMER_SET_PERIOD, period, timeout)
#define xTimerDelete(timer, timeout)                                                               \
    ns_rtos_send_timer_command(timer, NS_RTOS_TIMER_DELETE, 0, timeout)
#define xTimerStartFromISR(timer, woken)                                                           \
    ns_rtos_send_timer_command_from_isr(timer, NS_RTOS_TIMER_START, xTaskGetTickCount(), woken)
#define xTimerResetFromISR(timer, woken) xTimerStartFromISR(timer, woken)
#define xTimerStopFromISR(timer, woken)                                                            \
    ns_rtos_send_timer_command_from_isr(timer, NS_RTOS_TIMER_STOP, 0, woken)
#define xTimerChangePeriodFromISR(timer, period, woken)                                            \
    ns_rtos_send_timer_command_from_isr(timer, NS_RTOS_TIMER_SET_PERIOD, period, woken)

BaseType_t xTimerPendFunctionCall(PendedFunction_t function, void *pointer, uint32_t value,
                                  TickType_t timeout);
BaseType_t xTimerPendFunctionCallFromISR(PendedFunction_t function, void *pointer, uint32_t value,
                                         BaseType_t *woken);

BaseType_t xTimerIsTimerActive(TimerHandle_t timer);
const char *pcTimerGetName(TimerHandle_t timer);
void *pvTimerGetTimerID(TimerHandle_t timer);
void vTimerSetTimerID(TimerHandle_t timer, void *id);
BaseType_t xTimerGetReloadMode(TimerHandle_t timer);
#define uxTimerGetReloadMode(timer) ((UBaseType_t)xTimerGetReloadMode(timer))
void vTimerSetReloadMode(TimerHandle_t timer, BaseType_t reloads);
TickType_t xTimerGetPeriod(TimerHandle_t timer);
TickType_t xTimerGetExpiryTime(TimerHandle_t timer);
UBaseType_t uxTimerGetTimerNumber(TimerHandle_t timer);
void vTimerSetTimerNumber(TimerHandle_t timer, UBaseType_t number);
TaskHandle_t xTimerGetTimerDaemonTaskHandle(void);

#if configUSE_DAEMON_TASK_STARTUP_HOOK
void vApplicationDaemonTaskStartupHook(void);
#endif

#ifdef __cplusplus
}
#endif

#endif
