// In a small memory, the stack grows down into the data.
//     nostack lab stack_into_data.c --convention cdecl --memory 400 --force
#include <stdio.h>

int ledger[100];

int sum_to(int n) {
    return n == 0 ? 0 : n + sum_to(n - 1);
}

int main(void) {
    ledger[99] = 500;
    printf("sum %d\n", sum_to(40));
    printf("balance %d\n", ledger[99]);
    return 0;
}
