// A nested procedure is a block that is only passed down. It lives in its maker's frame and needs
// no heap.
//
//     nostack run -fblocks examples/control/nested.c
//     nostack run -fblocks --board=microbit examples/control/nested.c
#include <stdio.h>

// Simpson's rule.
static double integral(double (^f)(double), double from, double to) {
    const int steps = 8;
    double width = (to - from) / steps, sum = f(from) + f(to);
    for (int i = 1; i < steps; i++)
        sum += (i % 2 ? 4 : 2) * f(from + i * width);
    return sum * width / 3;
}

static void show_area(int a, int b) {
    __block int calls = 0;
    double (^curve)(double) = ^(double x) {
      calls++;
      return a * x * x + b;
    };
    int area = (int)(integral(curve, 0, 3) + 0.5);
    printf("the area under %dx^2 + %d from 0 to 3 is %d, after %d calls\n", a, b, area, calls);
}

int main(void) {
    show_area(1, 0);
    show_area(2, 5);
}
