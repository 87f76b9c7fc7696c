// Samples the latency of an interrupt that the kernel masks, while TASKS tasks of four priorities
// wait on one semaphore, one event group and one deadline. The period of the samples varies.
#include "board.h"

#include <event_groups.h>
#include <semphr.h>
#include <task.h>

#define TIMER_CONTROL REGISTER(0x40001000)
#define TIMER_VALUE REGISTER(0x40001004)
#define TIMER_RELOAD REGISTER(0x40001008)
#define TIMER_CLEAR REGISTER(0x4000100c)

enum {
    RELOAD = 1 << 20,
    SAMPLE_COUNT = 200000,
    STACK_WORDS = 128,
    TICK_NS = 40,
    INSTRUCTION_NS = 32
};

static SemaphoreHandle_t semaphore;
static EventGroupHandle_t events;
static volatile uint32_t sample_count, shortest = UINT32_MAX, longest;

void timer_handler(void) {
    uint32_t latency = RELOAD - TIMER_VALUE;
    shortest = latency < shortest ? latency : shortest;
    longest = latency > longest ? latency : longest;
    TIMER_CLEAR = 1;
    TIMER_VALUE = 50 + sample_count++ % 127;
}

static void wait_repeatedly(void *unused) {
    for (;;) {
        xSemaphoreTake(semaphore, 1);
        xEventGroupWaitBits(events, 1, pdTRUE, pdFALSE, 1);
    }
}

// In some ticks it lets every wait time out.
static void wake_waiters(void *unused) {
    TIMER_RELOAD = RELOAD;
    TIMER_VALUE = 100;
    TIMER_CONTROL = 9;
    enable_timer_interrupt();
    while (sample_count < SAMPLE_COUNT) {
        for (int i = 0; i < TASKS; i++)
            xSemaphoreGive(semaphore);
        if (xTaskGetTickCount() % 2)
            xEventGroupSetBits(events, 1);
    }
    print_figure("instructions", (longest - shortest) * TICK_NS / INSTRUCTION_NS);
    _exit(0);
}

int main(void) {
    static StaticSemaphore_t semaphore_memory;
    static StaticEventGroup_t event_memory;
    static StackType_t stacks[TASKS][STACK_WORDS];
    static StaticTask_t tasks[TASKS];
    semaphore = xSemaphoreCreateBinaryStatic(&semaphore_memory);
    events = xEventGroupCreateStatic(&event_memory);
    for (int i = 0; i < TASKS; i++)
        xTaskCreateStatic(wait_repeatedly, "", STACK_WORDS, NULL, 2 + i % 4, stacks[i], &tasks[i]);
    CREATE_TASK(wake_waiters, NULL, 1, STACK_WORDS);
    vTaskStartScheduler();
    return 1;
}
