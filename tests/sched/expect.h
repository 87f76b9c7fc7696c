// The assertion of these tests. It works on every board, and costs an AVR no RAM for its text.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect_on_line(!!(condition), __LINE__)

static inline void expect_on_line(int is_true, int line) {
    if (!is_true) {
        printf("failed on line %d\n", line);
        exit(1);
    }
}
