// Usage: growth FUNCTION AMOUNT. Recursion and a variable-length array, as deep or large as asked.
#include <nostack/bounds.h>
#include <nostack/fault.h>
#include <nostack/task.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef UNBOUNDED
#undef NS_MAX_DEPTH
#undef NS_MAX_ARRAY_BYTES
#define NS_MAX_DEPTH(activations)
#define NS_MAX_ARRAY_BYTES(bytes)
#endif

// Every activation's marks, so that the hook can see that none was overwritten.
static volatile char *marks[40];
static volatile int mark_count, in_task;

static void mark(volatile char *bytes) {
    bytes[0] = bytes[3] = (char)mark_count;
    marks[mark_count++] = bytes;
}

static int is_intact(void) {
    for (int index = 0; index < mark_count; index++)
        if (marks[index][0] != index || marks[index][3] != index)
            return 0;
    return 1;
}

static void leave(void) {
    if (!is_intact())
        exit(1);
    marks[--mark_count] = NULL;
}

NS_MAX_DEPTH(10) static void descend(int depth) {
    volatile char bytes[4];
    mark(bytes);
    if (in_task)
        ns_suspend();
    if (depth > 1)
        descend(depth - 1);
    leave();
}

static void odd(int depth);

NS_MAX_DEPTH(7) static void even(int depth) {
    volatile char bytes[4];
    mark(bytes);
    if (depth > 1)
        odd(depth - 1);
    leave();
}

static void odd(int depth) {
    volatile char bytes[12];
    mark(bytes);
    if (depth > 1)
        even(depth - 1);
    leave();
}

typedef struct {
    char bytes[68];
} Large;

static void (*volatile with_value)(Large, int), (*volatile with_depth)(int);

NS_MAX_DEPTH(6) static void by_value(Large large, int depth) {
    mark(large.bytes);
    if (depth > 1)
        with_value(large, depth - 1);
    leave();
}

NS_MAX_DEPTH(5) static void by_pointer(int depth) {
    volatile char bytes[4];
    mark(bytes);
    if (depth > 1)
        with_depth(depth - 1);
    leave();
}

NS_MAX_ARRAY_BYTES(32) static void spread(int size) {
    volatile char bytes[size];
    for (int index = 0; index < size; index++)
        bytes[index] = -1;
    mark(bytes);
    leave();
}

static void task(void *depth) {
    descend(*(int *)depth);
}

#ifdef OWN_HOOK
void ns_fault(int fault, const char *where) {
    printf("%d in %s,%s\n", fault, where, is_intact() ? " intact" : "");
    exit(9);
}
#endif

int main(int argc, char **argv) {
    static NS_TASK_MEMORY(memory, task, 1);
    int amount = atoi(argv[argc - 1]);
    volatile char bytes[4];
    mark(bytes);
    if (!strcmp(argv[1], "descend"))
        descend(amount);
    if (!strcmp(argv[1], "even"))
        even(amount);
    with_value = by_value;
    with_depth = by_pointer;
    if (!strcmp(argv[1], "by_value"))
        by_value((Large){{0}}, amount);
    if (!strcmp(argv[1], "by_pointer"))
        by_pointer(amount);
    if (!strcmp(argv[1], "spread"))
        spread(amount);
    in_task = !strcmp(argv[1], "task");
    for (ns_task *running = ns_task_init_at(memory, 0, task, &amount); in_task;)
        in_task = ns_resume(running);
    leave();
    puts("done");
    return 0;
}
