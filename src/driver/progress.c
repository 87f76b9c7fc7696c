#include "driver/progress.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

constexpr int DELAY_SECONDS = 2;

// Whole lines, since the messages of other programs come between them.
static const char *const lines[] = {
    [STEP_COMPILE] = "nostack: [1/6] compiling\n",
    [STEP_RESOLVE] = "nostack: [2/6] resolving symbols\n",
    [STEP_OPTIMISE] = "nostack: [3/6] optimising\n",
    [STEP_PLAN] = "nostack: [4/6] planning frames\n",
    [STEP_LOWER] = "nostack: [5/6] turning calls into jumps\n",
    [STEP_LINK] = "nostack: [6/6] making machine code, and linking\n",
};

static volatile sig_atomic_t current, is_shown;

static void print_step(int) {
    is_shown = write(STDERR_FILENO, lines[current], strlen(lines[current])) > 0;
}

void progress_start(void) {
    if (!isatty(STDERR_FILENO))
        return;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = print_step, .sa_flags = SA_RESTART},
              nullptr);
    alarm(DELAY_SECONDS);
}

void progress_reach(ProgressStep step) {
    current = step;
    if (is_shown)
        print_step(0);
}

void progress_end(void) {
    alarm(0);
}
