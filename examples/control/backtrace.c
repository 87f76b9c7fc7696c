// An index fault three calls down, and a look at where a task is waiting.
//
//     nostack run examples/control/backtrace.c
//     nostack run --board=mps2-an385 examples/control/backtrace.c
#include <nostack/trace.h>
#include <stdio.h>
#include <stdlib.h>

static int readings[3];

static int reading(int index) {
    if (index >= 3) {
        fprintf(stderr, "there is no reading %d\n", index);
        ns_backtrace_print();
        exit(EXIT_FAILURE);
    }
    return readings[index];
}

static int rise(int index) {
    return reading(index + 1) - reading(index);
}

static int total_rise(void) {
    int total = 0;
    for (int index = 0; index < 3; index++)
        total += rise(index);
    return total;
}

static int next_sample(void) {
    ns_suspend();
    return 7;
}

static void sample(void *into) {
    for (int index = 0; index < 3; index++)
        ((int *)into)[index] = next_sample();
}

int main(void) {
    NS_TASK_MEMORY(memory, sample, 1);
    ns_task *sampler = ns_task_init_at(memory, 0, sample, readings);
    ns_resume(sampler);
    fputs("the sampler waits\n", stderr);
    ns_task_backtrace_print(sampler);
    return total_rise();
}
