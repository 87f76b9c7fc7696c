// Knuth's test of nested procedures: each B must change the k of the activation of A that made it.
//
//     nostack run -fblocks examples/control/man_or_boy.c
#include <stdio.h>

typedef int (^Thunk)(void);

static int A(int start, Thunk x1, Thunk x2, Thunk x3, Thunk x4, Thunk x5) {
    __block int k = start;
    __block Thunk B = ^{
      return A(--k, B, x1, x2, x3, x4);
    };
    return k <= 0 ? x4() + x5() : B();
}

// clang-format off
static const Thunk one = ^{ return 1; }, minus_one = ^{ return -1; }, zero = ^{ return 0; };
// clang-format on

int main(void) {
    for (int k = 0; k <= 20; k++)
        printf("%d%c", A(k, one, minus_one, minus_one, one, zero), k < 20 ? ' ' : '\n');
}
