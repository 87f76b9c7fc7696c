// An ordinary FreeRTOS configuration, for the MPS2 boards.
#pragma once

#define configUSE_PREEMPTION 1
#define configCPU_CLOCK_HZ 25000000
#define configTICK_RATE_HZ 1000
#define configTICK_TYPE_WIDTH_IN_BITS TICK_TYPE_WIDTH_32_BITS
#define configMAX_PRIORITIES 4
#define configMAX_TASK_NAME_LEN 8
#define configMINIMAL_STACK_SIZE 128
#define configTOTAL_HEAP_SIZE 2048
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40
#define configUSE_IDLE_HOOK 0
#define configUSE_TICK_HOOK 0
#define configUSE_MUTEXES 1
#define INCLUDE_xTaskDelayUntil 1
#define INCLUDE_vTaskDelete 1

#define vPortSVCHandler SVC_Handler
#define xPortPendSVHandler PendSV_Handler
#define xPortSysTickHandler SysTick_Handler
