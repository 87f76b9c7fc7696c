// Popping a frame drops its pointer, but not the block that the pointer owned.
//     nostack lab leak.c --convention cdecl
#include <stdio.h>
#include <stdlib.h>

int square_of(int n) {
    int *scratch = malloc(sizeof *scratch);
    *scratch = n * n;
    return *scratch;
}

int main(void) {
    printf("%d\n", square_of(9));
    return 0;
}
