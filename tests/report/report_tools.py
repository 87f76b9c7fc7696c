"""The program that the report's tests share."""

import json

from harness import ROOT, nostack

# A comment such as /*@wait*/ names its line.
SOURCE = """#include <nostack/task.h>
#include <stdio.h>
#define APART __attribute__((noinline))
volatile int ready, sink;
char large_table[3000];
APART static void use(volatile char *bytes) { sink += bytes[sink]; }
APART static void receive(void) {
    volatile char packet[PACKET]; /*@packet*/
    use(packet);
    ns_suspend(); /*@wait*/
    use(packet);
}
APART static void decode(void) { volatile char scratch[700]; use(scratch); }
APART static void listen(void) { volatile char noise[90]; use(noise); ns_suspend(); use(noise); }
void (*volatile steps[])(void) = {decode, listen};
static void radio(void *argument) {
    volatile char header[40];
    for (int i = 0; i < 3; i++) {
        use(header);
        receive(); /*@receive*/
        steps[i & 1](); /*@pointer*/
        while (!ready) {} /*@polls*/
        for (int j = 0; j < sink; j++) use(header); /*@computes*/
        for (int j = 0; j < sink; j++) if (j & 1) ns_suspend();
    }
    if (argument)
        for (;;) sink++; /*@endless*/
}
NS_TASK_MEMORY(radios, radio, 2);
int main(void) {
    volatile char name[300];
    use(large_table);
    use(name);
    ready = 1;
    ns_task *task = ns_task_init(radios, ns_task_size(radio), radio, (void *)(size_t)sink);
    for (int i = 0; i <= sink; i++) use(name);
    ns_resume(task);
    printf("%d\\n", (int)ns_task_size(radio));
}
"""


def find_line(mark):
    return next(number for number, line in enumerate(SOURCE.splitlines(), 1)
                if f"/*@{mark}*/" in line)


def build(directory, *options, source=SOURCE, name="radio", packet=200):
    (directory / f"{name}.c").write_text(source)
    nostack("cc", "-O1", "--stack=none", f"-DPACKET={packet}", f"{name}.c", *options, "-o", name,
            cwd=directory)
    return directory / name


def build_shell(directory, *options):
    nostack("cc", "--board=mps2-an385", "-Os", *options, "shell.c", "-o", directory / "shell.elf",
            cwd=ROOT / "examples" / "shell")
    return directory / "shell.elf"


def report(program, *options):
    return json.loads(nostack("report", program, "--json", *options).stdout)


def named(items, name):
    return next(item for item in items if item["name"] == name)


def many_functions(count):
    """A tree of calls in which each function keeps an array."""
    lines = ["volatile int sink;"]
    for i in reversed(range(count)):
        calls = "".join(f"f{child}();" for child in range(3 * i + 1, min(3 * i + 4, count)))
        lines.append(f"void f{i}(void) {{ volatile char kept[{8 + i % 50}]; kept[sink] = 1;"
                     f" {calls} sink = kept[0]; }}")
    return "\n".join([*lines, "int main(void) { f0(); }\n"])
