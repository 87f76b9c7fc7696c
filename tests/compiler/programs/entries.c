// Native code calls in while the main line is in the same functions: callbacks, signals, threads.
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

static volatile sig_atomic_t signals, damaged;

__attribute__((noinline)) static void fill(volatile long long *buffer, int count, long long seed) {
    for (int i = 0; i < count; i++)
        buffer[i] = seed * 1000003 / (i + 1);
}

static int shared(long long seed, int depth) {
    volatile long long buffer[20];
    fill(buffer, 20, seed);
    int below = depth ? shared(seed + 1, depth - 1) : 0;
    for (int i = 0; i < 20; i++)
        damaged |= buffer[i] != seed * 1000003 / (i + 1);
    return below + 1;
}

static void on_alarm(int number) {
    shared(-number, 30);
    signals++;
}

static int inner_order(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

// Sorts again from inside a sort, through the same comparison.
static int outer_order(const void *left, const void *right) {
    static int depth;
    int own[] = {*(const int *)right, *(const int *)left};
    int order = inner_order(left, right);
    if (depth++ < 3)
        qsort(own, 2, sizeof *own, outer_order);
    depth--;
    shared(order, 2);
    return order;
}

static void farewell(void *text) {
    puts(text);
}

static void *worker(void *seed) {
    for (int i = 0; i < 300; i++)
        shared((long)seed + i, 40);
    return seed;
}

static void *quitter(void *text) {
    pthread_cleanup_push(farewell, text);
    pthread_exit(worker(NULL));
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void) {
    int numbers[] = {5, 3, 9, 1, 7};
    qsort(numbers, 5, sizeof *numbers, outer_order);
    printf("%d %d %d\n", numbers[0], numbers[2], numbers[4]);

    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (int i = 0; signals < 100; i++)
        shared(i, i % 50);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);

    pthread_t threads[4];
    for (long i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, i ? worker : quitter, i ? (void *)(i << 20) : "left");
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("damaged: %d\n", damaged);
    return 0;
}
