// Each side leaves the arguments to the other, and the next return jumps to one of them.
//     nostack lab never_removed.c --convention cdecl --call greet:show=stdcall --force
#include <stdio.h>

void show(int first, int second) {
    printf("%d %d\n", first, second);
}

void greet(void) {
    show(1111, 2222);
}

int main(void) {
    greet();
    puts("done");
    return 0;
}
