// With tickless idle, delays end on time by an independent clock, with few interrupts, and an
// interrupt that ends a sleep early leaves the tick count right.
#include "support.h"

#define CLOCK_CONTROL REGISTER(0x40000000)
#define CLOCK_VALUE REGISTER(0x40000004)
#define CLOCK_RELOAD REGISTER(0x40000008)
#define TIMER_CONTROL REGISTER(0x40001000)
#define TIMER_RELOAD REGISTER(0x40001008)
#define TIMER_CLEAR REGISTER(0x4000100c)

enum {
    COUNTS_PER_TICK = 25000000 / configTICK_RATE_HZ
};

static TaskHandle_t task;
static volatile unsigned tick_interrupt_count;

// Replaces WFI, after which QEMU's time depends on the host.
void poll_for_interrupt(void) {
    enum {
        VECTPENDING = 0x1ff000
    };
    while (!(REGISTER(0xe000ed04) & VECTPENDING))
        for (volatile int i = 0; i < 50; i++)
            continue;
}

void vApplicationIdleHook(void) {
}

void vApplicationTickHook(void) {
    tick_interrupt_count++;
}

void IRQ9_Handler(void) {
    BaseType_t woken = pdFALSE;
    TIMER_CONTROL = 0;
    TIMER_CLEAR = 1;
    vTaskNotifyGiveFromISR(task, &woken);
    portYIELD_FROM_ISR(woken);
}

static void check_time(TickType_t start, TickType_t expected_ticks) {
    CHECK(xTaskGetTickCount() - start == expected_ticks);
    CHECK((UINT32_MAX - CLOCK_VALUE + COUNTS_PER_TICK / 10) / COUNTS_PER_TICK == expected_ticks);
}

static void sleep_repeatedly(void *unused) {
    enable_interrupt(9, configMAX_SYSCALL_INTERRUPT_PRIORITY);
    vTaskDelay(1);
    TickType_t start = xTaskGetTickCount();
    CLOCK_RELOAD = UINT32_MAX;
    CLOCK_CONTROL = 1;
    vTaskDelay(150); // longer than SysTick can count
    check_time(start, 150);
    TIMER_RELOAD = 7 * COUNTS_PER_TICK + COUNTS_PER_TICK / 2;
    TIMER_CONTROL = 9;
    CHECK(ulTaskNotifyTake(pdTRUE, 100));
    check_time(start, 157);
    vTaskDelay(3);
    check_time(start, 160);
    CHECK(tick_interrupt_count < 10);
    pass_test();
}

int main(void) {
    xTaskCreate(sleep_repeatedly, "sleep", STACK_WORDS, NULL, 1, &task);
    vTaskStartScheduler();
}
