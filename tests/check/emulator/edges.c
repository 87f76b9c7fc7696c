#include "edges.h"

#include <err.h>
#include <stdio.h>

constexpr unsigned TABLE_SIZE = 1 << 19;
constexpr uint32_t NO_ADDRESS = UINT32_MAX;

typedef struct {
    uint32_t source, target;
} Edge;

static Edge table[TABLE_SIZE]; // open addressing; an edge from an address to itself is free
static unsigned edge_count;
static uint32_t previous = NO_ADDRESS;
static FILE *output;

void edges_open(const char *path) {
    if (!(output = fopen(path, "w")))
        err(2, "cannot create %s", path);
}

void edges_record(uint32_t address) {
    Edge edge = {previous, address};
    previous = address;
    if (edge.source == edge.target)
        return;
    unsigned index = (edge.source + 1021 * (edge.target - edge.source)) % TABLE_SIZE;
    for (; table[index].source != table[index].target; index = (index + 1) % TABLE_SIZE)
        if (table[index].source == edge.source && table[index].target == edge.target)
            return;
    if (++edge_count == TABLE_SIZE)
        errx(2, "the program has more than %u edges", TABLE_SIZE - 1);
    table[index] = edge;
    fwrite(&edge, sizeof edge, 1, output);
}
