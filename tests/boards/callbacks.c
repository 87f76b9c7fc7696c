// Callbacks that only the source's types can tell apart, and ones that defeat those types.
// -DCASE=name selects one. Each prints what it calls.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef CASE
#define CASE pool_of_packets
#endif
#define NOINLINE __attribute__((noinline))

typedef void (*Callback)(void);
typedef struct {
    int tag;
    Callback callback;
} Handler;
typedef struct {
    int tag;
    const Handler *handler;
} Device;

static volatile size_t one = 1;

static void first(void) {
    puts("first");
}

static void second(void) {
    puts("second");
}

NOINLINE static void call(const Handler *handler) {
    if (handler->callback)
        handler->callback(); // NOLINT(clang-analyzer-core.CallAndMessage): missing_argument
}

// Makes `first` a target of the calls above, so that losing `second` would be a fault.
static void call_first(void) {
    static Handler handler;
    handler.callback = first;
    call(&handler);
}

// Stands for an address that comes from outside the program: no data flow leads to the result.
NOINLINE static uintptr_t get_foreign_address(void) {
    static volatile uintptr_t result;
    for (uintptr_t bit = 1; bit; bit <<= 1)
        if ((uintptr_t)second * one & bit)
            result |= bit;
    return result;
}

NOINLINE static void copy_bytes(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size * one; i++)
        ((char *)to)[i] = ((const char *)from)[i];
}

static void receive_handler(void *to) {
    uintptr_t address = get_foreign_address();
    copy_bytes((char *)to + offsetof(Handler, callback), &address, sizeof address);
}

static uintptr_t pool[64];
static size_t pool_used;

NOINLINE static void *pool_alloc(size_t size) {
    return &pool[(pool_used += size / sizeof *pool + 1) - size / sizeof *pool - 1];
}

typedef struct {
    void (*release)(void);
    char *payload;
} Packet;

static void call_second(void) {
    Handler *handler = pool_alloc(sizeof *handler);
    handler->callback = second;
    call(handler);
}

// Flow alone would let `call` reach call_second, which calls it.
void pool_of_packets(void) {
    Packet *packet = pool_alloc(sizeof *packet + 8);
    packet->release = call_second;
    packet->payload = (char *)(packet + 1) + one;
    copy_bytes(packet->payload, "data", 4);
    if (one)
        packet->release();
}

void buffer_beside_callback(void) {
    static struct {
        Handler handler;
        char buffer[16];
    } port;
    port.handler.callback = second;
    copy_bytes(port.buffer, "data", 4);
    call(&port.handler);
}

void integer_address(void) {
    call(&(Handler){0, (Callback)get_foreign_address()});
}

void received_into_struct(void) {
    Handler handler;
    receive_handler(&handler);
    call(&handler);
}

void received_into_member(void) {
    static struct {
        size_t size;
        uintptr_t buffer[4];
    } message;
    receive_handler(message.buffer);
    call((Handler *)message.buffer);
}

void received_into_pool(void) {
    Handler *handler = pool_alloc(sizeof *handler);
    receive_handler(handler);
    call(handler);
}

void received_pointer_to_table(void) {
    static const Handler table = {0, second};
    static Device local, device;
    static volatile uintptr_t address;
    local.handler = &(Handler){0, first};
    for (uintptr_t bit = 1; bit; bit <<= 1)
        if ((uintptr_t)&table * one & bit)
            address |= bit;
    copy_bytes(&device.handler, (void *)&address, sizeof address);
    call((one ? &device : &local)->handler);
}

void common_prefix(void) {
    static struct {
        int tag;
        Callback callback;
        int more;
    } derived;
    derived.callback = second;
    call((Handler *)&derived);
}

void union_of_structs(void) {
    static union {
        struct {
            int tag;
            uintptr_t address;
        } words;
        Handler handler;
    } both;
    both.words.address = get_foreign_address();
    call(&both.handler);
}

void container(void) {
    static struct Outer {
        Handler handler;
        int link;
    } outer;
    static int *volatile link;
    link = &outer.link;
    receive_handler((char *)link - offsetof(struct Outer, link));
    call(&outer.handler);
}

void initialized_pool(void) {
    ((Handler *)pool)->callback = second;
    call(pool_alloc(sizeof(Handler)));
}

NOINLINE static void *counted_alloc(void) {
    Callback *header = pool_alloc(2 * sizeof *header);
    *header = second;
    return header + 1;
}

void untyped_header(void) {
    Callback *object = counted_alloc();
    Callback own = first;
    (one ? object : &own + 1)[-1]();
}

void constant_through_queue(void) {
    static const Handler table = {0, second};
    static const Device sent = {0, &table};
    char *storage = pool_alloc(sizeof sent);
    Device received;
    copy_bytes(storage, &sent, sizeof sent);
    copy_bytes(&received, storage, sizeof sent);
    call(received.handler);
}

NOINLINE static void call_through(Callback *callback) {
    (*callback)();
}

void address_of_member(void) {
    Handler *handler = pool_alloc(sizeof *handler);
    Callback own = first;
    handler->callback = (Callback)get_foreign_address();
    call_through(one ? &handler->callback : &own);
}

void negative_index(void) {
    static const Callback table[] = {second, first, first};
    static volatile int index = -1;
    table[index + 1]();
}

void printed_address(void) {
    static Handler handlers[] = {{0, first}, {0, second}};
    char text[20];
    snprintf(text, sizeof text, "%p", (void *)&handlers[1]);
    call(one ? (Handler *)(uintptr_t)strtoul(text, NULL, 16) : handlers);
}

static void second_with_parameter(int unused) {
    (void)unused;
    second();
}

void missing_argument(void) {
    static const Handler table = {0, (Callback)second_with_parameter};
    call(&table);
}

int main(void) {
    call_first();
    CASE();
}
