// Tasks that suspend inside handlers and destructors, each with its own current exception.
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <nostack/task.h>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#define EXPECT(condition) ((condition) ? (void)0 : (std::printf("line %d\n", __LINE__), abort()))

static int alive;

struct Error {
    std::string text;
    explicit Error(std::string text) : text(std::move(text)) {
        alive++;
    }
    ~Error() {
        alive--;
    }
};

static std::string current() {
    try {
        throw;
    } catch (const Error &error) {
        return error.text;
    }
}

struct Waiting {
    ~Waiting() {
        ns_suspend();
        EXPECT(std::uncaught_exceptions() == 1);
    }
};

static void handle(void *name) {
    std::string outer = static_cast<const char *>(name);
    try {
        Waiting waiting;
        throw Error(outer);
    } catch (const Error &error) {
        ns_suspend();
        try {
            std::vector<int>().at(1);
        } catch (const std::out_of_range &) {
            ns_suspend();
        }
        ns_suspend();
        EXPECT(current() == outer && error.text == outer);
    }
    EXPECT(!std::current_exception());
}

static ns_task *start(void (*function)(void *), const void *argument) {
    static std::vector<std::vector<std::max_align_t>> memory;
    size_t size = ns_task_size(function);
    return ns_task_init(memory.emplace_back(size / sizeof(std::max_align_t) + 1).data(), size,
                        function, const_cast<void *>(argument));
}

static void interleave(bool on_threads) {
    std::vector<ns_task *> tasks;
    for (const char *name : {"first, and too long for a short string", "second", "third"})
        tasks.push_back(start(handle, name));
    try {
        throw Error("resumer");
    } catch (...) {
        for (bool more = true; more;)
            for (ns_task *task : tasks) {
                if (on_threads)
                    std::thread([&] { more = ns_resume(task); }).join();
                else
                    more = ns_resume(task);
                EXPECT(current() == "resumer" && std::uncaught_exceptions() == 0);
            }
    }
    EXPECT(alive == 0);
}

static int seen;

static void watch(void *) {
    Error held("held");
    try {
        ns_suspend();
    } catch (const std::exception &) {
        EXPECT(false);
    } catch (...) {
        seen++;
        ns_suspend();
        throw;
    }
    EXPECT(false);
}

static void cancel() {
    ns_task *task = start(handle, "cancelled in a handler");
    EXPECT(ns_resume(task) && ns_resume(task) && ns_resume(task) && alive == 1);
    EXPECT(!ns_cancel(task) && alive == 0 && !std::current_exception());
    task = start(watch, nullptr);
    EXPECT(ns_resume(task) && ns_cancel(task) && seen == 1 && !std::current_exception());
    EXPECT(!ns_resume(task) && ns_task_status(task) == NS_TASK_CANCELLED && alive == 0);
    EXPECT(std::uncaught_exceptions() == 0);
}

static void escape() {
    ns_task *task = start(
        [](void *) {
            ns_suspend();
            throw Error("escaped");
        },
        nullptr);
    try {
        while (ns_resume(task))
            continue;
    } catch (const Error &error) {
        EXPECT(error.text == "escaped" && ns_task_status(task) == NS_TASK_FAILED);
        return;
    }
    EXPECT(false);
}

int main() {
    interleave(false);
    interleave(true);
    cancel();
    escape();
    EXPECT(alive == 0);
    std::puts("ok");
}
