"""Writes a random Algol program together with a Python program that means the same.

In the Python, a variable or a parameter called by name is a pair of closures, and a goto is an
exception.
"""

import random

PRELUDE = """
class Jump(Exception): pass
def variable(value=0):
    cell = [value]
    return (lambda: cell[0]), (lambda: (cell, 0))
def assign(target, value):
    cell, index = target[1]()
    cell[index] = value()
def jump(label): raise Jump(label)
def wrap(n): return n - int(n / 97) * 97
output, a = [], [0] * 5
def element(index): return (lambda: a[abs(index()) % 5]), (lambda: (a, abs(index()) % 5))
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.serial = 0

    def fresh(self, letter):
        self.serial += 1
        return f"{letter}{self.serial}"

    def target(self, names, depth):
        if depth and self.random.random() < 0.3:
            algol, python = self.value(names, depth - 1)
            return f"a[five({algol})]", f"element(lambda: {python})"
        return (self.random.choice(names["variables"]),) * 2

    def value(self, names, depth):
        choice = self.random.randrange(6 if depth else 2)
        if choice == 0:
            return (str(self.random.randrange(20)),) * 2
        if choice == 1:
            algol, python = self.target(names, depth)
            return algol, f"{python}[0]()"
        if choice < 4 and names["procedures"]:
            return self.call(names, depth - 1)
        (left, first), (right, second) = self.value(names, depth - 1), self.value(names, depth - 1)
        sign = self.random.choice("+-*")
        return f"wrap({left} {sign} {right})", f"wrap({first} {sign} {second})"

    def call(self, names, depth):
        """Each procedure takes a value, a variable, an expression and a label."""
        name = self.random.choice(names["procedures"])
        value, target, term = (self.value(names, depth), self.target(names, depth),
                               self.value(names, depth))
        label = self.random.choice(names["labels"])
        algol = f"{value[0]}, {target[0]}, {term[0]}, {label})"
        python = f"{name}({value[1]}, {target[1]}, (lambda: {term[1]},), {label})"
        return (f"through({name}, " if self.random.random() < 0.3 else f"{name}(") + algol, python

    def statement(self, names):
        choice, (algol, python) = self.random.randrange(7), self.value(names, 2)
        if choice == 0:
            label = self.random.choice(names["labels"])
            return f"if {algol} > 12 then goto {label}", f"if {python} > 12: jump({label})"
        if choice < 3:
            return f"outinteger(1, {algol})", f"output.append({python})"
        target = self.target(names, 1)
        return f"{target[0]} := {algol}", f"assign({target[1]}, lambda: {python})"

    def block(self, outer, depth, last=("", "pass")):
        own, label = self.fresh("v"), self.fresh("l")
        names = {"variables": outer["variables"] + [own], "labels": outer["labels"] + [label] * 3,
                 "procedures": list(outer["procedures"])}
        algol, python = [f"integer {own}"], [f"{own}, {label} = variable(), object()"]
        for _ in range(self.random.randrange(1, 3) if depth else 0):
            name, v, x, e, far = (self.fresh(letter) for letter in "pnxel")
            inner = dict(names, variables=names["variables"] + [v, x, x],
                         labels=names["labels"] + [far])
            body = self.block(inner, depth - 1, (f"{name} := wrap({e} + {v} + {e})",
                                                 f"return wrap({e}[0]() + {v}[0]() + {e}[0]())"))
            algol.append(f"integer procedure {name}({v}, {x}, {e}, {far}); value {v}; "
                         f"integer {v}, {x}, {e}; label {far};\n{body[0]}")
            python += [f"def {name}({v}, {x}, {e}, {far}):", f" {v} = variable({v})"]
            python += [" " + line for line in body[1]]
            names["procedures"].append(name)
        statements = [self.statement(names) for _ in range(6 if depth == 2 else 2)]
        algol += [text for text, _ in statements] + [f"{label}: {last[0]}"]
        python += ["try:"] + [" " + text for _, text in statements]
        python += ["except Jump as jumped:", f" if jumped.args[0] is not {label}: raise", last[1]]
        return "begin\n" + ";\n".join(algol) + "\nend", python


def program(seed):
    """The Algol text, and the numbers that it prints."""
    algol, python = Writer(seed).block({"variables": [], "labels": [], "procedures": []}, 2)
    space = {}
    exec(PRELUDE + "\n".join(python), space)
    return f"""begin
        integer array a[0:4]; integer i;
        integer procedure wrap(n); value n; integer n; wrap := n - n div 97 * 97;
        integer procedure five(n); value n; integer n; five := iabs(n) - iabs(n) div 5 * 5;
        integer procedure through(p, n, x, e, l); integer procedure p; integer n, x, e; label l;
          through := p(n, x, e, l);
        {algol};
        for i := 0 step 1 until 4 do outinteger(1, a[i])
        end""", space["output"] + space["a"]
