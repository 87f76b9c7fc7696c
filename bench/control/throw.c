// Usage: throw return|throw COUNT. Prints the CPU ns of one descent through 8 calls, and a
// checksum. The same text is compiled as C by nostack, and as C++ by clang++ and by nostack.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    long code;
} failure;

#ifdef __cplusplus
#define NS_TRY try
#define NS_CATCH(type, name) catch(type &name)
#define NS_END_TRY
#define NS_THROW(type, value)                                                                      \
    throw type {                                                                                   \
        value                                                                                      \
    }
#else
#include <nostack/control.h>
#endif

#define APART __attribute__((noinline))

static volatile long fails, cleaned;

static void clean(const long *number) {
    cleaned = *number;
}

APART static long leaf(long number) {
    if (fails)
        NS_THROW(failure, number);
    return number;
}

// With two calls of the next level, each level has a real return address.
#define LEVEL(name, next, ...)                                                                     \
    APART static long name(long number) {                                                          \
        __VA_ARGS__;                                                                               \
        return number & 1 ? next(number + 1) + 3 : next(number + 3) * 5;                           \
    }
#define LEVELS(name, ...)                                                                          \
    LEVEL(name##2, leaf, __VA_ARGS__)                                                              \
    LEVEL(name##3, name##2, __VA_ARGS__)                                                           \
    LEVEL(name##4, name##3, __VA_ARGS__)                                                           \
    LEVEL(name##5, name##4, __VA_ARGS__)                                                           \
    LEVEL(name##6, name##5, __VA_ARGS__)                                                           \
    LEVEL(name##7, name##6, __VA_ARGS__)                                                           \
    LEVEL(name##8, name##7, __VA_ARGS__)

#ifdef CLEANUPS
LEVELS(level, long held __attribute__((cleanup(clean))) = number)
#else
LEVELS(level, (void)clean)
#endif

APART static long attempt(long number) {
#ifdef PLAIN
    return level8(number);
#else
    NS_TRY {
        return level8(number);
    }
    NS_CATCH(failure, caught) {
        return caught.code;
    }
    NS_END_TRY;
#endif
}

int main(int count, char **words) {
    if (count != 3)
        return EXIT_FAILURE;
    fails = strcmp(words[1], "throw") == 0;
    long rounds = atol(words[2]);
    unsigned long total = 0;
    clock_t start = clock();
    for (long round = 0; round < rounds; round++)
        total += attempt(round & 1023);
    printf("%f %lu\n", (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (double)rounds, total);
}
