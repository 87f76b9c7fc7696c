// Two tasks for a Z80, which LLVM does not know. Each waits deep inside ordinary calls, and neither
// has a stack. docs/portable-c.md shows how to build and run this.
#include <nostack/bounds.h>
#include <nostack/task.h>

// In port.c, which only sdcc sees.
void say(char letter);

static void say_text(const char *text) {
    while (*text)
        say(*text++);
}

NS_MAX_DEPTH(5) static void say_number(unsigned number) {
    if (number >= 10)
        say_number(number / 10);
    say((char)('0' + number % 10));
}

static unsigned now;

static void wait(unsigned seconds) {
    for (unsigned end = now + seconds; now < end;)
        ns_suspend();
}

static void show(const char *who, const char *what, unsigned seconds) {
    say_number(now);
    say_text(who);
    say_text(what);
    say('\n');
    wait(seconds);
}

static void lights(void *name) {
    for (int round = 0; round < 2; round++) {
        show(name, "green", 40);
        show(name, "amber", 5);
        show(name, "red", 30);
    }
}

static void walker(void *name) {
    wait(47);
    show(name, "crosses", 20);
    show(name, "is over", 0);
}

static NS_TASK_MEMORY(lights_memory, lights, 1);
static NS_TASK_MEMORY(walker_memory, walker, 1);

int main(void) {
    ns_task *first = ns_task_init_at(lights_memory, 0, lights, " lights: ");
    ns_task *second = ns_task_init_at(walker_memory, 0, walker, " walker: ");
    for (bool is_busy = true; is_busy; now++) {
        is_busy = ns_resume(first);
        is_busy |= ns_resume(second);
    }
    return 0;
}
