// AVR: the urgent level. There is no software interrupt, but INT0 fires when the program toggles
// its pin as an output.
#include "../../platform/baremetal/board.h"

#include <avr/interrupt.h>

// On other parts the pin is not known, and there is no urgent level.
#if defined(__AVR_ATmega2560__) || defined(__AVR_ATmega1280__) || defined(__AVR_ATmega32U4__)
#define URGENT_PIN _BV(PD0)
#elif defined(__AVR_ATmega328P__) || defined(__AVR_ATmega328__) || defined(__AVR_ATmega168__)
#define URGENT_PIN _BV(PD2)
#endif

#ifdef URGENT_PIN

static ns_level urgent;
static bool is_running;

ns_scheduler *ns_urgent(void) {
    DDRD |= URGENT_PIN;
    EICRA |= _BV(ISC00); // on either edge
    if (!is_running)
        EIMSK |= _BV(INT0);
    return ns_level_add(&urgent, 0);
}

void ns_level_pend(int) {
    if (!is_running)
        PIND = URGENT_PIN;
}

// Other interrupts may nest in this one. It is masked meanwhile, so it polls `changed` itself.
NS_CHECK_FACT("priority __vector_1 255");
ISR(INT0_vect) {
    is_running = true;
    EIMSK &= ~_BV(INT0);
    do {
        sei();
        ns_level_run(&urgent);
        cli();
    } while (NS_LOAD(urgent.scheduler.changed));
    EIMSK |= _BV(INT0);
    is_running = false;
}

#endif
