// The callee removes the argument, and then the caller does too.
//     nostack lab removed_twice.c --convention stdcall --call report:twice=cdecl --force
#include <stdio.h>

int twice(int x) {
    return 2 * x;
}

void report(int x) {
    printf("%d\n", twice(x));
}

int main(void) {
    report(2500000);
    puts("done");
    return 0;
}
