// Sets memory up, runs main, and carries its console and exit status to the host by semihosting.
#include "start.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern char __data_source[], __data_start[], __data_end[], __bss_end[];
extern const int ns_argc;
extern char *const ns_argv[];

int main(int argc, char *const *argv);
void __libc_init_array(void);

void ns_start_program(void) {
    memcpy(__data_start, __data_source, (uintptr_t)__data_end - (uintptr_t)__data_start);
    memset(__data_end, 0, (uintptr_t)__bss_end - (uintptr_t)__data_end);
    __libc_init_array();
    exit(main(ns_argc, ns_argv));
}

__attribute__((weak)) void _exit(int status) {
    const intptr_t block[] = {SEMIHOST_APPLICATION_EXIT, status};
    for (;;)
        semihost(SEMIHOST_EXIT, block);
}

static const intptr_t fault_exit[] = {SEMIHOST_APPLICATION_EXIT, STATUS_FAULT};

__attribute__((weak)) void abort(void) {
    for (;;)
        semihost(SEMIHOST_EXIT, fault_exit);
}

void ns_unexpected_interrupt(void) {
    semihost(SEMIHOST_WRITE_TEXT, "nostack: a fault, or an interrupt with no handler\n");
    for (;;)
        semihost(SEMIHOST_EXIT, fault_exit);
}

void ns_fault_report(const char *reason, const char *function);

__attribute__((weak)) void ns_fault_report(const char *reason, const char *function) {
    semihost(SEMIHOST_WRITE_TEXT, "nostack: ");
    semihost(SEMIHOST_WRITE_TEXT, function);
    semihost(SEMIHOST_WRITE_TEXT, ": ");
    semihost(SEMIHOST_WRITE_TEXT, reason);
    semihost(SEMIHOST_WRITE_TEXT, "\n");
    semihost(SEMIHOST_EXIT, fault_exit);
}

void ns_fault_write(const char *text);

__attribute__((weak)) void ns_fault_write(const char *text) {
    semihost(SEMIHOST_WRITE_TEXT, text);
}

// The host's streams are the file ":tt", opened to read (0), write (4) or append (8).
// Returns the count of bytes not transferred.
static intptr_t transfer(int operation, int stream, char *byte) {
    static unsigned char handles[3];
    if (!handles[stream])
        handles[stream] = semihost(SEMIHOST_OPEN, (intptr_t[]){(intptr_t)":tt", 4 * stream, 3});
    return semihost(operation, (intptr_t[]){handles[stream], (intptr_t)byte, 1});
}

static int read_input(FILE *stream) {
    (void)stream;
    char byte = 0;
    return transfer(SEMIHOST_READ, STDIN_FILENO, &byte) ? _FDEV_EOF : (unsigned char)byte;
}

static int write_output(char byte, FILE *stream) {
    int descriptor = stream == stdout ? STDOUT_FILENO : STDERR_FILENO;
    transfer(SEMIHOST_WRITE, descriptor, &byte);
    return (unsigned char)byte;
}

static FILE ns_console_input = FDEV_SETUP_STREAM(NULL, read_input, NULL, _FDEV_SETUP_READ);
// The library writes to these only to note an error, and there is none. In flash they take no RAM,
// and `check` can see that nothing changes their functions.
static const FILE output = FDEV_SETUP_STREAM(write_output, NULL, NULL, _FDEV_SETUP_WRITE);
static const FILE errors = FDEV_SETUP_STREAM(write_output, NULL, NULL, _FDEV_SETUP_WRITE);

__attribute__((weak)) FILE *const stdin = &ns_console_input;
__attribute__((weak)) FILE *const stdout = (FILE *)&output;
__attribute__((weak)) FILE *const stderr = (FILE *)&errors;
