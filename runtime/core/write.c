// The default ns_fault_write. Firmware has none, unless its start-up code gives it one.
#include <nostack/trace.h>

#ifdef __linux__
#include <string.h>
#include <unistd.h>

__attribute__((weak)) void ns_fault_write(const char *text) {
    (void)!write(STDERR_FILENO, text, strlen(text));
}
#else
__attribute__((weak)) void ns_fault_write(const char *) {
}
#endif
