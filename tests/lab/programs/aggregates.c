// Structs, unions, bit-fields, arrays and the pointers into them.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct point {
    short x;
    double y;
    char tag[3];
};
struct three {
    char a, b, c;
};
struct one {
    int only;
};
struct bits {
    unsigned low : 3;
    int middle : 11;
    unsigned long long wide : 40;
};
struct __attribute__((packed)) tight {
    char first;
    int odd : 20;
    double real;
    char *text;
    long long more : 37;
};
union view {
    uint32_t word;
    unsigned char bytes[4];
    float real;
};
struct node {
    int value;
    struct node *next;
};

static char text[] = "abcdefgh";
static struct {
    char *inside;
    struct three threes[3];
    int *none;
} initial = {text + 5, {{1, 2, 3}, {4, 5, 6}}, 0};
static int grid[3][4] = {{1}, {2, 3}};

static struct point moved(struct point p, struct three by, struct one times) {
    p.x += by.b * times.only;
    p.y /= by.c;
    p.tag[1]++;
    return p;
}

static int counter(void) {
    static int calls = 10;
    return calls++;
}

static int sum_of_squares(int n) {
    int squares[n][2], sum = 0;
    for (int i = 0; i < n; i++)
        squares[i][1] = i * i;
    for (int i = 0; i < n; i++)
        sum += squares[i][1];
    return sum;
}

int main(int argc, char **argv) {
    struct point p = {1, 2, "hi"};
    for (int i = 0; i < 2; i++)
        p = moved(p, initial.threes[i], (struct one){counter()});
    printf("%d %g %s %s %d\n", p.x, p.y, p.tag, initial.inside, initial.threes[2].c);
    struct bits bits = {5, -300, 0xABCDEF0123};
    bits.low += 4, bits.middle *= 2, bits.wide <<= 4;
    printf("%d %d %llx\n", bits.low, bits.middle, (unsigned long long)bits.wide);
    struct tight tight = {argc, -argc, 2.5, text + argc, -argc};
    tight.odd *= 1000, tight.real /= 2, tight.text++, tight.more *= 1ll << 35;
    printf("%d %g %s %lld\n", tight.odd, tight.real, tight.text, (long long)tight.more);
    union view view = {.real = 1.5f};
    view.bytes[1] = 0x7F;
    printf("%x %d\n", view.word, view.bytes[3]);
    char *end = text + 7, *at = text + 1;
    short halves[5] = {argc, -2, 3};
    printf("%d %d %d %c %d\n", (int)(end - at), at < end, end - 3 <= at + 2, end[-2], halves[argc]);
    printf("%d %d\n", (int)((uintptr_t)&grid[2][1] - (uintptr_t)grid), argv[argc] == NULL);
    int (*row)[4] = grid + argc;
    printf("%d %d %d\n", (*row)[1], row[-1][0], sum_of_squares(5) + sum_of_squares(6));
    struct node *list = NULL;
    for (int i = 0; i < 5; i++) {
        struct node *first = malloc(sizeof *first);
        *first = (struct node){i, list};
        list = first;
    }
    int *values = calloc(2, sizeof *values), count = 2;
    while (list) {
        struct node *next = list->next;
        values = realloc(values, ++count * sizeof *values);
        values[count - 1] = list->value;
        free(list);
        list = next;
    }
again:
    printf("%d ", values[--count]);
    if (count && values)
        goto again;
    free(values);
    exit(3);
}
