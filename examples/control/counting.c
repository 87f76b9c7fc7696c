// Reference counting by cleanup handlers, which run on a return, on a throw and when a task is
// cancelled. It frees at once, but each holder must be declared. Compare collector.c.
//
//     nostack run examples/control/counting.c
#include <nostack/control.h>
#include <nostack/task.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct cell {
    struct cell *next;
    int value, references;
} cell;

static int cells;

static void release(cell **holder) {
    for (cell *at = *holder, *next; at && --at->references == 0; at = next) {
        next = at->next;
        free(at);
        cells--;
    }
}

#define HELD __attribute__((cleanup(release)))

static cell *cons(int value, cell *next) {
    cell *made = malloc(sizeof *made);
    if (!made || value < 0) {
        free(made);
        NS_THROW(int, value);
    }
    *made = (cell){next, value, 1};
    if (next)
        next->references++;
    cells++;
    return made;
}

static void extend(cell *shared, int value) {
    HELD cell *longer = cons(2, shared);
    HELD cell *longest = cons(value, longer);
    printf("inside: %d cells\n", cells);
}

static void keep(void *shared) {
    HELD cell *own = cons(4, shared);
    ns_suspend();
}

int main(void) {
    HELD cell *shared = cons(1, NULL);
    extend(shared, 3);
    printf("after a return: %d\n", cells);
    NS_TRY {
        extend(shared, -1);
    }
    NS_CATCH_ANY {
        printf("after a throw: %d\n", cells);
    }
    NS_END_TRY;

    NS_TASK_MEMORY(memory, keep, 1);
    ns_task *keeper = ns_task_init_at(memory, 0, keep, shared);
    ns_resume(keeper);
    printf("while a task waits: %d\n", cells);
    ns_cancel(keeper);
    printf("after it is cancelled: %d\n", cells);
}
