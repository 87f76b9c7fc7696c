// Variable-length arrays and alloca: in loops that must give their memory back, and in cycles.
#include <alloca.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static unsigned checksum(const volatile unsigned char *bytes, size_t count) {
    unsigned sum = 0;
    for (size_t i = 0; i < count; i += 1 + count / 50)
        sum = sum * 33 + bytes[i];
    return sum;
}

static unsigned descend(unsigned depth) {
    unsigned char own[depth % 700 + 1];
    memset(own, (int)depth, sizeof own);
    unsigned char *more = memset(alloca(depth % 13 + 1), 9, depth % 13 + 1);
    return (depth ? descend(depth - 1) : 0) + checksum(own, sizeof own) + more[depth % 13];
}

static int corner(int rows, int columns, int grid[rows][columns]) {
    _Alignas(64) int copy[rows][columns];
    memcpy(copy, grid, sizeof copy);
    volatile uintptr_t address = (uintptr_t)copy;
    return copy[rows - 1][columns - 1] + (int)(address % 64);
}

// These take their memory in one piece.
static unsigned in_a_row(size_t few, size_t many) {
    unsigned char *first = alloca(few), *second = alloca(many), *third = alloca(few);
    memset(first, 1, few);
    memset(third, 3, few);
    memset(second, 2, many);
    return checksum(first, few) + checksum(second, many) * checksum(third, few);
}

int main(int argc, char **argv) {
    (void)argv;
    unsigned sum = 0;
    // Together these are far more than the pool's limit.
    for (unsigned i = 0; i < 5000; i++) {
        volatile unsigned char block[(1 << 20) + i * argc];
        block[i] = (unsigned char)i;
        sum += block[i];
    }
    unsigned char *kept[20];
    for (int i = 0; i < 20; i++)
        kept[i] = memset(alloca((size_t)500 * i + 1), i, (size_t)500 * i + 1);
    sum += descend(2000) + in_a_row(argc + 2, argc + 100);
    for (int i = 0; i < 20; i++)
        sum += checksum(kept[i], (size_t)500 * i + 1);
    int grid[argc + 2][argc + 3];
    grid[argc + 1][argc + 2] = 77;
    printf("%u %d\n", sum, corner(argc + 2, argc + 3, grid));
    return 0;
}
