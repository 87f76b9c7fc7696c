// Cancelling at each point in turn runs exactly the cleanups that are in scope.
#include "drive.h"

static void note(const int *value) {
    printf("%d ", *value);
}

static void note_slowly(const int *value) {
    ns_suspend();
    note(value);
}

static void wait_plainly(void) {
    ns_suspend();
}

static void descend(int depth) {
    __attribute__((cleanup(note))) int own = depth;
    char array[depth * 2000 + 1];
    memset(array, depth, sizeof array);
    wait_plainly();
    if (depth)
        descend(depth - 1);
    printf("left %d ", array[0]);
}

static void work(void *unused) {
    (void)unused;
    ns_suspend();
    __attribute__((cleanup(note_slowly))) int outer = 99;
    void (*volatile pointer)(int) = descend;
    pointer(3);
}

int main(void) {
    NS_TASK_MEMORY(memory, work, 1);
    for (int turns = 0; turns < 6; turns++) {
        ns_task *task = ns_task_init_at(memory, 0, work, NULL);
        for (int i = 0; i < turns; i++)
            ns_resume(task);
        for (bool more = ns_cancel(task); more; more = ns_resume(task))
            printf("wait ");
        printf("state %d, %d\n", ns_task_status(task), ns_resume(task));
    }
    drive(work);
    return 0;
}
