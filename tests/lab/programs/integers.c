// Every integer type, with its conversions and operators.
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

static signed char narrow(int x) {
    return x;
}

static unsigned long long mix(unsigned long long a, short b, unsigned char c, bool d, long long e) {
    return a * 0x9E3779B97F4A7C15ull + b - c + d + (a >> 61) + (e >> 3) + e % 7 + a / 10;
}

enum colour {
    RED = -1,
    GREEN = 7
};

int main(void) {
    char c = 127;
    unsigned char uc = 250;
    short s = -32768;
    unsigned short us = 65535;
    unsigned u = UINT_MAX;
    long l = LONG_MIN;
    long long ll = LLONG_MIN + 1;
    c++, uc += 10, s--, us++;
    printf("%d %d %d %d %u %ld %lld\n", c, uc, s, us, u, l, ll);
    printf("%d %u %u %u %d %d\n", narrow(200), u / 7, u % 7, u >> 4, -17 / 5, (c - 1) % 5);
    printf("%llu\n", mix(u, -5, 200, u, ll));
    printf("%d%d%d%d%d%d\n", u > 1, l < 1, (unsigned long long)ll > 1, ll < u, !u, ~uc < 0);
    printf("%" PRId64 " %" PRIu64 " %" PRIx32 "\n", (int64_t)l, (uint64_t)u + 1, (uint32_t)ll);
    for (int shift = 0; shift < 64; shift += 9)
        printf("%llx %lld %x\n", 1ull << shift, ll >> shift, u << (shift % 32));
    enum colour colour = RED;
    switch (ll + 1) {
    case LLONG_MIN + 2:
        colour = GREEN;
        // fall through
    case 3:
        uc >>= 1;
        break;
    default:
        uc = 0;
    }
    bool flag = 256;
    flag ^= 1;
    printf("%d %d %d %d %zu\n", colour, uc, flag, uc ? 10 : 20, sizeof(long));
    return c & 3 ? 1 : 77;
}
