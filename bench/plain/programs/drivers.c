// Callback-heavy firmware: a table of drivers, transfers from a pool with completion callbacks,
// periodic timers, and a state machine whose states are functions.
#include "../plain.h"

enum {
    DEVICE_COUNT = 6,
    TRANSFER_COUNT = 8,
    TIMER_COUNT = 4,
    PAYLOAD_BYTES = 24
};

typedef struct Device Device;
typedef struct Transfer Transfer;

struct Transfer {
    Transfer *next;
    Device *device;
    void (*complete)(Transfer *transfer, int status);
    uint8_t length, payload[PAYLOAD_BYTES];
};

typedef struct {
    void (*reset)(Device *device);
    int (*write)(Device *device, const uint8_t *bytes, uint8_t length);
    int (*read)(Device *device, uint8_t *bytes, uint8_t length);
} Driver;

struct Device {
    const Driver *driver;
    uint16_t state, error_count;
    uint8_t fifo[16], level;
};

typedef struct {
    void (*expire)(void *context);
    void *context;
    uint8_t period, remaining;
} Timer;

static Device devices[DEVICE_COUNT];
static Transfer transfers[TRANSFER_COUNT], *free_list, *pending_list;
static Timer timers[TIMER_COUNT];
static void (*link_state)(uint8_t event);
static uint32_t sum;

static uint16_t update_crc(uint16_t crc, uint8_t byte) {
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++)
        crc = crc & 1 ? crc >> 1 ^ 0xa001 : crc >> 1;
    return crc;
}

static void reset_serial(Device *device) {
    device->level = 0;
}

static int write_serial(Device *device, const uint8_t *bytes, uint8_t length) {
    for (uint8_t i = 0; i < length; i++) {
        if (device->level == sizeof device->fifo)
            return -1;
        device->fifo[device->level++] = bytes[i];
    }
    return length;
}

static int read_serial(Device *device, uint8_t *bytes, uint8_t length) {
    uint8_t count = 0;
    while (count < length && device->level)
        bytes[count++] = device->fifo[--device->level];
    return count;
}

static void reset_sensor(Device *device) {
    device->state = 0xffff;
}

static int write_sensor(Device *device, const uint8_t *bytes, uint8_t length) {
    for (uint8_t i = 0; i < length; i++)
        device->state = update_crc(device->state, bytes[i]);
    return device->state % 13 ? length : -2;
}

static int read_sensor(Device *device, uint8_t *bytes, uint8_t length) {
    for (uint8_t i = 0; i < length; i++)
        bytes[i] = device->state = update_crc(device->state, i);
    return length;
}

static void reset_memory(Device *device) {
    memset(device->fifo, 0xff, sizeof device->fifo);
}

static int write_memory(Device *device, const uint8_t *bytes, uint8_t length) {
    for (uint8_t i = 1; i < length; i++)
        device->fifo[(bytes[0] + i) % sizeof device->fifo] &= bytes[i];
    return length;
}

static int read_memory(Device *device, uint8_t *bytes, uint8_t length) {
    for (uint8_t i = 0; i < length; i++)
        bytes[i] = device->fifo[device->level++ % sizeof device->fifo];
    return length;
}

static const Driver drivers[] = {{reset_serial, write_serial, read_serial},
                                 {reset_sensor, write_sensor, read_sensor},
                                 {reset_memory, write_memory, read_memory}};

static void submit_transfer(Device *device, void (*complete)(Transfer *, int)) {
    Transfer *transfer = free_list;
    if (!transfer)
        return;
    free_list = transfer->next;
    *transfer = (Transfer){pending_list, device, complete, 1 + random_below(PAYLOAD_BYTES), {0}};
    for (uint8_t i = 0; i < transfer->length; i++)
        transfer->payload[i] = sum + i;
    pending_list = transfer;
}

static void handle_idle(uint8_t event);

static void handle_connected(uint8_t event) {
    sum = mix(sum, event);
    if (event % 5 == 0)
        link_state = handle_idle;
}

static void handle_idle(uint8_t event) {
    if (event & 1)
        link_state = handle_connected;
}

static void complete_query(Transfer *transfer, int status) {
    uint8_t reply[PAYLOAD_BYTES];
    int count = status < 0 ? 0 : transfer->device->driver->read(transfer->device, reply, status);
    for (int i = 0; i < count; i++)
        link_state(reply[i]);
}

static void complete_command(Transfer *transfer, int status) {
    if (status >= 0)
        submit_transfer(transfer->device, complete_query);
    else if (++transfer->device->error_count % 2)
        transfer->device->driver->reset(transfer->device);
}

static void poll_device(void *device) {
    submit_transfer(device, complete_query);
}

static void command_device(void *unused) {
    (void)unused;
    submit_transfer(&devices[random_below(DEVICE_COUNT)], complete_command);
}

static void run_tick(void) {
    for (Timer *timer = timers; timer < timers + TIMER_COUNT; timer++)
        if (!timer->remaining--) {
            timer->remaining = timer->period;
            timer->expire(timer->context);
        }
    for (Transfer *transfer; (transfer = pending_list);) {
        pending_list = transfer->next;
        transfer->complete(transfer, transfer->device->driver->write(
                                         transfer->device, transfer->payload, transfer->length));
        transfer->next = free_list;
        free_list = transfer;
    }
}

void set_up(void) {
    for (int i = 0; i < DEVICE_COUNT; i++) {
        devices[i].driver = &drivers[i % 3];
        devices[i].driver->reset(&devices[i]);
    }
    for (int i = 0; i < TRANSFER_COUNT; i++) {
        transfers[i].next = free_list;
        free_list = &transfers[i];
    }
    for (int i = 0; i < TIMER_COUNT; i++)
        timers[i] = (Timer){i % 2 ? poll_device : command_device, &devices[i], 1 + i, 0};
    link_state = handle_idle;
}

uint32_t work(void) {
    for (int tick = 0; tick < ITEMS; tick++)
        run_tick();
    return sum;
}
