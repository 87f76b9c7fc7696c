// Two non-local gotos: one out of a procedure that was passed down, and an exit from any depth.
//
//     nostack run -fblocks examples/control/goto.c
#include <nostack/control.h>
#include <stdio.h>

static ns_label fatal;

static void each(const int *numbers, void (^visit)(int)) {
    for (; *numbers; numbers++) {
        if (*numbers < 0)
            NS_GOTO(fatal);
        visit(*numbers);
    }
}

static void say_leaving(const char *const *name) {
    printf("leaving %s\n", *name);
}

static int first_even(const int *numbers) {
    const char *name __attribute__((cleanup(say_leaving))) = __func__;
    __block int last = 0;
    NS_LABELS(found);
    each(numbers, ^(int number) {
      last = number;
      if (number % 2 == 0)
          NS_GOTO(found);
    });
    return 0;
found:
    return last;
}

int main(void) {
    NS_LABELS(failed);
    fatal = failed;
    printf("%d\n", first_even((int[]){3, 8, 6, 0}));
    printf("%d\n", first_even((int[]){3, -1, 6, 0}));
    return 0;
failed:
    puts("a number was negative");
}
