// Direct, mutual and indirect recursion, deep enough to cross many segments of the pool.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static unsigned ackermann(unsigned m, unsigned n) {
    return m == 0 ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1);
}

static unsigned male(unsigned n);
static unsigned female(unsigned n) {
    return n ? n - male(female(n - 1)) : 1;
}
static unsigned male(unsigned n) {
    return n ? n - female(male(n - 1)) : 0;
}

// Each level lends its own array to the next.
static unsigned lend(const unsigned char *outer, unsigned depth) {
    _Alignas(64) unsigned char own[100];
    for (unsigned i = 0; i < sizeof own; i++)
        own[i] = outer[(i + 1) % sizeof own] + depth;
    unsigned below = depth ? lend(own, depth - 1) : 0;
    return below * 31 + own[depth % sizeof own] + outer[3] + (uintptr_t)own % 64;
}

// One cycle calls another, and goes to and fro across the edges of their segments.
static unsigned nested(unsigned depth) {
    if (!depth)
        return 0;
    unsigned before = ackermann(1, depth % 300);
    return before ^ (nested(depth - 1) + female(depth % 9));
}

static unsigned large_frame(unsigned depth) {
    volatile char page[20000];
    page[0] = page[sizeof page - 1] = (char)(depth % 100);
    unsigned below = depth ? large_frame(depth - 1) : 0;
    return below + page[0] + page[sizeof page - 1];
}

typedef struct Step {
    double (*run)(const struct Step *, int, double);
} Step;
static double halve(const Step *steps, int n, double x) {
    return n ? x + steps[n % 2].run(steps, n - 1, x / 2) : x;
}
static double triple(const Step *steps, int n, double x) {
    return n ? steps[n % 3 == 0].run(steps, n - 1, x * 3) : -x;
}

int main(void) {
    unsigned char seed[100];
    memset(seed, 7, sizeof seed);
    Step steps[] = {{halve}, {triple}};
    printf("%u %u %u\n", ackermann(2, 300), ackermann(3, 6), female(30));
    printf("%u %u %u\n", lend(seed, 3000), nested(2000), large_frame(60));
    printf("%g\n", steps[0].run(steps, 40, 1));
    return 0;
}
