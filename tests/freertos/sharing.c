// Tasks of one priority that depend on time slicing: each waits in a loop for the others. A task
// whose name starts with "shared" must share a stack, and any other must not.
#include "support.h"

enum {
    PRIORITY = 2,
    TASK_COUNT = 11,
    ROUND_COUNT = 3
};

static volatile unsigned turn, victim_count;
static SemaphoreHandle_t mutex, other_mutex, semaphore;
static TaskHandle_t victim;

// A macro, so that its loop is in a function that blocks.
#define TAKE_TURN(index)                                                                           \
    do {                                                                                           \
        while (turn % TASK_COUNT != (uintptr_t)(index))                                            \
            continue;                                                                              \
        turn++;                                                                                    \
    } while (0)

static void poll_and_delay(void *index) {
    for (;; vTaskDelay(1))
        TAKE_TURN(index);
}

static void take_turn(void *index) {
    TAKE_TURN(index);
}

static void poll_in_callee(void *index) {
    for (;; vTaskDelay(1))
        take_turn(index);
}

static void poll_only(void *index) {
    for (;;)
        TAKE_TURN(index);
}

static void poll_with_mutex(void *index) {
    for (;; xSemaphoreGive(other_mutex)) {
        xSemaphoreTake(other_mutex, portMAX_DELAY);
        TAKE_TURN(index);
    }
}

static void delay_with_mutex(void *index) {
    for (;; xSemaphoreGive(mutex)) {
        TAKE_TURN(index);
        xSemaphoreTake(mutex, portMAX_DELAY);
        vTaskDelay(1);
    }
}

static bool lock_mutex(void) {
    if (xSemaphoreTake(mutex, 5) != pdTRUE)
        return false;
    return true;
}

static void use_mutex_briefly(void *index) {
    for (;;) {
        TAKE_TURN(index);
        if (xSemaphoreTake(mutex, 5) != pdTRUE)
            continue;
        for (int i = 0; i < 8; i++)
            xSemaphoreGive(semaphore);
        xSemaphoreTake(semaphore, 0);
        xSemaphoreGive(mutex);
    }
}

static void signal_with_mutex(void *index) {
    for (;; xSemaphoreGive(mutex)) {
        TAKE_TURN(index);
        while (!lock_mutex())
            continue;
        xSemaphoreGive(semaphore);
        taskYIELD();
    }
}

static void yield_in_critical_section(void *index) {
    for (;;) {
        TAKE_TURN(index);
        taskENTER_CRITICAL();
        taskYIELD();
        taskEXIT_CRITICAL();
    }
}

static void (*volatile delay_pointer)(TickType_t) = vTaskDelay;

static void delay_by_pointer(void *index) {
    for (;; delay_pointer(1))
        TAKE_TURN(index);
}

static int compare_after_delay(const void *left, const void *right) {
    vTaskDelay(1);
    return *(const int *)left - *(const int *)right;
}

static void delay_in_library(void *index) {
    for (;;) {
        int numbers[] = {2, 1};
        TAKE_TURN(index);
        qsort(numbers, 2, sizeof *numbers, compare_after_delay);
        CHECK(numbers[0] == 1);
    }
}

// It is deleted while it is pre-empted on the shared stack.
static void count_until_deleted(void *unused) {
    vTaskDelay(1);
    for (;;)
        victim_count++;
}

static void check_turns(void *unused) {
    for (unsigned previous_count = 0; victim_count == previous_count || victim_count < 100000;) {
        previous_count = victim_count;
        vTaskDelay(1);
    }
    vTaskDelete(victim);
    unsigned last_turn = turn + ROUND_COUNT * TASK_COUNT, final_count = victim_count;
    for (int i = 0; turn < last_turn; i++) {
        CHECK(i < 2 * ROUND_COUNT * TASK_COUNT * TASK_COUNT);
        vTaskDelay(1);
    }
    CHECK(victim_count == final_count);
    pass_test();
}

#define START(function, name, index)                                                               \
    xTaskCreate(function, name, STACK_WORDS, (void *)(index), PRIORITY, NULL)

int main(void) {
    mutex = xSemaphoreCreateMutex();
    other_mutex = xSemaphoreCreateMutex();
    semaphore = xSemaphoreCreateBinary();
    START(poll_and_delay, "shared poll", 0);
    START(use_mutex_briefly, "shared mutex", 1);
    START(poll_and_delay, "shared poll", 2);
    START(poll_in_callee, "callee", 3);
    START(poll_only, "no wait", 4);
    START(poll_with_mutex, "loop with mutex", 5);
    START(delay_with_mutex, "delay with mutex", 6);
    START(signal_with_mutex, "yield with mutex", 7);
    START(yield_in_critical_section, "critical", 8);
    START(delay_by_pointer, "pointer", 9);
    START(delay_in_library, "library", 10);
    xTaskCreate(count_until_deleted, "shared victim", STACK_WORDS, NULL, PRIORITY, &victim);
    xTaskCreate(check_turns, "check", STACK_WORDS, NULL, PRIORITY + 1, NULL);
    vTaskStartScheduler();
}
