#include "counter.h"

#include <nostack/task.h>

static void give(long *out, long value) {
    *out = value;
    ns_suspend();
}

static void squares(void *out) {
    for (long number = 1;; number++)
        give(out, number * number);
}

long sum_of_squares(int last) {
    NS_TASK_MEMORY(memory, squares, 1);
    long square = 0, sum = 0;
    ns_task *task = ns_task_init_at(memory, 0, squares, &square);
    while (last-- && ns_resume(task))
        sum += square;
    return sum;
}
