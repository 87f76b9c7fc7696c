// The firmware of the comparison with FreeRTOS. Each task loops over a delay, a send and a receive
// on one shared queue of 8 ints, and an integer snprintf into 32 bytes that no wait needs.
#include <nostack/fault.h>
#include <nostack/sched.h>
#include <stdio.h>

#ifndef TASKS
#define TASKS 8
#endif

enum {
    ROUNDS = 50,
};

// What is left without the scheduler, so that its flash is the difference: start-up code, snprintf,
// the fault handler and one task's loop.
#ifdef WITHOUT_SCHEDULER
#define ns_sleep(duration)
#define ns_queue_send(queue, item, deadline)
#define ns_queue_receive(queue, item, deadline)
#define ns_spawn(job, task, priority) work((void *)(intptr_t)number)
#define ns_run() (checksum ? (void)0 : ns_fault(0, ""))
#endif

static NS_QUEUE(queue, int, 8);
static volatile unsigned checksum;

static void format(int number, int value) {
    char text[32];
    checksum += (unsigned)snprintf(text, sizeof text, "task %d got %d", number, value);
}

static void work(void *argument) {
    int number = (int)(intptr_t)argument;
    for (int round = 0; round < ROUNDS; round++) {
        int value = 1000 + round;
        ns_sleep(NS_MS(1 + number % 4));
        ns_queue_send(&queue, &value, NS_FOREVER);
        ns_queue_receive(&queue, &value, NS_FOREVER);
        format(number, value);
    }
}

int main(void) {
    static ns_job jobs[TASKS];
    static NS_TASK_MEMORY(memory, work, TASKS);
    for (int number = 0; number < TASKS; number++)
        ns_spawn(&jobs[number], ns_task_init_at(memory, number, work, (void *)(intptr_t)number), 0);
    ns_run();
    return checksum != ROUNDS * (15U * TASKS + (TASKS > 10 ? TASKS - 10 : 0));
}
