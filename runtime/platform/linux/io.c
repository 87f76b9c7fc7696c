// Reading, writing, accepting and connecting: try without blocking, and wait on EAGAIN.
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static bool must_wait(void) {
    return errno == EAGAIN || errno == EINTR;
}

static int make_nonblocking(int fd) {
    int on = 1;
    return ns_descriptor_check(fd) ? ioctl(fd, FIONBIO, &on) : -1;
}

// `direction` is POLLIN or POLLOUT, and `flags` are those of preadv2.
static ssize_t transfer(int fd, short direction, struct iovec data, int flags) {
    return direction == POLLIN ? preadv2(fd, &data, 1, -1, flags)
                               : pwritev2(fd, &data, 1, -1, flags);
}

// Other processes may share the mode of `fd`, so it changes only for a call that can make progress.
static ssize_t transfer_in_nonblocking_mode(int fd, short direction, struct iovec data) {
    if (poll(&(struct pollfd){fd, direction, 0}, 1, 0) <= 0) {
        errno = EAGAIN;
        return -1;
    }
    ns_critical saved_state = ns_critical_enter();
    int mode = fcntl(fd, F_GETFL);
    bool is_blocking = !(mode & O_NONBLOCK);
    if (is_blocking)
        fcntl(fd, F_SETFL, mode | O_NONBLOCK);
    ssize_t count = transfer(fd, direction, data, 0);
    if (is_blocking)
        fcntl(fd, F_SETFL, mode);
    ns_critical_exit(saved_state);
    return count;
}

// For a descriptor that is not a socket. epoll cannot wait for a disk, and a terminal does not
// support RWF_NOWAIT.
static ssize_t try_transfer(int fd, short direction, struct iovec data) {
    struct stat status;
    if (!ns_descriptor_check(fd) || fstat(fd, &status))
        return -1;
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode))
        return transfer(fd, direction, data, 0);
    ssize_t count = transfer(fd, direction, data, RWF_NOWAIT);
    return count < 0 && errno == EOPNOTSUPP ? transfer_in_nonblocking_mode(fd, direction, data)
                                            : count;
}

ssize_t ns_try_read(int fd, void *buffer, size_t size) {
    // Unlike read, recv would wait for data, and then drop a datagram.
    if (!size)
        return ns_descriptor_check(fd) ? read(fd, buffer, 0) : -1;
    ssize_t count = recv(fd, buffer, size, MSG_DONTWAIT);
    if (count >= 0 || errno != ENOTSOCK)
        return count;
    return try_transfer(fd, POLLIN, (struct iovec){buffer, size});
}

ssize_t ns_try_write(int fd, const void *buffer, size_t size) {
    ssize_t count = send(fd, buffer, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0 || errno != ENOTSOCK)
        return count;
    return try_transfer(fd, POLLOUT, (struct iovec){(void *)buffer, size});
}

int ns_try_accept(int fd, struct sockaddr *address, socklen_t *length) {
    return make_nonblocking(fd) ? -1 : accept4(fd, address, length, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

int ns_try_connect(int fd, const struct sockaddr *address, socklen_t length) {
    return make_nonblocking(fd) ? -1 : connect(fd, address, length);
}

ssize_t ns_read(int fd, void *buffer, size_t size, ns_deadline deadline) {
    for (;;) {
        ssize_t count = ns_try_read(fd, buffer, size);
        if (count >= 0 || !must_wait() || ns_wait_readable(fd, deadline))
            return count;
    }
}

ssize_t ns_write(int fd, const void *buffer, size_t size, ns_deadline deadline) {
    // A partial write also waits, so that a fast reader cannot keep this job past `deadline`.
    for (size_t written = 0;;) {
        ssize_t count = ns_try_write(fd, (const char *)buffer + written, size - written);
        if (count >= 0 && (written += (size_t)count) == size)
            return (ssize_t)written;
        if ((count < 0 && !must_wait()) || ns_wait_writable(fd, deadline))
            return written ? (ssize_t)written : -1;
    }
}

int ns_accept(int fd, struct sockaddr *address, socklen_t *length, ns_deadline deadline) {
    for (;;) {
        int accepted = ns_try_accept(fd, address, length);
        if (accepted >= 0 || (!must_wait() && errno != ECONNABORTED) ||
            ns_wait_readable(fd, deadline))
            return accepted;
    }
}

static int get_connection_result(int fd) {
    int error;
    socklen_t length = sizeof error;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &length))
        return -1;
    if (!error)
        return 0;
    errno = error;
    return -1;
}

int ns_connect(int fd, const struct sockaddr *address, socklen_t length, ns_deadline deadline) {
    // A local socket whose listener is full gives EAGAIN, and no event when it has capacity again.
    while (ns_try_connect(fd, address, length)) {
        if (errno == EINPROGRESS || errno == EALREADY)
            return ns_wait_writable(fd, deadline) ? -1 : get_connection_result(fd);
        if (errno != EAGAIN)
            return -1;
        if (ns_poll_timeout(deadline) == 0) {
            errno = ETIMEDOUT;
            return -1;
        }
        ns_sleep(NS_MS(1));
    }
    return 0;
}
