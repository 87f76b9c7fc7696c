// Keeps the scheduler working in the child of fork, which has only the thread that forked, and
// would otherwise share that thread's epoll set with the parent.
#include "internal.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

unsigned ns_fork_count;
static ns_loop *open_loops;
static ns_critical state_before_fork;

static void lock_for_fork(void) {
    state_before_fork = ns_critical_enter();
}

static void unlock_after_fork(void) {
    ns_critical_exit(state_before_fork);
}

static void move_descriptor(int from, int to) {
    if (from != to) {
        dup3(from, to, O_CLOEXEC);
        close(from);
    }
}

// The numbers stay, because the program may hold ns_poll_fd(). Rearming is left to the next poll,
// which a child that calls exec never reaches.
static void reopen_loop(ns_loop *loop) {
    close(loop->epoll_fd);
    move_descriptor(epoll_create1(EPOLL_CLOEXEC), loop->epoll_fd);
    close(loop->wakeup_fd);
    move_descriptor(eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK), loop->wakeup_fd);
    ns_loop_register_wakeup(loop);
    loop->needs_rearm = true;
    for (ns_job *job = loop->oldest; job; job = job->newer)
        if (job->waiter.state == NS_CALLING)
            ns_wake(&job->waiter, NS_READY);
}

// The jobs of a thread that no longer exists must not be granted items or mutexes.
static void abandon_loop(ns_loop *loop) {
    loop->is_idle = false;
    for (ns_job *job = loop->oldest; job; job = job->newer)
        if (ns_is_waiting(job))
            ns_wake(&job->waiter, NS_READY);
    close(loop->epoll_fd);
    close(loop->wakeup_fd);
}

static void reset_in_child(void) {
    ns_loop *own = ns_this_loop();
    for (ns_loop *loop = open_loops; loop; loop = loop->next)
        (loop == own ? reopen_loop : abandon_loop)(loop);
    open_loops = own->is_open ? own : nullptr;
    own->next = nullptr;
    ns_passive_thread_count = 0;
    ns_fork_count++;
    unlock_after_fork();
}

static void register_handlers(void) {
    NS_REQUIRE(!pthread_atfork(lock_for_fork, unlock_after_fork, reset_in_child),
               "no memory for the scheduler's fork handlers");
}

void ns_fork_add_loop(ns_loop *loop) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
    ns_critical saved_state = ns_critical_enter();
    loop->next = open_loops;
    open_loops = loop;
    ns_critical_exit(saved_state);
}

void ns_fork_remove_loop(const ns_loop *loop) {
    ns_critical saved_state = ns_critical_enter();
    ns_loop **slot = &open_loops;
    while (*slot != loop)
        slot = &(*slot)->next;
    *slot = loop->next;
    ns_critical_exit(saved_state);
}
