// The solver picks which of its caller's labels to return to.
//
//     nostack run examples/control/alternate_return.c -lm
#include <math.h>
#include <nostack/control.h>
#include <stdio.h>

static void solve(double a, double b, double c, double roots[2], ns_label linear,
                  ns_label no_root) {
    if (a == 0)
        NS_GOTO(linear);
    double discriminant = b * b - 4 * a * c;
    if (discriminant < 0)
        NS_GOTO(no_root);
    roots[0] = (-b - sqrt(discriminant)) / (2 * a);
    roots[1] = (-b + sqrt(discriminant)) / (2 * a);
}

static void report(double a, double b, double c) {
    NS_LABELS(linear, no_root);
    double roots[2];
    solve(a, b, c, roots, linear, no_root);
    printf("roots %g and %g\n", roots[0], roots[1]);
    return;
linear:
    printf("one root, %g\n", -c / b);
    return;
no_root:
    puts("no real root");
}

int main(void) {
    report(1, -3, 2);
    report(0, 2, -8);
    report(1, 0, 1);
}
