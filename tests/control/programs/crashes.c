// Crashes in the way that its argument names. Each line that a backtrace must show says so.
#include <assert.h>
#include <nostack/control.h>
#include <nostack/task.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

typedef struct {
    long words[20];
} big;

static const char *way;
static volatile int zero, sink;
static int *volatile nowhere;
big copy;

static int is(const char *name) {
    return strcmp(way, name) == 0;
}

static int peek(const int *at, int more) {
    return at[3] + more; // peek
}

APART static void forever(int depth) {
    forever(depth + 1); // forever
    sink = depth;
}

APART static void crash(int number) {
    if (is("load"))
        sink = peek(nowhere, number); // load
    if (is("store"))
        *nowhere = number; // store
    if (is("divide"))
        sink = number / zero; // divide
    if (is("library"))
        sink = (int)strlen((char *)nowhere); // library
    if (is("copy"))
        *(big *)nowhere = copy; // copy
    if (is("pointer"))
        ((void (*)(void))nowhere)(); // pointer
    if (is("trap"))
        __builtin_trap(); // trap
    if (is("assert"))
        assert(!number); // assert
    if (is("array")) {
        volatile char array[number << 24]; // array
        array[zero] = 1;
    }
    if (is("recursion"))
        forever(number); // recursion
    if (is("uncaught"))
        NS_THROW(int, number); // uncaught
    if (is("suspend"))
        ns_suspend(); // suspend
    sink = 0;
}

APART static void climb(int levels) {
    if (levels)
        climb(levels - 1); // climb
    else
        crash(sink + 1); // top
    sink++;
}

static void task(void *unused) {
    (void)unused;
    ns_suspend();
    climb(zero + 2); // task
    sink++;
}

static void *thread(void *unused) {
    climb(zero + 2); // thread
    return unused;
}

int main(int count, char **words) {
    assert(count == 3);
    way = words[1];
    NS_TASK_MEMORY(memory, task, 1);
    ns_task *running = ns_task_init_at(memory, 0, task, NULL);
    pthread_t other;
    if (strcmp(words[2], "task") == 0)
        while (ns_resume(running)) // resume
            continue;
    else if (strcmp(words[2], "thread") == 0 && !pthread_create(&other, NULL, thread, NULL))
        pthread_join(other, NULL);
    else
        climb(zero + 2); // main
}
