// Locals that a careless transformation loses or moves across a suspension.
#include "drive.h"

#include <setjmp.h>

typedef struct {
    _Alignas(64) int value;
} Aligned;

static void hold(Aligned copy) {
    _Alignas(128) int local = copy.value;
    volatile uintptr_t addresses[] = {(uintptr_t)&copy, (uintptr_t)&local};
    ns_suspend();
    printf("aligned %d %d %d\n", (int)(addresses[0] % 64), (int)(addresses[1] % 128),
           local + copy.value);
}

static void aligned(void *id) {
    hold((Aligned){(int)(intptr_t)id});
}

static int *volatile published[3];

// The local is never named again, but the other task reads it.
static void escaped(void *id) {
    int local = 100 + (int)(intptr_t)id;
    published[(intptr_t)id] = &local;
    ns_suspend();
    printf("escaped %d\n", *published[3 - (intptr_t)id]);
    ns_suspend();
}

static void print_later(const char *text) {
    ns_suspend();
    puts(text);
}

static void tail(void *id) {
    char text[24];
    snprintf(text, sizeof text, "tail %d", (int)(intptr_t)id);
    print_later(text);
}

static void interpreter(void *id) {
    static const void *const labels[] = {&&add, &&wait, &&end};
    const unsigned char *code = (const unsigned char[]){0, 1, 0, 1, 0, 2};
    intptr_t value = 0;
    goto *labels[*code++];
add:
    value = value * 10 + (intptr_t)id;
    goto *labels[*code++];
wait:
    ns_suspend();
    goto *labels[*code++];
end:
    printf("interpreter %d\n", (int)value);
}

static void array(void *id) {
    for (int round = 1; round < 4; round++) {
        char text[(intptr_t)id * round * 3000];
        memset(text, 'a' + round, sizeof text - 1);
        text[sizeof text - 1] = 0;
        print_later(text + sizeof text - 4);
    }
}

// One array, filled afresh after each wait, at an address that may be computed only once.
static void scratch(void *id) {
    for (int round = 0; round < 3; round++) {
        {
            char text[64];
            snprintf(text + 8, 40, "scratch %d", round + (int)(intptr_t)id);
            puts(text + 8);
        }
        ns_suspend();
    }
}

static void fail_later(jmp_buf *buffer, int value) {
    ns_suspend();
    longjmp(*buffer, value);
}

static void catch_inner(jmp_buf *outer, int value) {
    jmp_buf inner;
    if (setjmp(inner) == 0)
        fail_later(&inner, 1);
    printf("inner %d\n", value);
    fail_later(outer, value);
}

static void jumps(void *id) {
    jmp_buf buffer;
    volatile int caught = 0;
    if (setjmp(buffer))
        printf("outer %d\n", ++caught);
    if (caught < 2)
        catch_inner(&buffer, caught + (int)(intptr_t)id);
}

int main(void) {
    void (*const functions[])(void *) = {aligned, escaped, tail, interpreter,
                                         array,   scratch, jumps};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        drive(functions[i]);
    return 0;
}
