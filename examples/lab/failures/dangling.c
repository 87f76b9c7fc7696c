// A pointer to a local outlives it. The value stays until another call takes the cell.
//     nostack lab dangling.c --convention cdecl
#include <stdio.h>

int *saved;

void remember(void) {
    int answer = 42;
    saved = &answer;
}

void count(void) {
    int total = 7;
    printf("total %d\n", total);
}

int main(void) {
    remember();
    printf("at first %d\n", *saved);
    count();
    printf("later %d\n", *saved);
    return 0;
}
