// Counts the instructions of 1000 rounds of the loop that ROUND selects, the loop included.
#include "../firmware/counter.h"
#include "board.h"

#include <semphr.h>
#include <task.h>

#define INTERRUPT 1
#define MESSAGE 2
#define MUTEX 3
#define YIELD 4

enum {
    ROUND_COUNT = 1000,
    TIMEOUT = 1000,
    STACK_WORDS = 128
};

static volatile unsigned completed_count;

static void report_rounds(unsigned expected_count) {
    uint32_t instructions = counter_read();
    print_figure("instructions", instructions);
    _exit(completed_count != expected_count);
}

#if ROUND == INTERRUPT
static TaskHandle_t waiter;

void timer_handler(void) {
    BaseType_t woken = pdFALSE;
    vTaskNotifyGiveFromISR(waiter, &woken);
    portYIELD_FROM_ISR(woken);
}

static void wait_for_interrupts(void *unused) {
    while (ulTaskNotifyTake(pdTRUE, TIMEOUT))
        completed_count++;
    _exit(1);
}

static void pend_interrupts(void *unused) {
    enable_timer_interrupt();
    counter_start();
    for (int i = 0; i < ROUND_COUNT; i++) {
        REGISTER(0xe000e200) = 1 << TIMER_INTERRUPT;
        __asm__ volatile("isb");
    }
    report_rounds(ROUND_COUNT);
}

static void create_tasks(void) {
    waiter = CREATE_TASK(wait_for_interrupts, NULL, 2, STACK_WORDS);
    CREATE_TASK(pend_interrupts, NULL, 1, STACK_WORDS);
}
#elif ROUND == MESSAGE
typedef struct {
    uint32_t words[4];
} Message;

static QueueHandle_t queue;

static void receive_messages(void *unused) {
    for (Message message; xQueueReceive(queue, &message, portMAX_DELAY);)
        completed_count = message.words[3];
    _exit(1);
}

static void send_messages(void *unused) {
    counter_start();
    for (Message message = {0}; message.words[3]++ < ROUND_COUNT;)
        xQueueSend(queue, &message, portMAX_DELAY);
    report_rounds(ROUND_COUNT);
}

static void create_tasks(void) {
    static StaticQueue_t memory;
    static Message storage[4];
    queue = xQueueCreateStatic(4, sizeof(Message), (uint8_t *)storage, &memory);
    CREATE_TASK(receive_messages, NULL, 2, STACK_WORDS);
    CREATE_TASK(send_messages, NULL, 1, STACK_WORDS);
}
#elif ROUND == MUTEX
static SemaphoreHandle_t mutex;

static void use_mutex(void *unused) {
    counter_start();
    for (int i = 0; i < ROUND_COUNT; i++) {
        xSemaphoreTake(mutex, portMAX_DELAY);
        xSemaphoreGive(mutex);
    }
    completed_count = uxSemaphoreGetCount(mutex);
    report_rounds(1);
}

static void create_tasks(void) {
    static StaticSemaphore_t memory;
    mutex = xSemaphoreCreateMutexStatic(&memory);
    CREATE_TASK(use_mutex, NULL, 1, STACK_WORDS);
}
#else
enum {
    TASK_COUNT = 5
};

static TaskHandle_t reporter;

static void yield_forever(void *unused) {
    completed_count++;
    for (;;)
        taskYIELD();
}

static void count_yields(void *unused) {
    for (int i = 0; i < ROUND_COUNT / TASK_COUNT; i++)
        taskYIELD();
    xTaskNotifyGive(reporter);
    yield_forever(NULL);
}

static void report_yields(void *unused) {
    counter_start();
    ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
    report_rounds(TASK_COUNT - 1);
}

static void create_tasks(void) {
    static StackType_t stacks[TASK_COUNT - 1][STACK_WORDS];
    static StaticTask_t tasks[TASK_COUNT - 1];
    for (int i = 0; i < TASK_COUNT - 1; i++)
        xTaskCreateStatic(yield_forever, "", STACK_WORDS, NULL, 1, stacks[i], &tasks[i]);
    CREATE_TASK(count_yields, NULL, 1, STACK_WORDS);
    reporter = CREATE_TASK(report_yields, NULL, 2, STACK_WORDS);
}
#endif

int main(void) {
    create_tasks();
    vTaskStartScheduler();
    return 1;
}
