// The part of <stdlib.h> that the lab's machine provides.
#pragma once

#include "missing.h"

#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

void *malloc(size_t size) __attribute__((malloc));
void *calloc(size_t count, size_t size) __attribute__((malloc));
void *realloc(void *block, size_t size);
void free(void *block);
_Noreturn void exit(int status);
_Noreturn void abort(void);
int abs(int number);
long labs(long number);
long long llabs(long long number);
int atoi(const char *text);
long atol(const char *text);
double atof(const char *text);
int rand(void);
void srand(unsigned seed);

LAB_MISSING long strtol(const char *text, char **end, int base);
LAB_MISSING double strtod(const char *text, char **end);
LAB_MISSING void qsort(void *items, size_t count, size_t size,
                       int (*compare)(const void *, const void *));
