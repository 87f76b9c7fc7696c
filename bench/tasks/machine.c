// State machines written by hand: the limit. Each starts with its step function.
#include "peer.h"
#include "pool.h"

typedef struct machine {
    bool (*step)(struct machine *);
} *handle;

// Like the nostack peer, it frees the latest block.
static size_t latest_size;

static inline void *make(size_t size, bool (*step)(handle)) {
    handle made = pool_take(latest_size = size);
    made->step = step;
    return made;
}

typedef struct {
    struct machine base;
    uint32_t x, sites; // bit 0 of sites: it has started
    uint64_t locals[];
} nest;

static inline __attribute__((always_inline)) bool step_nested(nest *self, int depth) {
    if (self->sites & 1) {
        if (__builtin_expect(lingers, 1))
            return mailbox = self->locals[0]++, true;
        uint64_t value = self->locals[0];
#pragma unroll
        for (int n = 2; n <= depth; n++)
            value =
                self->sites >> n & 1 ? value + self->locals[n - 1] : value ^ self->locals[n - 1];
        result += value;
        if (!repeats)
            return false;
    }
    uint64_t x = self->x++;
    self->sites = path | 1;
#pragma unroll
    for (int n = depth; n > 1; n--) {
        self->locals[n - 1] = x = x * 3 + n;
        x += path >> n & 1 ? 0 : 7;
    }
    self->locals[0] = (mailbox = x * 3 + 1) + 1;
    return true;
}

#define NESTED(n)                                                                                  \
    static bool step_nested##n(handle self) {                                                      \
        return step_nested((nest *)self, n);                                                       \
    }                                                                                              \
    static inline handle nested##n(void *seed) {                                                   \
        nest *self = make(sizeof(nest) + n * sizeof(uint64_t), step_nested##n);                    \
        self->x = (uint32_t)(uintptr_t)seed;                                                       \
        self->sites = 0;                                                                           \
        return &self->base;                                                                        \
    }
NESTED(1)
NESTED(4)
NESTED(8)
NESTED(16)

typedef struct {
    struct machine base;
    const tree *next, **top, *stack[64];
} walk;

static bool step_walker(handle machine) {
    walk *self = (walk *)machine;
    const tree **top = self->top;
    for (const tree *node = self->next; node; node = node->left)
        *top++ = node;
    if (top == self->stack)
        return false;
    self->top = --top;
    self->next = (*top)->right;
    mailbox = (*top)->value;
    return true;
}

static handle walker(void *root) {
    walk *self = make(sizeof *self, step_walker);
    self->next = root;
    self->top = self->stack;
    return &self->base;
}

typedef struct {
    struct machine base;
    enum {
        FRESH,
        SYNC,
        COUNT,
        TAG,
        VARINT,
        WORD,
        TRAILER,
    } state;
    uint32_t value, shift, fields, sum;
} decoding;

static bool step_decoder(handle machine) {
    decoding *self = (decoding *)machine;
    uint32_t byte = (uint32_t)mailbox, value = self->value;
    if (self->state <= SYNC) {
        self->sum = 0;
        return self->state++ == FRESH || byte == 0x7e;
    }
    if (self->state >= WORD) {
        self->value = value |= byte << self->shift;
        if ((self->shift += 8) < (self->state == WORD ? 32 : 16))
            return true;
    } else {
        self->value = value |= (byte & 127) << self->shift;
        self->shift += 7;
        if (byte & 128)
            return true;
    }
    self->value = self->shift = 0;
    if (self->state == TRAILER) {
        result += self->sum ^ value;
        self->state = SYNC;
    } else if (self->state == COUNT) {
        self->fields = value;
        self->state = value ? TAG : TRAILER;
    } else {
        self->sum += value;
        self->state = self->state == TAG ? (value & 1 ? WORD : VARINT)
                      : --self->fields   ? TAG
                                         : TRAILER;
    }
    return true;
}

static handle decoder(void *unused) {
    (void)unused;
    decoding *self = make(sizeof *self, step_decoder);
    *self = (decoding){.base = self->base};
    return &self->base;
}

// It gives out the characters in `pending`, then those of `text`, then moves to the next part.
typedef struct {
    struct machine base;
    const record *item, *end;
    const char *text;
    uint64_t pending;
    uint32_t part;
} writing;

static uint64_t digits_of(uint32_t number) {
    uint64_t digits = 0;
    do
        digits = digits << 8 | ('0' + number % 10);
    while (number /= 10);
    return digits;
}

static bool next_part(writing *self) {
    uint32_t part = self->part++, reading = part - 4;
    if (part == 0 && self->item == self->end)
        return false;
    if (part < 3) {
        self->text = part == 0 ? "{\"name\":\"" : part == 1 ? self->item->name : "\",\"id\":";
    } else if (part == 3) {
        self->pending = digits_of(self->item->id);
        self->text = ",\"readings\":";
    } else if (reading < self->item->reading_count) {
        self->pending = digits_of(self->item->readings[reading]) << 8 | (reading ? ',' : '[');
    } else {
        self->text = "]}";
        self->part = 0;
        self->item++;
    }
    return true;
}

static bool step_writer(handle machine) {
    writing *self = (writing *)machine;
    while (!self->pending && !*self->text)
        if (!next_part(self))
            return false;
    if (self->pending) {
        mailbox = self->pending & 255;
        self->pending >>= 8;
    } else if ((mailbox = (unsigned char)*self->text++) == '"' && self->part == 2) {
        mailbox = '\\';
        self->pending = '"';
    }
    return true;
}

static handle writer(void *range) {
    writing *self = make(sizeof *self, step_writer);
    *self =
        (writing){self->base, ((const record **)range)[0], ((const record **)range)[1], "", 0, 0};
    return &self->base;
}

static inline bool resume(handle task) {
    return task->step(task);
}

static inline void destroy(handle task) {
    pool_give(task, latest_size);
}

#define START(fn, argument) fn(argument)
#include "drive.h"
