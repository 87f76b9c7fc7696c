// The calls that C++ makes: virtual ones, thunks, pointers to members, lambdas, and the library's.
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <variant>
#include <vector>

struct Named {
    std::string name;
    explicit Named(std::string name) : name(std::move(name)) {
    }
    virtual ~Named() {
        std::cout << "end of " << name << '\n';
    }
    virtual Named *self() {
        return this;
    }
};

struct Node {
    virtual ~Node() = default;
    virtual long value() const = 0;
    virtual std::string show(std::string before) const {
        return before + std::to_string(value());
    }
};

struct Number : Node {
    long number;
    explicit Number(long number) : number(number) {
    }
    long value() const override {
        return number;
    }
};

struct Operation : Node, virtual Named {
    std::function<long(long, long)> apply;
    std::unique_ptr<Node> left, right;
    Operation(const char *name, std::function<long(long, long)> apply, Node *left, Node *right)
        : Named(name), apply(std::move(apply)), left(left), right(right) {
    }
    long value() const override {
        return apply(left->value(), right->value());
    }
    std::string show(std::string before) const override {
        return right->show(left->show(before + '(') + name) + ')';
    }
    Operation *self() override {
        return this;
    }
};

static Named global("the global");

static std::function<double(double)> line(double a, double b) {
    return [a, b](double x) { return a * x + b; };
}

static int once() {
    static Named named("the static");
    thread_local Named own("the thread's");
    return int(named.name.size() + own.name.size());
}

int main() {
    long calls = 0;
    auto times = [&calls](long a, long b) { return calls++, a * b; };
    Operation tree("+", std::plus<>(), new Number(2),
                   new Operation("*", times, new Number(5), new Number(8)));
    long (Node::*method)() const = &Node::value;
    Named &named = tree;
    std::cout << tree.show("") << " = " << (tree.*method)() << ' ' << calls << ' '
              << dynamic_cast<Node *>(named.self())->value() << '\n';

    std::function<long(int)> fibonacci = [&](int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    };
    std::cout << fibonacci(20) << ' ' << line(2, 1)(line(3, 4)(5)) << '\n';

    std::vector<std::string> words;
    for (int i = 0; i < 200; i++)
        words.push_back(std::to_string(i * 7919 % 211));
    std::sort(words.begin(), words.end(), [](auto &a, auto &b) { return a > b; });
    std::map<size_t, std::variant<int, std::string>> by_size;
    for (const auto &word : words)
        by_size[word.size()] = word;
    by_size[0] = 4;
    for (const auto &[size, item] : by_size)
        std::visit([](const auto &value) { std::cout << value << ' '; }, item);

    std::once_flag flag;
    std::thread([&] { std::call_once(flag, [] { std::cout << once() << '\n'; }); }).join();
}
