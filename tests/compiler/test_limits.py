"""What the compiler promises of the stack, the pool and tasks, and what it rejects."""

import json
import signal

import pytest
from harness import nostack, run
from oracle import HOSTS, build, execute

HEADERS = "".join(f"#include <{name}.h>\n" for name in
                  ("nostack/task", "stdio", "stdlib", "errno", "pthread", "signal", "string"))


@pytest.fixture
def make(tmp_path):
    def build_text(text, *options, **more):
        source = tmp_path / "p.c"
        source.write_text(f"{HEADERS}#line 1\n{text}")
        result = build(tmp_path / "p", "p.c", *options, cwd=tmp_path, **more)
        assert (tmp_path / "p").exists() == (result.returncode == 0)
        return result.stderr if result.returncode else tmp_path / "p"
    return build_text


def on_small_stack(program, *arguments, **options):
    return run("sh", "-c", 'ulimit -s 256; exec "$@"', "sh", program, *arguments, **options)


DEEP = """static long odd(long n);
static long even(long n) { volatile long own = 1; return (n ? odd(n - 1) : 0) + own; }
static long (*volatile again)(long) = even;
static long odd(long n) { volatile long own = 1; return (n ? again(n - 1) : 0) + own; }
int main(int argc, char **argv) { printf("%ld\\n", even(atol(argv[1]))); }"""


@pytest.mark.parametrize("options", [["-O0"], ["-O2", "-m32"], ["-O2", "--stack=auto"]])
def test_ten_million_levels(make, options):
    assert on_small_stack(make(DEEP, *options), "10000000").stdout == "10000001\n"


@pytest.mark.parametrize("host", HOSTS)
def test_pool_limit_names_the_cycle(make, host):
    program = make(DEEP, "--pool-limit=1M", host=host)
    assert execute(program, "1000", host=host).stdout == "1001\n"
    message = execute(program, "-1", host=host, status=-signal.SIGABRT).stderr
    assert all(word in message for word in ("odd", "even", "--pool-limit"))


def test_array_past_the_limit(make):
    program = make("int main(int argc, char **argv) { volatile char a[atoll(argv[1])]; a[0] = 1; }")
    for size in (1 << 40, -1):
        assert "an array in 'main'" in execute(program, size, status=-signal.SIGABRT).stderr


@pytest.mark.parametrize("islands", ["--island-size=1", "--island-size=4000"])
def test_stack_does_not_depend_on_depth(make, islands):
    chain = "".join(f"static void f{i}(void) {{ volatile char a[9000]; a[0] = 0; f{i - 1}(); }}\n"
                    for i in range(1, 100))
    program = make('static void f0(void) { printf("%p\\n", __builtin_frame_address(0)); }\n' + chain
                   + "int main(void) { f0(); f99(); }", islands)
    shallow, deep = on_small_stack(program).stdout.split()
    assert shallow == deep


def test_shared_stack_leaves_calls_native(make):
    program = make('static void f(int n) { printf("%p\\n", __builtin_frame_address(0)); '
                   "if (n) f(n - 1); } int main(void) { f(1); }", "--stack=shared")
    assert len(set(execute(program).stdout.split())) == 2


def test_large_frames_on_a_small_thread_stack(make):
    program = make("""static void *work(void *seed) {
    volatile char big[1 << 20];
    for (int i = 0; i < 1 << 20; i++) big[i] = (long)seed;
    return (void *)(long)(big[0] + big[(1 << 20) - 1]);
}
int main(void) {
    pthread_attr_t small; pthread_attr_init(&small); pthread_attr_setstacksize(&small, 16384);
    pthread_t threads[8]; void *result;
    for (long i = 0; i < 8; i++) pthread_create(&threads[i], &small, work, (void *)i);
    for (int i = 0; i < 8; i++) pthread_join(threads[i], &result), printf("%ld ", (long)result);
}""", "-O2")
    assert execute(program).stdout == "0 2 4 6 8 10 12 14 "


def test_a_native_longjmp_leaks_no_pool(make, tmp_path):
    (tmp_path / "library.c").write_text("""#include <setjmp.h>
static jmp_buf buffer;
void fail(void) { longjmp(buffer, 1); }
void protect(void (*callback)(int)) { if (!setjmp(buffer)) callback(1 << 20); }""")
    run("gcc", "-c", "library.c", cwd=tmp_path)
    program = make("""void fail(void), protect(void (*)(int));
static void callback(int size) { volatile char array[size]; array[0] = 1; fail(); }
int main(void) { for (int i = 0; i < 5000; i++) protect(callback); }""", "library.o")
    run("sh", "-c", 'ulimit -v 200000; exec "$0"', program)


def test_libpng_reports_a_damaged_image(make):
    program = make("""#include <png.h>
static void feed(png_structp png, png_bytep bytes, size_t count) { memset(bytes, 'x', count); }
static int load(int attempt) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, 0, 0, 0);
    png_infop info = png_create_info_struct(png);
    if (setjmp(png_jmpbuf(png))) return png_destroy_read_struct(&png, &info, 0), attempt;
    png_set_read_fn(png, 0, feed);
    png_read_info(png, info);
    return -1;
}
int main(void) { printf("%d", load(1)); printf("%d", load(2)); }""", "-O2", "-fno-inline", "-lpng")
    assert execute(program).stdout == "12"


def test_forbid_lists_every_cycle(make):
    message = make("""int b(int n);
int a(int n) { return n ? b(n - 1) : 0; }
int b(int n) { return a(n); }
int self(int n) { return n ? self(n - 1) : 0; }
int main(int n, char **v) { return a(n) + self(n); }""", "-O2", "--recursion=forbid", status=1)
    assert message.count("error") == 2
    for line in ("p.c:2: note: 'a' calls 'b'", "p.c:3: note: 'b' calls 'a'", "p.c:4: note: 'self'"):
        assert line in message


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_driver_tables_make_no_false_cycle(make, level):
    program = make("""struct driver { int (*open)(int); int (*write)(int); };
static int show(int x) { return printf("%d ", x); }
static int drop(int x) { return x; }
static const struct driver loggers[] = {{drop, show}, {drop, drop}};
const struct driver *logger = loggers;
static int uart_write(int x) { return logger->write(x); }
static int spi_write(int x) { return logger->write(-x); }
struct driver devices[2];
static int uart_open(int x) { return devices[x].write(5); }
int main(int n, char **v) {
    devices[0] = (struct driver){uart_open, uart_write};
    devices[1] = (struct driver){uart_open, spi_write};
    logger = &loggers[n - 1];
    devices[n].open(0);
    devices[n].open(n);
}""", level, "--recursion=forbid")
    assert execute(program).stdout == "5 -5 "


def test_naked_function_is_listed(make):
    program = make('__attribute__((naked)) int five(void) { __asm__("mov $5, %eax; ret"); }\n'
                   "int main(void) { return five(); }")
    execute(program, status=5)
    assert "naked" in nostack("report", program, "--json").stdout
    assert json.loads(nostack("report", program, "--json").stdout)["frame_bytes"] < 16


def task_size(make, text, *options):
    return int(execute(make(text + '\nint main(void) { printf("%zu", ns_task_size(task)); }',
                            *options)).stdout)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_wrappers_do_not_copy_a_buffer(make, level):
    wrappers = "".join(f"static void w{i}(char *p) {{ w{i - 1}(p); puts(p); }}\n"
                       for i in range(1, 11))
    size = task_size(make, "static void w0(char *p) { ns_suspend(); gets(p); }\n" + wrappers +
                     "static void task(void *_) { char buffer[8192]; w10(buffer); }",
                     level, "-std=gnu99", "-w")
    assert 8192 < size < 8192 + 128


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_buffer_that_no_wait_needs_is_shared(make, level):
    assert task_size(make, """static void task(void *_) {
    for (int i = 0;; i++) { { char text[4096]; sprintf(text, "%d", i); puts(text); } ns_suspend(); }
}""", level) <= 32


def test_task_limit_names_the_variable(make):
    message = make("""static void wait(char *p) { ns_suspend(); puts(p); }
static void task(void *_) { char line[500] = ""; wait(line); }
NS_TASK_LIMIT(task, 100);
int main(void) { return ns_task_size(task); }""", "-O2", status=1)
    assert "limit is 100" in message and "500 bytes for 'line'" in message


def test_certain_misuse_is_rejected_with_its_chain(make):
    message = make("""static void inner(void) { ns_suspend(); }
static void handler(int number) { inner(); }
static void task(void *v) { signal(SIGUSR1, handler); }
int main(void) { return ns_task_size(task); }""", "-O2", status=1)
    assert "signal" in message and "handler (p.c:2) -> inner (p.c:1) -> ns_suspend" in message
    assert "outside any task" in make("int main(void) { ns_suspend(); }", status=1)


@pytest.mark.parametrize("stack", ["--stack=none", "--stack=shared"])
@pytest.mark.parametrize("misuse, message", [
    ("0", None), ("1", None), ("2", "task that is running"),
    ("3", "outside any task"), ("4", "under a call from native code")])
def test_misuse_is_a_clear_fault(make, stack, misuse, message):
    program = make("""static int misuse;
static ns_task *self;
static void maybe_wait(int when) { if (misuse == when) ns_suspend(); }
static int order(const void *a, const void *b) { maybe_wait(1); return 0; }
static void handler(int number) { maybe_wait(4); }
static void task(void *v) {
    qsort(v, 2, 1, order); raise(SIGUSR1);
    if (misuse == 2) ns_resume(self);
    maybe_wait(0);
}
int main(int argc, char **argv) {
    misuse = atoi(argv[1]); signal(SIGUSR1, handler);
    NS_TASK_MEMORY(memory, task, 1);
    self = ns_task_init_at(memory, 0, task, argv[0]);
    while (ns_resume(self)) {}
    maybe_wait(3);
}""", "-O2", stack)
    result = execute(program, misuse, status=-signal.SIGABRT if message else 0)
    assert (message or "") in result.stderr


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_task_fails_alone_and_runs_its_cleanups(make, level):
    program = make("""static long open_scopes;
static long deeper(long n) { volatile long own = n; return n ? deeper(n - 1) + own : 0; }
static void leave(long *depth) { open_scopes--; deeper(*depth % 7 * 100); }
static void dive(long n) {
    __attribute__((cleanup(leave))) long depth = n; open_scopes++;
    if (n) dive(n - 1); else ns_suspend();
}
static void task(void *n) { if ((long)n == 1) deeper(-1); else dive((long)n); }
int main(void) {
    NS_TASK_MEMORY(memory, task, 1);
    for (long n = -1; n < 3; n++) {
        ns_task *t = ns_task_init_at(memory, 0, task, (void *)n);
        while (ns_resume(t)) {}
        printf("%d/%ld ", ns_task_status(t) == NS_TASK_FAILED, open_scopes);
    }
}""", level, "--task-pool-limit=100K")
    assert execute(program).stdout == "1/0 0/0 1/0 0/0 "


def test_task_moves_between_threads(make):
    program = make("""static _Thread_local int own;
static void task(void *_) { for (;;) { printf("%d/%d ", errno, own++); ns_suspend(); } }
static void *turn(void *t) {
    static int number;
    errno = own = ++number; ns_resume(t);
    pthread_t next;
    if (number < 3) pthread_create(&next, 0, turn, t), pthread_join(next, 0);
    return 0;
}
int main(void) { NS_TASK_MEMORY(m, task, 1); turn(ns_task_init_at(m, 0, task, 0)); }""", "-O2")
    assert execute(program).stdout == "1/1 2/2 3/3 "


@pytest.mark.parametrize("board, level", [("microbit", "-Os"), ("atmega328p", "-O0")])
def test_nested_tasks_have_a_proven_total(board, level, tmp_path):
    (tmp_path / "p.c").write_text("""#include <nostack/task.h>
static int sum;
static void inner(void *step) { for (int i = 0; i < 5; i++) sum += i * *(int *)step, ns_suspend(); }
static void outer(void *step) {
    NS_TASK_MEMORY(memory, inner, 1);
    for (ns_task *t = ns_task_init_at(memory, 0, inner, step); ns_resume(t);) ns_suspend();
}
int main(void) {
    static NS_TASK_MEMORY(memory, outer, 1);
    for (ns_task *t = ns_task_init_at(memory, 0, outer, &(int){2}); ns_resume(t);) sum++;
    return sum;
}""")
    nostack("run", f"--board={board}", level, "--verify", "--max-ram=400", tmp_path / "p.c",
            status=25)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_union_padding_is_zero_and_large_constants_saturate(make, level):
    program = make("""union U { char c; int all[4]; };
        int main(void) {
            struct { int n; union U u[2]; } s = {1, {{2}, {}}};
            for (int i = 1; i < 4; i++) if (s.u[0].all[i] || s.u[1].all[i]) puts("not zero");
            printf("%d %d %u", (int)3e9, (int)-3e9f, (unsigned)1e20);
        }""", level, "-w")
    assert execute(program).stdout == f"{2**31 - 1} {-2**31} {2**32 - 1}"


def test_other_conversions_saturate_only_on_request(make):
    source = 'int main(int argc, char **argv) { printf("%d", (int)atof(argv[1])); }'
    assert execute(make(source, "-O2"), "3e9").stdout == str(-2**31)  # what x86 gives
    assert execute(make(source, "-fno-strict-float-cast-overflow"), "3e9").stdout == str(2**31 - 1)


def test_symbols_that_only_assembly_names(make):
    program = make("""int counter = 5; int inner(void) { return 37; }
        __attribute__((naked)) int outer(void) { __asm__("1: jmp inner"); }
        int main(void) {
            int sum;
            __asm__ volatile("call outer; addl counter(%%rip), %0" : "=a"(sum) : : "memory");
            printf("%d", sum);
        }""", "-O2")
    assert execute(program).stdout == "42"
