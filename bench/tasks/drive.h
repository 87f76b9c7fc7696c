// The loops that resume tasks, for every peer in C or C++. The includer defines:
//   handle                    a pointer to a task
//   START(fn, argument)       makes a task in pooled memory
//   bool resume(handle)       false once the task has ended
//   void destroy(handle)
//   size_t bytes_in_use(void) of the pool
#pragma once

#include "peer.h"

#include <stdlib.h>

static inline uint64_t drain(handle task) {
    uint64_t sum = 0;
    OPAQUE(task);
    while (resume(task))
        sum += mailbox;
    destroy(task);
    return sum;
}

uint64_t run_nested(int depth, uint64_t resumes) {
    handle task = depth == 1   ? START(nested1, NULL)
                  : depth == 8 ? START(nested8, NULL)
                               : START(nested16, NULL);
    uint64_t sum = 0;
    OPAQUE(task);
    while (resumes-- && resume(task))
        sum += mailbox;
    lingers = repeats = false;
    return sum + drain(task);
}

uint64_t run_tree(const tree *root) {
    return drain(START(walker, (void *)root));
}

uint64_t run_writer(const record *records, size_t count) {
    const record *range[] = {records, records + count};
    return drain(START(writer, (void *)range));
}

uint64_t run_lifetimes(uint64_t count) {
    uint64_t sum = 0;
    for (uintptr_t seed = 0; seed < count; seed++)
        sum += drain(START(nested4, (void *)seed));
    return sum;
}

void run_decoder(const uint8_t *bytes, size_t size) {
    handle task = START(decoder, NULL);
    OPAQUE(task);
    for (size_t index = 0; resume(task); index++)
        mailbox = index < size ? bytes[index] : 0;
    destroy(task);
}

static handle *crowd;

size_t make_crowd(size_t count) {
    crowd = (handle *)malloc(count * sizeof(handle));
    for (uintptr_t seed = 0; seed < count; seed++)
        resume(crowd[seed] = START(nested4, (void *)seed));
    return bytes_in_use() / count + sizeof(handle);
}

uint64_t run_crowd(size_t count) {
    uint64_t sum = 0;
    for (handle *task = crowd, *end = task + count; task != end && resume(*task); task++)
        sum += mailbox;
    return sum;
}
