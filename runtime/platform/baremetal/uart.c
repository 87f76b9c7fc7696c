// The serial port over its driver. The handler sends straight from the waiting job's memory, so
// output needs no buffer. Input that finds the queue full is left in the hardware.
#include "uart_internal.h"

constexpr ns_count INPUT_BYTES = 16;

NS_MUTEX(ns_uart_mutex);
static NS_SEMAPHORE(all_sent, 0, 1);
static NS_QUEUE(input, uint8_t, INPUT_BYTES);
static const uint8_t *next_byte;
static size_t bytes_left;
static bool is_started, is_reading;

static ns_critical enter_driver(void) {
    ns_critical saved_state = ns_critical_enter();
    if (!is_started)
        ns_uart_driver_start();
    is_started = true;
    return saved_state;
}

static void transmit(void) {
    while (bytes_left && ns_uart_driver_put(*next_byte)) {
        next_byte++;
        if (!--bytes_left)
            ns_semaphore_give(&all_sent);
    }
}

static void receive(void) {
    for (int byte; input.count < INPUT_BYTES && (byte = ns_uart_driver_get()) >= 0;)
        ns_queue_try_send(&input, &(uint8_t){(uint8_t)byte});
}

void ns_uart_service(void) {
    ns_critical saved_state = ns_critical_enter();
    transmit();
    if (is_reading)
        receive();
    ns_critical_exit(saved_state);
}

static void start_transfer(const void *bytes, size_t size) {
    ns_critical saved_state = enter_driver();
    next_byte = bytes;
    bytes_left = size;
    transmit();
    ns_critical_exit(saved_state);
}

// Subtracts the unsent bytes from `*size`, and drops the reference to the caller's buffer.
static void stop_transfer(size_t *size) {
    ns_critical saved_state = ns_critical_enter();
    *size -= bytes_left;
    bytes_left = 0;
    ns_semaphore_try_take(&all_sent);
    ns_critical_exit(saved_state);
}

size_t ns_uart_send(const void *bytes, size_t size, ns_deadline deadline) {
    size_t sent __attribute__((cleanup(stop_transfer))) = size;
    start_transfer(bytes, size);
    if (size)
        ns_semaphore_take(&all_sent, deadline);
    stop_transfer(&sent);
    return sent;
}

size_t ns_uart_write(const void *bytes, size_t size, ns_deadline deadline) {
    if (!ns_mutex_lock(&ns_uart_mutex, deadline))
        return 0;
    ns_mutex *const held __attribute__((cleanup(ns_mutex_leave), unused)) = &ns_uart_mutex;
    return ns_uart_send(bytes, size, deadline);
}

size_t ns_uart_try_write(const void *bytes, size_t size) {
    ns_critical saved_state = enter_driver();
    size_t sent = 0;
    while (!ns_uart_mutex.owner && sent < size &&
           ns_uart_driver_put(((const uint8_t *)bytes)[sent]))
        sent++;
    ns_critical_exit(saved_state);
    return sent;
}

static void enable_input(void) {
    ns_critical saved_state = enter_driver();
    is_reading = true;
    receive();
    ns_critical_exit(saved_state);
}

int ns_uart_read(ns_deadline deadline) {
    uint8_t byte;
    enable_input();
    return ns_queue_receive(&input, &byte, deadline) ? byte : -1;
}

int ns_uart_try_read(void) {
    uint8_t byte;
    enable_input();
    return ns_queue_try_receive(&input, &byte) ? byte : -1;
}
