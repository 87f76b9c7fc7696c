// The default ns_fault of firmware that is written as C, which has no way to reset a part.
#include "../core.h"

__attribute__((weak)) void ns_fault(int, const char *) {
    for (;;)
        continue;
}
