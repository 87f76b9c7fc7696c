// The fixed part of the programs that kernel_model.py generates: their objects, and the trace.
#pragma once

#include "support.h"

#include <stdio.h>

static TaskHandle_t tasks[7];
static QueueHandle_t queues[2];
static SemaphoreHandle_t mutex0, mutex1;
static EventGroupHandle_t group;
static uint8_t trace[1000][4];
static unsigned trace_length;

static void record(int task, int result) {
    uint8_t *row = trace[trace_length++];
    row[0] = task;
    row[1] = result;
    row[2] = xTaskGetTickCount() - configINITIAL_TICK_COUNT;
    row[3] = uxTaskPriorityGet(NULL);
}

static int receive_item(QueueHandle_t queue, TickType_t timeout) {
    int item = 0;
    xQueueReceive(queue, &item, timeout);
    return item;
}

static void create_tasks(void);

static void print_trace(void *unused) {
    vTaskDelay(DURATION);
    for (unsigned i = 0; i < trace_length; i++)
        printf("%d %d %d %d\n", trace[i][0], trace[i][1], trace[i][2], trace[i][3]);
    _exit(0);
}

int main(void) {
    queues[0] = xQueueCreate(2, sizeof(int));
    queues[1] = xQueueCreate(2, sizeof(int));
    mutex0 = xSemaphoreCreateMutex();
    mutex1 = xSemaphoreCreateMutex();
    group = xEventGroupCreate();
    create_tasks();
    xTaskCreate(print_trace, "trace", STACK_WORDS, NULL, 50, NULL);
    vTaskStartScheduler();
}
