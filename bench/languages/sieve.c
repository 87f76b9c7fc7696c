// Counts the primes up to a limit that is read, many times over.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    int n, count = 0;
    if (scanf("%d", &n) != 1)
        return 1;
    for (int round = 0; round < 300; round++) {
        bool *crossed = calloc(n + 1, sizeof *crossed);
        for (int i = 2; i <= n; i++)
            if (!crossed[i]) {
                count++;
                for (int j = 2 * i; j <= n; j += i)
                    crossed[j] = true;
            }
        free(crossed);
    }
    printf("%d ", count);
}
