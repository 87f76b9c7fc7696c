// Values that are awkward to pass, return or keep across a call.
#include <stdint.h>
#include <stdio.h>

typedef struct {
    char text[37];
} Odd;
typedef struct {
    _Alignas(128) int value;
} Aligned;
typedef struct {
    float x;
    short y;
} Pair;
typedef int Vector __attribute__((vector_size(16)));

static int calls;

__attribute__((noinline)) static void disturb(void) {
    volatile char junk[300];
    for (int i = 0; i < 300; i++)
        junk[i] = (char)calls++;
}

// The callee changes its copy, and the caller's must stay.
static Odd rotate(Odd odd, int turns) {
    char first = odd.text[0];
    for (int i = 0; i < 35; i++)
        odd.text[i] = odd.text[i + 1];
    odd.text[35] = first;
    disturb();
    return turns ? rotate(odd, turns - 1) : odd;
}

static int misalignment(char before, Aligned aligned) {
    _Alignas(256) volatile char local[3] = {before};
    volatile uintptr_t addresses = (uintptr_t)local % 256 + (uintptr_t)&aligned % 128;
    disturb();
    return (int)addresses * 1000 + aligned.value + local[0];
}

static long double many(char a, short b, int c, long long d, float e, double f, long double g,
                        _Bool h, Pair i, _Complex double j, Vector k, void *l, int m, int n,
                        int o) {
    disturb();
    return a + b + c + d + e + f + g + h + i.x + i.y + __imag__ j + k[3] + !l + m * n - o;
}

static Pair swap(Pair pair) {
    disturb();
    return (Pair){pair.y, (short)pair.x};
}

static Vector twice(Vector vector) {
    disturb();
    return vector + vector;
}

static _Complex float turn(_Complex float z) {
    disturb();
    return z * 1.0iF;
}

static signed char narrow(signed char x) {
    disturb();
    return (signed char)(x - 100);
}

int main(void) {
    Odd odd = {"abcdefghijklmnopqrstuvwxyz0123456789"};
    printf("%s %s\n", rotate(odd, 4).text, odd.text);
    printf("%d\n", misalignment(3, (Aligned){40}));
    Vector vector = twice((Vector){1, 2, 3, 4});
    Pair pair = swap((Pair){7, -2});
    printf("%g\n", (double)many(1, -2, 3, 1LL << 33, 5.5F, 6.25, 7.125L, 1, pair, 2 + 3.0i, vector,
                                NULL, 4, 5, 6));
    printf("%d %g %g %d\n", vector[1], pair.x, __real__ turn(1 + 2.0iF), narrow(-20));
    printf("%d\n", calls);
    return 0;
}
