// C++20 coroutines at their best: pooled frames, symmetric transfer, no exceptions, and a task
// that remembers its innermost frame, so that a resume goes straight to it.
#include "peer.h"
#include "pool.h"

#include <coroutine>

struct root {
    std::coroutine_handle<> innermost;
};
using handle = root *;

static std::coroutine_handle<> suspended; // null when the outermost frame has ended

struct call {
    struct promise_type {
        std::coroutine_handle<> caller;
        uint64_t value;

        struct leave : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> me) noexcept {
                return me.promise().caller;
            }
        };

        static void *operator new(size_t size) {
            return pool_take(size);
        }
        static void operator delete(void *frame, size_t size) {
            pool_give(frame, size);
        }
        call get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() {
            return {};
        }
        leave final_suspend() noexcept {
            return {};
        }
        void return_value(uint64_t returned) {
            value = returned;
        }
        void unhandled_exception() {
        }
    };

    std::coroutine_handle<promise_type> frame;

    bool await_ready() {
        return false;
    }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) {
        frame.promise().caller = caller;
        return frame;
    }
    uint64_t await_resume() {
        uint64_t value = frame.promise().value;
        frame.destroy();
        return value;
    }
};

// The outermost frame of a task, which frees itself.
struct task {
    struct promise_type : root {
        static void *operator new(size_t size) {
            return pool_take(size);
        }
        static void operator delete(void *frame, size_t size) {
            pool_give(frame, size);
        }
        task get_return_object() {
            innermost = std::coroutine_handle<promise_type>::from_promise(*this);
            return {this};
        }
        std::suspend_always initial_suspend() {
            return {};
        }
        std::suspend_never final_suspend() noexcept {
            return {};
        }
        void return_void() {
            suspended = nullptr;
        }
        void unhandled_exception() {
        }
    };

    handle self;
};

// Waiting needs no frame of its own.
struct read_byte : std::suspend_always {
    void await_suspend(std::coroutine_handle<> me) {
        suspended = me;
    }
    uint32_t await_resume() {
        return static_cast<uint32_t>(mailbox);
    }
};

static inline read_byte yield(uint64_t value) {
    mailbox = value;
    return {};
}

template <int n> static call level(uint64_t x) {
    uint64_t local = x * 3 + n;
    if constexpr (n == 1) {
        do
            co_await yield(local++);
        while (lingers);
        co_return local;
    } else {
        if (path >> n & 1)
            co_return co_await level<n - 1>(local) + local;
        co_return co_await level<n - 1>(local + 7) ^ local;
    }
}

template <int n> static task nested(void *seed) {
    auto x = reinterpret_cast<uintptr_t>(seed);
    do {
        uint64_t value = co_await level<n>(x++);
        result += value;
    } while (repeats);
}
constexpr auto nested1 = nested<1>, nested4 = nested<4>, nested8 = nested<8>, nested16 = nested<16>;

static call walk(const tree *node) {
    for (; node; node = node->right) {
        if (node->left)
            co_await walk(node->left);
        co_await yield(node->value);
    }
    co_return 0;
}

static task walker(void *top) {
    co_await walk(static_cast<const tree *>(top));
}

static call read_varint() {
    uint32_t value = 0, shift = 0, byte;
    do {
        byte = co_await read_byte();
        value |= (byte & 127) << shift;
        shift += 7;
    } while (byte & 128);
    co_return value;
}

static call read_u16() {
    uint32_t low = co_await read_byte();
    co_return low | co_await read_byte() << 8;
}

static call read_u32() {
    uint64_t low = co_await read_u16();
    co_return low | co_await read_u16() << 16;
}

static call read_field() {
    uint64_t tag = co_await read_varint();
    if (tag & 1)
        co_return tag + co_await read_u32();
    co_return tag + co_await read_varint();
}

static call read_frame() {
    uint32_t sum = 0;
    for (uint64_t fields = co_await read_varint(); fields; fields--)
        sum += co_await read_field();
    co_return sum ^ co_await read_u16();
}

static task decoder(void *) {
    while (co_await read_byte() == 0x7e) {
        uint64_t frame = co_await read_frame();
        result += frame;
    }
}

static call write_text(const char *text) {
    while (*text)
        co_await yield(*text++);
    co_return 0;
}

static call write_string(const char *text) {
    co_await yield('"');
    for (; *text; text++) {
        if (*text == '"')
            co_await yield('\\');
        co_await yield(*text);
    }
    co_await yield('"');
    co_return 0;
}

static call write_number(uint32_t number) {
    uint64_t digits = 0;
    do
        digits = digits << 8 | ('0' + number % 10);
    while (number /= 10);
    for (; digits; digits >>= 8)
        co_await yield(digits & 255);
    co_return 0;
}

static call write_key(char before, const char *key) {
    co_await yield(before);
    co_await write_string(key);
    co_await yield(':');
    co_return 0;
}

static call write_record(const record *item) {
    co_await write_key('{', "name");
    co_await write_string(item->name);
    co_await write_key(',', "id");
    co_await write_number(item->id);
    co_await write_key(',', "readings");
    for (uint32_t index = 0; index < item->reading_count; index++) {
        co_await yield(index ? ',' : '[');
        co_await write_number(item->readings[index]);
    }
    co_await write_text("]}");
    co_return 0;
}

static task writer(void *range) {
    const record *end = static_cast<const record **>(range)[1];
    for (const record *item = static_cast<const record **>(range)[0]; item != end; item++)
        co_await write_record(item);
}

static inline bool resume(handle job) {
    job->innermost.resume();
    if (!suspended)
        return false;
    job->innermost = suspended;
    return true;
}

static inline void destroy(handle) {
}

#define START(fn, argument) fn(argument).self
#include "drive.h"
