// Each activation needs its own n after the call, so only three conventions can run this.
#include <stdio.h>

int factorial(int n) {
    if (n <= 1)
        return 1;
    return n * factorial(n - 1);
}

int main(void) {
    printf("%d\n", factorial(6));
    return 0;
}
