// Tasks for one thread of another RTOS, built as one object. guest_host.c stands for the RTOS.
#include <nostack/sched.h>

static NS_QUEUE(requests, int, 2);
static int total;

static void add(void *unused) {
    (void)unused;
    for (int number; ns_queue_receive(&requests, &number, ns_after(50));) {
        ns_sleep(5);
        total += number;
    }
}

void guest_start(void) {
    NS_SPAWN(add, NULL, 0);
}

void guest_send(int number) {
    ns_queue_try_send(&requests, &number);
}

// Gives the time to be called again, or 0.
uint32_t guest_poll(int *result) {
    ns_deadline deadline = ns_poll();
    *result = total;
    return deadline.time;
}
