// A mark-and-sweep collector whose roots are the pointers that frames hold. No function registers a
// root: the compiler's plan says which slots are live. Compare counting.c.
//
//     nostack run -O2 examples/control/collector.c
#include <nostack/trace.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct cell {
    struct cell *next;
    int value;
    bool is_marked;
} cell;

enum {
    CELLS = 40
};

static cell heap[CELLS], *free_cells;
static ns_task *keeper;
static int collections;

static void mark(void *word, void *unused) {
    (void)unused;
    uintptr_t offset = (uintptr_t)word - (uintptr_t)heap;
    for (cell *at = offset < sizeof heap ? &heap[offset / sizeof *at] : NULL; at && !at->is_marked;
         at = at->next)
        at->is_marked = true;
}

static void collect(void) {
    collections++;
    if (!ns_walk_pointers(mark, NULL))
        abort();
    ns_task_walk_pointers(keeper, mark, NULL);
    for (cell *at = heap; at < heap + CELLS; at++) {
        if (!at->is_marked)
            *at = (cell){.next = free_cells, .value = -1}, free_cells = at;
        at->is_marked = false;
    }
}

static cell *cons(int value, cell *next) {
    if (!free_cells)
        collect();
    cell *made = free_cells;
    if (!made)
        abort();
    free_cells = made->next;
    *made = (cell){.next = next, .value = value};
    return made;
}

static cell *range(int count) {
    cell *list = NULL;
    for (; count > 0; count--)
        list = cons(count, list);
    return list;
}

static int sum(const cell *list) {
    int total = 0;
    for (; list; list = list->next)
        total += list->value;
    return total;
}

static void keep(void *unused) {
    (void)unused;
    cell *list = range(4);
    ns_suspend();
    printf("the task kept %d\n", sum(list));
}

int main(void) {
    NS_TASK_MEMORY(memory, keep, 1);
    keeper = ns_task_init_at(memory, 0, keep, NULL);
    ns_resume(keeper);
    cell *kept = range(5);
    long total = 0;
    for (int round = 0; round < 100; round++)
        total += sum(range(10));
    printf("1000 cells passed through a heap of %d, and came to %ld\n", CELLS, total);
    printf("main kept %d\n", sum(kept));
    ns_resume(keeper);
    return collections == 0;
}
