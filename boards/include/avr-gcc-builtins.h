/* avr-gcc's built-in functions, which clang lacks. This file precedes each source file. */
#pragma once
#pragma GCC system_header

/* In runtime/arch/avr/delay.c. */
#ifdef __cplusplus
extern "C"
#endif
    void __builtin_avr_delay_cycles(unsigned long __cycles);

#define __BUILTIN static __inline__ __attribute__((__always_inline__))
#define __INSTRUCTION(name)                                                                        \
    __BUILTIN void __builtin_avr_##name(void) {                                                    \
        __asm__ __volatile__(#name : : : "memory");                                                \
    }

__INSTRUCTION(nop)
__INSTRUCTION(sei)
__INSTRUCTION(cli)
__INSTRUCTION(sleep)
__INSTRUCTION(wdr)

__BUILTIN unsigned char __builtin_avr_swap(unsigned char __byte) {
    return __builtin_rotateleft8(__byte, 4);
}

__BUILTIN unsigned __builtin_avr_fmul(unsigned char __left, unsigned char __right) {
    return (unsigned)__left * __right << 1;
}

__BUILTIN int __builtin_avr_fmuls(signed char __left, signed char __right) {
    return (int)((unsigned)(__left * __right) << 1);
}

__BUILTIN int __builtin_avr_fmulsu(signed char __left, unsigned char __right) {
    return (int)((unsigned)(__left * __right) << 1);
}

/* Nibble N of the map gives the index in `bits` of the result's bit N; 15 keeps that of `value`. */
__BUILTIN unsigned char __builtin_avr_insert_bits(unsigned long __map, unsigned char __bits,
                                                  unsigned char __value) {
    unsigned char __mask;
    for (__mask = 1; __mask; __mask <<= 1, __map >>= 4)
        if ((__map & 15) != 15)
            __value = __bits >> (__map & 7) & 1 ? __value | __mask : __value & ~__mask;
    return __value;
}

#undef __INSTRUCTION
#undef __BUILTIN
