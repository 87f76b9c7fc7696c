#include <nostack/bounds.h>
#include <stdlib.h>

static volatile int depth = 2, sink;

static int order(const void *left, const void *right) {
    sink = *(const int *)left;
    return sink - *(const int *)right;
}

__attribute__((noinline)) static int leaf(int number) {
    int pair[2] = {number, 1};
    sink = number;
    return bsearch(&number, pair, 1, sizeof *pair, order) ? number : 0;
}

NS_MAX_DEPTH(4) static int down(int level) {
    int own = level * 10;
    if (level == 0)
        return leaf(7);
    int below = down(level - 1);
    sink = below;
    return own + below;
}

int main(int argc, char **argv) {
    if (argc > 1)
        depth = atoi(argv[1]);
    int first = leaf(1);
    int second = down(depth);
    return first + second == 0;
}
