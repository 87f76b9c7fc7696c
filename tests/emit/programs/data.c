// Initial values of every shape, names that C or the file's own helpers have taken, and strings
// that are awkward to write.
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ring {
    const struct ring *next;
    int (*act)(int);
    uint8_t tag;
    int32_t numbers[3];
};

static int load32(int at_main) {
    return at_main + 1;
}

static int copy(int L) {
    return 2 * L;
}

static const struct ring second;
static const struct ring first = {&second, load32, 200, {-1, 0, 70000}};
static const struct ring second = {&first, copy, 7, {0}};
static const struct ring *volatile start = &first;

static volatile struct __attribute__((packed)) {
    uint8_t kind;
    uint32_t wide;
    unsigned low : 3, high : 13;
    float real;
} packed = {1, 0xDEADBEEF, 5, 4000, 0.1f};

static volatile union {
    uint8_t bytes[8];
    uint32_t word;
    float real;
} punned = {.real = 1.5f};

static volatile float reals[] = {1e-3f, -0.0f, __builtin_inff(), 16777216.0f};
static int16_t sparse[300] = {[1] = -2, [250] = 9};
static int16_t *volatile middle = &sparse[250];
static volatile char exact[3] = "abc";
static const char *volatile awkward[] = {"", "?\?/ ?\?= */ \\", "\"\t\0017\3779", "caf\303\251 %s"};

static void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

static int order(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

// The same bytes are a float in one call and integers in the next, which strict aliasing must not
// be allowed to confuse.
__attribute__((noinline)) static float through(float *real) {
    return *real *= 3;
}

__attribute__((noinline)) static int as_reals(int n) {
    float real = (float)n;
    return (int)through(&real) + (int)real;
}

__attribute__((noinline)) static int as_integers(int n) {
    int numbers[3] = {n, -n, 4};
    qsort(numbers, 3, sizeof *numbers, order);
    return numbers[0] + 2 * numbers[2];
}

int main(void) {
    const struct ring *at = start;
    for (int i = 0; i < 3; i++, at = at->next)
        say("%d %d %ld\n", at->act(at->tag), at->tag, (long)at->numbers[2]);
    packed.high++;
    say("%lx %d %d %d\n", (unsigned long)packed.wide, packed.low, packed.high,
        (int)(packed.real * 100));
    say("%lx %d %d %c\n", (unsigned long)punned.word, *middle, middle[-249], exact[2]);
    for (int i = 0; i < 4; i++) {
        float real = reals[i];
        uint32_t bits;
        memcpy(&bits, &real, sizeof bits);
        say("%lx", (unsigned long)bits);
        for (const char *letter = awkward[i]; *letter; letter++)
            say(" %d", *letter & 0xff);
        say("\n");
    }
    int a = 1, b = 2, c = 3;
    for (int i = 0; i < packed.low; i++) {
        int old = a;
        a = b, b = c, c = old;
    }
    for (int i = 0; i < packed.low; i++)
        say("%d %d\n", as_reals(i + a), as_integers(i * b + c));
    div_t parts = div(packed.high, packed.low);
    printf("%d %d %lu\n", parts.quot, parts.rem, (unsigned long)punned.word);
    return 0;
}
