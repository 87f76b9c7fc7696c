// setjmp and longjmp, across cycles, arrays and native code; and computed goto.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf *handler;

static void keep(char *text, char letter) {
    memset(text, letter, 31);
    text[31] = 0;
}

static int dive(int depth, int size) {
    volatile char array[size];
    array[0] = (char)(depth % 7);
    if (depth == 0)
        longjmp(*handler, 5);
    return dive(depth - 1, size) + array[0];
}

// The first array is not named again before the jump, but must survive the second.
static void sharing(void) {
    jmp_buf buffer;
    char first[32];
    keep(first, 'a');
    handler = &buffer;
    if (setjmp(buffer) == 0) {
        char second[32];
        keep(second, 'b');
        puts(second);
        dive(2, 1);
    }
    handler = NULL;
    puts(first);
}

// Each level catches, and throws again to the one above.
static int relay(int depth) {
    jmp_buf buffer, *outer = handler;
    int kept = depth * 3;
    handler = &buffer;
    if (setjmp(buffer) == 0) {
        int below = depth ? relay(depth - 1) : dive(100, 40);
        handler = outer;
        return below;
    }
    handler = outer;
    if (depth < 90)
        longjmp(*handler, 1);
    return kept;
}

// A jump to the first of two buffers, after the second has been filled.
static void two_buffers(void) {
    static sigjmp_buf first;
    static jmp_buf second;
    static int step;
    if (sigsetjmp(first, 1))
        printf("first %d\n", step);
    else if (setjmp(second))
        printf("second %d\n", step);
    if (step++ == 0)
        longjmp(second, 1);
    if (step == 2)
        siglongjmp(first, 1);
}

static int give_up(const void *left, const void *right) {
    return dive(*(const int *)left + *(const int *)right, 100000);
}

static int interpret(const unsigned char *code) {
    static const void *const labels[] = {&&add, &&twice, &&end};
    int value = 0;
    goto *labels[*code++];
add:
    value += *code++;
    goto *labels[*code++];
twice:
    sharing();
    value *= 2;
    goto *labels[*code++];
end:
    return value;
}

int main(void) {
    printf("%d\n", interpret((const unsigned char[]){0, 5, 1, 0, 7, 1, 2}));
    printf("%d\n", relay(100));
    two_buffers();
    // The jumps abandon far more than the pool's limit, here and in the callback.
    static int jumps;
    jmp_buf buffer;
    handler = &buffer;
    setjmp(buffer);
    if (++jumps < 3000)
        dive(10, 100000);
    if (jumps < 6000)
        qsort((int[]){4, 6}, 2, sizeof(int), give_up);
    handler = NULL;
    printf("%d\n", jumps);
    return 0;
}
