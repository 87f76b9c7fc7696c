// A try and a label among the rest of C. This runs on the boards too.
#include "expect.h"

#include <nostack/bounds.h>
#include <nostack/control.h>
#include <string.h>

typedef struct point {
    int x, y;
} point;
typedef struct {
    int x, y;
} twin;
typedef struct {
    _Alignas(32) char text[40];
} aligned;
enum colour {
    RED,
    GREEN
};

static volatile int one = 1;

static int twice(int number) {
    return 2 * number;
}

APART static void raise(int kind) {
    point made = {3, 4};
    if (kind == 0)
        NS_THROW_VALUE(struct point, made);
    if (kind == 1)
        NS_THROW(twin, .y = 5);
    if (kind == 2)
        NS_THROW(const char *, "text");
    if (kind == 3)
        NS_THROW(enum colour, GREEN);
    if (kind == 4)
        NS_THROW(aligned, "0123456789 0123456789 0123456789");
    if (kind == 5)
        NS_THROW(int (*)(int), twice);
    if (kind == 6)
        NS_THROW(double, 2.5);
    NS_THROW(long, 1);
}

static int types(int kind) {
    NS_TRY {
        raise(kind);
        return -1;
    }
    NS_CATCH(int, number) {
        return -1;
    }
    NS_CATCH(const point, caught) {
        return caught.x + caught.y;
    }
    NS_CATCH(twin, caught) {
        return caught.x + caught.y;
    }
    NS_CATCH(const char *, text) {
        return (int)strlen(text);
    }
    NS_CATCH(enum colour, colour) {
        return colour;
    }
    NS_CATCH(aligned, caught) {
        return (int)strlen(caught.text);
    }
    NS_CATCH(int (*)(int), function) {
        return function(21);
    }
    NS_CATCH(double, number) {
        return (int)(4 * number);
    }
    NS_CATCH_ANY {
        return 0;
    }
    NS_END_TRY;
}

// The result is worked out before the finally changes the variable.
APART static int returned(int number) {
    NS_TRY {
        return number + types(one);
    }
    NS_FINALLY {
        for (int i = 0; i < 3; i++) {
            int inner = number++;
            if (inner > 1)
                break;
        }
    }
    NS_END_TRY;
}

// Without freeing the array at each catch, a board would pass the bound.
NS_MAX_ARRAY_BYTES(24) APART static int arrays(int length) {
    int caught = 0;
    char outer[length];
    memset(outer, 1, sizeof outer);
    for (int i = 0; i < 20; i++) {
        NS_TRY {
            char inner[length];
            memset(inner, 2, sizeof inner);
            raise(inner[one]);
        }
        NS_CATCH_ANY {
            caught += outer[length - 1];
        }
        NS_END_TRY;
    }
    return caught;
}

static int among_jumps(void) {
    static const void *const steps[] = {&&first, &&second};
    int total = 0;
    goto *steps[one - 1];
first:
    total = types(0) + ({
                int inside = 1;
                NS_TRY {
                    inside = 10;
                    raise(one);
                    inside = 20;
                }
                NS_CATCH(twin, caught) {
                    inside += caught.y;
                }
                NS_END_TRY;
                inside;
            });
    goto *steps[one];
second:
    // A variable whose declaration is jumped over looks much like one of clang's own.
    goto later;
    int state;
later:
    state = 1;
    NS_TRY {
        goto out;
    }
    NS_FINALLY {
        state = 2;
    }
    NS_END_TRY;
    state = 3;
out:
    switch (state) {
    case 2:
        return total;
    default:
        return -1;
    }
}

// Each activation has its own label, and the jump goes to the one that made the value.
NS_MAX_DEPTH(8) static int activations(int depth, ns_label chosen) {
    NS_LABELS(here);
    if (depth == 6)
        NS_GOTO(chosen);
    return 100 + activations(depth + 1, depth == 2 ? here : chosen);
here:
    return depth;
}

int main(void) {
    static const int expected[] = {7, 5, 4, GREEN, 32, 42, 10, 0};
    for (int kind = 0; kind < 8; kind++)
        EXPECT(types(kind) == expected[kind]);
    EXPECT(returned(one) == 6);
    EXPECT(arrays(8 * one) == 20);
    EXPECT(among_jumps() == 22);
    EXPECT(activations(0, (ns_label){0}) == 202);
    puts("ok");
}
