// Built by gcc alone: it has the clock, and a thread that runs the tasks of guest.c.
#include <stdint.h>
#include <stdio.h>

void guest_start(void);
void guest_send(int number);
uint32_t guest_poll(int *result);

static uint32_t now = 100;
static int wake_ups;

uint32_t ns_clock_now(void) {
    return now;
}

void ns_clock_set_alarm(uint32_t time) {
    (void)time;
}

void ns_poll_is_due(void) {
    wake_ups++;
}

int main(void) {
    int total;
    guest_start();
    guest_poll(&total);
    int before = wake_ups;
    guest_send(20);
    guest_send(22);
    printf("woken %d\n", wake_ups - before);
    for (uint32_t next; (next = guest_poll(&total));)
        now = next;
    printf("total %d at %u\n", total, (unsigned)now);
    return 0;
}
