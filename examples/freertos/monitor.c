// Three tasks sample sensors, and a fourth prints the samples. Only FreeRTOS's API is used.
//
//     nostack run --rtos=freertos --board=mps2-an385 -Os -I. --list-tasks monitor.c
#include "FreeRTOS.h"
#include "queue.h"
#include "task.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SENSOR_COUNT = 3,
    SAMPLES_PER_SENSOR = 10
};

typedef struct {
    TickType_t time;
    unsigned sensor, value;
} Sample;

static QueueHandle_t samples;
static volatile unsigned lost_counts[SENSOR_COUNT];

// The tasks that run this have one priority, so they share one stack.
static void sample_sensor(void *argument) {
    Sample sample = {xTaskGetTickCount(), (uintptr_t)argument, 0};
    for (int i = 0; i < SAMPLES_PER_SENSOR; i++) {
        xTaskDelayUntil(&sample.time, pdMS_TO_TICKS(10 + 5 * sample.sensor));
        sample.value = (sample.time * 37 + sample.sensor) % 1024; // stands for an ADC
        if (xQueueSend(samples, &sample, 0) != pdPASS)
            lost_counts[sample.sensor]++;
    }
    vTaskDelete(NULL);
}

static void print_samples(void *unused) {
    unsigned count = 0, lost_count = 0;
    for (Sample sample; xQueueReceive(samples, &sample, pdMS_TO_TICKS(100)); count++)
        printf("%4lu ms: sensor %u reads %u\n", (unsigned long)sample.time, sample.sensor,
               sample.value);
    for (int i = 0; i < SENSOR_COUNT; i++)
        lost_count += lost_counts[i];
    printf("%u samples, %u lost\n", count, lost_count);
    exit(0);
}

int main(void) {
    samples = xQueueCreate(4, sizeof(Sample));
    if (!samples || xTaskCreate(print_samples, "print", 256, NULL, 1, NULL) != pdPASS)
        return 1;
    for (uintptr_t i = 0; i < SENSOR_COUNT; i++)
        if (xTaskCreate(sample_sensor, "sensor", 128, (void *)i, 2, NULL) != pdPASS)
            return 1;
    vTaskStartScheduler();
}
