// Usage: scale WORKLOAD JOBS. Prints the ns that one operation takes among that many jobs.
#include <nostack/sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    OPERATIONS = 2000000,
};

static NS_QUEUE(queue, int, 8);
static NS_MUTEX(mutex);
static NS_SEMAPHORE(never, 0, 1);
static ns_job *jobs;
static long job_count, rounds;

static unsigned random_below(unsigned limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % limit;
}

static void yield(void) {
    ns_yield();
}

static void timers(void) {
    ns_sleep(1 + random_below(1000000));
}

// Half the jobs send and half receive. Each wait also sets a timer and cancels it.
static void queues(void) {
    int item = 0;
    ns_deadline deadline = ns_after(NS_SECONDS(1) + random_below(1000000));
    if (ns_this_job() - jobs < job_count / 2)
        ns_queue_send(&queue, &item, deadline);
    else
        ns_queue_receive(&queue, &item, deadline);
}

static void mutexes(void) {
    NS_LOCK(&mutex);
    ns_yield();
}

// Waiters are removed from the middle of a wait queue, and reordered in it.
static void timeouts(void) {
    ns_set_priority(&jobs[random_below(job_count)], random_below(NS_PRIORITIES));
    ns_semaphore_take(&never, ns_after(1 + random_below(1000000)));
}

static const struct workload {
    const char *name;
    void (*operation)(void);
} workloads[] = {
    {"yield", yield},     {"timers", timers},     {"queues", queues},
    {"mutexes", mutexes}, {"timeouts", timeouts},
};

static void repeat(void *workload) {
    for (long round = 0; round < rounds; round++)
        ((const struct workload *)workload)->operation();
}

int main(int argc, char **argv) {
    const struct workload *workload = workloads;
    if (argc != 3)
        return 2;
    while (strcmp(workload->name, argv[1]) != 0)
        if (++workload == workloads + sizeof workloads / sizeof *workloads)
            return 2;
    job_count = strtol(argv[2], NULL, 10);
    rounds = OPERATIONS / job_count;
    jobs = calloc(job_count, sizeof *jobs);
    ns_fake_clock_start(1);
    for (long index = 0; index < job_count; index++) {
        size_t size = ns_task_size(repeat);
        ns_spawn(&jobs[index], ns_task_init(malloc(size), size, repeat, (void *)workload),
                 workload == workloads ? 0 : random_below(NS_PRIORITIES));
    }
    clock_t start = clock();
    bool ended = ns_run();
    printf("%f\n", (double)(clock() - start) / CLOCKS_PER_SEC * 1e9 / OPERATIONS);
    return !ended;
}
