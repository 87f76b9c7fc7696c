// Variable arguments of every class, more than the registers hold, read here and by the library.
#include <stdarg.h>
#include <stdio.h>

typedef struct {
    char a, b, c;
} Tiny;
typedef struct {
    double x;
    long y;
} Mixed;
typedef struct {
    float x, y, z;
} Floats;
typedef struct {
    long words[5];
} Large;

static void show_one(char kind, va_list *list) {
    if (kind == 'i') {
        printf("%d ", va_arg(*list, int));
    } else if (kind == 'q') {
        printf("%lld ", va_arg(*list, long long));
    } else if (kind == 'd') {
        printf("%g ", va_arg(*list, double));
    } else if (kind == 'L') {
        printf("%g ", (double)va_arg(*list, long double));
#ifndef __AVR__ // where clang has no variadic structures
    } else if (kind == 't') {
        printf("%d ", va_arg(*list, Tiny).c);
    } else if (kind == 'm') {
        Mixed mixed = va_arg(*list, Mixed);
        printf("%g/%ld ", mixed.x, mixed.y);
    } else if (kind == 'f') {
        Floats floats = va_arg(*list, Floats);
        printf("%g/%g ", floats.x, floats.z);
    } else {
        printf("%ld ", va_arg(*list, Large).words[4]);
#endif
    }
}

static Large show(double first, const char *kinds, ...) {
    va_list list, again;
    va_start(list, kinds);
    va_copy(again, list);
    for (const char *kind = kinds; *kind; kind++)
        show_one(*kind, &list);
    if (*kinds)
        show_one(*kinds, &again);
    va_end(again);
    va_end(list);
    printf("%g\n", first);
    return (Large){{1, 2, 3, 4, (long)first}};
}

static void say(const char *format, ...) {
    va_list list;
    va_start(list, format);
    vprintf(format, list);
    va_end(list);
}

static int sum(int count, ...) {
    va_list list;
    va_start(list, count);
    int first = va_arg(list, int), below = count ? sum(count - 1, count, first) : 0;
    int second = va_arg(list, int);
    va_end(list);
    return first + below * 2 - second;
}

int main(void) {
    Large large = show(0.5, "");
    show(1, "iqiqiqiqiq", 1, 2LL << 40, 3, 4LL, 5, 6LL, 7, -8LL, 9, 10LL);
    show(2, "dddddddddddi", 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12);
#ifndef __AVR__
    Tiny tiny = {1, 2, 3};
    Mixed mixed = {1.5, -2};
    Floats floats = {1, 2, 3};
    show(3, "tmfliLmmmmmffd", tiny, mixed, floats, large, 5, 6.5L, mixed, mixed, mixed, mixed,
         mixed, floats, floats, 7.);
    show(4, "Ldl", 1.25L, 2., large);
#endif
    Large (*volatile pointer)(double, const char *, ...) = show;
    printf("%ld\n", pointer(44, "Ld", 1.25L, 2.).words[4] + large.words[0]);
    say("%s %d %g %lld %c %g %d %d %d %d %s\n", "text", 1, 2.5, 3LL << 35, 'c', 6., 7, 8, 9, 10,
        "end");
    printf("%d\n", sum(12, 3, 4));
    return 0;
}
