// Typed generators: values from any depth, early exits, nesting, and waits on the scheduler.
#include "expect.h"

#include <nostack/generator.h>
#include <nostack/sched.h>

typedef struct {
    int number;
    double half;
} pair;

NS_GENERATOR_TYPE(ints, int);
NS_GENERATOR_TYPE(pairs, pair);

static int cleanup_count;

static void count_cleanup(const int *unused) {
    (void)unused;
    cleanup_count++;
}

static void yield_twice(ints *out, int value) {
    ints_yield(out, value);
    ints_yield(out, -value);
}

static void count_to(ints *out, int limit) {
    int guard __attribute__((cleanup(count_cleanup), unused)) = 0;
    for (int value = 1; value <= limit; value++)
        yield_twice(out, value);
}
NS_GENERATOR(counted, ints, count_to, int);

static void halve_positives(pairs *out, int limit) {
    NS_OPEN(source, counted, limit);
    for (int value; ints_next(source, &value);)
        if (value > 0)
            pairs_yield(out, (pair){value, value / 2.0});
}
NS_GENERATOR(halved, pairs, halve_positives, int);

static void test_read_to_end(void) {
    NS_OPEN(values, counted, 3);
    static const int expected[] = {1, -1, 2, -2, 3, -3};
    int value = 0;
    for (int index = 0; index < 6; index++)
        EXPECT(ints_next(values, &value) && value == expected[index]);
    EXPECT(!ints_next(values, &value) && !ints_next(values, &value) && value == -3);
    EXPECT(!ints_failed(values));
}

static void test_early_exit(void) {
    NS_OPEN(values, halved, 100);
    pair value;
    for (int number = 1; number <= 5; number++)
        EXPECT(pairs_next(values, &value) && value.number == number && value.half * 2 == number);
}

static void test_no_read(void) {
    NS_OPEN(values, counted, 3);
}

static void sleep_in_cleanup(const int *unused) {
    ns_sleep(7);
    count_cleanup(unused);
}

static void yield_ticks(ints *out, int period) {
    int guard __attribute__((cleanup(sleep_in_cleanup), unused)) = 0;
    for (;;) {
        ns_sleep(period);
        ints_yield(out, (int)ns_now());
    }
}
NS_GENERATOR(ticks, ints, yield_ticks, int);

static int ticks_seen;

static void read_ticks(void *unused) {
    (void)unused;
    NS_OPEN_AWAITED(times, ticks, 10);
    for (int time; ints_await(times, &time);)
        EXPECT(time == 100 + 10 * ++ticks_seen);
}

static void cancel_reader(void *reader) {
    ns_sleep(35);
    ns_job_cancel(reader);
    EXPECT(ns_join(reader, NS_FOREVER) && ns_now() == 142);
}

int main(void) {
    test_read_to_end();
    EXPECT(cleanup_count == 1);
    test_early_exit();
    EXPECT(cleanup_count == 2);
    test_no_read();
    EXPECT(cleanup_count == 2);

    ns_fake_clock_start(100);
    ns_job *reader = NS_SPAWN(read_ticks, NULL, 0);
    NS_SPAWN(cancel_reader, reader, 0);
    EXPECT(ns_run() && ticks_seen == 3 && cleanup_count == 3);
    puts("ok");
    return 0;
}
