// Prints, for each operation among TASKS tasks, the most instructions that run with interrupts
// masked. It replaces the critical section of Cortex-M by one that reads a timer.
#include "counter.h"

#include <nostack/sched.h>
#include <stdio.h>

#ifndef TASKS
#define TASKS 4
#endif

enum {
    PRIORITY_COUNT = 2, // so that even 4 tasks have equals and betters
};

static uint32_t masked_since, max_masked_ticks;

ns_critical ns_critical_enter(void) {
    ns_critical was_masked;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(was_masked)::"memory");
    if (!was_masked)
        masked_since = counter_ticks();
    return was_masked;
}

static void record_masked_time(void) {
    uint32_t ticks = counter_ticks() - masked_since;
    max_masked_ticks = ticks > max_masked_ticks ? ticks : max_masked_ticks;
}

void ns_critical_exit(ns_critical was_masked) {
    ns_critical is_masked;
    __asm__ volatile("mrs %0, primask" : "=r"(is_masked)::"memory");
    if (is_masked && !was_masked)
        record_masked_time();
    __asm__ volatile("msr primask, %0" ::"r"(was_masked) : "memory");
}

// A pending interrupt would end the sleep, so it does not count. Time passes only here.
void ns_idle(void) {
    record_masked_time();
    ns_tick();
    masked_since = counter_ticks();
}

void ns_clock_start(void) {
}

static ns_job jobs[TASKS], *controller;
static ns_mutex mutexes[TASKS];
static NS_SEMAPHORE(semaphore, 0, 1);
static NS_QUEUE(queue, int, 1);
static NS_EVENTS(events);

// Each deadline is later than those before it, which is the longest search of a sorted list.
static ns_deadline get_deadline(int index) {
    return ns_after(100 + index);
}

static void take(int index) {
    ns_semaphore_take(&semaphore, get_deadline(index));
}

static void take_until_earlier_deadline(int index) {
    ns_semaphore_take(&semaphore, ns_after(100 - index));
}

static void receive(int index) {
    ns_queue_receive(&queue, &(int){0}, get_deadline(index));
}

static void peek(int index) {
    ns_queue_peek(&queue, &(int){0}, get_deadline(index));
}

static void wait_for_events(int index) {
    ns_events_wait(&events, 1U << index % 2, NS_CONSUME, get_deadline(index));
}

static void join(int index) {
    ns_join(controller, get_deadline(index));
}

static void lock_previous(int index) {
    NS_LOCK(&mutexes[index]);
    ns_sleep(1);
    if (index) {
        NS_LOCK(&mutexes[index - 1]);
    } else {
        ns_sleep(10);
    }
}

static void select_three(int index) {
    int item;
    ns_event_wait wait = {1, NS_ANY};
    ns_choice choices[] = {ns_on_take(&semaphore), ns_on_receive(&queue, &item),
                           ns_on_events(&events, &wait)};
    ns_select(choices, 3, get_deadline(index));
}

static void give_to_all(void) {
    for (int index = 0; index < TASKS; index++)
        ns_semaphore_give(&semaphore);
}

static void send_to_all(void) {
    for (int index = 0; index < TASKS; index++)
        ns_queue_try_send(&queue, &index);
    ns_queue_try_receive(&queue, &(int){0});
}

static void cancel_last_first(void) {
    for (int index = TASKS; index--;)
        ns_job_cancel(&jobs[index]);
}

static void swap_priorities(void) {
    for (int index = TASKS; index--;)
        ns_set_priority(&jobs[index], !ns_priority(&jobs[index]));
}

static void set_events(void) {
    ns_events_set(&events, 2);
    ns_events_set(&events, 1);
}

static void lock_last(void) {
    NS_LOCK(&mutexes[TASKS - 1]);
}

static void do_nothing(void) {
}

static const struct scenario {
    const char *name;
    void (*wait)(int index), (*act)(void);
} scenarios[] =
    {
        {"take and give a semaphore", take, give_to_all},
        {"time out", take_until_earlier_deadline, do_nothing},
        {"send and receive", receive, send_to_all},
        {"send to peekers", peek, send_to_all},
        {"cancel a waiter", take, cancel_last_first},
        {"change a waiter's priority", take, swap_priorities},
        {"set events", wait_for_events, set_events},
        {"end a job that all join", join, do_nothing},
        {"inherit along a chain of mutexes", lock_previous, lock_last},
        {"select among three", select_three, set_events},
},
  *scenario;

static void run_waiter(void *index) {
    scenario->wait((int)(intptr_t)index);
}

static void run_controller(void *unused) {
    (void)unused;
    ns_sleep(5);
    scenario->act();
}

int main(void) {
    static NS_TASK_MEMORY(memory, run_waiter, TASKS);
    counter_start();
    for (scenario = scenarios; scenario < scenarios + sizeof scenarios / sizeof *scenarios;
         scenario++) {
        max_masked_ticks = 0;
        controller = NS_SPAWN(run_controller, NULL, PRIORITY_COUNT);
        for (intptr_t index = 0; index < TASKS; index++)
            ns_spawn(&jobs[index], ns_task_init_at(memory, index, run_waiter, (void *)index),
                     index < TASKS / PRIORITY_COUNT);
        ns_run();
        printf("%s: %lu\n", scenario->name,
               (unsigned long)max_masked_ticks * TICK_NS / INSTRUCTION_NS);
    }
    return 0;
}
