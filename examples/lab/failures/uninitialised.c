// A popped frame is not cleared, so the next call's local starts with what the last one left.
//     nostack lab uninitialised.c --convention cdecl
#include <stdio.h>

void log_in(void) {
    int pin = 4711;
    printf("checked a pin of %d digits\n", pin > 999 ? 4 : 3);
}

void snoop(void) {
    int leftover;
    printf("found %d\n", leftover);
}

int main(void) {
    log_in();
    snoop();
    return 0;
}
