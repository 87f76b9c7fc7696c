#include "../plain.h"

static volatile unsigned rows = 3, columns = 6;

void set_up(void) {
}

static unsigned ackermann(unsigned m, unsigned n) {
    return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

uint32_t work(void) {
    return ackermann(rows, columns);
}
