// Runs two tasks of one function in turn, overwriting the shared work area between their turns.
#include <nostack/task.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static bool resume_below(ns_task *task, int depth) {
    volatile char junk[200];
    for (int i = 0; i < 200; i++)
        junk[i] = (char)0xa5;
    return (depth ? resume_below(task, depth - 1) : ns_resume(task)) && junk[0];
}

static void drive(void (*function)(void *)) {
    size_t size = ns_task_size(function);
    void *memory[] = {malloc(size), malloc(size)};
    ns_task *tasks[2];
    for (intptr_t i = 0; i < 2; i++)
        tasks[i] = ns_task_init(memset(memory[i], 0x5a, size), size, function, (void *)(i + 1));
    int turns = 0;
    for (bool more = true; more; turns++) {
        more = resume_below(tasks[0], turns % 3);
        more |= ns_resume(tasks[1]);
    }
    printf("%d turns, then %d\n", turns, ns_resume(tasks[0]));
    free(memory[0]);
    free(memory[1]);
}
