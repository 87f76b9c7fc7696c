// Multiplies matrices, whose size is read.
#include <stdio.h>
#include <stdlib.h>

static void multiply(const double *a, const double *b, double *c, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

int main(void) {
    int n;
    if (scanf("%d", &n) != 1)
        return 1;
    double *a = calloc(n * n, sizeof *a), *b = calloc(n * n, sizeof *b);
    double *c = calloc(n * n, sizeof *c);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            a[i * n + j] = 1.0 / (i + j + 2);
            b[i * n + j] = 1.0 / (i + 2 * j + 3);
        }
    for (int round = 0; round < 10; round++) {
        multiply(a, b, c, n);
        multiply(c, b, a, n);
    }
    printf("%.12g ", a[n * n - 1]);
    free(a);
    free(b);
    free(c);
}
