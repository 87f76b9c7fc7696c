// The part of <math.h> that the lab's machine provides.
#pragma once

#define M_E 2.7182818284590452354
#define M_PI 3.14159265358979323846
#define HUGE_VAL __builtin_huge_val()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define isnan(x) (!(fabs(x) >= 0))
#define isinf(x) (fabs(x) == HUGE_VAL)
#define isfinite(x) (fabs(x) < HUGE_VAL)
#define sqrtf(x) ((float)sqrt((float)(x)))
#define fabsf(x) ((float)fabs((float)(x)))

double sqrt(double x);
double cbrt(double x);
double fabs(double x);
double floor(double x);
double ceil(double x);
double round(double x);
double trunc(double x);
double sin(double x);
double cos(double x);
double tan(double x);
double asin(double x);
double acos(double x);
double atan(double x);
double exp(double x);
double log(double x);
double log2(double x);
double log10(double x);
double pow(double, double);
double fmod(double, double);
double atan2(double, double);
double hypot(double, double);
double fmin(double, double);
double fmax(double, double);
