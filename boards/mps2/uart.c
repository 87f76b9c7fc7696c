// UART 0 of an MPS2 or MPS3 board: Arm's CMSDK UART, at 115,200 baud.
#include "../../runtime/arch/cortex-m/nvic.h"

#include <nostack/uart.h>

#if defined NS_BOARD_MPS2_AN505
#define BASE 0x50200000
#define RECEIVE_IRQ 32
#define TRANSMIT_IRQ 33
#elif defined NS_BOARD_MPS3_AN547
#define BASE 0x59303000
#define RECEIVE_IRQ 33
#define TRANSMIT_IRQ 34
#else
#define BASE 0x40004000
#define RECEIVE_IRQ 0
#define TRANSMIT_IRQ 1
#endif

#define HANDLER(irq) PASTE_HANDLER(irq)
#define PASTE_HANDLER(irq) IRQ##irq##_Handler

#define DATA NS_REGISTER(BASE + 0x00)
#define STATE NS_REGISTER(BASE + 0x04)
#define CONTROL NS_REGISTER(BASE + 0x08)
#define ACKNOWLEDGE NS_REGISTER(BASE + 0x0c)
#define DIVIDER NS_REGISTER(BASE + 0x10)

enum {
    TRANSMIT = 1,
    RECEIVE = 2,
    BOTH_INTERRUPTS = 12,
};

extern uint32_t SystemCoreClock;

void HANDLER(RECEIVE_IRQ)(void);
void HANDLER(TRANSMIT_IRQ)(void);

void ns_uart_driver_start(void) {
    DIVIDER = SystemCoreClock / 115200;
    CONTROL = TRANSMIT | RECEIVE | BOTH_INTERRUPTS;
    ns_nvic_enable(RECEIVE_IRQ);
    ns_nvic_enable(TRANSMIT_IRQ);
}

bool ns_uart_driver_put(uint8_t byte) {
    if (STATE & TRANSMIT)
        return false;
    DATA = byte;
    return true;
}

int ns_uart_driver_get(void) {
    return STATE & RECEIVE ? (int)DATA : -1;
}

void HANDLER(RECEIVE_IRQ)(void) {
    ACKNOWLEDGE = RECEIVE;
    ns_uart_service();
}

void HANDLER(TRANSMIT_IRQ)(void) {
    ACKNOWLEDGE = TRANSMIT;
    ns_uart_service();
}
