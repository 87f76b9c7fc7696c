// Two jobs that sleep for different times, on a board's own timer interrupt.
#include <nostack/sched.h>
#include <stdio.h>

static void repeat(char letter, unsigned milliseconds) {
    ns_time next = ns_now();
    for (int i = 0; i < 3; i++) {
        ns_sleep_until(next += NS_MS(milliseconds));
        putchar(letter);
    }
}

static void quick(void *unused) {
    (void)unused;
    repeat('a', 40);
}

static void slow(void *unused) {
    (void)unused;
    repeat('b', 100);
}

int main(void) {
    NS_SPAWN(quick, NULL, 0);
    NS_SPAWN(slow, NULL, 0);
    ns_run();
    putchar('\n');
    return 0;
}
