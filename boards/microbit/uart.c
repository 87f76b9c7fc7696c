// The micro:bit's UART, on the pins that lead to its USB port, at 115,200 baud.
#include "../../runtime/arch/cortex-m/nvic.h"

#include <nostack/uart.h>

#define UART(offset) NS_REGISTER(0x40002000 + (offset))

enum {
    START_RECEIVING = 0x000,
    START_SENDING = 0x008,
    RECEIVED = 0x108,
    SENT = 0x11c,
    ENABLE_INTERRUPTS = 0x304,
    DISABLE_INTERRUPTS = 0x308,
    ENABLE = 0x500,
    SENDING_PIN = 0x50c,
    RECEIVING_PIN = 0x514,
    BYTE_IN = 0x518,
    BYTE_OUT = 0x51c,
    BAUD_RATE = 0x524,
    ON_RECEIVED = 1 << 2,
    ON_SENT = 1 << 7,
};

static bool has_sent;

void IRQ2_Handler(void);

void ns_uart_driver_start(void) {
    UART(SENDING_PIN) = 24; // the pins may be chosen only while it is off
    UART(RECEIVING_PIN) = 25;
    UART(ENABLE) = 4;
    UART(BAUD_RATE) = 0x01d7e000;
    UART(START_SENDING) = 1;
    UART(START_RECEIVING) = 1;
    ns_nvic_enable(2);
}

bool ns_uart_driver_put(uint8_t byte) {
    if (has_sent && !UART(SENT)) {
        UART(ENABLE_INTERRUPTS) = ON_SENT;
        return false;
    }
    has_sent = true;
    UART(SENT) = 0;
    UART(BYTE_OUT) = byte;
    return true;
}

int ns_uart_driver_get(void) {
    if (!UART(RECEIVED)) {
        UART(ENABLE_INTERRUPTS) = ON_RECEIVED;
        return -1;
    }
    UART(RECEIVED) = 0;
    return (int)UART(BYTE_IN);
}

void IRQ2_Handler(void) {
    UART(DISABLE_INTERRUPTS) = ON_RECEIVED | ON_SENT;
    ns_uart_service();
}
