// Runs the scenarios of scenarios.inc, which model.py writes, and prints the result of every step.
#include <nostack/sched.h>
#include <stdio.h>
#include <string.h>

#define JOBS 6
#define OBJECTS 2

typedef enum {
    END,
    YIELD,
    SLEEP,
    WORK,
    GIVE,
    TAKE,
    LOCK,
    UNLOCK,
    SEND,
    SEND_FRONT,
    OVERWRITE,
    RECEIVE,
    PEEK,
    SET,
    CLEAR,
    EVENTS,
    JOIN,
    CANCEL,
    PRIORITY,
    SELECT,
} operation;

// A timeout of 0 selects the form that does not wait.
typedef struct {
    unsigned char operation, object, value, timeout;
} step;

// Each scenario: the capacities of its queues, then for each job its priority and its steps.
static const step script[] = {
#if __has_include("scenarios.inc")
#include "scenarios.inc"
#endif
    {END, 0, 0, 0},
};

static ns_job jobs[JOBS];
static const step *first_steps[JOBS];
static ns_semaphore semaphores[OBJECTS];
static ns_mutex mutexes[OBJECTS];
static ns_events events;
static ns_queue queues[OBJECTS];
static int items[OBJECTS][3];
static ns_time start;

static ns_deadline get_deadline(const step *current) {
    return ns_after(current->timeout);
}

static int select_among(const step *current) {
    int received = 0, sent = current->value;
    ns_event_wait wait = {current->value & 7 ? current->value & 7 : 1, NS_ALL};
    ns_event_wait other = {8, NS_CONSUME};
    ns_choice choices[] = {
        ns_on_take(&semaphores[current->object]),
        ns_on_receive(&queues[current->object], &received),
        ns_on_send(&queues[!current->object], &sent),
        ns_on_events(&events, &wait),
        ns_on_events(&events, &other),
        ns_on_join(&jobs[current->value % JOBS]),
        ns_on_lock(&mutexes[current->object]),
    };
    int count = 1 + current->value % 7;
    int chosen = current->timeout ? ns_select(choices, count, get_deadline(current))
                                  : ns_try_select(choices, count);
    return chosen + 10 * received;
}

static int use_queue(const step *current, ns_queue *queue) {
    int item = current->value;
    switch (current->operation) {
    case SEND:
        return current->timeout ? ns_queue_send(queue, &item, get_deadline(current))
                                : ns_queue_try_send(queue, &item);
    case SEND_FRONT:
        return current->timeout ? ns_queue_send_front(queue, &item, get_deadline(current))
                                : ns_queue_try_send_front(queue, &item);
    case OVERWRITE:
        ns_queue_overwrite(queue, &item);
        return (int)ns_queue_count(queue);
    case RECEIVE:
        return (current->timeout ? ns_queue_receive(queue, &item, get_deadline(current))
                                 : ns_queue_try_receive(queue, &item))
                   ? item
                   : -1;
    default:
        return (current->timeout ? ns_queue_peek(queue, &item, get_deadline(current))
                                 : ns_queue_try_peek(queue, &item))
                   ? item
                   : -1;
    }
}

static int perform_step(const step *current) {
    unsigned object = current->object;
    switch (current->operation) {
    case YIELD:
        ns_yield();
        return 0;
    case SLEEP:
        ns_sleep(current->timeout);
        return 0;
    case WORK:
        ns_fake_clock_advance(current->timeout);
        return 0;
    case GIVE:
        return ns_semaphore_give(&semaphores[object]);
    case TAKE:
        return current->timeout ? ns_semaphore_take(&semaphores[object], get_deadline(current))
                                : ns_semaphore_try_take(&semaphores[object]);
    case LOCK:
        if (ns_mutex_owner(&mutexes[object]) == ns_this_job())
            return 2;
        return current->timeout ? ns_mutex_lock(&mutexes[object], get_deadline(current))
                                : ns_mutex_try_lock(&mutexes[object]);
    case UNLOCK:
        if (ns_mutex_owner(&mutexes[object]) == ns_this_job())
            ns_mutex_unlock(&mutexes[object]);
        return 0;
    case SET:
        ns_events_set(&events, current->value);
        return (int)ns_events_get(&events);
    case CLEAR:
        ns_events_clear(&events, current->value);
        return 0;
    case EVENTS:
        return (int)(current->timeout
                         ? ns_events_wait(&events, current->value, object, get_deadline(current))
                         : ns_events_try_wait(&events, current->value, object));
    case JOIN:
        if (!(current->timeout ? ns_join(&jobs[object], get_deadline(current))
                               : ns_try_join(&jobs[object])))
            return 0;
        return ns_job_status(&jobs[object]);
    case CANCEL:
        ns_job_cancel(&jobs[object]);
        return 0;
    case PRIORITY:
        ns_set_priority(&jobs[object], current->value);
        return 0;
    case SELECT:
        return select_among(current);
    default:
        return use_queue(current, &queues[object]);
    }
}

static void print_result(int job, int result) {
    printf("%d at %d, priority %u: %d\n", job, (int)(ns_now() - start), ns_priority(&jobs[job]),
           result);
}

static void release_mutexes(const int *job) {
    for (int index = 0; index < OBJECTS; index++)
        if (ns_mutex_owner(&mutexes[index]) == ns_this_job())
            ns_mutex_unlock(&mutexes[index]);
    print_result(*job, 99);
}

static void interpret(void *argument) {
    int job __attribute__((cleanup(release_mutexes))) = (int)((ns_job *)argument - jobs);
    for (const step *current = first_steps[job]; current->operation != END; current++)
        print_result(job, perform_step(current));
}

static const step *run_scenario(const step *current) {
    static NS_TASK_MEMORY(memory, interpret, JOBS);
    memset(&events, 0, sizeof events);
    for (int index = 0; index < OBJECTS; index++, current++) {
        ns_semaphore_init(&semaphores[index], 0, 2);
        ns_queue_init(&queues[index], items[index], sizeof(int), current->value);
    }
    // Every scenario runs across the point where the clock wraps.
    ns_fake_clock_start(start = (ns_time)-10);
    for (int job = 0; job < JOBS; job++) {
        ns_spawn(&jobs[job], ns_task_init_at(memory, job, interpret, &jobs[job]), current->value);
        first_steps[job] = ++current;
        while (current++->operation != END)
            ;
    }
    printf("ran: %d\n", ns_run());
    return current;
}

int main(void) {
    for (const step *current = script; current->operation != END;)
        current = run_scenario(current);
    return 0;
}
