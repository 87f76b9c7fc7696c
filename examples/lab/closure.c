// A closure is code plus captured values. They are on the heap, so it outlives its maker.
#include <stdio.h>
#include <stdlib.h>

struct closure {
    int (*code)(const struct closure *self, int x);
    int a, b;
};

int line(const struct closure *self, int x) {
    return self->a * x + self->b;
}

// Returns x -> a*x + b.
struct closure *make_line(int a, int b) {
    struct closure *made = malloc(sizeof *made);
    made->code = line;
    made->a = a;
    made->b = b;
    return made;
}

int apply(const struct closure *function, int x) {
    return function->code(function, x);
}

int main(void) {
    struct closure *steep = make_line(10, 1);
    struct closure *flat = make_line(1, 5);
    printf("%d %d\n", apply(steep, 3), apply(flat, 3));
    free(steep);
    free(flat);
    return 0;
}
