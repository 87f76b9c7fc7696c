// A block that is copied is a closure on the heap, and outlives the function that made it.
//
//     nostack run -fblocks examples/control/closure.c
#include <Block.h>
#include <stdio.h>

typedef int (^Function)(int);

static Function line(int a, int b) {
    return Block_copy(^(int x) {
      return a * x + b;
    });
}

int main(void) {
    Function steep = line(10, 1), gentle = line(2, 5);
    for (int x = 0; x < 3; x++)
        printf("x = %d: %d and %d\n", x, steep(x), gentle(x));
    Block_release(steep);
    Block_release(gentle);
}
