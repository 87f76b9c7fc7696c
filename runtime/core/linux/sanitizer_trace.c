// Adds the planned calls, which its unwinder cannot see, to AddressSanitizer's report.
#include "../trace.h"

void __sanitizer_set_death_callback(void (*callback)(void));

static void print_planned_calls(void) {
    if (!ns_innermost)
        return;
    ns_fault_write("nostack: the calls with planned frames were\n");
    ns_backtrace_print();
}

void ns_trace_sanitizer(void) {
    __sanitizer_set_death_callback(print_planned_calls);
    ns_trace_crashes();
}
