// The default ns_fault of a host. It may run in a signal handler, so it only writes and aborts.
#include "../core.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static const struct {
    const char *before, *after;
} messages[] = {
    [NS_FAULT_RECURSION] = {"the recursion in '", "' passed the pool's limit; if it is meant to go "
                                                  "so deep, link with a larger --pool-limit"},
    [NS_FAULT_ARRAY] = {"an array in '", "' passed the pool's limit; if it is meant to be so "
                                         "large, link with a larger --pool-limit"},
    [NS_FAULT_NO_MEMORY] = {"the system has no more memory for the pool of '", "'"},
    [NS_FAULT_NOT_IN_TASK] = {"'",
                              "' suspended outside any task, or under a call from native code"},
    [NS_FAULT_TASK_RUNNING] = {"", " was given a task that is running"},
    [NS_FAULT_NOT_A_TASK] = {"", " was given something that ns_task_init did not make"},
    [NS_FAULT_BAD_POINTER] = {"'", "' was called through a pointer that cannot lead to it"},
    [NS_FAULT_MAIN_REENTERED] = {"native code called '", "' while it was running"},
    [NS_FAULT_MISUSE] = {"a ", " is out of range"},
    [NS_FAULT_UNCAUGHT] = {"", ""},
};

static struct iovec make_iovec(const char *text) {
    return (struct iovec){(void *)text, strlen(text)};
}

__attribute__((weak)) void ns_fault(int fault, const char *where) {
    struct iovec parts[] = {make_iovec("nostack: "), make_iovec(messages[fault].before),
                            make_iovec(where), make_iovec(messages[fault].after), make_iovec("\n")};
    (void)!writev(STDERR_FILENO, parts, sizeof parts / sizeof *parts);
    abort();
}
