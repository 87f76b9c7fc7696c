// Standard streams that discard their output, in the form that picolibc and avr-libc both take.
#include <stdio.h>

static volatile char last;

static int put(char character, FILE *stream) {
    (void)stream;
    last = character;
    return 0;
}

// NOLINTNEXTLINE(cert-fio38-c,misc-non-copyable-objects): these libraries ask for it
static FILE console = FDEV_SETUP_STREAM(put, NULL,
#ifndef __AVR__
                                        NULL,
#endif
                                        _FDEV_SETUP_WRITE);

#ifdef __AVR__
__attribute__((constructor)) static void open_console(void) {
    stdout = stderr = &console;
}
#else
FILE *const stdin = &console, *const stdout = &console, *const stderr = &console;

int getpid(void) {
    return 1;
}

int kill(int process, int signal) {
    return process - signal;
}

void _exit(int status) {
    for (;;)
        last = (char)status;
}
#endif
