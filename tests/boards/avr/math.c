// Each function of avr-libc's <math.h>, and calls that LLVM rewrites. It prints the bits of each
// result.
#include <math.h>
#include <stdio.h>
#include <string.h>

static volatile double x = 0.625, y = -2.5;
static volatile int exponent = 3;

static void print_bits(double value) {
    unsigned long bits;
    memcpy(&bits, &value, sizeof bits);
    // An equivalent formula may round differently.
    printf("%lx\n", (bits + 8) >> 4);
}

int main(void) {
    int power;
    double whole;
    const double results[] = {
        acos(x),    asin(x),        atan(x),          atan2(x, y),      cbrt(x),
        ceil(y),    copysign(x, y), cos(x),           cosh(x),          exp(x),
        fabs(y),    fdim(x, y),     floor(y),         fma(x, y, x),     fmax(x, y),
        fmin(x, y), fmod(y, x + 1), frexp(y, &power), hypot(x, y),      ldexp(x, exponent),
        log(x),     log10(x),       lrint(y),         lround(y),        modf(y, &whole),
        pow(x, y),  round(y),       sin(x),           sinh(x),          sqrt(x),
        tan(x),     tanh(x),        trunc(y),         sqrtf(x),         pow(2, x),
        pow(8, x),  pow(10, x),     pow(x, 0.5),      pow(2, exponent), pow(x, exponent),
    };
    for (unsigned index = 0; index < sizeof results / sizeof *results; index++)
        print_bits(results[index]);
    print_bits(whole + power);
}
