// The Linux calls, on sockets, pipes and files that the test makes itself.
#include "expect.h"

#include <errno.h>
#include <netinet/in.h>
#include <nostack/io.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGE = 3 << 20, // more than any kernel buffer holds
};

static int ends[2];
static unsigned char sent[LARGE];

static void write_large(void *fd) {
    EXPECT(ns_write(*(int *)fd, sent, LARGE, NS_FOREVER) == LARGE);
}

static void read_large(void *fd) {
    unsigned char buffer[5000];
    for (size_t done = 0; done < LARGE;) {
        ssize_t count = ns_read(*(int *)fd, buffer, sizeof buffer, NS_FOREVER);
        EXPECT(count > 0 && !memcmp(buffer, sent + done, (size_t)count));
        done += (size_t)count;
    }
}

static void close_ends(void) {
    close(ends[0]);
    close(ends[1]);
}

// Each step reuses the numbers that the one before closed behind the scheduler's back.
static void test_transfers(void) {
    for (size_t index = 0; index < LARGE; index++)
        sent[index] = (unsigned char)(index % 251);
    EXPECT(!pipe(ends));
    NS_SPAWN(write_large, &ends[1], 0);
    NS_SPAWN(read_large, &ends[0], 0);
    EXPECT(ns_run());
    close_ends();

    EXPECT(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    NS_SPAWN(write_large, &ends[0], 0);
    NS_SPAWN(write_large, &ends[1], 0);
    NS_SPAWN(read_large, &ends[0], 0);
    NS_SPAWN(read_large, &ends[1], 0);
    EXPECT(ns_run());
    close_ends();
}

static void expect_closed(void *unused) {
    (void)unused;
    char byte;
    EXPECT(ns_read(ends[0], &byte, 1, NS_FOREVER) == -1 && errno == EBADF);
}

static void test_errors(void *unused) {
    (void)unused;
    char byte;
    EXPECT(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    EXPECT(ns_try_read(ends[0], &byte, 1) == -1 && errno == EAGAIN);
    EXPECT(ns_read(ends[0], &byte, 0, ns_after(NS_MS(2))) == 0);
    EXPECT(ns_read(ends[0], &byte, 1, ns_after(NS_MS(2))) == -1 && errno == ETIMEDOUT);
    ssize_t count = ns_write(ends[0], sent, LARGE, ns_after(NS_MS(2)));
    EXPECT(count > 0 && count < LARGE && errno == ETIMEDOUT);
    EXPECT(ns_read(-1, &byte, 1, NS_FOREVER) == -1 && errno == EBADF);
    EXPECT(ns_wait_readable(900, NS_FOREVER) == -1 && errno == EBADF);

    ns_job *reader = NS_SPAWN(expect_closed, NULL, 0);
    ns_yield();
    EXPECT(!ns_close(ends[0]) && ns_join(reader, NS_FOREVER));
    EXPECT(ns_write(ends[1], "x", 1, NS_FOREVER) == -1 && errno == EPIPE);
    close(ends[1]);

    FILE *file = tmpfile();
    EXPECT(file && ns_write(fileno(file), sent, 10000, NS_FOREVER) == 10000);
    EXPECT(!ns_wait_readable(fileno(file), NS_FOREVER) && !fclose(file));
}

static void write_later(void *unused) {
    (void)unused;
    ns_sleep(NS_MS(1));
    EXPECT(ns_write(ends[1], "x", 1, NS_FOREVER) == 1);
}

static void test_select(void *unused) {
    (void)unused;
    NS_SEMAPHORE(never, 0, 1);
    EXPECT(!pipe(ends));
    ns_choice choices[] = {ns_on_take(&never), ns_on_readable(ends[0]), ns_on_writable(ends[1])};
    EXPECT(ns_select(choices, 2, ns_after(NS_MS(1))) == -1 && ns_try_select(choices, 3) == 2);
    NS_SPAWN(write_later, NULL, 0);
    EXPECT(ns_select(choices, 2, NS_FOREVER) == 1 && ns_try_select(choices, 3) == 1);
    close_ends();
}

static struct sockaddr_in address = {.sin_family = AF_INET};

static void run_client(void *unused) {
    (void)unused;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT(!ns_connect(fd, (struct sockaddr *)&address, sizeof address, NS_FOREVER));
    write_large(&fd);
    close(fd);
}

static void run_server(void *unused) {
    (void)unused;
    int listener = socket(AF_INET, SOCK_STREAM, 0), refused = socket(AF_INET, SOCK_STREAM, 0);
    socklen_t length = sizeof address;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    EXPECT(listener >= 0 && refused >= 0 && !bind(listener, (struct sockaddr *)&address, length));
    EXPECT(!getsockname(listener, (struct sockaddr *)&address, &length));
    EXPECT(ns_connect(refused, (struct sockaddr *)&address, length, NS_FOREVER) == -1 &&
           errno == ECONNREFUSED);
    EXPECT(!listen(listener, 1));
    EXPECT(ns_accept(listener, NULL, NULL, ns_after(NS_MS(1))) == -1 && errno == ETIMEDOUT);
    NS_SPAWN(run_client, NULL, 0);
    int fd = ns_accept(listener, NULL, NULL, NS_FOREVER);
    read_large(&fd);
    char byte;
    EXPECT(ns_read(fd, &byte, 1, NS_FOREVER) == 0);
}

int main(void) {
    test_transfers();
    NS_SPAWN(test_errors, NULL, 0);
    EXPECT(ns_run());
    NS_SPAWN(test_select, NULL, 0);
    EXPECT(ns_run());
    NS_SPAWN(run_server, NULL, 0);
    EXPECT(ns_run());
    puts("ok");
    return 0;
}
