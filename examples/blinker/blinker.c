// Blinks an LED, and changes pace whenever an interrupt says so. A timer stands in for the button
// that an emulator lacks. For the MPS2 boards and the ATmegas:
//
//     nostack run --board=mps2-an385 -Os examples/blinker/blinker.c
#include <nostack/sched.h>
#include <nostack/uart.h>

static NS_SEMAPHORE(pressed, 0, 1);

#ifdef __AVR__
#include <avr/interrupt.h>

static void start_hardware(void) {
    DDRB |= _BV(PB5);
    TCCR1B = _BV(WGM12) | _BV(CS12); // 62,500 counts a second
    OCR1A = 62500 / 20 * 9;
    TIMSK1 = _BV(OCIE1A);
}

static void toggle_led(void) {
    PORTB ^= _BV(PB5);
}

ISR(TIMER1_COMPA_vect) {
    ns_semaphore_give(&pressed);
}
#elif defined(NS_BOARD_MPS2_AN385) || defined(NS_BOARD_MPS2_AN386)
#define REGISTER(address) (*(volatile uint32_t *)(address))

static void start_hardware(void) {
    REGISTER(0x40000008) = 25000000 / 20 * 9; // timer 0: its period,
    REGISTER(0x40000000) = 9;                 // running, with its interrupt,
    REGISTER(0xe000e100) = 1 << 8;            // which is number 8
}

static void toggle_led(void) {
    REGISTER(0x40028000) ^= 1;
}

void IRQ8_Handler(void) {
    REGISTER(0x4000000c) = 1;
    ns_semaphore_give(&pressed);
}
#else
#error "the blinker knows the LED and timer of the MPS2 boards and the ATmegas only"
#endif

// Each deadline follows from the last, so the pace does not drift however long printing takes.
static void blink_until_pressed(unsigned period) {
    unsigned toggles = 0;
    for (ns_time next = ns_now(); !ns_semaphore_take(&pressed, ns_at(next += NS_MS(period)));) {
        toggle_led();
        toggles++;
    }
    ns_uart_printf("%u toggles, one every %u ms\n", toggles, period);
}

static void blink(void *unused) {
    (void)unused;
    start_hardware();
    for (unsigned period = 400; period >= 100; period /= 2)
        blink_until_pressed(period);
}

int main(void) {
    NS_SPAWN(blink, NULL, 0);
    ns_run();
    return 0;
}
