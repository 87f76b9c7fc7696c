// AVR: what is added to avr-libc's start-up code. The console and the exit status go through the
// three general-purpose registers, which the simulator monitors and a real part ignores.
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <stdio.h>
#include <stdlib.h>

#define OUTPUT GPIOR0
#define ERRORS GPIOR1 // reading it gives the next byte of input
#define STATUS GPIOR2 // reading it says whether input has ended

enum {
    STATUS_FAULT = 134,
};

__attribute__((naked, used, section(".init8"))) static void pass_arguments(void) {
    __asm__("lds r24, ns_argc\n"
            "lds r25, ns_argc + 1\n"
            "ldi r22, lo8(ns_argv)\n"
            "ldi r23, hi8(ns_argv)");
}

// exit is the label of .fini9, so the status is still in r24 when .fini8 runs.
__attribute__((naked, used, section(".fini8"))) static void save_exit_status(void) {
    __asm__("out %0, r24" ::"I"(_SFR_IO_ADDR(STATUS)));
}

static inline __attribute__((always_inline, noreturn)) void stop_with_fault(void) {
    STATUS = STATUS_FAULT;
    cli();
    for (;;)
        ;
}

static inline __attribute__((always_inline)) void write_error_from_flash(const char *text) {
    for (char byte; (byte = (char)pgm_read_byte(text++));)
        ERRORS = byte;
}

static void write_error(const char *text) {
    while (*text)
        ERRORS = *text++;
}

__attribute__((weak)) void abort(void) {
    stop_with_fault();
}

void ns_fault_report(const char *reason, const char *function);

__attribute__((weak)) void ns_fault_report(const char *reason, const char *function) {
    write_error_from_flash(PSTR("nostack: "));
    write_error(function);
    write_error_from_flash(PSTR(": "));
    write_error(reason);
    ERRORS = '\n';
    stop_with_fault();
}

void ns_fault_write(const char *text);

__attribute__((weak)) void ns_fault_write(const char *text) {
    write_error(text);
}

static int read_input(FILE *stream) {
    (void)stream;
    return STATUS ? _FDEV_EOF : ERRORS;
}

static FILE ns_console_input = FDEV_SETUP_STREAM(NULL, read_input, _FDEV_SETUP_READ), errors;

static int write_output(char byte, FILE *stream) {
    *(stream == &errors ? &ERRORS : &OUTPUT) = byte;
    return 0;
}

static FILE output = FDEV_SETUP_STREAM(write_output, NULL, _FDEV_SETUP_WRITE);
static FILE errors = FDEV_SETUP_STREAM(write_output, NULL, _FDEV_SETUP_WRITE);

// In place of avr-libc's, so that a program without stdio pays nothing.
FILE *__iob[] = {&ns_console_input, &output, &errors};
