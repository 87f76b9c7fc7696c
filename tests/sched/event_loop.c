// Usage: event_loop CASE. How the Linux calls behave with fork, close, terminals and signals.
#define _GNU_SOURCE
#include "expect.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <nostack/io.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOON ns_after(NS_MS(20))
#define GENEROUS ns_after(NS_SECONDS(20))

static int ends[2];
static char text[1 << 20];

static void expect_success(pid_t child) {
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void wait_for_input(void *) {
    EXPECT(!ns_wait_readable(ends[0], GENEROUS));
}

// Each process has a copy of the waiting job, and one event must wake both.
static void test_fork_waiters(void) {
    EXPECT(!pipe(ends));
    ns_job *reader = NS_SPAWN(wait_for_input, nullptr, 0);
    ns_yield();
    int poll_fd = ns_poll_fd();
    pid_t child = fork();
    if (child) {
        EXPECT(write(ends[1], "x", 1) == 1);
        expect_success(child);
    }
    EXPECT(ns_join(reader, GENEROUS) && ns_poll_fd() == poll_fd);
    if (!child)
        _exit(0);
}

static NS_SEMAPHORE(semaphore, 0, 1);
static pid_t original_process;

static void read_byte(void *) {
    ns_semaphore_give(&semaphore);
    EXPECT(read(ends[0], text, 1) == 1);
}

static void call_read_byte(void *) {
    bool is_done = ns_run_blocking(read_byte, nullptr, NS_FOREVER);
    EXPECT(getpid() == original_process ? is_done : !is_done && errno == ECANCELED);
}

static void write_byte(void *) {
    EXPECT(write(ends[1], "x", 1) == 1);
}

static void test_fork_workers(void) {
    original_process = getpid();
    EXPECT(!pipe(ends));
    ns_job *caller = NS_SPAWN(call_read_byte, nullptr, 0);
    EXPECT(ns_semaphore_take(&semaphore, GENEROUS));
    pid_t child = fork();
    if (!child)
        _exit(!(ns_join(caller, GENEROUS) && ns_run_blocking(write_byte, nullptr, GENEROUS)));
    expect_success(child);
    EXPECT(ns_join(caller, GENEROUS));
}

static ns_job *_Atomic taker;

static void take_semaphore(void *) {
    EXPECT(ns_semaphore_take(&semaphore, GENEROUS));
}

static void *run_taker(void *) {
    taker = NS_SPAWN(take_semaphore, nullptr, 0);
    EXPECT(ns_run());
    return nullptr;
}

static void test_fork_other_thread(void) {
    pthread_t thread;
    EXPECT(!pthread_create(&thread, nullptr, run_taker, nullptr));
    while (!taker || ns_job_status(taker) != NS_JOB_WAITING)
        ns_sleep(NS_MS(1));
    pid_t child = fork();
    EXPECT(ns_semaphore_give(&semaphore));
    if (!child)
        _exit(!ns_semaphore_try_take(&semaphore));
    expect_success(child);
    EXPECT(!pthread_join(thread, nullptr));
}

static void expect_closed(void *) {
    EXPECT(ns_wait_readable(ends[0], GENEROUS) == -1 && errno == EBADF);
}

// A duplicate keeps the old file open, and so in the epoll set, while another takes its number.
static void test_reuse(void) {
    for (int uses_ns_close = 0; uses_ns_close < 2; uses_ns_close++) {
        int others[2];
        EXPECT(!pipe(ends) && !pipe(others));
        int duplicate = dup(ends[0]);
        ns_job *old_reader = NS_SPAWN(expect_closed, nullptr, 0);
        ns_yield();
        EXPECT(!(uses_ns_close ? ns_close : close)(ends[0]) && dup2(others[0], ends[0]) >= 0);
        write_byte(nullptr);
        EXPECT(ns_wait_readable(ends[0], SOON) == -1 && errno == ETIMEDOUT);
        EXPECT(ns_try_join(old_reader));
        EXPECT(!ns_close(ends[0]) && dup2(duplicate, ends[0]) >= 0);
        EXPECT(!ns_wait_readable(ends[0], GENEROUS));
    }
}

static void expect_deadlines_hold(int writer, int reader) {
    memset(text, '\n', sizeof text);
    EXPECT(ns_read(reader, text, 1, SOON) == -1 && errno == ETIMEDOUT);
    ssize_t count = ns_write(writer, text, sizeof text, SOON);
    EXPECT(count > 0 && count < (ssize_t)sizeof text && errno == ETIMEDOUT);
    EXPECT(ns_read(reader, text, sizeof text, GENEROUS) > 0);
    EXPECT(!((fcntl(reader, F_GETFL) | fcntl(writer, F_GETFL)) & O_NONBLOCK));
}

static void test_terminal(void) {
    int master, slave;
    EXPECT(!openpty(&master, &slave, nullptr, nullptr, nullptr));
    expect_deadlines_hold(slave, master);

    // With these settings, a blocking read waits 25 seconds for a second byte.
    struct termios settings;
    EXPECT(!tcgetattr(slave, &settings));
    cfmakeraw(&settings);
    settings.c_cc[VMIN] = 2;
    settings.c_cc[VTIME] = 250;
    EXPECT(!tcsetattr(slave, TCSANOW, &settings) && write(master, "x", 1) == 1);
    ns_deadline deadline = GENEROUS;
    EXPECT(ns_read(slave, text, 2, deadline) == 1 && ns_time_before(ns_now(), deadline.time));
}

static void test_pipe(void) {
    EXPECT(!pipe(ends));
    expect_deadlines_hold(ends[1], ends[0]);
}

static void test_bad_descriptors(void) {
    EXPECT(!pipe(ends));
    EXPECT(ns_read(ends[1], text, 1, GENEROUS) == -1 && errno == EBADF);
    EXPECT(ns_write(ends[0], text, 1, GENEROUS) == -1 && errno == EBADF);
    EXPECT(!close(ends[0]));
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int bad[] = {ends[0], -1, INT_MIN, 900, INT_MAX, ns_poll_fd()};
    for (size_t index = 0; index < sizeof bad / sizeof *bad; index++) {
        int fd = bad[index];
#define EXPECT_EBADF(call) (errno = 0, EXPECT((call) == -1 && errno == EBADF))
        EXPECT_EBADF(ns_read(fd, text, 8, GENEROUS));
        EXPECT_EBADF(ns_write(fd, text, 8, GENEROUS));
        EXPECT_EBADF(ns_accept(fd, nullptr, nullptr, GENEROUS));
        EXPECT_EBADF(ns_connect(fd, (struct sockaddr *)&address, sizeof address, GENEROUS));
        EXPECT_EBADF(ns_wait_readable(fd, GENEROUS));
        EXPECT_EBADF(ns_wait_writable(fd, GENEROUS));
        EXPECT_EBADF(ns_close(fd));
        ns_choice choice = ns_on_readable(fd);
        EXPECT(ns_select(&choice, 1, GENEROUS) == 0);
    }
}

static void keep_errno(void *value) {
    EXPECT(errno == 0);
    errno = (int)(intptr_t)value;
    for (int round = 0; round < 4; round++) {
        round % 2 ? ns_sleep(NS_MS(1)) : ns_yield();
        EXPECT(errno == (intptr_t)value);
    }
}

static void test_errno(void) {
    errno = EPIPE;
    NS_SPAWN(keep_errno, (void *)EDOM, 0);
    EXPECT(ns_join(NS_SPAWN(keep_errno, (void *)ERANGE, 0), GENEROUS) && errno == EPIPE);
}

static void expect_mask_in_child(void *blocked_signal) {
    pid_t child = fork();
    if (!child) {
        sigset_t mask;
        sigprocmask(SIG_SETMASK, nullptr, &mask);
        for (int number = 1; number < NSIG; number++)
            if (sigismember(&mask, number) != (number == *(int *)blocked_signal))
                _exit(1);
        _exit(0);
    }
    expect_success(child);
}

// The mask changes after the worker has started, and an idle worker must not take the signal.
static void test_signal_mask(void) {
    const int signals[] = {SIGUSR1, SIGRTMIN + 3};
    for (int index = 0; index < 2; index++) {
        sigset_t mask;
        sigemptyset(&mask);
        sigaddset(&mask, signals[index]);
        sigprocmask(SIG_SETMASK, &mask, nullptr);
        EXPECT(ns_run_blocking(expect_mask_in_child, (void *)&signals[index], GENEROUS));
        EXPECT(!kill(getpid(), signals[index]) && sigwaitinfo(&mask, nullptr) == signals[index]);
    }
}

static void run_case(void *name) {
#define CASE(suffix)                                                                               \
    {                                                                                              \
        #suffix, test_##suffix                                                                     \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        CASE(fork_waiters),    CASE(fork_workers), CASE(fork_other_thread),
        CASE(reuse),           CASE(terminal),     CASE(pipe),
        CASE(bad_descriptors), CASE(errno),        CASE(signal_mask),
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++)
        if (!strcmp(cases[index].name, name)) {
            cases[index].run();
            puts("ok");
        }
}

int main(int argc, char **argv) {
    NS_SPAWN(run_case, argv[argc - 1], 0);
    return !ns_run();
}
