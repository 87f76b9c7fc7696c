// Every integer operation, at usual and unusual widths, on the values where C and LLVM could part.
// Each line of output is a hash of all the results at one width.
#include <stdint.h>
#include <stdio.h>

static uint32_t hash;

__attribute__((noinline)) static void mix(uint64_t value) {
    hash = (hash ^ (uint32_t)value) * 16777619u + (uint32_t)(value >> 32);
}

static volatile uint64_t patterns[] = {0, 1, 2, 0x5DEECE66D1234567, 0x9E3779B97F4A7C15};

enum {
    PATTERNS = sizeof patterns / sizeof *patterns,
    VALUES =
        3 * PATTERNS, // each as it is, with its bits inverted, and with its highest bit flipped
};

#define MIX(bits, value)                                                                           \
    (mix((uint64_t)(value)), mix((uint64_t)((U##bits)(value) >> (bits - 1) / 2)))

#define BASIC(bits)                                                                                \
    typedef unsigned _BitInt(bits) U##bits;                                                        \
    typedef signed _BitInt(bits) S##bits;                                                          \
    __attribute__((noinline)) static void basic##bits(U##bits a, U##bits b, unsigned by) {         \
        S##bits x = (S##bits)a, y = (S##bits)b;                                                    \
        MIX(bits, a + b), MIX(bits, a - b), MIX(bits, a * b), MIX(bits, (a & b) ^ (~a | b >> 1));  \
        MIX(bits, a << by), MIX(bits, a >> by), MIX(bits, x >> by);                                \
        mix((a < b) | (a <= b) << 1 | (x < y) << 2 | (x >= y) << 3 | (a == b) << 4);               \
        mix((int64_t)x), mix((uint8_t)a), MIX(bits, (S##bits)(int8_t)by - 9);                      \
        if (b)                                                                                     \
            MIX(bits, a / b), MIX(bits, a % b);                                                    \
        if (y && y != -1)                                                                          \
            MIX(bits, x / y), MIX(bits, x % y);                                                    \
        MIX(bits, __builtin_elementwise_max(x, y)), MIX(bits, __builtin_elementwise_min(x, y));    \
        MIX(bits, __builtin_elementwise_max(a, b)), MIX(bits, __builtin_elementwise_min(a, b));    \
    }                                                                                              \
    static U##bits value##bits(int number) {                                                       \
        U##bits a = (U##bits)patterns[number / 3];                                                 \
        a = a > 2 ? a * a * a : a;                                                                 \
        return number % 3 == 0 ? a : number % 3 == 1 ? ~a : a ^ (U##bits)1 << (bits - 1);          \
    }

#define BUILT_IN(bits)                                                                             \
    BASIC(bits)                                                                                    \
    __attribute__((noinline)) static void more##bits(U##bits a, U##bits b, unsigned by) {          \
        S##bits x = (S##bits)a, y = (S##bits)b, z;                                                 \
        U##bits c;                                                                                 \
        basic##bits(a, b, by);                                                                     \
        mix(__builtin_add_overflow(a, b, &c)), mix(c), mix(__builtin_add_overflow(x, y, &z));      \
        mix(__builtin_sub_overflow(a, b, &c)), mix(c), mix(__builtin_sub_overflow(x, y, &z));      \
        mix(__builtin_mul_overflow(a, b, &c)), mix(c), mix(__builtin_mul_overflow(x, y, &z));      \
        mix(__builtin_elementwise_add_sat(a, b)), mix(__builtin_elementwise_add_sat(x, y));        \
        mix(__builtin_elementwise_sub_sat(a, b)), mix(__builtin_elementwise_sub_sat(x, y));        \
        mix(__builtin_popcountg(a)), mix(__builtin_clzg(a, bits)), mix(__builtin_ctzg(a, bits));   \
        mix(__builtin_elementwise_bitreverse(a)), mix(__builtin_elementwise_abs(x | 1));           \
        mix(by ? a << by | b >> (bits - by) : a), mix(by ? a >> by | a << (bits - by) : a);        \
        mix((int64_t)((float)x / 4)), mix((uint64_t)((float)a / 4));                               \
    }

BUILT_IN(5)
BUILT_IN(8)
BUILT_IN(16)
BUILT_IN(24)
BUILT_IN(32)
BUILT_IN(41)
BUILT_IN(64)
BASIC(72)
BASIC(128)

#define TRY(kind, bits)                                                                            \
    for (int i = 0; i < VALUES * VALUES; i++)                                                      \
        kind##bits(value##bits(i / VALUES), value##bits(i % VALUES), (unsigned)i % bits);          \
    printf("%d %lx\n", bits, (unsigned long)hash)

static void try_reals(void) {
    static volatile float reals[] = {0,
                                     -0.0f,
                                     0.1f,
                                     -7.5f,
                                     1e-40f,
                                     3e9f,
                                     -3e38f,
                                     __builtin_inff(),
                                     -__builtin_inff(),
                                     __builtin_nanf("")};
    for (int i = 0; i < 100; i++) {
        float a = reals[i / 10], b = reals[i % 10];
        mix((a < b) | (a >= b) << 1 | (a == b) << 2 | !(a > b) << 3 | !(a <= b) << 4);
        mix(__builtin_islessgreater(a, b) | __builtin_isunordered(a, b) << 1);
        mix(__builtin_isnan(a) | !!__builtin_isinf(a) << 1 | __builtin_isnormal(a) << 2);
        mix(__builtin_issubnormal(a) | __builtin_isfpclass(a, 0x24) << 1);
        mix(a > 255 ? 255 : a >= 0 ? (uint8_t)a : a > -100 ? (uint8_t)(int8_t)a : 1);
    }
    printf("reals %lx\n", (unsigned long)hash);
}

int main(void) {
    TRY(more, 5);
    TRY(more, 8);
    TRY(more, 16);
    TRY(more, 24);
    TRY(more, 32);
    TRY(more, 41);
    TRY(more, 64);
    TRY(basic, 72);
    TRY(basic, 128);
    try_reals();
    for (int i = 0; i < VALUES; i++) {
        uint64_t a = value64(i);
        mix(__builtin_bswap16(a)), mix(__builtin_bswap32(a)), mix(__builtin_bswap64(a));
        mix(__builtin_rotateleft8(a, i)), mix(__builtin_rotateright32(a, 3 * i));
    }
    printf("bytes %lx\n", (unsigned long)hash);
    return 0;
}
