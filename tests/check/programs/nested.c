// Takes its interrupts at the worst moments, and prints how deep the stack got.
#include <stdint.h>
#include <stdio.h>

extern char __stack[];
static volatile uintptr_t lowest;

#ifdef __riscv
__attribute__((interrupt, aligned(4))) static void on_trap(void) {
    volatile char buffer[200];
    buffer[0] = 1;
    uintptr_t at;
    __asm__ volatile("mv %0, sp" : "=r"(at));
    lowest = at;
    __asm__ volatile(".option arch, +zicsr\ncsrr %0, mepc\naddi %0, %0, 4\ncsrw mepc, %0"
                     : "=&r"(at));
}

static void interrupt(void) {
    __asm__ volatile(".option arch, +zicsr\ncsrw mtvec, %0\necall" : : "r"(on_trap));
}
#else
enum {
    PEND_SYSTICK = 1 << 26,
    PEND_SERVICE = 1 << 28
};

// The interrupt comes when SP is not a multiple of 8, so that the core pads its frame.
static inline __attribute__((always_inline)) void pend(uint32_t which) {
#ifdef __ARM_FP
    __asm__ volatile("vmov s0, s0");
#endif
    __asm__ volatile("push {%0}\nstr %0, [%1]\ndsb\nisb\npop {%0}"
                     :
                     : "l"(which), "l"(0xe000ed04)
                     : "memory");
}

void arm_systick_isr(void) {
    volatile char buffer[64];
    buffer[0] = 1;
    uintptr_t at;
    __asm__ volatile("mov %0, sp" : "=l"(at));
    lowest = at;
}

void arm_pendsv_isr(void) {
    volatile char buffer[128];
    buffer[0] = 1;
    pend(PEND_SYSTICK);
}

static inline __attribute__((always_inline)) void interrupt(void) {
    *(volatile uint32_t *)0xe000ed20 = 0xc0 << 16; // PendSV gets the lowest priority
    pend(PEND_SERVICE);
}
#endif

__attribute__((noinline)) static void deepest(void) {
    volatile char buffer[1024];
    buffer[0] = 1;
    interrupt();
}

int main(void) {
    deepest();
    printf("%d\n", (int)((uintptr_t)__stack - lowest));
}
