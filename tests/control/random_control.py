"""Writes one random program of tries, throws, labels, cleanups and suspensions in both C and
Python. Python's own try statement is then the oracle for <nostack/control.h>."""

import random

TYPES = ["small", "wide", "unsigned char"]
FUNCTIONS = 7
RUNS = 12

C_START = """
#include <nostack/bounds.h>
#include <nostack/control.h>
#include <nostack/task.h>
#include <stdio.h>

#define CLEANUP(handler) __attribute__((cleanup(handler)))
typedef struct { unsigned char value; } small;
typedef struct { long long first; unsigned char middle[9], value; } wide;
static unsigned short chance, digest;
static unsigned char fuel;

static int coin(void) { chance = chance * 25173u + 13849u; return chance >> 15; }
static void say(unsigned value) { digest = digest * 31u + value; }
static void note(unsigned char *value) { say(*value); }
"""
C_END = """
static void root(void *unused) {
    NS_LABELS(out);
    NS_TRY { say(f0(1, out)); } NS_CATCH_ANY { say(1); } NS_END_TRY;
    say(2);
out:
    say(3);
}

int main(void) {
    static NS_TASK_MEMORY(memory, root, 1);
    for (int run = 0; run < %d; run++) {
        fuel = 40;
        ns_task *task = ns_task_init_at(memory, 0, root, NULL);
        for (int turn = 0; turn == run + 1 && run %% 2 ? ns_cancel(task) : ns_resume(task); turn++)
            say(4);
        printf("%%u %%d\\n", digest, ns_task_status(task) == NS_TASK_CANCELLED);
    }
}
""" % RUNS

PYTHON_START = """
class Thrown(Exception): pass
class small(Thrown): pass
class wide(Thrown): pass
class unsigned_char(Thrown): pass
class Jump(Exception): pass
class Cancelled(Exception): pass
chance = digest = 0
def coin():
    global chance
    chance = (chance * 25173 + 13849) % 65536
    return chance >> 15
def say(value):
    global digest
    digest = (digest * 31 + value) % 65536
def suspend():
    global turn
    say(4)
    turn += 1
    if turn == run + 1 and run % 2:
        raise Cancelled
"""
PYTHON_END = """
output = ""
for run in range(%d):
    fuel, turn, cancelled, out = 40, 0, 0, object()
    try:
        try:
            say(f0(1, out))
        except Thrown:
            say(1)
        say(2)
    except Jump:
        pass
    except Cancelled:
        cancelled = 1
    if not cancelled:
        say(3)
    output += f"{digest} {cancelled}\\n"
""" % RUNS


def indent(lines):
    return ["    " + line for line in lines]


class Writer:
    """Each method gives a statement as two lists of lines: C and Python."""

    def __init__(self, seed):
        self.random, self.names, self.cleanups = random.Random(seed), 0, []

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def block(self, depth, **scope):
        c, python = [], []
        for _ in range(self.random.randint(1, 3)):
            kinds = [self.compute, self.call, self.call, self.leave, self.suspend]
            if depth:
                kinds += [self.attempt, self.attempt, self.loop, self.cleanup, self.labels]
            more_c, more_python = self.random.choice(kinds)(depth - 1, scope)
            c, python = c + more_c, python + more_python
        return indent(c), indent(python)

    def compute(self, depth, scope):
        step = f"a = (a * 5 + {self.random.randrange(100)}) % 256"
        return [step + ";", "say(a);"], [step, "say(a)"]

    def suspend(self, depth, scope):
        return ["ns_suspend();"], ["suspend()"]

    def call(self, depth, scope):
        # Most calls go onwards. The others make cycles, which the fuel ends.
        first = 0 if self.random.random() < 0.15 else min(self.number + 1, FUNCTIONS - 1)
        call = f"f{self.random.randrange(first, FUNCTIONS)}(a, {self.label(scope)})"
        return [f"a = {call};", "say(a);"], [f"a = {call}", "say(a)"]

    def label(self, scope):
        return self.random.choice(scope["labels"])

    def leave(self, depth, scope):
        kind, label = self.random.choice(TYPES), self.label(scope)
        throw = (f"NS_THROW({kind}, {'a' if ' ' in kind else '.value = a'})",
                 f"raise {kind.replace(' ', '_')}(a)")
        ways = [throw, throw, ("return a + 1", "return (a + 1) % 256"),
                (f"NS_GOTO({label})", f"raise Jump({label})")]
        if scope.get("in_loop"):
            ways += [("break", "break"), ("continue", "continue")]
        if scope.get("caught"):
            ways += [("NS_RETHROW()", f"raise {scope['caught']}")] * 2
        c, python = self.random.choice(ways)
        return [f"if (coin()) {c};"], [f"if coin(): {python}"]

    def loop(self, depth, scope):
        c, python = self.block(depth, **{**scope, "in_loop": True})
        return ["for (int i = 0; i < 2; i++) {", *c, "}"], ["for _ in range(2):", *python]

    def cleanup(self, depth, scope):
        variable, handler, action = self.name("kept"), self.name("clean"), []
        c, python = self.block(depth, **scope)
        extra = self.random.choice([None, self.suspend, self.call])
        if extra:
            extra_c, action = extra(0, {"labels": ["label"]})
            self.cleanups.append(
                f"static void {handler}(struct kept *kept) {{ unsigned char a = kept->a; "
                f"ns_label label = kept->label; say(a); {' '.join(extra_c)} }}")
        declaration = (f"struct kept {variable} CLEANUP({handler}) = {{a, label}};"
                       if extra else f"unsigned char {variable} CLEANUP(note) = a;")
        return (["{", "    " + declaration, *c, "}"],
                [f"def {handler}(a=a):", "    global fuel", "    say(a)", *indent(action),
                 "try:", *python, "finally:", f"    {handler}()"])

    def labels(self, depth, scope):
        names = [self.name("label") for _ in range(2)]
        c, python = self.block(depth, **{**scope, "labels": scope["labels"] + names})
        return ([f"{{ NS_LABELS({', '.join(names)});", "{", *c, "}",
                 f"say(5); {names[0]}: say(6); {names[1]}: say(a); }}"],
                [f"{names[0]}, {names[1]} = object(), object()", "try:", *python,
                 "    say(5); say(6)", "except Jump as jump:",
                 f"    if jump.args[0] not in ({names[0]}, {names[1]}): raise",
                 f"    if jump.args[0] is {names[0]}: say(6)", "say(a)"])

    def attempt(self, depth, scope):
        c, python = self.block(depth, **scope)
        c, python = ["NS_TRY {", *c], ["try:", *python]
        kinds = self.random.sample(TYPES, self.random.randint(0, 2))
        for kind in kinds + [None] * (self.random.random() < 0.3):
            name = self.name("caught")
            more_c, more_python = self.block(depth, **{**scope, "caught": name})
            if kind:
                c += [f"}} NS_CATCH({kind}, {name}) {{",
                      f"    say({name}{'' if ' ' in kind else '.value'});", *more_c]
                python += [f"except {kind.replace(' ', '_')} as {name}:",
                           f"    say({name}.args[0])", *more_python]
            else:
                c += ["} NS_CATCH_ANY {", *more_c]
                python += [f"except Thrown as {name}:", *more_python]
        if not kinds or self.random.random() < 0.5:
            more_c, more_python = self.block(depth, **scope)
            c += ["} NS_FINALLY {", *more_c]
            python += ["finally:", *more_python]
        return c + ["} NS_END_TRY;"], python

    def function(self, number):
        self.number = number
        c, python = self.block(3, labels=["label"])
        return ([self.heading(number) + " {", "    if (!fuel) return a;",
                 "    fuel--;", *c, "    return a;", "}"],
                [f"def f{number}(a, label):", "    global fuel", "    if not fuel: return a",
                 "    fuel -= 1", *python, "    return a"])

    @staticmethod
    def heading(number):
        return f"static unsigned char f{number}(unsigned char a, ns_label label)"


def generate(seed):
    """Gives the C source, and what it must print."""
    writer = Writer(seed)
    c, python = zip(*(writer.function(number) for number in range(FUNCTIONS)))
    declarations = ["struct kept { unsigned char a; ns_label label; };",
                    *(f"NS_MAX_DEPTH(100) {writer.heading(n)};" for n in range(FUNCTIONS))]
    results = {}
    exec(PYTHON_START + "\n".join(sum(python, [])) + PYTHON_END, results)
    lines = declarations + writer.cleanups + sum(c, [])
    return C_START + "\n".join(lines) + C_END, results["output"]
