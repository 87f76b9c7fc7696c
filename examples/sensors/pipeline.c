// A sensor pipeline: sample, filter, report. The sampler runs on the urgent level, so it keeps its
// pace however long the other two compute. For every board:
//
//     nostack run --board=microbit -Os --max-ram=3072 examples/sensors/pipeline.c
#include <nostack/level.h>
#include <nostack/uart.h>

enum {
    PERIOD_MS = 2,
    WINDOW = 15,
    REPORTS = 4,
};

typedef struct {
    int lowest, median, highest;
} summary;

static NS_QUEUE(samples, int, WINDOW);
static NS_QUEUE(summaries, summary, 2);
static unsigned dropped; // shared between levels

// Stands in for an analogue input: a slow rise, with a spike now and then.
static int read_sensor(void) {
    static int time;
    time++;
    return 500 + time + (time % 11 ? 0 : 400);
}

static void sample(void *unused) {
    (void)unused;
    for (ns_time next = ns_now();;) {
        ns_sleep_until(next += NS_MS(PERIOD_MS));
        int value = read_sensor();
        if (!ns_queue_try_send(&samples, &value))
            dropped++;
    }
}

static void insert_sorted(int *values, int count, int value) {
    for (; count && values[count - 1] > value; count--)
        values[count] = values[count - 1];
    values[count] = value;
}

static void filter(void *unused) {
    (void)unused;
    for (;;) {
        int window[WINDOW];
        for (int count = 0; count < WINDOW; count++) {
            int value;
            ns_queue_receive(&samples, &value, NS_FOREVER);
            insert_sorted(window, count, value);
        }
        summary result = {window[0], window[WINDOW / 2], window[WINDOW - 1]};
        ns_queue_send(&summaries, &result, NS_FOREVER);
    }
}
NS_TASK_LIMIT(filter, 128);

static unsigned take_dropped(void) {
    ns_critical outer = ns_critical_enter();
    unsigned count = dropped;
    dropped = 0;
    ns_critical_exit(outer);
    return count;
}

static void report(void *unused) {
    (void)unused;
    ns_job *sampler = NS_SPAWN_ON(ns_urgent(), sample, NULL, 0);
    ns_job *filterer = NS_SPAWN(filter, NULL, 1);
    for (int count = 0; count < REPORTS; count++) {
        summary result;
        if (ns_queue_receive(&summaries, &result, ns_after(NS_SECONDS(1))))
            ns_uart_printf("median %d, from %d to %d, %u dropped\n", result.median, result.lowest,
                           result.highest, take_dropped());
        else
            ns_uart_printf("the sensor is silent\n");
    }
    ns_job_cancel(sampler);
    ns_job_cancel(filterer);
}

int main(void) {
    NS_SPAWN(report, NULL, 0);
    ns_run();
    return 0;
}
