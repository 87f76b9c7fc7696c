// The solver throws. The nearest handler of that type takes it, and each finally on the way runs.
//
//     nostack run examples/control/exception.c -lm
#include <math.h>
#include <nostack/control.h>
#include <stdio.h>

typedef struct {
    double discriminant;
} no_real_root;

static double larger_root(double a, double b, double c) {
    if (a == 0)
        NS_THROW(const char *, "not a quadratic");
    double discriminant = b * b - 4 * a * c;
    if (discriminant < 0)
        NS_THROW(no_real_root, .discriminant = discriminant);
    return (-b + copysign(sqrt(discriminant), a)) / (2 * a);
}

static void report(double a, double b, double c) {
    printf("[ ");
    NS_TRY {
        printf("the larger root is %g", larger_root(a, b, c));
    }
    NS_CATCH(no_real_root, error) {
        printf("no real root: the discriminant is %g", error.discriminant);
    }
    NS_FINALLY {
        puts(" ]");
    }
    NS_END_TRY;
}

int main(void) {
    NS_TRY {
        report(1, -3, 2);
        report(1, 0, 1);
        report(0, 2, -8);
    }
    NS_CATCH(const char *, message) {
        printf("gave up: %s\n", message);
    }
    NS_END_TRY;
}
