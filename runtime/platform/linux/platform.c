// The lock, the clock and faults on Linux.
#include "internal.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static thread_local bool is_held;

ns_critical ns_critical_enter(void) {
    if (is_held)
        return true;
    pthread_mutex_lock(&lock);
    is_held = true;
    return false;
}

void ns_critical_exit(ns_critical saved_state) {
    if (saved_state)
        return;
    is_held = false;
    pthread_mutex_unlock(&lock);
}

ns_time ns_clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (ns_time)now.tv_sec * NS_TICKS_PER_SECOND + (ns_time)now.tv_nsec;
}

// The loop reads the clock after every resume, and passes the deadline to epoll.
void ns_clock_set_alarm(ns_time) {
}

void ns_platform_report_misuse(const char *message) {
    fflush(stdout);
    fprintf(stderr, "nostack: %s\n", message);
    abort();
}
