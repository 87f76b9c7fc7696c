// With a negative N, the recursion has no base case.
#include <stdio.h>

#ifndef N
#define N 20
#endif

int fibonacci(int n) {
    return n == 0 || n == 1 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(void) {
    printf("%d\n", fibonacci(N));
    return 0;
}
