// Usage: PEER time|memory CALL_DEPTH. Prints the figure and a checksum. The includer has included
// its peer from bench/tasks, and defines `recurser`, a task that yields once, `call_depth`
// recursive calls deep.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum {
    TASK_COUNT = 1000000,
    ROUND_COUNT = 50,
    TASKS_PER_ROUND = 50000,
};

uint64_t mailbox, result;
uint32_t path;
bool lingers, repeats;

static double get_cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double measure_lifetime_ns(void) {
    double best = 1e18;
    for (int round = 0; round < ROUND_COUNT; round++) {
        double initial = get_cpu_ns();
        for (uintptr_t seed = 0; seed < TASKS_PER_ROUND; seed++) {
            result += drain(START(recurser, (void *)seed));
            result += mailbox;
        }
        double each = (get_cpu_ns() - initial) / (double)TASKS_PER_ROUND;
        best = each < best ? each : best;
    }
    return best;
}

static double get_peak_resident_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024;
}

static double measure_resident_bytes(void) {
    static handle volatile tasks[TASK_COUNT];
    double initial = get_peak_resident_bytes();
    for (uintptr_t seed = 0; seed < TASK_COUNT; seed++) {
        tasks[seed] = START(recurser, (void *)seed);
        resume(tasks[seed]);
        result += mailbox;
    }
    return (get_peak_resident_bytes() - initial) / (double)TASK_COUNT;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    call_depth = strtoul(argv[2], NULL, 10);
    double figure = strcmp(argv[1], "time") != 0 ? measure_resident_bytes() : measure_lifetime_ns();
    printf("%.2f %llu\n", figure, (unsigned long long)result);
    return 0;
}
