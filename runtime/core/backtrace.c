// Lists and prints the calls that a cursor visits. It allocates nothing, so it may run in a signal
// handler.
#include "trace.h"

// Of a longer backtrace, the middle is not printed.
enum {
    PRINTED_INNER_CALLS = 24,
    PRINTED_OUTER_CALLS = 8,
};

// A frame has a location for each function that is inlined there. A call through a pointer has
// none.
static const ns_location *next_location(ns_cursor *cursor, const ns_location *location) {
    unsigned index = location ? location->outer : 0;
    while (!index && ns_cursor_step(cursor))
        index = cursor->point->location;
    return index ? &ns_locations[index] : nullptr;
}

static size_t collect_calls(ns_cursor cursor, ns_call *calls, size_t capacity) {
    size_t count = 0;
    for (const ns_location *location = nullptr; (location = next_location(&cursor, location));
         count++)
        if (count < capacity)
            calls[count] =
                (ns_call){ns_texts + location->function, ns_texts + location->file, location->line};
    return count;
}

size_t ns_backtrace(ns_call *calls, size_t capacity) {
    return collect_calls(ns_cursor_of_thread(0), calls, capacity);
}

size_t ns_task_backtrace(const ns_task *task, ns_call *calls, size_t capacity) {
    return collect_calls(ns_cursor_of_task(task), calls, capacity);
}

static void write_number(const char *prefix, size_t number) {
    char digits[3 * sizeof number + 1], *start = digits + sizeof digits - 1;
    *start = 0;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    ns_fault_write(prefix);
    ns_fault_write(start);
}

static void write_location(const ns_location *location) {
    ns_fault_write("  in ");
    ns_fault_write(ns_texts + location->function);
    if (location->file) {
        ns_fault_write(" at ");
        ns_fault_write(ns_texts + location->file);
    }
    if (location->line)
        write_number(":", location->line);
    ns_fault_write("\n");
}

void ns_cursor_print(ns_cursor cursor) {
    size_t total = collect_calls(cursor, nullptr, 0), count = 0;
    for (const ns_location *location = nullptr; (location = next_location(&cursor, location));
         count++) {
        if (count < PRINTED_INNER_CALLS || count + PRINTED_OUTER_CALLS >= total) {
            write_location(location);
        } else if (count == PRINTED_INNER_CALLS) {
            write_number("  ... ", total - PRINTED_INNER_CALLS - PRINTED_OUTER_CALLS);
            ns_fault_write(" more\n");
        }
    }
}

void ns_backtrace_print(void) {
    ns_cursor_print(ns_cursor_of_thread(0));
}

void ns_task_backtrace_print(const ns_task *task) {
    ns_cursor_print(ns_cursor_of_task(task));
}

#ifndef __linux__
// A board's report of a fault does not return, so the calls come first.
void ns_trace_fault(int fault, const char *where) {
    ns_backtrace_print();
    ns_fault(fault, where);
}
#endif
