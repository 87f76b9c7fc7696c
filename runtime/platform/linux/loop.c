// Each OS thread's scheduler: it alternates between running jobs and waiting on epoll.
#include "internal.h"

#include "../../core/core.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

constexpr unsigned RESUMES_PER_POLL = 256; // so that jobs which only yield do not starve I/O
constexpr int EVENTS_PER_POLL = 128;
constexpr int DEADLOCK_CHECK_INTERVAL_MS = 200;
constexpr int MIN_IDLE_MS_FOR_TRIM = DEADLOCK_CHECK_INTERVAL_MS;
constexpr uint64_t WAKEUP_TAG = UINT64_MAX;

#pragma weak ns_pool_trim // a program that has no pools does not link their allocator

static thread_local ns_loop this_loop;
static pthread_key_t cleanup_key;
static pthread_once_t cleanup_once = PTHREAD_ONCE_INIT;

ns_loop *ns_this_loop(void) {
    return &this_loop;
}

ns_scheduler *ns_this_scheduler(void) {
    return &this_loop.scheduler;
}

static void close_loop(void *data) {
    ns_loop *loop = data;
    ns_fork_remove_loop(loop);
    close(loop->epoll_fd);
    close(loop->wakeup_fd);
    for (size_t page = 0; page < loop->page_count; page++)
        free(loop->pages[page]);
    free((void *)loop->pages);
    *loop = (ns_loop){};
}

static void create_cleanup_key(void) {
    NS_REQUIRE(!pthread_key_create(&cleanup_key, close_loop),
               "no thread key is left for the scheduler");
}

void ns_loop_register_wakeup(const ns_loop *loop) {
    struct epoll_event event = {.events = EPOLLIN, .data.u64 = WAKEUP_TAG};
    NS_REQUIRE(!epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, loop->wakeup_fd, &event),
               "the scheduler cannot open its two file descriptors");
}

void ns_loop_open(ns_loop *loop) {
    if (loop->needs_rearm) {
        loop->needs_rearm = false;
        ns_descriptor_rearm_all(loop);
    }
    if (loop->is_open)
        return;
    loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    loop->wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    ns_loop_register_wakeup(loop);
    ns_fork_add_loop(loop);
    pthread_once(&cleanup_once, create_cleanup_key);
    pthread_setspecific(cleanup_key, loop);
    loop->is_open = true;
}

NS_INLINE ns_scheduler *ns_get_job_scheduler(const ns_job *job) {
    return job->scheduler;
}

// A thread reads its rings without the lock, so others leave jobs in its inbox.
void ns_platform_post(ns_job *job) {
    ns_scheduler *scheduler = job->scheduler;
    ns_loop *loop = NS_CONTAINER_OF(scheduler, ns_loop, scheduler);
    if (loop == &this_loop) {
        ns_platform_drain_inbox(scheduler);
        ns_ready_add(scheduler, job);
    } else {
        job->waiter.link.next = (ns_link *)scheduler->inbox;
        scheduler->inbox = job;
        NS_STORE(scheduler->changed, true);
    }
    if (loop->is_idle) {
        loop->is_idle = false;
        eventfd_write(loop->wakeup_fd, 1);
    }
}

// In the order in which they were woken.
void ns_platform_drain_inbox(ns_scheduler *scheduler) {
    ns_job *oldest = nullptr;
    for (ns_job *job; (job = scheduler->inbox); oldest = job) {
        scheduler->inbox = ns_next_job(job);
        job->waiter.link.next = (ns_link *)oldest;
    }
    for (ns_job *job; (job = oldest); ns_ready_add(scheduler, job))
        oldest = ns_next_job(job);
}

void ns_platform_add_job(ns_job *job, ns_scheduler *scheduler) {
    ns_loop *loop = NS_CONTAINER_OF(scheduler, ns_loop, scheduler);
    job->scheduler = scheduler;
    job->older = loop->newest;
    *(job->older ? &job->older->newer : &loop->oldest) = job;
    loop->newest = job;
}

void ns_platform_remove_job(ns_job *job, ns_critical saved_state) {
    void (*on_end)(ns_job *) = job->on_end;
    *(job->older ? &job->older->newer : &this_loop.oldest) = job->newer;
    *(job->newer ? &job->newer->older : &this_loop.newest) = job->older;
    ns_critical_exit(saved_state);
    if (on_end)
        on_end(job);
}

void ns_job_on_end(ns_job *job, void (*handler)(ns_job *)) {
    job->on_end = handler;
}

void ns_job_set_name(ns_job *job, const char *name) {
    job->joiners.name = name;
}

// False if there is a job to run after all.
static bool set_idle(ns_loop *loop, bool is_idle) {
    ns_critical saved_state = ns_critical_enter();
    is_idle = loop->is_idle = is_idle && !loop->scheduler.inbox;
    ns_critical_exit(saved_state);
    return is_idle;
}

static bool has_jobs(const ns_loop *loop) {
    ns_critical saved_state = ns_critical_enter();
    bool result = loop->newest;
    ns_critical_exit(saved_state);
    return result;
}

// False if `timeout` expired. Not inlined, so that the events stay out of ns_run's frame.
__attribute__((noinline)) static bool poll_events(ns_loop *loop, int timeout) {
    ns_loop_open(loop);
    struct epoll_event events[EVENTS_PER_POLL];
    int count = epoll_wait(loop->epoll_fd, events, EVENTS_PER_POLL, timeout);
    NS_REQUIRE(count >= 0 || errno == EINTR, "the scheduler's epoll descriptor has been closed");
    if (count)
        set_idle(loop, false);
    else if (timeout >= MIN_IDLE_MS_FOR_TRIM && ns_pool_trim)
        ns_pool_trim();
    for (int index = 0; index < count; index++) {
        eventfd_t wakeup_count;
        if (events[index].data.u64 == WAKEUP_TAG)
            eventfd_read(loop->wakeup_fd, &wakeup_count);
        else
            ns_descriptor_dispatch(loop, events[index].data.u64, events[index].events);
    }
    return count;
}

int ns_poll_timeout(ns_deadline deadline) {
    if (ns_is_forever(deadline))
        return -1;
    ns_time now = ns_now();
    if (!ns_time_before(now, deadline.time))
        return 0;
    ns_time milliseconds = (deadline.time - now + NS_MS(1) - 1) / NS_MS(1);
    return milliseconds < INT_MAX ? (int)milliseconds : INT_MAX;
}

int ns_poll_fd(void) {
    ns_loop_open(&this_loop);
    return this_loop.epoll_fd;
}

static ns_deadline run_ready(ns_loop *loop) {
    NS_REQUIRE(!ns_running_job, "ns_run or ns_poll was called from a job");
    return ns_dispatch(&loop->scheduler, RESUMES_PER_POLL);
}

ns_deadline ns_poll(void) {
    ns_loop *loop = &this_loop;
    set_idle(loop, false);
    poll_events(loop, 0);
    ns_deadline deadline = run_ready(loop);
    return set_idle(loop, true) ? deadline : ns_at(ns_now() - 1);
}

// False if nothing can ever happen again.
static bool wait_with_no_deadline(ns_loop *loop) {
    if (poll_events(loop, DEADLOCK_CHECK_INTERVAL_MS))
        return true;
    if (!ns_only_threads_can_wake(loop))
        return poll_events(loop, -1);
    bool is_woken = false;
    ns_passive_thread_count++;
    // Twice, because a thread that has just been woken still counts as passive.
    for (int passive_sample_count = 0; !is_woken && passive_sample_count < 2;) {
        passive_sample_count = ns_every_thread_is_passive() ? passive_sample_count + 1 : 0;
        is_woken = poll_events(loop, DEADLOCK_CHECK_INTERVAL_MS);
    }
    ns_passive_thread_count--;
    return is_woken;
}

static bool wait_until(ns_loop *loop, ns_deadline deadline) {
    int timeout = ns_poll_timeout(deadline);
    if (loop->pages && (timeout == 0 || ns_clock_is_fake()) && poll_events(loop, 0))
        return true;
    if (timeout == 0 || !set_idle(loop, true))
        return true;
    bool can_continue = true;
    if (timeout < 0)
        can_continue = wait_with_no_deadline(loop);
    else if (!ns_fake_clock_jump(deadline))
        poll_events(loop, timeout);
    set_idle(loop, false);
    return can_continue;
}

bool ns_run(void) {
    ns_loop *loop = &this_loop;
    ns_loop_open(loop);
    for (;;) {
        ns_deadline deadline = run_ready(loop);
        if (!has_jobs(loop))
            return true;
        if (!wait_until(loop, deadline))
            break;
    }
    fflush(stdout);
    fputs("nostack: deadlock: every job waits for ever\n", stderr);
    ns_print_jobs(stderr);
    return false;
}
