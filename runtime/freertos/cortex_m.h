// Cortex-M: the interrupt mask, and the request for a context switch.
#pragma once

#define NS_REGISTER(address) (*(volatile uint32_t *)(address))
#define INTERRUPT_CONTROL NS_REGISTER(0xe000ed04)

#if __ARM_ARCH_ISA_THUMB >= 2
#define PORT_MASK_REGISTER "basepri"
#define PORT_MASKED (configMAX_SYSCALL_INTERRUPT_PRIORITY)
static_assert(PORT_MASKED != 0, "configMAX_SYSCALL_INTERRUPT_PRIORITY must not be 0");
#else
#define PORT_MASK_REGISTER "primask"
#define PORT_MASKED 1
#endif

constexpr size_t PORT_STACK_ALIGNMENT = 8;
constexpr size_t PORT_CONTEXT_BYTES = 208; // with the FPU's registers and alignment

NS_INLINE static inline UBaseType_t port_get_mask(void) {
    UBaseType_t mask;
    __asm__ volatile("mrs %0, " PORT_MASK_REGISTER : "=r"(mask));
    return mask;
}

// By the kernel's mask or by any other.
NS_INLINE static inline bool port_is_masked(void) {
    uint32_t primask;
    __asm__ volatile("mrs %0, primask" : "=r"(primask));
    return primask | port_get_mask();
}

// A mask of 0 enables all interrupts.
NS_INLINE static inline void port_set_mask(UBaseType_t mask) {
    __asm__ volatile("msr " PORT_MASK_REGISTER ", %0" : : "r"(mask) : "memory");
}

// Also takes any interrupt that this unmasks, before the next instruction.
NS_INLINE static inline void port_restore_mask(UBaseType_t mask) {
    port_set_mask(mask);
    __asm__ volatile("isb" ::: "memory");
}

NS_INLINE static inline void port_request_switch(void) {
    constexpr uint32_t PENDSVSET = 1 << 28;
    __asm__ volatile("" ::: "memory");
    INTERRUPT_CONTROL = PENDSVSET;
    __asm__ volatile("dsb" ::: "memory");
}

NS_INLINE static inline void port_yield(void) {
    port_request_switch();
    __asm__ volatile("isb" ::: "memory");
}

NS_INLINE static inline void port_unmask_after_switch(void) {
    port_set_mask(0);
}
