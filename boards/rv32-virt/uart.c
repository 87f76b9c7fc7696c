// The 16550 UART of QEMU's virt machine, behind its platform-level interrupt controller.
#include "../../runtime/arch/riscv/riscv.h"

#include <nostack/uart.h>

#define DATA (*(volatile uint8_t *)0x10000000)
#define INTERRUPTS (*(volatile uint8_t *)0x10000001)
#define STATUS (*(volatile uint8_t *)0x10000005)
#define PLIC_PRIORITY(source) NS_REGISTER(0x0c000000 + 4 * (source))
#define PLIC_ENABLE NS_REGISTER(0x0c002000)
#define PLIC_CLAIM NS_REGISTER(0x0c200004)

enum {
    SOURCE = 10,
    DATA_READY = 1 << 0,
    TRANSMITTER_EMPTY = 1 << 5,
    ON_DATA_READY = 1 << 0,
    ON_TRANSMITTER_EMPTY = 1 << 1,
};

void machine_external_handler(void);

void ns_uart_driver_start(void) {
    PLIC_PRIORITY(SOURCE) = 1;
    PLIC_ENABLE |= 1 << SOURCE;
    NS_CSR_SET(mie, NS_MIE_EXTERNAL);
}

bool ns_uart_driver_put(uint8_t byte) {
    if (!(STATUS & TRANSMITTER_EMPTY)) {
        INTERRUPTS |= ON_TRANSMITTER_EMPTY;
        return false;
    }
    DATA = byte;
    return true;
}

int ns_uart_driver_get(void) {
    if (STATUS & DATA_READY)
        return DATA;
    INTERRUPTS |= ON_DATA_READY;
    return -1;
}

__attribute__((interrupt)) void machine_external_handler(void) {
    uint32_t source = PLIC_CLAIM;
    INTERRUPTS = 0;
    PLIC_CLAIM = source;
    ns_uart_service();
}
