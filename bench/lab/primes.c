// Counts primes by trial division, with a call for each trial.
#include <stdio.h>

#ifndef LIMIT
#define LIMIT 5700
#endif

static int divides(int divisor, int number) {
    return number % divisor == 0;
}

static int is_prime(int number) {
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (divides(divisor, number))
            return 0;
    return 1;
}

int main(void) {
    int count = 0;
    for (int number = 2; number < LIMIT; number++)
        count += is_prime(number);
    printf("%d\n", count);
    return 0;
}
