// Usage: runner PART ELF. Runs AVR firmware on libsimavr, with its console and USART 0 on the
// standard streams, and exits with its status. The simavr command does none of that.
#include <poll.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <simavr/sim_io.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    GPIOR0 = 0x3e,
    GPIOR1 = 0x4a,
    GPIOR2 = 0x4b,
    MCUSR = 0x54,
    WATCHDOG_RESET = 1 << 3,
    WDTCSR = 0x60,
    WATCHDOG_ON = 1 << 3,
    UCSR0B = 0xc1,
    RECEIVER_ON = 1 << 4,
    JUMP_TO_SELF = 0xcfff,
    HERTZ = 16000000,
    CYCLES_PER_INPUT = HERTZ / 1000,
    STATUS_FAULT = 134,
};

typedef struct {
    avr_t *core;
    FILE *output;
    int status;
    bool has_exited, uart_is_full, input_has_ended;
} machine;

static void write_register(avr_t *core, avr_io_addr_t address, uint8_t value, void *data) {
    (void)core;
    machine *self = data;
    self->has_exited |= address == GPIOR2;
    if (address == GPIOR2)
        self->status = value;
    else
        fputc(value, address == GPIOR0 ? self->output : stderr);
}

static uint8_t read_register(avr_t *core, avr_io_addr_t address, void *data) {
    (void)core;
    fflush(((machine *)data)->output);
    return address == GPIOR1 ? (uint8_t)getchar() : ungetc(getchar(), stdin) == EOF;
}

static void write_uart(avr_irq_t *irq, uint32_t value, void *data) {
    (void)irq;
    fputc((int)value, ((machine *)data)->output);
}

static void set_uart_full(avr_irq_t *irq, uint32_t value, void *data) {
    ((machine *)data)->uart_is_full = irq->irq == UART_IRQ_OUT_XOFF && value;
}

static avr_irq_t *get_uart_irq(const machine *self, int irq_index) {
    return avr_io_getirq(self->core, AVR_IOCTL_UART_GETIRQ('0'), irq_index);
}

static avr_cycle_count_t feed_uart(avr_t *core, avr_cycle_count_t now, void *data) {
    machine *self = data;
    unsigned char byte;
    fflush(self->output);
    if (core->data[UCSR0B] & RECEIVER_ON && !self->uart_is_full && !self->input_has_ended &&
        poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0) {
        self->input_has_ended = read(STDIN_FILENO, &byte, 1) != 1;
        if (!self->input_has_ended)
            avr_raise_irq(get_uart_irq(self, UART_IRQ_INPUT), byte);
    }
    return now + CYCLES_PER_INPUT;
}

static void log_errors(avr_t *core, const int level, const char *format, va_list arguments) {
    (void)core;
    if (level == LOG_ERROR)
        vfprintf(stderr, format, arguments);
}

static void connect_io(machine *self) {
    avr_t *core = self->core;
    uint32_t uart_flags = 0;
    avr_ioctl(core, AVR_IOCTL_UART_SET_FLAGS('0'), &uart_flags);
    avr_irq_register_notify(get_uart_irq(self, UART_IRQ_OUTPUT), write_uart, self);
    avr_irq_register_notify(get_uart_irq(self, UART_IRQ_OUT_XON), set_uart_full, self);
    avr_irq_register_notify(get_uart_irq(self, UART_IRQ_OUT_XOFF), set_uart_full, self);
    avr_register_io_write(core, GPIOR0, write_register, self);
    avr_register_io_write(core, GPIOR1, write_register, self);
    avr_register_io_write(core, GPIOR2, write_register, self);
    avr_register_io_read(core, GPIOR1, read_register, self);
    avr_register_io_read(core, GPIOR2, read_register, self);
}

// avr-libc's exit ends in a jump to itself with interrupts off. So does a wait for the watchdog.
static bool has_stopped(const machine *self) {
    const avr_t *core = self->core;
    return !core->sreg[S_I] && (self->has_exited || !(core->data[WDTCSR] & WATCHDOG_ON)) &&
           (core->flash[core->pc] | core->flash[core->pc + 1] << 8) == JUMP_TO_SELF;
}

// That is where avr-libc sends an interrupt that has no handler.
static bool has_jumped_to_reset(const avr_t *core) {
    return core->pc == 0 && !(core->data[MCUSR] & WATCHDOG_RESET);
}

int main(int argc, char **argv) {
    static elf_firmware_t firmware;
    // The library prints to standard output as it loads.
    int output = dup(STDOUT_FILENO);
    machine self = {.output = output < 0 ? NULL : fdopen(output, "w")};
    avr_global_logger_set(log_errors);
    if (argc != 3 || !self.output || !freopen("/dev/null", "w", stdout) ||
        elf_read_firmware(argv[2], &firmware) || !(self.core = avr_make_mcu_by_name(argv[1])))
        exit(1);
    avr_init(self.core);
    firmware.frequency = HERTZ;
    avr_load_firmware(self.core, &firmware);
    self.core->log = LOG_ERROR;
    connect_io(&self);
    int state = cpu_Running;
    while (state != cpu_Done && state != cpu_Crashed && !has_stopped(&self)) {
        // A reset drops every timer, and empties the UART.
        if (self.core->pc == 0) {
            self.uart_is_full = false;
            avr_cycle_timer_register(self.core, CYCLES_PER_INPUT, feed_uart, &self);
        }
        state = avr_run(self.core);
        if (has_jumped_to_reset(self.core)) {
            fputs("nostack: a jump to address 0, or an interrupt with no handler\n", stderr);
            state = cpu_Crashed;
        }
    }
    exit(state == cpu_Crashed ? STATUS_FAULT : self.status);
}
