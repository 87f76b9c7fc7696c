// Formatted output through a slow driver of the test's own, against the C library's snprintf.
#include "../sched/expect.h"

#include <nostack/uart.h>
#include <string.h>

static char wire[100];
static size_t wire_size;
static bool is_busy, is_done;
static unsigned tick_count;

void ns_uart_driver_start(void) {
}

bool ns_uart_driver_put(uint8_t byte) {
    if (is_busy)
        return false;
    EXPECT(wire_size < sizeof wire);
    wire[wire_size++] = (char)byte;
    return is_busy = true;
}

int ns_uart_driver_get(void) {
    return -1;
}

// A byte a tick. That it runs at all shows that printing holds nobody up.
static void simulate_hardware(void *unused) {
    (void)unused;
    for (; !is_done; tick_count++) {
        ns_sleep(1);
        is_busy = false;
        ns_uart_service();
    }
}

static bool consume_output(const char *text) {
    size_t size = wire_size;
    wire_size = 0;
    return size == strlen(text) && !memcmp(wire, text, size);
}

static char expected[100];

#define EXPECT_SAME_AS_SNPRINTF(...)                                                               \
    (snprintf(expected, sizeof expected, __VA_ARGS__),                                             \
     EXPECT(ns_uart_printf(__VA_ARGS__) == (int)strlen(expected) && consume_output(expected)))

static void print_text(void *text) {
    ns_uart_printf("<%s%d>", (char *)text, 12);
}

static void test_formats(void) {
    EXPECT_SAME_AS_SNPRINTF("plain, 100%%");
    EXPECT_SAME_AS_SNPRINTF("%d %+i %u %x %#X %o %c", -5, 6, 7U, 255U, 255U, 8U, 'q');
    EXPECT_SAME_AS_SNPRINTF("[%5d][%-5d][%05d][%.3d][%60d]", 1, 2, -3, 4, 5);
    EXPECT_SAME_AS_SNPRINTF("[%s][%8s][%-8s][%.2s]%s", "one", "two", "three", "four", "");
    EXPECT_SAME_AS_SNPRINTF("%ld %lu %hd", -2000000000L, 4000000000UL, (short)-2);
#ifndef __AVR__ // which its C library's printf lacks
    EXPECT_SAME_AS_SNPRINTF("%*d|%-*d|%.*s|%*d|", 4, 1, 4, 2, 2, "abc", -3, 7);
    EXPECT_SAME_AS_SNPRINTF("%lld %zu %p", -(1LL << 40), sizeof wire, (void *)wire);
    EXPECT_SAME_AS_SNPRINTF("%.2f %10.3e %g", 3.14159, 12345.678, 0.5);
    EXPECT(ns_uart_printf("%050d", 1) == -1 && ns_uart_printf("%Lf", 1.0L) == -1);
#endif
}

static void run_test(void *unused) {
    (void)unused;
    test_formats();
    EXPECT(tick_count > 150);

    NS_SPAWN(print_text, "first", 0);
    ns_join(NS_SPAWN(print_text, "second", 0), NS_FOREVER);
    EXPECT(consume_output("<first12><second12>"));

    size_t sent = ns_uart_write("0123456789", 10, ns_after(4));
    ns_sleep(20);
    EXPECT(sent >= 3 && sent <= 5 && wire_size == sent);
    wire_size = 0;

    ns_job *job = NS_SPAWN(print_text, "cut short by cancellation", 0);
    ns_sleep(5);
    ns_job_cancel(job);
    ns_sleep(40);
    EXPECT(wire_size < 8 && ns_uart_try_write("ab", 2) == 1);
    EXPECT(ns_uart_read(ns_after(3)) == -1 && ns_uart_try_read() == -1);
    is_done = true;
}

int main(void) {
    ns_fake_clock_start(1);
    NS_SPAWN(simulate_hardware, NULL, 0);
    NS_SPAWN(run_test, NULL, 0);
    ns_run();
    puts("ok");
    return 0;
}
