// Tasks wait under qsort and under stdio, and leave by longjmp.
#define _GNU_SOURCE
#include <nostack/task.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf escape;
static int comparisons_left;

static int descend(int depth) {
    if (!depth)
        ns_suspend();
    return depth ? descend(depth - 1) % 7 + depth : 0;
}

static int compare(const void *left, const void *right) {
    volatile double kept = *(const int *)left * 0.5;
    printf("compare %d\n", descend(3));
    if (--comparisons_left == 0)
        longjmp(escape, 1);
    return (int)(kept * 2) - *(const int *)right;
}

static int compare_by_sorting(const void *left, const void *right) {
    int pair[] = {*(const int *)left, *(const int *)right};
    qsort(pair, 2, sizeof *pair, compare);
    return pair[0] == *(const int *)left ? -1 : 1;
}

static void sort(void *nested) {
    int items[] = {5, 3, 9, 1};
    if (setjmp(escape)) {
        puts("jumped");
        ns_suspend();
    }
    if (nested)
        qsort(items, 4, sizeof *items, compare_by_sorting);
    else
        qsort(items, 4, sizeof *items, compare);
    printf("%d %d %d %d\n", items[0], items[1], items[2], items[3]);
}

static ssize_t read_slowly(void *cookie, char *buffer, size_t size) {
    const char **text = cookie;
    ns_suspend();
    size = strnlen(*text, size < 3 ? size : 3);
    memcpy(buffer, *text, size);
    *text += size;
    return (ssize_t)size;
}

static void parse(void *text) {
    FILE *stream = fopencookie(&text, "r", (cookie_io_functions_t){.read = read_slowly});
    for (double number; fscanf(stream, "%lf", &number) == 1;)
        printf("read %g\n", number);
    fclose(stream);
}

static ns_task *start(void (*function)(void *), void *argument, void **memory) {
    *memory = malloc(ns_task_size(function));
    return ns_task_init(*memory, ns_task_size(function), function, argument);
}

int main(void) {
    void *memory[2];
    for (int variant = 0; variant < 4; variant++) {
        comparisons_left = variant & 1 ? 3 : -1;
        ns_task *sorter = start(sort, variant & 2 ? memory : NULL, &memory[0]),
                *parser = start(parse, "1.5 22.25 333", &memory[1]);
        while (ns_resume(sorter) + ns_resume(parser))
            puts("turn");
        free(memory[0]);
        free(memory[1]);
    }
}
