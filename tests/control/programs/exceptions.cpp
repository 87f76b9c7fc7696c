// Every way in which C++ throws and catches.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <future>
#include <map>
#include <new>
#include <pthread.h>
#include <sstream>
#include <stdexcept>
#include <string>
#include <typeinfo>
#include <vector>

#define APART __attribute__((noinline))

struct Noisy {
    const char *name;
    explicit Noisy(const char *name) : name(name) {
    }
    Noisy(const Noisy &other) : name(other.name) {
        std::printf("copy %s\n", name);
    }
    ~Noisy() {
        std::printf("drop %s, %d uncaught\n", name, std::uncaught_exceptions());
    }
};

struct Left {
    int left = 1;
    virtual ~Left() = default;
};
struct Right {
    int right = 2;
};
struct Both : Left, virtual Right {};
struct Hidden : private Left {};

APART static void raise(int kind) {
    static Both both;
    Noisy local("local");
    switch (kind) {
    case 0:
        throw 7;
    case 1:
        throw Both();
    case 2:
        throw &both;
    case 3:
        throw "text";
    case 4:
        throw Noisy("thrown");
    case 5:
        throw Hidden();
    case 6:
        throw nullptr;
    case 7:
        std::vector<int>().at(3);
        break;
    case 8:
        std::stoi("no number");
        break;
    case 9:
        std::printf("%p\n", operator new(~std::size_t(0) / 2));
        break;
    case 10:
        std::printf("%d\n", dynamic_cast<Both &>(*std::make_unique<Left>()).right);
        break;
    default:
        std::rethrow_exception(std::make_exception_ptr(Both()));
    }
}

static void describe() {
    try {
        throw;
    } catch (int number) {
        std::printf("int %d\n", number);
    } catch (const Right &right) {
        std::printf("right %d\n", right.right);
    } catch (const Right *right) {
        std::printf("pointer %d\n", right ? right->right : 0);
    } catch (const char *text) {
        std::printf("%s\n", text);
    } catch (Noisy copy) {
        std::printf("by value\n");
    } catch (const Left &) {
        std::printf("left\n");
    } catch (const std::exception &error) {
        std::printf("%s: %s\n", typeid(error).name(), error.what());
    } catch (...) {
        std::printf("something\n");
    }
}

struct Careful {
    ~Careful() {
        try {
            raise(0);
        } catch (int) {
            std::printf("caught while %d uncaught\n", std::uncaught_exceptions());
        }
    }
};

struct Half {
    Noisy first{"member"};
    Half() try { raise(3); } catch (const char *) {
        std::printf("the constructor failed\n");
    }
};

APART static int descend(int depth, int *count) {
    struct Counter {
        int *count;
        ~Counter() {
            ++*count;
        }
    } counter{count};
    if (!depth)
        throw std::runtime_error("bottom");
    return descend(depth - 1, count) + 1;
}

static void nesting() {
    try {
        Careful careful;
        raise(1);
    } catch (Left &outer) {
        try {
            std::throw_with_nested(std::logic_error("wrapped"));
        } catch (const std::exception &inner) {
            try {
                std::rethrow_if_nested(inner);
            } catch (Left &again) {
                std::printf("same object: %d\n", &again == &outer);
            }
        }
    }
    try {
        delete new Half;
    } catch (...) {
        describe();
    }
    int count = 0;
    try {
        descend(50000, &count);
    } catch (const std::exception &error) {
        std::printf("%s after %d\n", error.what(), count);
    }
}

static void through_native_code() {
    int numbers[] = {3, 1, 2};
    try {
        std::qsort(numbers, 3, sizeof *numbers, [](const void *, const void *) {
            raise(4);
            return 0;
        });
    } catch (...) {
        describe();
    }
    struct Broken : std::streambuf {
        int overflow(int) override {
            throw 9;
        }
    } broken;
    std::ostream stream(&broken);
    stream << 12;
    std::printf("bad: %d\n", stream.bad());
    try {
        std::async(std::launch::async, [] { return std::map<int, int>().at(1); }).get();
    } catch (...) {
        describe();
    }
    pthread_t thread;
    auto leave = [](void *) -> void * {
        Noisy held("thread");
        try {
            pthread_exit(nullptr);
        } catch (int) {
            std::printf("wrong handler\n");
        } catch (...) {
            std::printf("the thread is ending\n");
            throw;
        }
        return nullptr;
    };
    pthread_create(&thread, nullptr, leave, nullptr);
    pthread_join(thread, nullptr);
}

int main() {
    for (int kind = 0; kind < 12; kind++) {
        try {
            raise(kind);
        } catch (...) {
            describe();
        }
    }
    nesting();
    through_native_code();
    std::printf("left over: %d %d\n", std::uncaught_exceptions(), bool(std::current_exception()));
    std::set_terminate([] {
        describe();
        std::exit(0);
    });
    throw std::out_of_range("uncaught");
}
