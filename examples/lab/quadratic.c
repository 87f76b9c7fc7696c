// Coefficients go in by value; the two roots come out by reference.
#include <math.h>
#include <stdio.h>

double discriminant(double a, double b, double c) {
    return b * b - 4 * a * c;
}

// Returns whether there are real roots.
int solve(double a, double b, double c, double *first, double *second) {
    double d = discriminant(a, b, c);
    if (d < 0)
        return 0;
    *first = (-b + sqrt(d)) / (2 * a);
    *second = (-b - sqrt(d)) / (2 * a);
    return 1;
}

void report(double a, double b, double c) {
    double first, second;
    if (solve(a, b, c, &first, &second))
        printf("%g and %g\n", first, second);
    else
        puts("no real root");
}

int main(void) {
    report(1, -3, 2);
    report(2, 1, 5);
    return 0;
}
