// Input and output for jobs on Linux. A call waits on epoll, so only its own job blocks.
// Each returns what the system call of its name does; at the deadline, -1 with errno ETIMEDOUT.
// Descriptors need no preparation, and may be closed with close().
#ifndef NOSTACK_IO_H
#define NOSTACK_IO_H

#ifndef __linux__
#error "<nostack/io.h> needs Linux; on a board, use <nostack/uart.h>"
#endif

#include <nostack/sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

ssize_t ns_read(int fd, void *buffer, size_t size, ns_deadline deadline);

// Writes everything. Fewer bytes come back if an error or the deadline came after some were
// written; errno then says which. A socket whose peer has gone gives EPIPE and no signal.
ssize_t ns_write(int fd, const void *buffer, size_t size, ns_deadline deadline);

// These two make fd non-blocking. The accepted socket is non-blocking and closes on exec.
int ns_accept(int fd, struct sockaddr *address, socklen_t *length, ns_deadline deadline);
int ns_connect(int fd, const struct sockaddr *address, socklen_t length, ns_deadline deadline);

// The forms that do not wait fail with EAGAIN instead; ns_try_connect with EINPROGRESS.
ssize_t ns_try_read(int fd, void *buffer, size_t size);
ssize_t ns_try_write(int fd, const void *buffer, size_t size);
int ns_try_accept(int fd, struct sockaddr *address, socklen_t *length);
int ns_try_connect(int fd, const struct sockaddr *address, socklen_t length);

// Waiting with no buffer in hand. 0 once the operation is worth trying.
int ns_wait_readable(int fd, ns_deadline deadline);
int ns_wait_writable(int fd, ns_deadline deadline);
ns_choice ns_on_readable(int fd);
ns_choice ns_on_writable(int fd);

// Closes fd, and fails with EBADF the calls of this thread's jobs that wait on it.
int ns_close(int fd);

// Calls fn(arg) on a worker thread and waits for it; errno comes back too. A call that has begun
// is always waited for, past the deadline and through cancellation, so arg may point to locals.
// It has the signal mask of the caller. False if it never began: errno is ETIMEDOUT, or says why no
// thread could be made. In the child of a fork, a pending call is false with ECANCELED.
bool ns_run_blocking(void (*fn)(void *), void *arg, ns_deadline deadline);

// For an event loop of your own: call ns_poll when this descriptor is readable, or when the
// deadline that it last returned comes. ns_poll_timeout converts it for poll().
int ns_poll_fd(void);
int ns_poll_timeout(ns_deadline deadline);

// Prints what each job of this thread waits for.
void ns_print_jobs(FILE *stream);

#ifdef __cplusplus
}
#endif

#endif
