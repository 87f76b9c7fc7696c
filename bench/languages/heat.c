// Lets heat spread along a rod, whose length is read.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    int n;
    if (scanf("%d", &n) != 1)
        return 1;
    double *u = calloc(n + 2, sizeof *u), *v = calloc(n + 2, sizeof *v);
    u[0] = v[0] = 100;
    for (int i = 1; i <= n; i++)
        u[i] = 1;
    for (int time = 0; time < 200000; time++) {
        for (int i = 1; i <= n; i++)
            v[i] = u[i] + 0.25 * (u[i - 1] - 2 * u[i] + u[i + 1]);
        for (int i = 1; i <= n; i++)
            u[i] = v[i] + 0.25 * (v[i - 1] - 2 * v[i] + v[i + 1]);
    }
    printf("%.12g ", u[n / 2]);
    free(u);
    free(v);
}
