// Producers and consumers under an interrupt whose period sweeps, so that it arrives at every
// instruction of the kernel. No item may be lost, repeated or reordered, no two tasks may hold the
// mutex, and every task must make progress. Most tasks share stacks, and some never block.
#include "support.h"

#include <stdio.h>

#define TIMER_CONTROL REGISTER(0x40001000)
#define TIMER_VALUE REGISTER(0x40001004)
#define TIMER_RELOAD REGISTER(0x40001008)
#define TIMER_CLEAR REGISTER(0x4000100c)

enum {
    TIMER_INTERRUPT = 9,
    INTERRUPT_COUNT = 30000,
    WORKER_COUNT = 11
};

static QueueHandle_t from_interrupt, to_interrupt;
static SemaphoreHandle_t tokens, mutex;
static StreamBufferHandle_t stream;
static TaskHandle_t notified_task, workers[WORKER_COUNT];
static volatile uint32_t interrupt_count, sent_count, received_count, given_count, taken_count;
static volatile uint32_t notification_count, streamed_count, streamed_expected, holder_count;
static volatile uint32_t progress[WORKER_COUNT];

void IRQ9_Handler(void) {
    static uint32_t expected_item;
    BaseType_t woken = pdFALSE;
    uint32_t item = sent_count, count = ++interrupt_count;
    uint8_t byte = streamed_count;
    TIMER_CLEAR = 1;
    sent_count += xQueueSendFromISR(from_interrupt, &item, &woken);
    given_count += xSemaphoreGiveFromISR(tokens, &woken);
    if (xQueueReceiveFromISR(to_interrupt, &item, &woken))
        CHECK(item == expected_item++);
    if (count % 3 == 0)
        streamed_count += xStreamBufferSendFromISR(stream, &byte, 1, &woken);
    vTaskNotifyGiveFromISR(notified_task, &woken);
    TIMER_VALUE = 20 + count * 7 % 5003;
    if (count == INTERRUPT_COUNT)
        TIMER_CONTROL = 0;
    portYIELD_FROM_ISR(woken);
}

static void receive_items(void *index) {
    for (uint32_t item;; progress[(uintptr_t)index]++)
        if (xQueueReceive(from_interrupt, &item, 1))
            CHECK(item == received_count++);
}

static void send_items(void *index) {
    for (uint32_t item = 0;; progress[(uintptr_t)index]++)
        item += xQueueSend(to_interrupt, &item, 1);
}

static void receive_bytes(void *index) {
    for (uint8_t byte;; progress[(uintptr_t)index]++)
        if (xStreamBufferReceive(stream, &byte, 1, 2))
            CHECK(byte == (uint8_t)streamed_expected++);
}

static void take_notifications(void *index) {
    for (;; progress[(uintptr_t)index]++)
        notification_count += ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
}

static void take_tokens(void *index) {
    for (;; progress[(uintptr_t)index]++) {
        if (!xSemaphoreTake(tokens, 1 + (uintptr_t)index % 2))
            continue;
        xSemaphoreTake(mutex, portMAX_DELAY);
        CHECK(!holder_count++);
        taken_count++;
        CHECK(!--holder_count);
        xSemaphoreGive(mutex);
    }
}

// The C library and the floating-point registers must survive pre-emption.
static void format_numbers(void *index) {
    for (volatile float start = (uintptr_t)index;; progress[(uintptr_t)index]++) {
        char text[12];
        float value = start * 3;
        xSemaphoreTake(mutex, portMAX_DELAY);
        CHECK(!holder_count++);
        snprintf(text, sizeof text, "%u", (unsigned)(uintptr_t)index * 1000);
        CHECK(!--holder_count);
        xSemaphoreGive(mutex);
        CHECK(strtol(text, NULL, 10) == (intptr_t)index * 1000 && value == start * 3);
    }
}

static void check_results(void *unused) {
    TIMER_RELOAD = 1 << 20;
    TIMER_VALUE = 100;
    TIMER_CONTROL = 9;
    enable_interrupt(TIMER_INTERRUPT, configMAX_SYSCALL_INTERRUPT_PRIORITY);
    while (interrupt_count < INTERRUPT_COUNT)
        vTaskDelay(1);
    vTaskDelay(20);
    CHECK(received_count == sent_count && taken_count == given_count &&
          streamed_expected == streamed_count);
    CHECK(notification_count == INTERRUPT_COUNT && sent_count > INTERRUPT_COUNT / 2 &&
          given_count > INTERRUPT_COUNT / 4);
    for (int i = 0; i < WORKER_COUNT; i++)
        CHECK(progress[i] > 50);
    pass_test();
}

#define START(function, index, priority)                                                           \
    xTaskCreate(function, #function, STACK_WORDS, (void *)(index), priority, &workers[index])

int main(void) {
    from_interrupt = xQueueCreate(3, sizeof(uint32_t));
    to_interrupt = xQueueCreate(2, sizeof(uint32_t));
    tokens = xSemaphoreCreateCounting(4, 0);
    mutex = xSemaphoreCreateMutex();
    stream = xStreamBufferCreate(7, 1);
    START(receive_items, 0, 4);
    START(take_tokens, 1, 4);
    START(send_items, 2, 3);
    START(take_tokens, 3, 3);
    START(take_notifications, 4, 3);
    START(receive_bytes, 5, 2);
    START(take_tokens, 6, 2);
    START(take_tokens, 7, 2);
    START(format_numbers, 8, 1);
    START(format_numbers, 9, 1);
    START(format_numbers, 10, 1);
    notified_task = workers[4];
    xTaskCreate(check_results, "check", STACK_WORDS, NULL, 5, NULL);
    vTaskStartScheduler();
}
