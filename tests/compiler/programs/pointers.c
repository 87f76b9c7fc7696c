// Function pointers that travel as casts, integers and bytes, in tables, and to the library.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int Operation(int);

static int fill_own(int seed) {
    volatile int own[16];
    int sum = 0;
    for (int i = 0; i < 16; i++)
        own[i] = -seed * i;
    for (int i = 0; i < 16; i++)
        sum += own[i];
    return sum;
}

#define ADDER(n)                                                                                   \
    static int add_##n(int x) {                                                                    \
        return fill_own(x) + (n);                                                                  \
    }
ADDER(1)
ADDER(2)
ADDER(3)
ADDER(4)
ADDER(5)
ADDER(6)

// The callback's frame must not overlay this one's.
static int guarded(Operation *operation, int x) {
    volatile int kept[16];
    for (int i = 0; i < 16; i++)
        kept[i] = i + x;
    int result = operation(x);
    for (int i = 0; i < 16; i++)
        result += kept[i] * i;
    return result;
}

static Operation *through_bytes(Operation *operation) {
    volatile unsigned char bytes[sizeof operation];
    Operation *copy;
    for (size_t i = 0; i < sizeof operation; i++)
        bytes[i] = ((unsigned char *)&operation)[i] ^ 0x5a;
    for (size_t i = 0; i < sizeof operation; i++)
        ((unsigned char *)&copy)[i] = bytes[i] ^ 0x5a;
    return copy;
}

static Operation *choose(int which) {
    return which ? add_1 : abs;
}

static void note(const char *text) {
    puts(text);
}

struct device {
    Operation *read;
    struct device *next;
};

int main(void) {
    Operation *volatile table[] = {add_1, add_2, add_3, add_4, add_5, add_6, abs};
    for (int i = 0; i < 7; i++)
        printf("%d %d\n", guarded(table[i], i - 3), table[i] == add_3);
    volatile uintptr_t number = (uintptr_t)add_4 + 7;
    printf("%d\n", guarded((Operation *)(number - 7), 4));
    printf("%d\n", guarded(through_bytes(add_5), 5));

    Operation *(*volatile chooser)(int) = choose;
    printf("%d %d\n", guarded(chooser(0), -8), guarded(chooser(1), -8));
    void (*volatile erased)(void) = (void (*)(void))note;
    ((void (*)(const char *))erased)("cast");
    size_t (*volatile length)(const char *) = strlen;
    printf("%d\n", (int)length("library"));

    struct device *list = NULL;
    for (int i = 0; i < 3; i++) {
        struct device *device = malloc(sizeof *device);
        *device = (struct device){table[i], list};
        list = device;
    }
    for (struct device *next; list; list = next) {
        printf("%d\n", guarded(list->read, 9));
        next = list->next;
        free(list);
    }
    return 0;
}
