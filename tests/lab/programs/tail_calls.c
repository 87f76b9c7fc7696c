// Recursion that needs no local afterwards. Each call's arguments read the cells that they replace.
#include <stdio.h>

static int gcd(int a, int b) {
    return b == 0 ? a : gcd(b, a % b);
}

static double rotate(int turns, double a, double b, double c) {
    if (turns == 0)
        return 100 * a + 10 * b + c;
    return rotate(turns - 1, b, c, a);
}

static int is_odd(unsigned n);

static int is_even(unsigned n) {
    return n == 0 || is_odd(n - 1);
}

static int is_odd(unsigned n) {
    return n != 0 && is_even(n - 1);
}

static int walk(int left, int total);
static int (*const next)(int, int) = walk;

static int walk(int left, int total) {
    int (*volatile step)(int, int) = next;
    return left ? 1 + step(left - 1, total + left) : total;
}

int main(void) {
    printf("%d %g %d %d\n", gcd(1071, 462), rotate(4, 1, 2, 3), is_even(9), walk(6, 0));
    return 0;
}
