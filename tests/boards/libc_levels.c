// An urgent job neither changes the errno of the job that it pre-empts, nor runs inside malloc.
#include "../sched/expect.h"

#include <errno.h>
#include <nostack/level.h>

static NS_SEMAPHORE(request, 0, 1);
static volatile int response_count;
static volatile bool is_testing_malloc;
static void *volatile block;

#ifdef OWN_BOARD
uint32_t SystemCoreClock = 25000000;
#endif

static void respond(void *unused) {
    (void)unused;
    for (;;) {
        ns_semaphore_take(&request, NS_FOREVER);
        errno = ERANGE;
        response_count++;
    }
}

// The tick must go on, even while the allocator holds its lock.
static void request_and_spin(void) {
    ns_semaphore_give(&request);
    for (ns_time start = ns_now(); ns_now() - start < 2;)
        continue;
}

#ifndef __AVR__
// The allocator calls this with its lock held: picolibc as sbrk, and newlib as _sbrk.
void *sbrk(ptrdiff_t bytes) {
    static _Alignas(4096) char heap[8192];
    static size_t used;
    if (is_testing_malloc) {
        is_testing_malloc = false;
        request_and_spin();
        EXPECT(response_count == 1);
    }
    EXPECT((used += bytes) <= sizeof heap);
    return heap + used - bytes;
}

void *_sbrk(ptrdiff_t bytes) {
    return sbrk(bytes);
}
#endif

static void run_background(void *responder) {
    errno = EDOM;
    request_and_spin();
    EXPECT(response_count == 1 && *(volatile int *)&errno == EDOM);
#ifndef __AVR__
    is_testing_malloc = true;
    block = malloc(100);
    ns_sleep(1);
    EXPECT(block && !is_testing_malloc && response_count == 2);
#endif
    ns_job_cancel(responder);
}

int main(void) {
    NS_SPAWN(run_background, NS_SPAWN_ON(ns_urgent(), respond, NULL, 0), 0);
    ns_run();
    puts("ok");
    return fflush(stdout);
}
