// A data logger of twelve tasks on four priorities, with two queues and two mutexes. Nine tasks
// call snprintf under a mutex. For a kernel that needs them, the stack sizes are options.
#include "board.h"

#include <semphr.h>
#include <stdio.h>
#include <task.h>

#ifndef SENSOR_WORDS
#define SENSOR_WORDS 256
#define ALARM_WORDS 256
#define FILTER_WORDS 256
#define STORE_WORDS 256
#define WATCHDOG_WORDS 256
#endif

enum {
    QUEUE_LENGTH = 8,
    LINE_COUNT = 1000
};

typedef struct {
    uint16_t channel, value;
    uint32_t time;
} Sample;

static QueueHandle_t raw_samples, filtered_samples;
static SemaphoreHandle_t log_mutex, store_mutex;
static char line[48];
static volatile uint32_t line_count, byte_count, stored_count, stored_sum;

static void log_value(const char *source, unsigned channel, unsigned value) {
    xSemaphoreTake(log_mutex, portMAX_DELAY);
    byte_count += snprintf(line, sizeof line, "%lu %s %u: %u", (unsigned long)xTaskGetTickCount(),
                           source, channel, value);
    line_count++;
    xSemaphoreGive(log_mutex);
}

static void read_sensor(void *argument) {
    unsigned channel = (uintptr_t)argument;
    for (TickType_t time = xTaskGetTickCount();;) {
        vTaskDelayUntil(&time, 1 + channel % 3);
        Sample sample = {channel, (time * 37 + channel * 101) % 1024, time};
        xQueueSend(raw_samples, &sample, 10);
        log_value("sensor", channel, sample.value);
    }
}

static void report_alarms(void *argument) {
    for (;;) {
        vTaskDelay(5);
        log_value("alarm", (uintptr_t)argument, uxQueueMessagesWaiting(raw_samples));
    }
}

static void filter_samples(void *unused) {
    unsigned mean = 0;
    for (Sample sample; xQueueReceive(raw_samples, &sample, portMAX_DELAY);) {
        sample.value = mean = (3 * mean + sample.value) / 4;
        xQueueSend(filtered_samples, &sample, portMAX_DELAY);
    }
}

static void store_samples(void *unused) {
    for (Sample sample; xQueueReceive(filtered_samples, &sample, portMAX_DELAY);) {
        xSemaphoreTake(store_mutex, portMAX_DELAY);
        stored_sum += sample.value;
        stored_count++;
        xSemaphoreGive(store_mutex);
    }
}

static void watch_progress(void *unused) {
    while (line_count < LINE_COUNT)
        vTaskDelay(10);
    xSemaphoreTake(store_mutex, portMAX_DELAY);
    _exit(stored_count < LINE_COUNT / 2 || byte_count < 10 * LINE_COUNT);
}

int main(void) {
    static StaticQueue_t queues[2];
    static Sample storage[2][QUEUE_LENGTH];
    static StaticSemaphore_t mutexes[2];
    raw_samples =
        xQueueCreateStatic(QUEUE_LENGTH, sizeof(Sample), (uint8_t *)storage[0], &queues[0]);
    filtered_samples =
        xQueueCreateStatic(QUEUE_LENGTH, sizeof(Sample), (uint8_t *)storage[1], &queues[1]);
    log_mutex = xSemaphoreCreateMutexStatic(&mutexes[0]);
    store_mutex = xSemaphoreCreateMutexStatic(&mutexes[1]);
    CREATE_TASK(report_alarms, (void *)0, 4, ALARM_WORDS);
    CREATE_TASK(report_alarms, (void *)1, 4, ALARM_WORDS);
    CREATE_TASK(read_sensor, (void *)0, 3, SENSOR_WORDS);
    CREATE_TASK(read_sensor, (void *)1, 3, SENSOR_WORDS);
    CREATE_TASK(read_sensor, (void *)2, 3, SENSOR_WORDS);
    CREATE_TASK(read_sensor, (void *)3, 3, SENSOR_WORDS);
    CREATE_TASK(read_sensor, (void *)4, 2, SENSOR_WORDS);
    CREATE_TASK(read_sensor, (void *)5, 2, SENSOR_WORDS);
    CREATE_TASK(filter_samples, NULL, 2, FILTER_WORDS);
    CREATE_TASK(report_alarms, (void *)2, 1, ALARM_WORDS);
    CREATE_TASK(store_samples, NULL, 1, STORE_WORDS);
    CREATE_TASK(watch_progress, NULL, 1, WATCHDOG_WORDS);
    vTaskStartScheduler();
    return 1;
}
