#include "counter.h"

#include <stdio.h>

int main(void) {
    printf("%ld\n", sum_of_squares(10));
}
