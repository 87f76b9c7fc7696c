// An interrupt storm whose period is swept, so that it lands everywhere. The handler, the urgent
// level and the main level all run the same functions, and pass counted things to each other.
#include "../sched/expect.h"
#include "storm_timer.h"

#include <nostack/level.h>

enum {
    MIN_PERIOD = 40,
    MAX_PERIOD = 1500,
#ifdef __AVR__
    PERIOD_SCALE = 9, // its instructions do less
#else
    PERIOD_SCALE = 3,
#endif
};

static NS_QUEUE(to_urgent, unsigned, 2);
static NS_QUEUE(to_main, unsigned, 1);
static NS_SEMAPHORE(timer_fired, 0, 1);
static NS_MUTEX(mutex);
static volatile unsigned period = MIN_PERIOD, sent, by_mutex, by_critical;
static volatile bool is_storm;
static unsigned received, increments[2];

void ns_clock_start(void) {
}

__attribute__((noinline)) static void fill(volatile uint8_t *bytes, uint8_t seed) {
    for (int index = 0; index < 6; index++)
        bytes[index] = seed + index;
}

static void (*volatile filler)(volatile uint8_t *, uint8_t) = fill;

// Keeps an array and a 64-bit value across calls: direct, indirect, and to the compiler's division.
__attribute__((noinline)) static void exercise(uint8_t seed) {
    volatile uint8_t first[6], second[6];
    volatile uint64_t divisor = 0x100000001 + seed;
    uint64_t product = divisor * seed;
    fill(first, seed);
    filler(second, ~seed);
    EXPECT(product / divisor == seed);
    for (int index = 0; index < 6; index++)
        EXPECT(first[index] == (uint8_t)(seed + index) &&
               second[index] == (uint8_t)(~seed + index));
}

TIMER_HANDLER {
    timer_stop();
    if (!is_storm) {
        ns_semaphore_give(&timer_fired);
        return;
    }
    unsigned number = sent;
    exercise((uint8_t)(period + 100));
    sent += ns_queue_try_send(&to_urgent, &number);
    ns_tick();
    if (++period < PERIOD_SCALE * MAX_PERIOD)
        timer_start(period);
    else
        is_storm = false;
}

static void increment(int level) {
    ns_critical outer = ns_critical_enter();
    by_critical++;
    ns_critical_exit(outer);
    NS_LOCK(&mutex);
    unsigned before = by_mutex;
    exercise((uint8_t)before);
    by_mutex = before + 1;
    increments[level]++;
}

static void relay(void *unused) {
    (void)unused;
    for (unsigned number;;) {
        ns_queue_receive(&to_urgent, &number, NS_FOREVER);
        if (number % 4 == 0)
            increment(1);
        ns_queue_send(&to_main, &number, NS_FOREVER);
    }
}

// Deadlines a tick away make timeouts race with sends.
static void receive(void *unused) {
    (void)unused;
    for (unsigned number;;)
        if (ns_queue_receive(&to_main, &number, ns_after(1)))
            EXPECT(number == received++);
}

static void contend_for_mutex(void *unused) {
    (void)unused;
    while (is_storm) {
        increment(0);
        ns_yield();
    }
}

// One interrupt only, at every distance from the wait: a lost wake-up would sleep for ever.
static void race_to_sleep(void *unused) {
    (void)unused;
    for (unsigned delay = 10; delay < 400; delay++) {
        ns_critical outer = ns_critical_enter();
        timer_start(delay);
        ns_critical_exit(outer);
        EXPECT(ns_semaphore_take(&timer_fired, NS_FOREVER));
    }
}

static void run_test(void *unused) {
    ns_join(NS_SPAWN(race_to_sleep, unused, 0), NS_FOREVER);
    ns_join(NS_SPAWN_ON(ns_urgent(), race_to_sleep, unused, 0), NS_FOREVER);

    ns_job *relayer = NS_SPAWN_ON(ns_urgent(), relay, unused, 0);
    ns_job *receiver = NS_SPAWN(receive, unused, 0);
    is_storm = true;
    timer_start(period);
    ns_job *other = NS_SPAWN(contend_for_mutex, unused, 0);
    contend_for_mutex(unused);
    ns_join(other, NS_FOREVER);
    while (received != sent)
        ns_yield();
    ns_job_cancel(relayer);
    ns_job_cancel(receiver);
}

int main(void) {
    NS_SPAWN(run_test, NULL, 0);
    ns_run();
    EXPECT(sent > 200 && increments[0] > 100 && increments[1] == (sent + 3) / 4);
    EXPECT(by_mutex == increments[0] + increments[1] && by_critical == by_mutex);
    puts("ok");
    return 0;
}
