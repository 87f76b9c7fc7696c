// What the Linux platform's files share: each OS thread's scheduler, and the epoll set beside it.
#pragma once

#define _GNU_SOURCE 1
#define _FILE_OFFSET_BITS 64

#include "../../sched/scheduler.h"

#include <nostack/io.h>

typedef struct {
    ns_wait_queue readers, writers;
    uint32_t arm_count;   // tags each epoll event, so that one from an earlier file is ignored
    uint16_t close_count; // lets a woken job detect that its file has been closed
    bool was_added;       // to the epoll set; a hint, since close() removes it without notice
} ns_descriptor;

typedef struct ns_loop {
    ns_scheduler scheduler;
    ns_job *newest, *oldest;
    bool is_open;     // epoll_fd and wakeup_fd exist
    bool is_idle;     // so a thread that posts to the inbox must signal wakeup_fd
    bool needs_rearm; // fork has replaced the epoll set with an empty one
    int epoll_fd, wakeup_fd;
    ns_descriptor **pages; // by descriptor; pages never move, since waiters point into them
    size_t page_count;
    struct ns_loop *next; // in the list of open loops
} ns_loop;

// loop.c
ns_loop *ns_this_loop(void);
void ns_loop_open(ns_loop *loop);
void ns_loop_register_wakeup(const ns_loop *loop);

// descriptor.c
// Wakes the jobs that wait for an event of epoll_wait.
void ns_descriptor_dispatch(ns_loop *loop, uint64_t tag, uint32_t events);
void ns_descriptor_rearm_all(ns_loop *loop);
// False, with errno EBADF, if the loop owns `fd`: a program can only hold that as a stale number.
bool ns_descriptor_check(int fd);

// fork.c, which needs the list of open loops. The count of forks is incremented in the child.
extern unsigned ns_fork_count;
void ns_fork_add_loop(ns_loop *loop);
void ns_fork_remove_loop(const ns_loop *loop);

// deadlock.c. A thread is passive while nothing but another thread's call can make it run again.
extern _Atomic int ns_passive_thread_count;
bool ns_only_threads_can_wake(const ns_loop *loop);
bool ns_every_thread_is_passive(void);
