// The FreeRTOS API, as `nostack cc --rtos=freertos` implements it. Include this header first.
#ifndef INC_FREERTOS_H
#define INC_FREERTOS_H

#include <stddef.h>
#include <stdint.h>

#define TICK_TYPE_WIDTH_16_BITS 0
#define TICK_TYPE_WIDTH_32_BITS 1
#define TICK_TYPE_WIDTH_64_BITS 2

#include "FreeRTOSConfig.h"

#include "ns_rtos_config.h"
#include "portable.h"
#include "projdefs.h"

#include "ns_rtos_objects.h"

#if configENABLE_BACKWARD_COMPATIBILITY
#define portTickType TickType_t
#define portTICK_RATE_MS portTICK_PERIOD_MS
#define pdTASK_CODE TaskFunction_t
#define xTaskHandle TaskHandle_t
#define xQueueHandle QueueHandle_t
#define xSemaphoreHandle SemaphoreHandle_t
#define xQueueSetHandle QueueSetHandle_t
#define xQueueSetMemberHandle QueueSetMemberHandle_t
#define xTimerHandle TimerHandle_t
#define xTimeOutType TimeOut_t
#define xTaskStatusType TaskStatus_t
#define tmrTIMER_CALLBACK TimerCallbackFunction_t
#define eTaskStateGet eTaskGetState
#define pcTaskGetTaskName pcTaskGetName
#define pcTimerGetTimerName pcTimerGetName
#define pcQueueGetQueueName pcQueueGetName
#define vTaskGetTaskInfo vTaskGetInfo
#endif

#endif
