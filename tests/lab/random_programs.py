"""Writes random C programs that are heavy in calls, and have one defined result."""

import random

INTEGERS = ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long",
            "long long", "unsigned long long", "_Bool"]
SCALARS = INTEGERS + ["int", "int", "double", "float"]
RECORDS = ["struct small", "struct large"]
PROLOGUE = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct small { char a, b, c; };
struct large { short a; double b; int c; };
typedef unsigned long long number;
number total = 1;
int numbers[5] = {3, -1, 4};
short shorts[7] = {9, 8, -7};
"""


class Function:
    def __init__(self, name, result, parameters):
        self.name, self.result, self.parameters = name, result, parameters


class Writer:
    """Expressions have no effects and are computed unsigned. Calls are statements."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.recursive = seed % 3 == 0
        self.functions = []
        self.variables = []
        self.serial = 0

    def lvalue(self):
        name, kind = self.random.choice(self.variables)
        if kind in RECORDS:
            return f"{name}.{self.random.choice('abc')}"
        return f"*{name}" if kind == "int *" else name

    def element(self, depth):
        name, size = self.random.choice([("numbers", 5), ("shorts", 7)])
        return f"{name}[{self.value(depth)} % {size}]"

    def value(self, depth=2):
        choice = self.random.randrange(10 if depth else 3)
        if choice == 0:
            return f"{self.random.choice([1, 7, 255, 2**31, 2**40 + 3])}ull"
        if choice < 3:
            return f"(number)(long long){self.lvalue()}"
        left, right = self.value(depth - 1), self.value(depth - 1)
        if choice == 3:
            return f"(number){self.element(depth - 1)}"
        if choice == 4:
            return f"({left} {self.random.choice('/%')} ({right} | 1))"
        if choice == 5:
            return f"({left} & 1 ? {right} : {self.value(0)})"
        if choice == 6:
            kind, test = self.random.choice(INTEGERS), self.random.choice(["<", ">=", "&&", "||"])
            return f"(number)(({kind}){left} {test} ({kind}){right})"
        return f"({left} {self.random.choice('+-*^&|')} {right})"

    def typed(self, kind):
        same = [name for name, other in self.variables if other == kind]
        if same and self.random.random() < 0.5:
            return self.random.choice(same)
        if kind in RECORDS:
            return f"({kind}){{{', '.join(self.typed('signed char') for _ in range(3))}}}"
        if kind == "int *":
            own = [f"&{name}" for name, other in self.variables if other == "int"]
            return self.random.choice(own + [f"&numbers[{self.value(0)} % 5]"])
        if kind in ("double", "float"):
            return f"(short){self.value()} / 8.0"
        return f"({kind}){self.value()}"

    def declare(self, kind, value):
        self.serial += 1
        self.variables.append((f"v{self.serial}", kind))
        return f"{kind} v{self.serial} = {value};"

    def call(self, function, depth):
        callee = function.name
        twins = [other.name for other in self.functions
                 if (other.result, other.parameters) == (function.result, function.parameters)]
        if twins and self.random.random() < 0.35:
            callee = f"({self.value(0)} & 1 ? {callee} : {self.random.choice(twins)})"
        arguments = [depth] + [self.typed(kind) for kind in function.parameters]
        text = f"{callee}({', '.join(arguments[not self.recursive:])})"
        return f"{text};" if function.result == "void" else self.declare(function.result, text)

    def block(self, count, depth):
        outer = list(self.variables)
        text = " ".join(self.statement(depth) for _ in range(count)) + self.account()
        self.variables = outer
        return f"{{\n{text}\n}}"

    def account(self):
        return f"\ntotal = total * 31 + {self.value(1)} + (number)(long long){self.lvalue()};"

    def statement(self, depth):
        choice = self.random.randrange(8 if depth else 6)
        if choice < 2 and self.functions:
            return self.call(self.random.choice(self.functions), "1")
        if choice < 4:
            kind = self.random.choice(SCALARS + RECORDS)
            return self.declare(kind, self.typed(kind))
        if choice < 6:
            target = self.random.choice([self.lvalue(), self.element(0)])
            return f"{target} = (short){self.value()};"
        if choice == 6:
            return f"if ({self.value()} & 2) {self.block(2, 0)} else {self.block(1, 0)}"
        return f"for (int i = 0; i < 2; i++) {self.block(2, 0)}"

    def signature(self):
        if self.functions and self.random.random() < 0.3:
            model = self.random.choice(self.functions)
            return model.result, model.parameters
        return (self.random.choice(SCALARS + RECORDS + ["void"]),
                self.random.choices(SCALARS + RECORDS + ["int *"], k=self.random.randrange(6)))

    def function(self, name):
        function = Function(name, *self.signature())
        self.variables = [(f"p{i}", kind) for i, kind in enumerate(function.parameters)]
        heading = ["int depth"] * self.recursive + [f"{k} {n}" for n, k in self.variables]
        lines = [self.declare("int", "(int)total")]
        lines += [self.statement(1) for _ in range(self.random.randrange(1, 4))]
        if self.recursive and self.random.random() < 0.5:
            outer = list(self.variables)
            lines.append(f"if (depth) {{ {self.call(function, 'depth - 1')} {self.account()} }}")
            self.variables = outer
        lines.append(self.account())
        if function.result != "void":
            lines.append(f"return {self.typed(function.result)};")
        self.functions.append(function)
        body = "\n".join(lines)
        return f"{function.result} {name}({', '.join(heading) or 'void'}) {{\n{body}\n}}\n"

    def program(self):
        text = PROLOGUE + "".join(self.function(f"f{i}")
                                  for i in range(self.random.randrange(2, 6)))
        self.variables = []
        lines = [self.declare("int", "5")]
        for function in self.functions:
            lines += [self.call(function, "2"), self.account(), 'printf("%llx\\n", total);']
        return text + "int main(void) {\n" + "\n".join(lines) + "\nreturn total % 100;\n}\n"


def program(seed):
    return Writer(seed).program()
