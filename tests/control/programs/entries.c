// Threads and a signal handler all throw at once, and each must catch what it threw.
#include "expect.h"

#include <nostack/control.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

typedef struct {
    long words[12];
} parcel;

static atomic_int signals;

static void touch(const long *word) {
    EXPECT(*word);
}

APART static void send(long word, int depth) {
    long kept __attribute__((cleanup(touch))) = word;
    if (depth)
        send(word, depth - 1);
    NS_THROW(parcel, {word, [11] = -word});
}

static void round_trip(long word) {
    NS_TRY {
        send(word, 5);
    }
    NS_CATCH(parcel, caught) {
        EXPECT(caught.words[0] == word && caught.words[11] == -word);
    }
    NS_END_TRY;
}

static void on_alarm(int number) {
    round_trip(-number);
    signals++;
}

static void *work(void *start) {
    for (long word = (long)start; signals < 500; word += 2)
        round_trip(word);
    return NULL;
}

int main(void) {
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void *)1);
    work((void *)2);
    pthread_join(thread, NULL);
    puts("ok");
}
