// Usage: pools CASE. The memory that recursion takes on a host, and how it is given back.
#define _GNU_SOURCE
#include "expect.h"

#include <nostack/task.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr long MEGABYTE = 1 << 20;

typedef struct {
    long virtual_bytes, resident_bytes, mapping_count;
} usage;

static usage get_usage(void) {
    usage result = {};
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(file && fscanf(file, "%ld %ld", &result.virtual_bytes, &result.resident_bytes) == 2);
    EXPECT(!fclose(file) && (file = fopen("/proc/self/maps", "r")));
    for (int byte; (byte = getc(file)) != EOF;)
        result.mapping_count += byte == '\n';
    fclose(file);
    result.virtual_bytes *= getpagesize();
    result.resident_bytes *= getpagesize();
    return result;
}

static volatile int depth_sum;

static void suspend_at_depth(int depth) {
    if (depth)
        suspend_at_depth(depth - 1);
    else
        ns_suspend();
    depth_sum += depth;
}

static void recurse_then_wait(void *depth) {
    suspend_at_depth((int)(intptr_t)depth);
    ns_suspend();
}

static void check_many_tasks(int task_count, intptr_t depth, long max_bytes_each) {
    static ns_task *tasks[1000000];
    size_t size = ns_task_size(recurse_then_wait);
    usage start = get_usage();
    for (int index = 0; index < task_count; index++)
        EXPECT((tasks[index] = ns_task_init(malloc(size), size, recurse_then_wait, (void *)depth)));
    usage created = get_usage();
    for (int index = 0; index < task_count; index++)
        EXPECT(ns_resume(tasks[index]));
    EXPECT(get_usage().resident_bytes - start.resident_bytes < task_count * max_bytes_each);
    // The tasks stay alive, but their recursion returns: the even ones first, to fragment memory.
    for (int first = 0; first < 2; first++) {
        for (int index = first; index < task_count; index += 2)
            EXPECT(ns_resume(tasks[index]));
        EXPECT(get_usage().mapping_count < start.mapping_count + 100);
    }
    EXPECT(get_usage().resident_bytes < created.resident_bytes + 4 * MEGABYTE);
}

static void test_shallow_tasks(void) {
    check_many_tasks(1000000, 3, 300);
}

static void test_deep_tasks(void) {
    check_many_tasks(100000, 30, 1500);
    check_many_tasks(500, 20000, MEGABYTE);
}

static unsigned get_random(uint64_t *state, unsigned limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*state >> 33) % limit;
}

// Every array and activation holds a pattern, which a block that is handed out twice would break.
static void fill_and_recurse(uint64_t *state, unsigned depth) {
    size_t size = 1 + get_random(state, 1U << get_random(state, get_random(state, 50) ? 8 : 20));
    unsigned char pattern = (unsigned char)get_random(state, 256);
    alignas(64) volatile unsigned char fixed = pattern;
    unsigned char array[size];
    memset(array, pattern, size);
    if (!get_random(state, 3))
        ns_suspend();
    for (unsigned count = depth ? get_random(state, 3) : 0; count--;)
        fill_and_recurse(state, depth - 1);
    EXPECT(fixed == pattern && (uintptr_t)&fixed % 64 == 0);
    EXPECT(array[0] == pattern && !memcmp(array, array + 1, size - 1));
}

static void run_random_task(void *seed) {
    uint64_t state = (uintptr_t)seed;
    fill_and_recurse(&state, 12);
    suspend_at_depth((int)get_random(&state, 40));
}

constexpr unsigned SHARED_TASK_COUNT = 600;
static NS_TASK_MEMORY(shared_memory, run_random_task, SHARED_TASK_COUNT);
static struct {
    _Atomic bool is_claimed;
    ns_task *task;
} shared[SHARED_TASK_COUNT];

static void step_random_task(uint64_t *state) {
    unsigned index = get_random(state, SHARED_TASK_COUNT);
    if (atomic_exchange(&shared[index].is_claimed, true))
        return;
    if (!shared[index].task)
        shared[index].task =
            ns_task_init_at(shared_memory, index, run_random_task, (void *)(uintptr_t)*state);
    if (!(get_random(state, 30) ? ns_resume(shared[index].task) : ns_cancel(shared[index].task)))
        shared[index].task = nullptr;
    shared[index].is_claimed = false;
}

static void step_in_handler(int) {
    static thread_local uint64_t state;
    step_random_task(&state);
}

static void *step_many_times(void *seed) {
    uint64_t state = (uintptr_t)seed;
    sigset_t none = {};
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    for (int step = 0; step < 3000; step++)
        step_random_task(&state);
    return nullptr;
}

static void set_timer(long microseconds) {
    struct timeval period = {0, microseconds};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, nullptr);
}

static void run_threads(uintptr_t seed) {
    pthread_t threads[3];
    for (uintptr_t index = 0; index < 3; index++)
        EXPECT(!pthread_create(&threads[index], nullptr, step_many_times, (void *)(seed + index)));
    pid_t child = fork();
    if (!child) {
        step_many_times((void *)seed);
        _exit(0);
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    for (int index = 0; index < 3; index++)
        pthread_join(threads[index], nullptr);
    for (unsigned index = 0; index < SHARED_TASK_COUNT; index++)
        if (shared[index].task && !ns_cancel(shared[index].task))
            shared[index].task = nullptr;
}

// Tasks move between short-lived threads, signal handlers and the child of a fork.
static void test_threads_and_signals(void) {
    sigset_t alarm_only = {};
    sigaddset(&alarm_only, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm_only, nullptr);
    signal(SIGALRM, step_in_handler);
    set_timer(100);
    run_threads(0);
    usage start = get_usage();
    for (uintptr_t round = 1; round < 20; round++)
        run_threads(3 * round);
    set_timer(0);
    EXPECT(get_usage().resident_bytes < start.resident_bytes + 16 * MEGABYTE);
}

static sigjmp_buf recovery;
static volatile bool should_jump;

static int recurse_with_buffer(int depth) {
    volatile char buffer[200];
    buffer[depth % 200] = 1;
    if (!depth && should_jump)
        siglongjmp(recovery, 1);
    return depth ? recurse_with_buffer(depth - 1) + buffer[depth % 200] : 0;
}

// These frames are too large for the native stack, and fall in different sizes of mapping.
static void jump_from_large_frame(int number) {
    volatile char buffer[9000];
    buffer[number] = 1;
    depth_sum = recurse_with_buffer(300) + buffer[number];
}

static void jump_from_larger_frame(int number) {
    volatile char buffer[40000];
    buffer[number] = 1;
    depth_sum = recurse_with_buffer(900) + buffer[number];
}

static void test_jump_from_handler(void) {
    should_jump = true;
    signal(SIGUSR1, jump_from_large_frame);
    signal(SIGUSR2, jump_from_larger_frame);
    usage start = get_usage();
    for (volatile int count = 0; count < 3000; count++)
        if (!sigsetjmp(recovery, 1))
            raise(count % 3 ? SIGUSR1 : SIGUSR2);
    EXPECT(get_usage().virtual_bytes < start.virtual_bytes + 8 * MEGABYTE);
}

static void jump_to_recovery(int) {
    siglongjmp(recovery, 1);
}

// The timer lands anywhere, and most often where the pool maps and unmaps its largest chunks.
static void test_jump_at_any_time(void) {
    signal(SIGALRM, jump_to_recovery);
    usage start = get_usage();
    for (volatile int count = 0; count < 150; count++)
        if (!sigsetjmp(recovery, 1)) {
            ualarm(500 + 997 * count % 5000, 0);
            for (;;) {
                volatile char array[(20 + depth_sum++ % 2 * 20) * MEGABYTE];
                array[0] = 1;
                volatile char second[array[0] * 50 * MEGABYTE];
                second[0] = 1;
                recurse_with_buffer(second[0]);
            }
        }
    EXPECT(get_usage().virtual_bytes < start.virtual_bytes + 200 * MEGABYTE);
}

int main(int argc, char **argv) {
#define RUN_CASE(name) (void)(strcmp(argv[argc - 1], #name) != 0 || (test_##name(), puts("ok")))
    RUN_CASE(shallow_tasks);
    RUN_CASE(deep_tasks);
    RUN_CASE(threads_and_signals);
    RUN_CASE(jump_from_handler);
    RUN_CASE(jump_at_any_time);
    return 0;
}
