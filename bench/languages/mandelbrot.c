// Adds up the escape times of a grid of points, whose size is read.
#include <stdio.h>

int main(void) {
    int n, total = 0;
    if (scanf("%d", &n) != 1)
        return 1;
    for (int row = 1; row <= n; row++)
        for (int column = 1; column <= n; column++) {
            double a = 3.0 * column / n - 2, b = 2.0 * row / n - 1, x = 0, y = 0;
            int steps = 0;
            for (; steps < 200 && x * x + y * y < 4; steps++) {
                double next = x * x - y * y + a;
                y = 2 * x * y + b;
                x = next;
            }
            total += steps;
        }
    printf("%d ", total);
}
