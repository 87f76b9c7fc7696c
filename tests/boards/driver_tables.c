// Drivers call a logger through a table of their own type. That is no cycle, so it must build.
#include "../sched/expect.h"

typedef struct {
    int (*write)(int);
} operations;

static volatile int choice;

static int log_plainly(int value) {
    return value + 1;
}

static int log_loudly(int value) {
    return value + 2;
}

static operations loggers[] = {{log_plainly}, {log_loudly}};

static int write_spi(int value) {
    return loggers[choice].write(value) * 10;
}

static int write_i2c(int value) {
    return loggers[!choice].write(value) * 100;
}

static operations drivers[] = {{write_spi}, {write_i2c}};

int main(void) {
    EXPECT(drivers[choice].write(1) == 20 && drivers[!choice].write(1) == 300);
    puts("ok");
    return 0;
}
