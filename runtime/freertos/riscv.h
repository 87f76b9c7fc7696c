// RV32 in machine mode: the interrupt mask, and the request for a context switch. The request is a
// flag, which takes effect at the end of a trap, or by a trap when a task unmasks interrupts.
#pragma once

#if defined __riscv_flen || defined __riscv_32e || __riscv_xlen != 32
#error "--rtos=freertos does not support RISC-V's floating-point registers, RV32E or RV64"
#endif
#if configUSE_TICKLESS_IDLE == 1
#error "--rtos=freertos does not support configUSE_TICKLESS_IDLE 1 on RISC-V"
#endif

constexpr UBaseType_t PORT_MASKED = 8; // the bit mstatus.MIE, inverted
constexpr size_t PORT_STACK_ALIGNMENT = 16;
constexpr size_t PORT_CONTEXT_BYTES = 512; // with an allowance for interrupt handlers

static volatile bool is_switch_requested;

NS_INLINE static inline UBaseType_t port_get_mask(void) {
    UBaseType_t status;
    __asm__ volatile("csrr %0, mstatus" : "=r"(status));
    return ~status & PORT_MASKED;
}

NS_INLINE static inline bool port_is_masked(void) {
    return port_get_mask();
}

NS_INLINE static inline void port_set_mask(UBaseType_t mask) {
    if (mask)
        __asm__ volatile("csrci mstatus, 8" ::: "memory");
    else
        __asm__ volatile("csrsi mstatus, 8" ::: "memory");
}

NS_INLINE static inline void port_restore_mask(UBaseType_t mask) {
    port_set_mask(mask);
    if (!mask && is_switch_requested)
        __asm__ volatile("ecall" ::: "memory");
}

// A trap stays masked until it returns.
NS_INLINE static inline void port_unmask_after_switch(void) {
}

NS_INLINE static inline void port_request_switch(void) {
    is_switch_requested = true;
}

NS_INLINE static inline void port_yield(void) {
    port_request_switch();
    port_restore_mask(port_get_mask());
}
