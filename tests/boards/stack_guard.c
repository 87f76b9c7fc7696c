// Recurses without end, and reports from ns_fault whether the variables and the heap are intact.
#include <nostack/fault.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PATTERN = 0x5a,
    BLOCK_BYTES = 32,
};

typedef struct block {
    struct block *next;
    unsigned char bytes[BLOCK_BYTES];
} block;

// The linker script puts .noinit after all other variables.
__attribute__((section(".noinit"))) static volatile block last_variable;
static volatile block *blocks;
static volatile uintptr_t first_address, last_address;

static void add_block(volatile block *added) {
    for (int index = 0; index < BLOCK_BYTES; index++)
        added->bytes[index] = PATTERN;
    added->next = (block *)blocks;
    blocks = added;
}

void ns_fault(int fault, const char *function) {
    int is_intact = fault == NS_FAULT_RECURSION && *function;
    for (volatile block *next = blocks; next; next = next->next)
        for (int index = 0; index < BLOCK_BYTES; index++)
            is_intact &= next->bytes[index] == PATTERN;
    printf("%s after %lu bytes\n", is_intact ? "intact" : "damaged",
           (unsigned long)(first_address - last_address));
    exit(9);
}

static int recurse_with_large_frame(int depth);

__attribute__((noinline)) static int recurse_with_small_frame(int depth) {
    volatile int result = recurse_with_large_frame(depth + 1);
    return result;
}

__attribute__((noinline)) static int recurse_with_large_frame(int depth) {
    volatile char bytes[50];
    for (unsigned index = 0; index < sizeof bytes; index++)
        bytes[index] = 1;
    last_address = (uintptr_t)bytes;
    first_address = first_address ? first_address : last_address;
    return last_address ? recurse_with_small_frame(depth) + bytes[7] : 0;
}

int main(void) {
    add_block(&last_variable);
#if USES_HEAP
    for (block *allocated; (allocated = malloc(sizeof(block)));)
        add_block(allocated);
#endif
    return recurse_with_small_frame(0);
}
