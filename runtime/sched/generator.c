// The one part of <nostack/generator.h> that is not inline.
#include "scheduler.h"

#include <nostack/generator.h>

void ns_generator_stalled(void) {
    NS_MISUSE(
        "a generator suspended without a value: read one that waits with its _await function");
}
