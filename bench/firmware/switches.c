// Prints the instructions that a yield and a queue hand-over take, the tasks' own loops included.
#include "counter.h"

#include <nostack/sched.h>
#include <stdio.h>

enum {
    ROUNDS = 10000
};

static NS_QUEUE(there, int, 8);
static NS_QUEUE(back, int, 8);
static long total;

// No tick is counted.
void ns_clock_start(void) {
}

static void yielder(void *unused) {
    (void)unused;
    for (int round = 0; round < ROUNDS; round++)
        ns_yield();
}

// Each item finds its receiver waiting: one send, one switch and one receive that blocks.
static void server(void *unused) {
    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        int item;
        ns_queue_receive(&there, &item, NS_FOREVER);
        ns_queue_send(&back, &item, NS_FOREVER);
    }
}

static void client(void *unused) {
    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        int item = round;
        ns_queue_send(&there, &item, NS_FOREVER);
        ns_queue_receive(&back, &item, NS_FOREVER);
        total += item;
    }
}

static void measure(void) {
    counter_start();
    ns_run();
    printf("%.1f\n", (double)counter_read() / (2 * ROUNDS));
}

int main(void) {
    NS_SPAWN(yielder, NULL, 0);
    NS_SPAWN(yielder, NULL, 0);
    measure();
    NS_SPAWN(server, NULL, 0);
    NS_SPAWN(client, NULL, 0);
    measure();
    return total != (long)ROUNDS * (ROUNDS - 1) / 2;
}
