// The smallest call worth studying: two arguments, one local, one result.
#include <stdio.h>

int add(int left, int right) {
    int sum = left + right;
    return sum;
}

int main(void) {
    int total = add(20, 22);
    printf("%d\n", total);
    return 0;
}
