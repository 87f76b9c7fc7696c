// USART 0 of an ATmega, at 115,200 baud.
#include <avr/interrupt.h>
#include <nostack/uart.h>

#ifndef USART0_RX_vect
#define USART0_RX_vect USART_RX_vect
#define USART0_UDRE_vect USART_UDRE_vect
#endif

extern const uint32_t ns_core_hertz;

void ns_uart_driver_start(void) {
    UCSR0A = _BV(U2X0);
    UBRR0 = (uint16_t)((ns_core_hertz / 4 / 115200 - 1) / 2);
    UCSR0B = _BV(TXEN0) | _BV(RXEN0);
}

bool ns_uart_driver_put(uint8_t byte) {
    if (!(UCSR0A & _BV(UDRE0))) {
        UCSR0B |= _BV(UDRIE0);
        return false;
    }
    UDR0 = byte;
    return true;
}

int ns_uart_driver_get(void) {
    if (UCSR0A & _BV(RXC0))
        return UDR0;
    UCSR0B |= _BV(RXCIE0);
    return -1;
}

ISR(USART0_RX_vect) {
    UCSR0B &= ~_BV(RXCIE0);
    ns_uart_service();
}

ISR(USART0_UDRE_vect) {
    UCSR0B &= ~_BV(UDRIE0);
    ns_uart_service();
}
