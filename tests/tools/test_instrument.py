"""Sanitizers and coverage find what they find under clang, or are rejected with an alternative."""

import re

import pytest
from harness import CLANG, nostack, run

FAULTS = """#include <limits.h>
#include <stdlib.h>
int table[4];
__attribute__((noinline)) void poke(volatile int *array, int index) { array[index] = 1; }
__attribute__((noinline)) int add(int x) { return x + INT_MAX; }
int (*volatile pointer)(int) = add;
int main(int argc, char **argv) {
    int local[4], *heap = malloc(sizeof local);
    switch (*argv[1]) {
    case 'l': poke(local, argc + 2); break;
    case 'g': poke(table, argc + 2); break;
    case 'h': poke(heap, argc + 2); break;
    case 'o': return !pointer(argc);
    case 'f': ((void (*)(long))pointer)(0); break;
    }
    free(heap);
}
"""


@pytest.mark.parametrize("options, faults", [
    (["-fsanitize=address,undefined", "-O1"],
     {"local": "stack-buffer-overflow", "global": "global-buffer-overflow",
      "heap": "heap-buffer-overflow", "overflow": "signed integer"}),
    (["-fsanitize=address", "--stack=none"], {"local": "heap-buffer-overflow"}),
    (["-fsanitize=undefined"], {"overflow": "signed integer", "function": "incorrect function"}),
])
def test_sanitizers(project, options, faults):
    (project / "faults.c").write_text(FAULTS)
    assert not nostack("cc", *options, "-fno-sanitize-recover=all", "faults.c").stderr
    assert not run("./a.out", "none").stderr
    for fault, fragments in faults.items():
        assert fragments in run("./a.out", fault, status=1,
                                env={"ASAN_OPTIONS": "symbolize=0"}).stderr


def test_leak_sanitizer(project):
    (project / "main.c").write_text("""#include <stdlib.h>
        void *volatile lost;
        int main(void) { for (int i = 0; i < 9; i++) lost = malloc(8); }""")
    assert "detected memory leaks" in nostack("run", "-fsanitize=leak", "main.c", status=23).stderr


def test_address_sanitizer_in_a_task(project):
    (project / "main.c").write_text("""#include <nostack/task.h>
        #include <stdlib.h>
        static void late(void *heap) { ns_suspend(); *(volatile char *)heap = 1; }
        int main(int argc, char **argv) {
            static NS_TASK_MEMORY(memory, late, 1);
            void *heap = malloc(1);
            ns_task *task = ns_task_init_at(memory, 0, late, heap);
            ns_resume(task);
            free(heap);
            return ns_resume(task);
        }""")
    errors = nostack("run", "-g", "-fsanitize=address", "--stack=shared", "main.c", status=1).stderr
    assert re.search(r"heap-use-after-free.*#0 \S+ in late \S*main.c:3", errors, re.S)


@pytest.mark.parametrize("option, advice", [
    ("-fsanitize=undefined,thread", "clang itself"),
    ("-fsanitize=memory", "clang itself"), ("-fsanitize=fuzzer", "clang itself"),
    ("-fprofile-generate", "-fprofile-instr-generate"), ("-pg", "perf")])
def test_rejected(project, option, advice):
    assert advice in nostack("cc", option, "main.c", "counter.c", status=2).stderr


def parse_counts(listing):
    return {text.strip(): count for count, text in listing if count.isdigit()}


def test_gcov(project):
    nostack("cc", "--coverage", "-O2", "-c", "counter.c")
    nostack("run", "--coverage", "main.c", "counter.o", "-o", "program")
    listing = run("llvm-cov-22", "gcov", "-t", "counter.gcda", "program-main.gcda").stdout
    lines = parse_counts(re.findall(r"^ *(\S+): *\d+:(.*)", listing, re.M))
    assert lines["sum += square;"] == lines["*out = value;"] == "10"
    assert lines["int main(void) {"] == "1"


def test_source_coverage_is_clangs(project):
    (project / "faults.c").write_text(FAULTS)
    options = ["-O2", "-fprofile-instr-generate", "-fcoverage-mapping", "faults.c"]
    listings = []
    for build in [lambda: run(CLANG, *options), lambda: nostack("cc", *options)]:
        build()
        run("./a.out", "f")
        run("llvm-profdata-22", "merge", "default.profraw", "-o", "profile")
        listings.append(run("llvm-cov-22", "show", "a.out", "-instr-profile=profile").stdout)
    assert listings[0] == listings[1] and re.search(r"1\|.*int add", listings[0])
