// Suspension through several levels of calls, pointers, recursion, variadic functions and tasks.
#include "drive.h"

#include <stdarg.h>

static int third(int x) {
    ns_suspend();
    return x + 1;
}

static double second(int x, double y) {
    int first_result = third(x);
    return y * third(first_result) + x;
}

static void levels(void *id) {
    for (int i = 0; i < 3; i++)
        printf("levels %g\n", second(i + (int)(intptr_t)id, 0.5));
}

static int plain(int x) {
    return x * 7;
}

static void pointers(void *id) {
    int (*volatile table[])(int) = {third, plain, abs};
    void (*volatile wait)(void) = ns_suspend;
    for (int i = 0; i < 3; i++) {
        printf("pointers %d\n", table[i](-(int)(intptr_t)id) + i);
        wait();
    }
}

static long walk(int depth, long path) {
    if (depth == 0)
        return third((int)path);
    long left = walk(depth - 1, path * 2);
    return left * 3 + walk(depth > 4 ? 0 : depth - 1, path % 100 + 1) % 1000 - left * 2;
}

static void recursion(void *id) {
    printf("recursion %ld\n", walk(10, (intptr_t)id));
}

static long dive(int depth) {
    volatile long own = depth;
    return (depth ? dive(depth - 1) : third(1)) + own;
}

static void deep(void *id) {
    printf("deep %ld\n", dive(5000 * (int)(intptr_t)id) + dive(3));
}

static void say(const char *format, ...) {
    va_list list;
    va_start(list, format);
    ns_suspend();
    vprintf(format, list);
    va_end(list);
}

static void variadic(void *id) {
    say("%s %d %g\n", "variadic", (int)(intptr_t)id, 2.5);
}

static void nested(void *id) {
    NS_TASK_MEMORY(memory, levels, 2);
    ns_task *inner = ns_task_init_at(memory, 1, levels, id);
    while (ns_resume(inner))
        ns_suspend();
}

static void never_waits(void *id) {
    printf("never waits %d\n", plain((int)(intptr_t)id));
}

int main(void) {
    void (*const functions[])(void *) = {levels,   pointers, recursion,  deep,
                                         variadic, nested,   never_waits};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        drive(functions[i]);
    static NS_TASK_MEMORY(memory, levels, 1);
    printf("%d\n", ns_task_init(memory, ns_task_size(levels) - 1, levels, NULL) == NULL);
    return 0;
}
