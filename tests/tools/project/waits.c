#include <nostack/sched.h>

static NS_QUEUE(numbers, int, 1);
static volatile int sink;

static int take(void) {
    int number = 0;
    ns_queue_receive(&numbers, &number, NS_FOREVER);
    return number;
}

static void reader(void *unused) {
    sink = take();
}

static void idle(void *unused) {
    ns_suspend();
}

static void writer(void *unused) {
    static NS_TASK_MEMORY(spare, idle, 4);
    ns_task *tasks[3];
    for (int i = 0; i < 3; i++)
        tasks[i] = ns_task_init_at(spare, i, idle, NULL);
    ns_resume(tasks[1]);
    while (ns_resume(tasks[2]))
        continue;
    sink = 5;
    ns_queue_send(&numbers, &(int){5}, NS_FOREVER);
}

int main(void) {
    NS_SPAWN(reader, NULL, 1);
    NS_SPAWN(writer, NULL, 0);
    ns_run();
}
