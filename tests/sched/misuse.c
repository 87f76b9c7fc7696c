// Each way to misuse the scheduler, chosen by the argument. All must end in a clear fault.
#include <nostack/generator.h>
#include <nostack/sched.h>
#include <string.h>

static NS_MUTEX(mutex);
static const char *selected_case;

static bool is_case(const char *name) {
    return !strcmp(selected_case, name);
}

NS_GENERATOR_TYPE(ints, int);

static void sleep_then_yield(ints *out, int time) {
    ns_sleep(time);
    ints_yield(out, 1);
}
NS_GENERATOR(sleeping_generator, ints, sleep_then_yield, int);

static void commit_misuse(void *unused) {
    (void)unused;
    NS_OPEN(values, sleeping_generator, 1);
    int value;
    if (is_case("lock twice") || is_case("end locked"))
        ns_mutex_lock(&mutex, NS_FOREVER);
    if (is_case("lock twice"))
        ns_mutex_lock(&mutex, NS_FOREVER);
    if (is_case("unlock"))
        ns_mutex_unlock(&mutex);
    if (is_case("critical") && !ns_critical_enter())
        ns_sleep(1);
    if (is_case("stall"))
        ints_next(values, &value);
    while (is_case("nested") && ns_resume(values->generator.task))
        ;
    if (is_case("far"))
        ns_after(NS_LONGEST + 1);
}

int main(int argc, char **argv) {
    selected_case = argv[argc - 1];
    for (int round = 0; round <= is_case("respawn"); round++)
        NS_SPAWN(commit_misuse, NULL, is_case("priority") ? NS_PRIORITIES : 0);
    if (is_case("outside"))
        ns_mutex_try_lock(&mutex);
    return !ns_run();
}
