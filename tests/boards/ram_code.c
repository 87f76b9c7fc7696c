// Each part of run_from_ram invites LLVM to call a library function or to read a table in flash.
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define RAM_FUNCTION __attribute__((section(".ramfunc")))

typedef struct {
    uint32_t words[40];
} record;

uint8_t source[64] = {[63] = 7}, destination[64];
record first_record = {{[39] = 11}}, second_record;
static uint32_t never_written[] = {3, 1, 4, 1, 5, 9}, passed_by_address[] = {2, 7, 1, 8};
volatile unsigned length = 64, selector = 3, counter;
volatile float factor = 2;

// On Cortex-M4, the MPU makes any access to flash a fault.
static inline void protect_flash(uint32_t control) {
#ifdef __ARM_ARCH_7EM__
    REGISTER(0xe000ed9c) = 0x10;        // region 0, at address 0
    REGISTER(0xe000eda0) = 21 << 1 | 1; // 4 MiB, no access
    REGISTER(0xe000ed94) = control;
    __asm__ volatile("dsb\nisb");
#endif
    __asm__ volatile("" : : "r"(control) : "memory");
}

static inline void copy_bytes(uint8_t *restrict to, const uint8_t *restrict from, unsigned count) {
    for (unsigned index = 0; index < count; index++)
        to[index] = from[index];
}

static unsigned get_sector_size(unsigned sector) {
    switch (sector) {
    case 0:
        return 16;
    case 1:
        return 91;
    case 2:
        return 35;
    case 3:
        return 64;
    case 4:
        return 128;
    default:
        return 0;
    }
}

RAM_FUNCTION static unsigned count_tens(unsigned value) {
    unsigned count = 0;
    for (; value >= 10; value -= 10)
        count++;
    return count;
}

RAM_FUNCTION unsigned run_from_ram(const uint32_t *table, const uint32_t *local_table) {
    protect_flash(5);
    copy_bytes(destination, source, length);
    for (unsigned index = 0, count = length; index < count; index++)
        source[index] = 0;
    unsigned sum = destination[63];
    second_record = first_record;
    __builtin_memmove(destination + 1, destination, length - 1);
    __builtin_memmove(second_record.words, second_record.words + 1, length + 92);
    for (unsigned index = 0; index < length / 8; index++)
        switch (index) {
        case 0:
            counter = 5;
            break;
        case 1:
            counter += 3;
            break;
        case 2:
            counter ^= 6;
            break;
        case 3:
            counter <<= 1;
            break;
        case 4:
            counter -= 2;
            break;
        case 5:
            counter |= 64;
        }
#if defined __ARM_FP || defined __riscv_flen
    factor *= 1.2345F;
#endif
    sum += get_sector_size(selector) + never_written[selector + 1] + table[selector] +
           local_table[selector] + count_tens(length) + count_tens(selector);
    protect_flash(0);
    return sum;
}

int main(void) {
    uint32_t local_table[] = {10, 20, 30, 40, 50, 60};
    unsigned sum = run_from_ram(passed_by_address, local_table);
    return sum != 7 + 64 + 5 + 8 + 40 + 6 || counter != 90 || source[63] || destination[63] ||
           second_record.words[38] != 11;
}
