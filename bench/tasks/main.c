// Usage: PEER WORKLOAD. Prints the best time per operation in ns, a checksum, and bytes per task.
#include "peer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    REPEATS = 12,
    RESUMES = 200000,
    TREE_SIZE = 20000,
    RECORDS = 2000,
    STREAM_SIZE = 100000,
    CROWD = 1000000,
};

uint64_t mailbox, result;
uint32_t path = 0x15a6c;
bool lingers, repeats;

static tree nodes[TREE_SIZE];
static record records[RECORDS];
static uint8_t stream[STREAM_SIZE + 256];
static size_t stream_size, text_size, task_bytes;

static uint32_t random_below(uint32_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % limit;
}

static const tree *make_tree(size_t first, size_t end) {
    if (first == end)
        return NULL;
    size_t middle = (first + end) / 2;
    nodes[middle] = (tree){make_tree(first, middle), make_tree(middle + 1, end), middle};
    return &nodes[middle];
}

static void put_varint(uint32_t value) {
    for (; value > 127; value >>= 7)
        stream[stream_size++] = (uint8_t)(value | 128);
    stream[stream_size++] = (uint8_t)value;
}

// Telemetry: a few kinds of frame, each with its own fields, and values that vary.
static void make_stream(void) {
    for (uint32_t frame = 0; stream_size < STREAM_SIZE; frame++) {
        uint32_t fields = 2 + frame % 4;
        stream[stream_size++] = 0x7e;
        put_varint(fields);
        for (uint32_t tag = frame % 3; fields--; tag++) {
            put_varint(tag);
            if (tag & 1)
                for (int byte = 0; byte < 4; byte++)
                    stream[stream_size++] = (uint8_t)random_below(256);
            else
                put_varint(tag & 2 ? random_below(100) : 200 + random_below(10000));
        }
        stream[stream_size++] = (uint8_t)frame;
        stream[stream_size++] = (uint8_t)(frame >> 8);
    }
}

static void make_records(void) {
    static const char *const names[] = {"pump", "inlet \"a\"", "fan", "boiler"};
    for (uint32_t index = 0; index < RECORDS; index++) {
        record *made = &records[index];
        *made = (record){names[index % 4], 1000 + index, 1 + index % 4, {0}};
        for (uint32_t reading = 0; reading < made->reading_count; reading++)
            made->readings[reading] = 100 + random_below(900);
        text_size += strlen("{\"name\":\"\",\"id\":1000,\"readings\":[]}") + strlen(made->name) +
                     (index % 4 == 1 ? 2 : 0) + 4 * made->reading_count - 1;
    }
}

// Gives the number of operations.
static size_t run(const char *workload) {
    repeats = !strcmp(workload, "descend");
    lingers = !strncmp(workload, "resume", 6) || !strcmp(workload, "crowd");
    if (!strcmp(workload, "tree"))
        return result += run_tree(&nodes[TREE_SIZE / 2]), TREE_SIZE;
    if (!strcmp(workload, "decoder"))
        return run_decoder(stream, stream_size), stream_size;
    if (!strcmp(workload, "writer"))
        return result += run_writer(records, RECORDS), text_size;
    if (!strcmp(workload, "crowd")) {
        task_bytes = task_bytes ? task_bytes : make_crowd(CROWD);
        return result += run_crowd(CROWD), CROWD;
    }
    uint64_t sum = !strcmp(workload, "lifetime")
                       ? run_lifetimes(RESUMES)
                       : run_nested(repeats ? 8 : (int)strtol(workload + 6, NULL, 10), RESUMES);
    result += sum;
    return RESUMES;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    make_tree(0, TREE_SIZE);
    make_stream();
    make_records();
    double best = 1e18;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double start = now();
        size_t operations = run(argv[1]);
        double each = (now() - start) / (double)operations;
        best = each < best ? each : best;
    }
    printf("%.3f %llu %zu\n", best, (unsigned long long)result, task_bytes);
    return 0;
}
