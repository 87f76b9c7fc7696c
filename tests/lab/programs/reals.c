// Doubles and floats, as arguments, results and text.
#include <math.h>
#include <stdio.h>

static double integral(double (*f)(double), double a, double b) {
    double sum = 0, h = (b - a) / 16;
    for (int i = 0; i < 16; i++)
        sum += f(a + (i + 0.5) * h);
    return sum * h;
}

static double square(double x) {
    return x * x;
}

static float blend(float a, double b, float c) {
    return a / 3 + b * -c;
}

double table[] = {1.5, -0.0, 1e300};

int main(void) {
    double zero = 0, big = 4e9;
    printf("%.17g %.17g\n", integral(square, 0, 3), integral(sqrt, 0, 1));
    printf("%.9g %g %g %e\n", blend(1, 0.1, 7), table[1], -table[0], table[2] * table[2]);
    printf("%d %u %lld %llu %d\n", (int)-table[0], (unsigned)big, (long long)-big,
           (unsigned long long)(big * big), (char)table[0]);
    unsigned long long huge = -3;
    printf("%f %f %f %f\n", (double)huge, (float)huge, (double)(unsigned)huge, (double)(short)huge);
    double nan = zero / zero;
    printf("%d%d%d%d%d %d\n", nan == nan, nan != nan, nan < 1, nan >= 1, !zero, isnan(nan) != 0);
    printf("[%8.3f] [%-8.1e] [%+g] [%*.*f] %g\n", M_PI, big, 2.0, -7, 2, pow(2, 0.5), fabs(-big));
    return 0;
}
