// Allocates the variables of planned functions under AddressSanitizer.
#include "../core.h"

#include <stdlib.h>

void __lsan_ignore_object(const void *object);

#pragma GCC visibility push(hidden)

// A longjmp or a cancellation may skip the free, and that is not the program's leak.
void *ns_sanitizer_allocate(size_t bytes, size_t alignment) {
    void *memory;
    if (posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, bytes))
        ns_fault(NS_FAULT_NO_MEMORY, "a sanitized variable");
    __lsan_ignore_object(memory);
    return memory;
}

#pragma GCC visibility pop
