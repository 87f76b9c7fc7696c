// Prints a backtrace when a traced program crashes or aborts, and then lets it end as it would
// have.
#define _GNU_SOURCE
#include "../trace.h"

#include <signal.h>
#include <ucontext.h>

// A table entry covers at most this many bytes of code after its address.
constexpr uintptr_t MAX_CODE_DISTANCE = 1024;

#pragma GCC visibility push(hidden)
__attribute__((weak)) extern const int32_t first[] __asm__("__start_" NS_CODE_SECTION);
__attribute__((weak)) extern const int32_t end[] __asm__("__stop_" NS_CODE_SECTION);
#pragma GCC visibility pop

static const char *const messages[] = {
    [SIGSEGV] = "nostack: segmentation fault\n",
    [SIGBUS] = "nostack: bus error\n",
    [SIGFPE] = "nostack: arithmetic fault\n",
    [SIGILL] = "nostack: illegal instruction\n",
    [SIGTRAP] = "nostack: trap\n",
    [SIGABRT] = "nostack: abort\n",
};

static uintptr_t get_program_counter(const ucontext_t *context) {
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RIP];
#elif defined(__i386__)
    return context->uc_mcontext.gregs[REG_EIP];
#else
    return context->uc_mcontext.pc;
#endif
}

static unsigned find_point(uintptr_t address) {
    unsigned point = 0;
    uintptr_t min_distance = MAX_CODE_DISTANCE;
    bool is_nearest = false;
    for (const int32_t *entry = first; entry < end; entry++) {
        uintptr_t distance = address - ((uintptr_t)entry + *entry);
        if (!*entry) {
            entry++;
            point = is_nearest ? (unsigned)*entry : point;
            is_nearest = false;
        } else if (distance < min_distance) {
            min_distance = distance;
            is_nearest = true;
        }
    }
    return point < ns_point_count ? point : 0;
}

static void handle_crash(int signal_number, siginfo_t *, void *context) {
    ns_fault_write(messages[signal_number]);
    ns_cursor_print(ns_cursor_of_thread(find_point(get_program_counter(context))));
    raise(signal_number);
}

// A handler that is there already, such as a sanitizer's, stays.
void ns_trace_crashes(void) {
    struct sigaction action = {.sa_sigaction = handle_crash, .sa_flags = SA_SIGINFO | SA_RESETHAND},
                     old;
    sigfillset(&action.sa_mask);
    for (int signal_number = 0; signal_number < (int)(sizeof messages / sizeof *messages);
         signal_number++)
        if (messages[signal_number] && sigaction(signal_number, nullptr, &old) == 0 &&
            old.sa_handler == SIG_DFL)
            sigaction(signal_number, &action, nullptr);
}
