// Selection sort, split into helpers that are never active together, and so can share cells.
#include <stdio.h>

void swap(int *left, int *right) {
    int kept = *left;
    *left = *right;
    *right = kept;
}

int find_smallest(const int values[], int from, int count) {
    int smallest = from;
    for (int i = from + 1; i < count; i++)
        if (values[i] < values[smallest])
            smallest = i;
    return smallest;
}

void sort(int values[], int count) {
    for (int i = 0; i < count - 1; i++)
        swap(&values[i], &values[find_smallest(values, i, count)]);
}

void show(const int values[], int count) {
    for (int i = 0; i < count; i++)
        printf("%d%c", values[i], i + 1 < count ? ' ' : '\n');
}

int main(void) {
    int values[8] = {31, 4, 15, 9, 26, 5, 35, 8};
    sort(values, 8);
    show(values, 8);
    return 0;
}
