// A command shell on the serial port, with a job that it starts and cancels. For every board:
//
//     nostack run --board=atmega328p -Os examples/shell/shell.c
#include <nostack/uart.h>
#include <stdlib.h>
#include <string.h>

static ns_job *counter;
static bool should_exit;

static void count(void *period) {
    for (unsigned number = 1;; number++) {
        ns_sleep(NS_MS((uintptr_t)period));
        ns_uart_printf("count %u\n", number);
    }
}

static void stop(const char *unused) {
    (void)unused;
    if (counter) {
        ns_job_cancel(counter);
        ns_join(counter, NS_FOREVER);
    }
}

// Prints an error and returns 0 unless the text is a number from 1 to 60,000.
static unsigned parse_milliseconds(const char *text) {
    char *end;
    long number = strtol(text, &end, 10);
    if (!*end && number >= 1 && number <= 60000)
        return (unsigned)number;
    ns_uart_printf("give 1 to 60000 ms\n");
    return 0;
}

static void start(const char *argument) {
    uintptr_t period = parse_milliseconds(argument);
    if (period) {
        stop(NULL);
        counter = NS_SPAWN(count, (void *)period, 0);
    }
}

static void run_sleep(const char *argument) {
    ns_sleep(NS_MS(parse_milliseconds(argument)));
}

static void echo(const char *argument) {
    ns_uart_printf("%s\n", argument);
}

static void uptime(const char *unused) {
    (void)unused;
    ns_uart_printf("%lu ms\n", (unsigned long)ns_now());
}

static void run_exit(const char *unused) {
    stop(unused);
    should_exit = true;
}

static void help(const char *unused);

// Any command may wait, although it is called through a pointer.
static const struct command {
    const char *name, *usage;
    void (*run)(const char *argument);
} commands[] = {
    {"count", "MS", start}, {"stop", "", stop},     {"sleep", "MS", run_sleep},
    {"echo", "TEXT", echo}, {"uptime", "", uptime}, {"exit", "", run_exit},
    {"help", "", help},     {NULL, NULL, NULL},
};

static void help(const char *unused) {
    (void)unused;
    for (const struct command *command = commands; command->name; command++)
        ns_uart_printf("%-7s%s\n", command->name, command->usage);
}

// Takes CR, LF or both as the end. What does not fit is dropped as it is typed.
static void read_line(char *line, size_t size) {
    static int previous;
    size_t length = 0;
    for (bool has_ended = false; !has_ended;) {
        int byte = ns_uart_read(NS_FOREVER);
        has_ended = byte == '\r' || (byte == '\n' && previous != '\r');
        previous = byte;
        if ((byte == '\b' || byte == 127) && length) {
            length--;
            ns_uart_printf("\b \b");
        } else if (byte >= ' ' && byte != 127 && length < size - 1) {
            line[length++] = (char)byte;
            ns_uart_printf("%c", byte);
        }
    }
    line[length] = '\0';
    ns_uart_printf("\n");
}

static void execute(char *line) {
    char *argument = line + strcspn(line, " ");
    if (*argument)
        *argument++ = '\0';
    const struct command *command = commands;
    while (command->name && strcmp(command->name, line) != 0)
        command++;
    if (command->name)
        command->run(argument);
    else if (*line)
        ns_uart_printf("no command '%s'; try help\n", line);
}

static void shell(void *unused) {
    (void)unused;
    while (!should_exit) {
        char line[48];
        ns_uart_printf("> ");
        read_line(line, sizeof line);
        execute(line);
    }
}

int main(void) {
    NS_SPAWN(shell, NULL, 0);
    ns_run();
    return 0;
}
