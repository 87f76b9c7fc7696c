// AVR: the millisecond tick, from timer 0.
#include "../../platform/baremetal/board.h"

#include <avr/interrupt.h>

// For a part with another kind of timer, the program defines ns_clock_start.
#if defined(TIMSK0) && defined(WGM01) && defined(TIMER0_COMPA_vect)

// The board, or the program, defines the core's frequency.
extern const uint32_t ns_core_hertz;

// The timer counts every 8, 64 or 256 cycles: the finest with which a tick fits its eight bits.
void ns_clock_start(void) {
    uint16_t cycles = ns_core_hertz / NS_TICKS_PER_SECOND;
    uint8_t shift = cycles <= 8 * 256 ? 3 : cycles <= 64 * 256 ? 6 : 8;
    TCCR0A = _BV(WGM01); // clear on compare
    TCCR0B = shift == 3 ? _BV(CS01) : shift == 6 ? _BV(CS01) | _BV(CS00) : _BV(CS02);
    OCR0A = (uint8_t)((cycles - (1U << shift) / 2) >> shift);
    TIMSK0 |= _BV(OCIE0A);
}

ISR(TIMER0_COMPA_vect) {
    ns_tick();
}

#endif
