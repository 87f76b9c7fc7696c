// The workloads as plain blocking code, for the two peers that can run it: nostack and Boost.
// The includer defines SUSPEND().
#pragma once

#include "peer.h"

static inline void yield(uint64_t value) {
    mailbox = value;
    SUSPEND();
}

// Each level keeps one 64-bit local across the wait, and calls the next from two places.
static uint64_t level1(uint64_t x) {
    uint64_t local = x * 3 + 1;
    do
        yield(local++);
    while (lingers);
    return local;
}

#define LEVEL(n, next)                                                                             \
    static uint64_t level##n(uint64_t x) {                                                         \
        uint64_t local = x * 3 + n;                                                                \
        if (path >> n & 1)                                                                         \
            return level##next(local) + local;                                                     \
        return level##next(local + 7) ^ local;                                                     \
    }
// clang-format off
LEVEL(2, 1) LEVEL(3, 2) LEVEL(4, 3) LEVEL(5, 4) LEVEL(6, 5) LEVEL(7, 6) LEVEL(8, 7) LEVEL(9, 8)
LEVEL(10, 9) LEVEL(11, 10) LEVEL(12, 11) LEVEL(13, 12) LEVEL(14, 13) LEVEL(15, 14) LEVEL(16, 15)

#define NESTED(n)                                                                                  \
    static void nested##n(void *seed) {                                                            \
        uint64_t x = (uintptr_t)seed;                                                              \
        do {                                                                                       \
            uint64_t value = level##n(x++);                                                        \
            result += value;                                                                       \
        } while (repeats);                                                                         \
    }
NESTED(1) NESTED(4) NESTED(8) NESTED(16)

static void walk(const tree *node) {
    // clang-format on
    for (; node; node = node->right) {
        if (node->left)
            walk(node->left);
        yield(node->value);
    }
}

static void walker(void *root) {
    walk((const tree *)root);
}

// The decoder is fed a byte at each resume, and ends when it is fed something else between frames.
static inline uint32_t read_byte(void) {
    SUSPEND();
    return (uint32_t)mailbox;
}

static uint32_t read_varint(void) {
    uint32_t value = 0, shift = 0, byte;
    do {
        byte = read_byte();
        value |= (byte & 127) << shift;
        shift += 7;
    } while (byte & 128);
    return value;
}

static uint32_t read_u16(void) {
    uint32_t low = read_byte();
    return low | read_byte() << 8;
}

static uint32_t read_u32(void) {
    uint32_t low = read_u16();
    return low | read_u16() << 16;
}

static uint32_t read_field(void) {
    uint32_t tag = read_varint();
    return tag + (tag & 1 ? read_u32() : read_varint());
}

static uint32_t read_frame(void) {
    uint32_t sum = 0;
    for (uint32_t fields = read_varint(); fields; fields--)
        sum += read_field();
    return sum ^ read_u16();
}

static void decoder(void *unused) {
    (void)unused;
    while (read_byte() == 0x7e) {
        uint32_t frame = read_frame();
        result += frame;
    }
}

// The writer gives JSON, a character at each resume.
static void write_text(const char *text) {
    while (*text)
        yield(*text++);
}

static void write_string(const char *text) {
    yield('"');
    for (; *text; text++) {
        if (*text == '"')
            yield('\\');
        yield(*text);
    }
    yield('"');
}

static void write_number(uint32_t number) {
    uint64_t digits = 0;
    do
        digits = digits << 8 | ('0' + number % 10);
    while (number /= 10);
    for (; digits; digits >>= 8)
        yield(digits & 255);
}

static void write_key(char before, const char *key) {
    yield(before);
    write_string(key);
    yield(':');
}

static void write_record(const record *item) {
    write_key('{', "name");
    write_string(item->name);
    write_key(',', "id");
    write_number(item->id);
    write_key(',', "readings");
    for (uint32_t index = 0; index < item->reading_count; index++) {
        yield(index ? ',' : '[');
        write_number(item->readings[index]);
    }
    write_text("]}");
}

static void writer(void *range) {
    const record *end = ((const record **)range)[1];
    for (const record *item = ((const record **)range)[0]; item != end; item++)
        write_record(item);
}
