// Built-in functions, assembly operands and __flash pointers. It prints the same under avr-gcc.
static unsigned char swap_before_any_header(unsigned char byte) {
    __builtin_avr_nop();
    return __builtin_avr_swap(byte);
}

#include <avr/builtins.h>
#include <avr/io.h>
#include <stdio.h>

static volatile uint32_t wide = 0x12fe34ff;
static volatile uint64_t widest = 0x0102030405060708;
static volatile float real = 2.5F;
uint8_t bytes[4], *volatile pointer = bytes + 2, call_count;

__attribute__((used, noinline)) void count_call(void) {
    call_count++;
}

static void print_wide_operands(void) {
    uint32_t sum = wide, reversed;
    uint64_t rotated = widest;
    float negated = real;
    uint8_t carry;
    __asm__("clr %1\nadd %A0, %A2\nadc %B0, %B2\nadc %C0, %C2\nadc %D0, %D2\nadc %1, __zero_reg__"
            : "+r"(sum), "=&r"(carry)
            : "r"(0xf0000001));
    __asm__("mov %A0, %D1\nmov %B0, %C1\nmov %C0, %B1\nmov %D0, %A1" : "=&r"(reversed) : "r"(wide));
    __asm__("mov %A0, %B0\ninc %C0" : "+r"(rotated));
    __asm__("subi %D0, 0x80" : "+d"(negated));
    printf("%lx %d %lx %lx %d\n", sum, carry, reversed, (uint32_t)rotated, (int)(2 * negated));
}

static void print_memory_operands(void) {
    uint8_t direct, indirect;
    uint32_t widened;
    __asm__("sts %0, %2\nldi %A1, 9\nclr %B1\nclr %C1\nldi %D1, %3"
            : "=m"(bytes[2]), "=&d"(widened)
            : "r"((uint8_t)77), "M"(3));
    __asm__("lds %0, %1" : "=r"(direct) : "m"(bytes[2]));
    __asm__("ld %0, %2\nsts %1, %0" : "=&r"(indirect), "=m"(bytes[1]) : "m"(*pointer));
    __asm__ volatile("out %i0, %1" : : "n"(_SFR_MEM_ADDR(OCR0A)), "r"((uint8_t)42));
    __asm__ volatile("%~call %x0" : : "i"(count_call) : "r24", "r25", "memory");
    printf("%d %d %d %lx %d %d\n", direct, indirect, bytes[1], widened, OCR0A, call_count);
}

static const __flash char first[] = "first", second[] = "second";
static const __flash struct {
    int weight;
    const __flash char *name;
} rows[] = {{1, first + 2}, {2, second}, {3, (const __flash char[]){"third"}}};
const __flash char *volatile name_pointer = &second[1];

int main(void) {
    printf("%x\n", swap_before_any_header((uint8_t)(wide >> 8)));
    print_wide_operands();
    print_memory_operands();
    for (volatile int index = 0; index < 3; index++)
        putchar(*rows[index].name);
    printf("%c\n", *name_pointer);
}
