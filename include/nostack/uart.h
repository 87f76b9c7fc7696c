// A board's serial port, for jobs. A job that prints waits for the UART while the others run.
#ifndef NOSTACK_UART_H
#define NOSTACK_UART_H

#include <nostack/sched.h>
#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif

// The text of one call is never mixed with another job's. These return the bytes sent.
size_t ns_uart_write(const void *bytes, size_t size, ns_deadline deadline);
size_t ns_uart_try_write(const void *bytes, size_t size);

// Text of any length, formatted as by the C library's printf, except that %n, wide characters and
// long double are not supported. -1 for those, or if one number needs more than 39 characters.
int ns_uart_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
int ns_uart_vprintf(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

// The next byte, or -1.
int ns_uart_read(ns_deadline deadline);
int ns_uart_try_read(void);

// The driver. The built-in boards have one; for your own, define these three. When put finds the
// transmitter busy, or get has no byte (-1), it enables the interrupt that signals the change. The
// handler disables or acknowledges the interrupt, and calls ns_uart_service.
void ns_uart_driver_start(void);
bool ns_uart_driver_put(uint8_t byte);
int ns_uart_driver_get(void);
void ns_uart_service(void);

#ifdef __cplusplus
}
#endif

#endif
