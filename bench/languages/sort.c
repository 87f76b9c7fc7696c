// Sorts by insertion as many scattered numbers as are read. a[0] stops the inner loop.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    int n;
    if (scanf("%d", &n) != 1)
        return 1;
    int *a = calloc(n + 1, sizeof *a);
    for (int i = 1; i <= n; i++)
        a[i] = i * 7919 % 10007;
    for (int i = 2; i <= n; i++) {
        int next = a[i], j = i - 1;
        for (; a[j] > next; j--)
            a[j + 1] = a[j];
        a[j + 1] = next;
    }
    printf("%d ", a[n / 2]);
    free(a);
}
