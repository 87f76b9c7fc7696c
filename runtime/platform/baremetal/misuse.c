// To save flash, the fault hook of a board gets no message, only the name of the function.
#include "board.h"

#include <nostack/fault.h>

NS_INLINE void ns_platform_report_misuse(const char *message) {
    ns_fault(NS_FAULT_MISUSE, message);
}
