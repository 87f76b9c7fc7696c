// Jobs that wait for ever, each for something else. An idle worker must not hide that.
#include <nostack/io.h>

static NS_MUTEX(fork_left);
static NS_MUTEX(fork_right);
static NS_QUEUE(orders, int, 1);
static NS_SEMAPHORE(seats, 0, 1);
static NS_EVENTS(bells);

static void dine(ns_mutex *first, ns_mutex *second) {
    NS_LOCK(first);
    ns_yield();
    NS_LOCK(second);
}

static void plato(void *unused) {
    (void)unused;
    dine(&fork_left, &fork_right);
}

static void kant(void *unused) {
    (void)unused;
    dine(&fork_right, &fork_left);
}

static void do_nothing(void *unused) {
    (void)unused;
}

static void cook(void *unused) {
    int order;
    ns_run_blocking(do_nothing, unused, NS_FOREVER);
    ns_queue_receive(&orders, &order, NS_FOREVER);
}

static void guest(void *other) {
    ns_event_wait wait = {6, NS_ALL};
    ns_choice choices[] = {ns_on_take(&seats), ns_on_events(&bells, &wait), ns_on_join(other)};
    ns_select(choices, 3, NS_FOREVER);
}

int main(void) {
    NS_SPAWN(plato, NULL, 0);
    NS_SPAWN(kant, NULL, 0);
    ns_job *job = NS_SPAWN(cook, NULL, 0);
    NS_SPAWN(guest, job, 0);
    return ns_run() ? 0 : 3;
}
