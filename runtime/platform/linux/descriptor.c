// Waiting for a descriptor. Each wait arms epoll for one event and assumes nothing about earlier
// waits, because close() may have freed the number and the kernel may have reused it.
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

constexpr size_t DESCRIPTORS_PER_PAGE = 256;

bool ns_descriptor_check(int fd) {
    const ns_loop *loop = ns_this_loop();
    if (fd >= 0 && !(loop->is_open && (fd == loop->epoll_fd || fd == loop->wakeup_fd)))
        return true;
    errno = EBADF;
    return false;
}

static ns_descriptor *find_descriptor(const ns_loop *loop, int fd) {
    size_t page = (size_t)fd / DESCRIPTORS_PER_PAGE;
    if (page >= loop->page_count || !loop->pages[page])
        return nullptr;
    return &loop->pages[page][(size_t)fd % DESCRIPTORS_PER_PAGE];
}

static bool add_page(ns_loop *loop, size_t page) {
    if (page >= loop->page_count) {
        size_t count = 2 * page + 1;
        ns_descriptor **pages =
            (ns_descriptor **)realloc((void *)loop->pages, count * sizeof *pages);
        if (!pages)
            return false;
        memset((void *)(pages + loop->page_count), 0, (count - loop->page_count) * sizeof *pages);
        loop->pages = pages;
        loop->page_count = count;
    }
    return (loop->pages[page] = calloc(DESCRIPTORS_PER_PAGE, sizeof(ns_descriptor)));
}

// Sets errno if it returns nullptr. Only an open descriptor makes the table grow.
static ns_descriptor *ensure_descriptor(ns_loop *loop, int fd) {
    ns_loop_open(loop);
    if (!ns_descriptor_check(fd))
        return nullptr;
    if (!find_descriptor(loop, fd) && fcntl(fd, F_GETFD) >= 0)
        add_page(loop, (size_t)fd / DESCRIPTORS_PER_PAGE);
    return find_descriptor(loop, fd);
}

static ns_wait_queue *get_wait_queue(ns_descriptor *descriptor, unsigned state) {
    return state == NS_READING ? &descriptor->readers : &descriptor->writers;
}

static void wake_all(ns_wait_queue *wait_queue) {
    while (wait_queue->first)
        ns_wake(ns_first_waiter(wait_queue), NS_GRANTED);
}

// Returns the events that jobs still wait for. Another thread may cancel a waiter, so even a
// thread's own wait queues are read under the lock.
static uint32_t wake_waiters(ns_descriptor *descriptor, uint32_t events) {
    ns_critical saved_state = ns_critical_enter();
    if (events & (EPOLLIN | EPOLLERR | EPOLLHUP))
        wake_all(&descriptor->readers);
    if (events & (EPOLLOUT | EPOLLERR | EPOLLHUP))
        wake_all(&descriptor->writers);
    uint32_t remaining_events =
        (descriptor->readers.first ? EPOLLIN : 0) | (descriptor->writers.first ? EPOLLOUT : 0);
    ns_critical_exit(saved_state);
    return remaining_events;
}

static void mark_closed(ns_descriptor *descriptor) {
    descriptor->was_added = false;
    descriptor->close_count++;
    wake_waiters(descriptor, EPOLLHUP);
}

static bool arm_descriptor(const ns_loop *loop, ns_descriptor *descriptor, int fd,
                           uint32_t events) {
    struct epoll_event event = {.events = events | EPOLLONESHOT,
                                .data.u64 = (uint64_t)++descriptor->arm_count << 32 | (uint32_t)fd};
    if (descriptor->was_added) {
        if (!epoll_ctl(loop->epoll_fd, EPOLL_CTL_MOD, fd, &event))
            return true;
        mark_closed(descriptor);
    }
    // The entry exists if dup2 has brought back a file that had this number before.
    return descriptor->was_added =
               !epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, fd, &event) ||
               (errno == EEXIST && !epoll_ctl(loop->epoll_fd, EPOLL_CTL_MOD, fd, &event));
}

static void wake_and_rearm(const ns_loop *loop, ns_descriptor *descriptor, int fd,
                           uint32_t events) {
    uint32_t remaining_events = wake_waiters(descriptor, events);
    if (remaining_events && !arm_descriptor(loop, descriptor, fd, remaining_events))
        wake_waiters(descriptor, EPOLLERR);
}

void ns_descriptor_dispatch(ns_loop *loop, uint64_t tag, uint32_t events) {
    int fd = (int)(uint32_t)tag;
    ns_descriptor *descriptor = find_descriptor(loop, fd);
    if (descriptor->arm_count == tag >> 32)
        wake_and_rearm(loop, descriptor, fd, events);
}

void ns_descriptor_rearm_all(ns_loop *loop) {
    for (int fd = 0; (size_t)fd < loop->page_count * DESCRIPTORS_PER_PAGE; fd++) {
        ns_descriptor *descriptor = find_descriptor(loop, fd);
        if (descriptor && descriptor->was_added) {
            descriptor->was_added = false;
            wake_and_rearm(loop, descriptor, fd, 0);
        }
    }
}

static ns_descriptor *prepare_wait(int fd, unsigned state) {
    ns_loop *loop = ns_this_loop();
    ns_descriptor *descriptor = ensure_descriptor(loop, fd);
    if (!descriptor)
        return nullptr;
    uint32_t events = wake_waiters(descriptor, 0) | (state == NS_READING ? EPOLLIN : EPOLLOUT);
    return arm_descriptor(loop, descriptor, fd, events) ? descriptor : nullptr;
}

static int wait_for_descriptor(int fd, unsigned state, ns_deadline deadline) {
    ns_descriptor *descriptor = prepare_wait(fd, state);
    if (!descriptor)
        return errno == EPERM ? 0 : -1; // epoll rejects regular files, which are always ready
    uint16_t close_count = descriptor->close_count;
    bool is_ready = ns_wait(get_wait_queue(descriptor, state), (void *)(intptr_t)fd, state,
                            deadline, ns_critical_enter());
    if (is_ready && close_count == descriptor->close_count)
        return 0;
    errno = is_ready ? EBADF : ETIMEDOUT;
    return -1;
}

int ns_wait_readable(int fd, ns_deadline deadline) {
    return wait_for_descriptor(fd, NS_READING, deadline);
}

int ns_wait_writable(int fd, ns_deadline deadline) {
    return wait_for_descriptor(fd, NS_WRITING, deadline);
}

static ns_choice make_io_choice(int fd, unsigned state) {
    ns_descriptor *descriptor = ensure_descriptor(ns_this_loop(), fd);
    return ns_choice_make(descriptor ? get_wait_queue(descriptor, state) : nullptr,
                          (void *)(intptr_t)fd, state);
}

ns_choice ns_on_readable(int fd) {
    return make_io_choice(fd, NS_READING);
}

ns_choice ns_on_writable(int fd) {
    return make_io_choice(fd, NS_WRITING);
}

// A descriptor that cannot be waited for counts as ready: using it then gives the error. Both
// directions are armed, since a later choice of the same selection may be for the other one.
bool ns_platform_attempt_io(ns_waiter *waiter) {
    int fd = (int)(intptr_t)waiter->data;
    struct pollfd request = {fd, waiter->state == NS_READING ? POLLIN : POLLOUT, 0};
    if (!waiter->wait_queue || poll(&request, 1, 0) > 0)
        return true;
    ns_loop *loop = ns_this_loop();
    ns_descriptor *descriptor = ensure_descriptor(loop, fd);
    return !descriptor || !arm_descriptor(loop, descriptor, fd, EPOLLIN | EPOLLOUT);
}

int ns_close(int fd) {
    if (!ns_descriptor_check(fd))
        return -1;
    const ns_loop *loop = ns_this_loop();
    ns_descriptor *descriptor = find_descriptor(loop, fd);
    if (descriptor) {
        // close() leaves the entry for as long as a duplicate keeps the file open.
        if (descriptor->was_added)
            epoll_ctl(loop->epoll_fd, EPOLL_CTL_DEL, fd, nullptr);
        mark_closed(descriptor);
    }
    return close(fd);
}
