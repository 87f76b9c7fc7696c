// C++ with no stack: a task makes virtual calls, and waits inside the handler of an exception that
// the standard library threw.
//
//     nostack run examples/control/objects.cpp
#include <functional>
#include <iostream>
#include <memory>
#include <nostack/task.h>
#include <string>

struct Shape {
    virtual ~Shape() = default;
    virtual int area() const = 0;
};

struct Square : Shape {
    int side;
    explicit Square(const std::string &text) : side(std::stoi(text)) {
    }
    int area() const override {
        return side * side;
    }
};

static std::string typed;

static std::string next_word() {
    ns_suspend();
    return typed;
}

static void measure(const std::function<std::string()> &ask) {
    try {
        std::unique_ptr<Shape> shape = std::make_unique<Square>(ask());
        std::cout << "area " << shape->area() << '\n';
    } catch (const std::invalid_argument &) {
        std::cout << "that is no number; go on?\n";
        if (ask() != "yes")
            throw;
    }
}

static void dialogue(void *) {
    for (int questions = 0;;)
        measure([&] {
            std::cout << ++questions << "> ";
            return next_word();
        });
}

int main() {
    NS_TASK_MEMORY(memory, dialogue, 1);
    ns_task *task = ns_task_init_at(memory, 0, dialogue, nullptr);
    ns_resume(task);
    try {
        for (const char *word : {"3", "four", "yes", "12", "five", "no"}) {
            std::cout << (typed = word) << '\n';
            ns_resume(task);
        }
    } catch (const std::exception &error) {
        std::cout << "the task ended with an exception from " << error.what() << '\n';
    }
}
