// What firmware for avr-gcc takes for granted. It prints the same under either compiler.
#include <avr/boot.h>
#include <avr/pgmspace.h>
#include <stdio.h>

static const struct {
    uint32_t whole;
    float real;
} row PROGMEM = {100000, 2.5F};

static volatile uint8_t left = 0x92, right = 0x47;
__attribute__((section(".noinit"))) static volatile uint8_t kept;

static void read_flash(void) {
    uint32_t address = pgm_get_far_address(row);
#ifdef RAMPZ
    printf("%lu %d\n", pgm_read_dword_far(address), (int)(2 * pgm_read_float_far(address + 4)));
#endif
    printf("%lu %d\n", pgm_read_dword((uint16_t)address), (int)(2 * pgm_read_float(&row.real)));
}

static void write_flash(uint32_t page) {
    boot_page_erase_safe(page);
    boot_page_fill_safe(page, 0x1234);
    boot_page_write_safe(page);
    boot_rww_enable_safe();
#ifdef RAMPZ
    printf("%x\n", pgm_read_word_far(page));
#else
    printf("%x\n", pgm_read_word((uint16_t)page));
#endif
}

int main(void) {
    read_flash();
    write_flash(FLASHEND + 1UL - SPM_PAGESIZE);
    __builtin_avr_sei();
    __builtin_avr_nop();
    __builtin_avr_delay_cycles(10);
    kept = SREG >> SREG_I;
    __builtin_avr_cli();
    printf("%d %x %x %x %x %x\n", kept, __builtin_avr_swap(left), __builtin_avr_fmul(left, right),
           __builtin_avr_fmuls(left, left), __builtin_avr_fmulsu(left, left),
           __builtin_avr_insert_bits(0x0123f5f7, left, right));
}
