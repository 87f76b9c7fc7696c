// Distinguishes a deadlock from a long wait, and prints which job waits for what.
#include "internal.h"

#include <sys/stat.h>

_Atomic int ns_passive_thread_count;

// The directory has a hard link for each thread, and two of its own.
bool ns_every_thread_is_passive(void) {
    struct stat directory;
    return !stat("/proc/self/task", &directory) &&
           (int)directory.st_nlink - 2 == ns_passive_thread_count;
}

static bool is_io_wait(const ns_waiter *waiter) {
    return waiter->state == NS_READING || waiter->state == NS_WRITING;
}

static bool awaits_descriptor(const ns_job *job) {
    const ns_selection *selection = job->waiter.state == NS_SELECTING ? job->waiter.data : nullptr;
    for (int index = 0; selection && index < selection->count; index++)
        if (is_io_wait(&selection->choices[index].waiter))
            return true;
    return is_io_wait(&job->waiter);
}

bool ns_only_threads_can_wake(const ns_loop *loop) {
    ns_critical saved_state = ns_critical_enter();
    const ns_job *job = loop->oldest;
    while (job && !awaits_descriptor(job))
        job = job->newer;
    ns_critical_exit(saved_state);
    return !job;
}

static void print_object(FILE *stream, const char *prefix, const ns_wait_queue *wait_queue,
                         const void *object) {
    if (wait_queue->name)
        fprintf(stream, "%s '%s'", prefix, wait_queue->name);
    else
        fprintf(stream, "%s %p", prefix, object);
}

static void print_job(FILE *stream, const char *prefix, const ns_job *job) {
    print_object(stream, prefix, &job->joiners, job);
}

static void print_wait(FILE *stream, const ns_waiter *waiter) {
    ns_wait_queue *wait_queue = waiter->wait_queue;
    const ns_event_wait *wait = waiter->data;
    switch (waiter->state) {
    case NS_SLEEPING:
        fputs("for its deadline", stream);
        break;
    case NS_JOINING:
        print_job(stream, "to join job", waiter->data);
        break;
    case NS_TAKING:
        print_object(stream, "to take semaphore", wait_queue, wait_queue);
        break;
    case NS_LOCKING:
        print_object(stream, "to lock mutex", wait_queue, wait_queue);
        print_job(stream, ", held by job", NS_CONTAINER_OF(wait_queue, ns_mutex, waiters)->owner);
        break;
    case NS_AWAITING_EVENTS:
        fprintf(stream, "for %s of the flags %#x", wait->options & NS_ALL ? "all" : "any",
                (unsigned)wait->mask);
        print_object(stream, " of events", wait_queue, wait_queue);
        break;
    case NS_SENDING:
    case NS_SENDING_FRONT:
        print_object(stream, "to send to queue", wait_queue,
                     NS_CONTAINER_OF(wait_queue, ns_queue, senders));
        break;
    case NS_RECEIVING:
    case NS_PEEKING:
        print_object(stream, "to receive from queue", wait_queue, wait_queue);
        break;
    case NS_READING:
    case NS_WRITING:
        fprintf(stream, "to %s descriptor %d", waiter->state == NS_READING ? "read" : "write",
                (int)(intptr_t)waiter->data);
        break;
    default:
        fputs("for a call on a worker thread", stream);
    }
}

static void print_state(FILE *stream, const ns_job *job) {
    fputs(ns_is_waiting(job) ? " waits " : " is ready", stream);
    if (job->waiter.state == NS_SELECTING) {
        const ns_selection *selection = job->waiter.data;
        for (int index = 0; index < selection->count; index++) {
            fputs(index ? ", or " : "", stream);
            print_wait(stream, &selection->choices[index].waiter);
        }
    } else if (ns_is_waiting(job)) {
        print_wait(stream, &job->waiter);
    }
}

void ns_print_jobs(FILE *stream) {
    ns_critical saved_state = ns_critical_enter();
    for (const ns_job *job = ns_this_loop()->oldest; job; job = job->newer) {
        print_job(stream, "  job", job);
        print_state(stream, job);
        fputc('\n', stream);
    }
    ns_critical_exit(saved_state);
}
