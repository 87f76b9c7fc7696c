"""Tasks that wait under native code. tasks/native_callbacks.c compares more cases with clang."""

import signal
import struct
import zlib

import pytest
from oracle import build, execute

HEADERS = "".join(f"#include <{name}.h>\n" for name in
                  ("nostack/task", "nostack/trace", "pthread", "stdio", "stdlib", "string"))
DRIVER = """
static ns_task *start(void *argument) {
    static NS_TASK_MEMORY(memory, task, 1);
    return ns_task_init_at(memory, 0, task, argument);
}
"""


@pytest.fixture
def make(tmp_path):
    def build_text(task, main, *options, suffix=".c", **more):
        source = tmp_path / f"main{suffix}"
        source.write_text(HEADERS + task + DRIVER + main)
        build(tmp_path / "main", source, "--stack=auto", *options, **more)
        return tmp_path / "main"
    return build_text


SORT = """static void task(void *unused) {
    int items[] = {2, 1, 3};
    __attribute__((cleanup(report))) const char *name = "task";
    qsort(items, 3, sizeof *items, compare);
}"""
REPORT = """static void report(const char **name) { ns_suspend(); printf("%s ", *name); }\n"""


@pytest.mark.parametrize("host, options", [("x86-64", "-O2"), ("x86-64", "-O0 -fsanitize=address"),
                                           ("i386", "-O1 -g"), ("aarch64", "-O2 -fexceptions")])
def test_cancellation_runs_the_cleanups_on_both_sides(make, host, options):
    program = make(REPORT + """static int compare(const void *a, const void *b) {
        __attribute__((cleanup(report))) const char *name = "callback";
        ns_suspend();
        abort();
    }""" + SORT, """int main(void) {
        for (int i = 0; i < 100; i++) {
            ns_task *running = start(0);
            ns_resume(running);
            for (int is_alive = ns_cancel(running); is_alive;) is_alive = ns_resume(running);
            if (ns_task_status(running) != NS_TASK_CANCELLED) abort();
        }
    }""", *options.split(), host=host)
    result = execute(program, host=host)
    assert result.stdout == "callback task " * 100 and not result.stderr


def test_exception_crosses_the_borrowed_stack(make):
    program = make("""static int compare(const void *, const void *) { ns_suspend(); throw 7; }
        static void task(void *) {
            int items[] = {2, 1};
            for (int i = 0; i < 3; i++)
                try { qsort(items, 2, sizeof *items, compare); } catch (int n) { printf("%d", n); }
        }""", "int main() { for (auto *running = start(0); ns_resume(running);) putchar('.'); }",
                   "-O2", suffix=".cpp")
    assert execute(program).stdout == ".7.7.7"


def test_backtrace_after_resuming_on_other_threads(make):
    program = make(REPORT + """static int compare(const void *a, const void *b) {
        ns_suspend();
        ns_call calls[16];
        for (size_t i = 0, count = ns_backtrace(calls, 16); i < count; i++)
            printf("%s ", calls[i].function);
        exit(0);
    }""" + SORT, """static void *resume(void *running) { ns_resume(running); return 0; }
    int main(void) {
        pthread_t thread;
        ns_task *running = start(0);
        ns_resume(running);
        pthread_create(&thread, 0, resume, running);
        pthread_join(thread, 0);
    }""", "-O1", "-pthread")
    assert execute(program).stdout.split() == ["compare", "task", "resume"]


def test_overflow_meets_the_guard_page_and_the_task_holds_no_stack(make):
    task = """static void descend(volatile int *n) { volatile char frame[1000]; frame[*n] = 0;
            if (--*n) descend(n); frame[1] = 0; }
        static volatile int depth;
        static int compare(const void *a, const void *b) {
            ns_suspend(); descend(&depth); return 0; }
        static void task(void *unused) {
            int items[2] = {0}; qsort(items, 2, sizeof *items, compare); }"""
    main = """int main(int argc, char **argv) {
        depth = atoi(argv[1]);
        for (ns_task *running = start(0); ns_resume(running);) printf("%zu", ns_task_size(task));
    }"""
    program = make(task, main, "-O1", "--stack=shared")
    assert int(execute(program, 200).stdout) <= 128
    execute(program, 300, status=-signal.SIGSEGV)


def make_png(width):
    def make_chunk(kind, data):
        checksum = zlib.crc32(kind + data)
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)
    rows = b"".join(bytes([0, *range(row, row + width)]) for row in range(width))
    header = struct.pack(">IIBBBBB", width, width, 8, 0, 0, 0, 0)
    return (b"\x89PNG\r\n\x1a\n" + make_chunk(b"IHDR", header)
            + make_chunk(b"IDAT", zlib.compress(rows)) + make_chunk(b"IEND", b""))


def test_shared_libpng_is_fed_a_byte_at_a_time(make, tmp_path):
    program = make("""#include <png.h>
        static int next_byte;
        static void read_bytes(png_structp png, png_bytep bytes, size_t count) {
            while (count--) {
                ns_suspend();
                if (next_byte == EOF) png_error(png, "truncated");
                *bytes++ = next_byte;
            }
        }
        static void task(void *unused) {
            png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, 0, 0, 0);
            png_infop info = png_create_info_struct(png);
            if (setjmp(png_jmpbuf(png))) { printf("failed "); return; }
            png_set_read_fn(png, 0, read_bytes);
            png_read_png(png, info, 0, 0);
            printf("%d ", png_get_rows(png, info)[15][9]);
        }""", """int main(int argc, char **argv) {
        while (*++argv) {
            FILE *file = fopen(*argv, "rb");
            for (ns_task *running = start(0); ns_resume(running);) next_byte = getc(file);
        }
    }""", "-O2", "-lpng")
    (tmp_path / "whole.png").write_bytes(make_png(16))
    (tmp_path / "part.png").write_bytes(make_png(16)[:-30])
    files = [tmp_path / name for name in ("whole.png", "part.png", "whole.png")]
    assert execute(program, *files).stdout == "24 failed 24 "


def test_shared_expat_yields_its_elements(make):
    program = make("""#include <expat.h>
        static const char *element;
        static void on_start(void *data, const char *name, const char **attributes) {
            element = name;
            ns_suspend();
        }
        static void task(void *text) {
            XML_Parser parser = XML_ParserCreate(0);
            XML_SetStartElementHandler(parser, on_start);
            XML_Parse(parser, text, strlen(text), 1);
            XML_ParserFree(parser);
        }""", """int main(void) {
        for (ns_task *running = start("<a><b/><c><d/></c></a>"); ns_resume(running);)
            printf("%s", element);
    }""", "-O2", "-lexpat")
    assert execute(program).stdout == "abcd"
