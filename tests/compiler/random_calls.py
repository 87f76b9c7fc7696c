"""Writes seeded random programs that are nearly all calls: any graph, any signatures."""

import random

TYPES = ["unsigned char", "unsigned short", "unsigned", "unsigned long long", "float", "double",
         "Small", "Large"]
HEADER = """
#include <nostack/task.h>
#include <stdio.h>
#include <stdlib.h>
typedef struct { unsigned short a; unsigned char b; } Small;
typedef struct { unsigned long long a; unsigned char pad[19], b; } Large;
static unsigned fuel, hash;
static int in_task;
static unsigned mix(unsigned a, unsigned b) { return hash = (hash ^ a) * 16777619u + b; }
static void pause(void) { if (in_task) ns_suspend(); }
"""


def make(kind, number):
    if kind in ("Small", "Large"):
        return f"({kind}){{.a = {number} % 999, .b = (unsigned char)hash}}"
    return f"({kind})({number} % 65521)"


def read(kind, name):
    return f"(unsigned)({name}.a + {name}.b)" if kind in ("Small", "Large") else f"(unsigned){name}"


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        shapes = [(self.random.choice(TYPES),
                   self.random.choices(TYPES, k=self.random.randrange(12)))
                  for _ in range(6)]
        self.signatures = [self.random.choice(shapes) for _ in range(self.random.randrange(4, 24))]
        self.back_edges = self.random.choice([0, 0, 0.05, 0.3])
        self.waits = self.random.choice([0, 0.05, 0.2])
        self.names = 0

    def fresh(self):
        self.names += 1
        return f"v{self.names}"

    def value(self, scope):
        return " ^ ".join(self.random.choices(scope, k=2)).join("()")

    def call(self, caller, scope):
        first = 0 if self.random.random() < self.back_edges else caller + 1
        if first == len(self.signatures):
            return "unsigned", f"mix({self.value(scope)}, 1)"
        callee = self.random.randrange(first, len(self.signatures))
        result, parameters = self.signatures[callee]
        alike = [f"f{i}" for i in range(first, len(self.signatures))
                 if self.signatures[i] == self.signatures[callee]]
        target = f"f{callee}"
        if self.random.random() < 0.2:
            target = f"(__typeof__(&{target})[]){{{', '.join(alike)}}}[fuel % {len(alike)}]"
        arguments = [make(kind, self.value(scope)).replace("hash", "3") for kind in parameters]
        return result, f"{target}({', '.join(arguments)})"

    def statement(self, caller, scope, depth):
        choice, name = self.random.random(), self.fresh()
        if choice < self.waits:
            return "pause();"
        if choice < 0.6 or depth == 2:
            kind, call = self.call(caller, scope)
            scope.append(read(kind, name))
            return f"{kind} {name} = {call};"
        if choice < 0.75:
            size = self.random.randrange(1, 40)
            line = (f"unsigned {name}[{size}]; for (unsigned i = 0; i < {size}; i++) "
                    f"{name}[i] = i * {self.value(scope)};")
            scope.append(f"{name}[{self.random.choice(scope[:2])} % {size}]")
            return line
        if choice < 0.9:
            return (f"if ({self.value(scope)} & 4) {self.block(caller, scope, depth + 1)} "
                    f"else {self.block(caller, scope, depth + 1)}")
        return (f"for (unsigned {name} = 0; {name} < 3; {name}++) "
                f"{self.block(caller, [*scope, name], depth + 1)}")

    def block(self, caller, scope, depth, ending=lambda scope: ""):
        scope = list(scope)
        lines = [self.statement(caller, scope, depth) for _ in range(self.random.randrange(1, 5))]
        return "{\n" + "\n".join(lines) + f"\nown = mix(own, {self.value(scope)});{ending(scope)}}}"

    def head(self, number):
        result, parameters = self.signatures[number]
        listed = ", ".join(f"{kind} p{i}" for i, kind in enumerate(parameters))
        return f"static {result} f{number}({listed or 'void'})"

    def function(self, number):
        result, parameters = self.signatures[number]

        def ending(scope):
            kind, call = self.call(number, scope)
            return f"return {call if kind == result else make(result, 'own')};"
        scope = ["own", "7u", *(read(kind, f"p{i}") for i, kind in enumerate(parameters))]
        return (f"{self.head(number)} {{ unsigned own = hash;\n"
                f"if (!fuel) return {make(result, 'own')};\nfuel--;\n"
                f"{self.block(number, scope, 0, ending)}}}")

    def program(self):
        numbers = range(len(self.signatures))
        calls = "".join(f"fuel = 300; {self.call(-1, ['5u', '(unsigned)(size_t)id'])[1]};"
                        for _ in range(4))
        return "\n".join([HEADER, *(self.head(i) + ";" for i in numbers),
                          *(self.function(i) for i in numbers),
                          f"static void work(void *id) {{ {calls} }}", """
int main(void) {
    work(0);
    in_task = 1;
    NS_TASK_MEMORY(memory, work, 2);
    ns_task *a = ns_task_init_at(memory, 0, work, (void *)1);
    ns_task *b = ns_task_init_at(memory, 1, work, (void *)2);
    for (int more = 1; more; mix(1, 2)) {
        more = ns_resume(a);
        more |= ns_resume(b);
    }
    printf("%u\\n", hash);
}"""])
