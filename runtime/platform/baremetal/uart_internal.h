// What the formatter needs of the serial port.
#pragma once

#include <nostack/uart.h>

// Held for the whole of a call's text.
extern ns_mutex ns_uart_mutex;

size_t ns_uart_send(const void *bytes, size_t size, ns_deadline deadline);
